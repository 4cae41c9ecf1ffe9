package sycl

import (
	"cmp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/weft/weft/internal/capture/symbols"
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
		at := p.shared.Sites.Get(uint32(id)).Payload
		if at == nil || at.Payload().File == "" {
			break
		}
		if !symbols.IsLibraryHeader(at.Payload().File) {
			return at
		}
	}
	return nil
}

// readable returns a kernel's name as the program spells it. The runtime knows it by
// the symbol of its type's name, and wraps it to round a range up or to reduce.
func readable(name string) string {
	name = plainer.Replace(strings.TrimPrefix(demangle.Filter(name, demangle.MaxLength(14)), "typeinfo name for "))
	wrapper, _, _ := strings.Cut(name, "<")
	args := templateArguments(name)
	switch {
	case !strings.HasPrefix(wrapper, "sycl::detail::") || len(args) == 0:
		return name
	case strings.HasSuffix(wrapper, "__pf_kernel_wrapper"):
		return args[0]
	case strings.Contains(wrapper, "RoundedRangeKernel"):
		return args[len(args)-1]
	case strings.Contains(wrapper, "::reduction::"):
		return args[0] + " (reduction)"
	case strings.Contains(wrapper, "eduction") && programsLambda(name, maxNesting) != "":
		return programsLambda(name, maxNesting) + " (reduction)"
	default:
		return name
	}
}

var plainer = strings.NewReplacer("::operator()(sycl::_V1::handler&) const::", "::", "sycl::_V1::", "sycl::")

const maxNesting = 8

// programsLambda returns the first template argument within a name that is a lambda of the program's.
func programsLambda(name string, depth int) string {
	for _, arg := range templateArguments(name) {
		if !strings.Contains(arg, "{lambda") || depth == 0 {
			continue
		}
		if !strings.HasPrefix(arg, "sycl::") {
			return arg
		}
		if inner := programsLambda(arg, depth-1); inner != "" {
			return inner
		}
	}
	return ""
}

// templateArguments returns A, B<C> and D of "x<A, B<C> >::y<D>(E<F>)".
func templateArguments(name string) (args []string) {
	depth, start := 0, -1 // start is set within an outermost list
	for i, c := range name {
		if depth == 1 && start >= 0 && (c == ',' || c == '>') {
			args, start = append(args, strings.TrimSpace(name[start:i])), i+1
		}
		switch c {
		case '<', '(':
			depth++
			if depth == 1 && c == '<' {
				start = i + 1
			}
		case '>', ')':
			depth--
			if depth == 0 {
				start = -1
			}
		}
	}
	return args
}
