package sycl

import (
	"cmp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/weft/weft/internal/symbols"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

type renaming struct {
	at   *payload.Interned
	name string
}

// rename returns the place at under another name, made readable if it is a kernel's.
func (p *process) rename(at *payload.Interned, name string) *payload.Interned {
	renamed := p.names[renaming{at, name}]
	if renamed == nil {
		place := at.Payload()
		place.Name = cmp.Or(readable(name), place.Name)
		renamed = stream.Must(p.shared.Payloads.Intern(place))
		p.names[renaming{at, name}] = renamed
	}
	return renamed
}

// firstInProgram returns the first of the callers that is not in a library's header,
// or nil if that has no line.
func (p *process) firstInProgram(callers []uint64) *payload.Interned {
	for _, id := range callers {
		at := p.shared.Sites[uint32(id)].Payload
		if at == nil || at.Payload().File == "" {
			break
		}
		if !symbols.IsLibraryHeader(at.Payload().File) {
			return at
		}
	}
	return nil
}

// readable returns a kernel's name as the program spells it. The runtime knows it
// by the symbol of its type's name, and wraps it where it rounds the range up.
func readable(name string) string {
	name = demangle.Filter(name, demangle.MaxLength(14))
	name = strings.ReplaceAll(strings.TrimPrefix(name, "typeinfo name for "), "sycl::_V1::", "sycl::")
	if inner, ok := strings.CutPrefix(name, "sycl::detail::__pf_kernel_wrapper<"); ok {
		return strings.TrimSpace(strings.TrimSuffix(inner, ">"))
	}
	if inner, ok := strings.CutPrefix(name, "sycl::detail::RoundedRangeKernel"); ok {
		return cmp.Or(thirdArgument(inner), name)
	}
	return name
}

// thirdArgument returns C of "<A, B, C>".
func thirdArgument(list string) string {
	depth, commas := 0, 0
	for i, c := range list {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case c == ',' && depth == 1:
			if commas++; commas == 2 {
				return strings.TrimSpace(strings.TrimSuffix(list[i+1:], ">"))
			}
		}
	}
	return ""
}
