package kokkos

import (
	"cmp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// unnamed stands for an empty name or label.
const unnamed = "(unnamed)"

// place is what the records of one kind and name have in common.
type place struct {
	point     *stream.Point
	mangled   string // what Kokkos called a kernel, if the point's name differs
	scratch   bool   // it is memory that Kokkos keeps for itself
	toolFence bool   // it is a fence that a tool caused
}

// text returns a string that a record refers to.
func (p *process) text(id uint64) string {
	if text, defined := p.Strings.Lookup(uint32(id)); defined {
		return text
	}
	return adapter.Unknown
}

// point returns the point of a kind of record that has the given name.
func (p *process) point(kind record.Kind, name string) *stream.Point {
	origin := origins[kind]
	origin.Payload = p.Named(cmp.Or(name, unnamed))
	return p.stream.Point(origin)
}

// place returns the place of a record that a string names.
func (p *process) place(r *record.Record) *place {
	kind, known, key := r.Kind(), &p.places, uint64(r.Site())|uint64(r.Kind())<<32
	if kind == copyBegin {
		known, key = &p.copies, uint64(r.Site())|r.Arg(0)<<32
	}
	if at := known.Get(key); at != nil {
		return at
	}
	name, at := p.text(key), new(place)
	if name != adapter.Unknown { // a later generation may yet define it
		known.Set(key, at)
	}
	switch kind {
	case forBegin, reduceBegin, scanBegin:
		if readable, ok := demangleKernel(name, r.Arg(1)>>34); ok {
			at.mangled, name = name, readable
		}
	case fenceBegin:
		at.toolFence = strings.HasPrefix(name, "Kokkos::Tools::") &&
			(strings.HasSuffix(name, "Kokkos Profile Tool Fence") || strings.HasSuffix(name, "Tool Requested Fence"))
	case allocate, deallocate:
		at.scratch = strings.HasPrefix(name, "Kokkos::") && strings.Contains(strings.ToLower(name), "scratch")
	case copyBegin:
		name = cmp.Or(name, unnamed) + " = " + cmp.Or(p.text(r.Arg(0)), unnamed)
	}
	at.point = p.point(kind, name)
	return at
}

// demangleKernel reads the name that Kokkos makes up for a kernel with no label:
// the mangled type of its functor and, after a slash, that of its tag.
func demangleKernel(name string, version uint64) (string, bool) {
	// Only classes qualify, or the label "Pi" would become a pointer to int. A plain
	// one reads like the label "1D", so it does only where Kokkos still gives such.
	initials := "NZ"
	if version < typesNamed {
		initials += "123456789"
	}
	types := strings.SplitN(name, "/", 2)
	for i, mangled := range types {
		if strings.IndexAny(mangled, initials) != 0 {
			return "", false
		}
		// A few bytes can stand for a name of any length.
		const maxLengthBits = 16
		readable, err := demangle.ToString("_ZTS"+mangled, demangle.NoRust, demangle.MaxLength(maxLengthBits))
		if err != nil || strings.ContainsAny(mangled, ". @") { // the demangler passes over what follows these
			return "", false
		}
		types[i] = strings.TrimPrefix(readable, "typeinfo name for ")
	}
	return strings.Join(types, "/"), true
}
