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
	demangled bool // the point's name is not what Kokkos called the kernel
	scratch   bool // it is memory that Kokkos keeps for itself
	toolFence bool // it is a fence that a tool caused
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
func (p *process) place(r *record.Record) place {
	kind := int(r.Kind() - initialize)
	for len(p.places) <= kind {
		p.places = append(p.places, adapter.ByID[place]{})
	}
	known := &p.places[kind]
	if at := known.Get(r.Site()); at.point != nil {
		return at
	}
	at := p.newPlace(r)
	if _, defined := p.Strings.Lookup(r.Site()); defined { // otherwise a later generation may yet define it
		known.Set(r.Site(), at)
		p.Strings.Share(r.Site(), at.point.Origin().Payload)
	}
	return at
}

func (p *process) newPlace(r *record.Record) (at place) {
	name := p.text(uint64(r.Site()))
	switch r.Kind() {
	case forBegin, reduceBegin, scanBegin:
		if readable, ok := demangleKernel(name, r.Arg(1)>>versionShift); ok {
			name = readable
			at.demangled = true
		}
	case fenceBegin:
		at.toolFence = strings.HasPrefix(name, "Kokkos::Tools::") &&
			(strings.HasSuffix(name, "Kokkos Profile Tool Fence") || strings.HasSuffix(name, "Tool Requested Fence"))
	case allocate, deallocate:
		at.scratch = strings.HasPrefix(name, "Kokkos::") && strings.Contains(strings.ToLower(name), "scratch")
	}
	at.point = p.point(r.Kind(), name)
	return at
}

// copyPoint names a copy "destination = source".
func (p *process) copyPoint(r *record.Record) *stream.Point {
	dst, src := uint64(r.Site()), r.Arg(0)
	key := dst | src<<32
	if known := p.copies[key]; known != nil {
		return known
	}
	point := p.point(copyBegin, cmp.Or(p.text(dst), unnamed)+" = "+cmp.Or(p.text(src), unnamed))
	if _, defined := p.Strings.Lookup(r.Site()); defined {
		p.copies[key] = point
	}
	return point
}

// demangleKernel reads the name that Kokkos makes up for a kernel with no label:
// the mangled type of its functor and, after a slash, that of its tag.
func demangleKernel(name string, version uint64) (string, bool) {
	// Only classes qualify, or the label "Pi" would become a pointer to int. A plain
	// one reads like the label "1D", so it does only where Kokkos still gives such.
	initials := "NZ"
	if version < typesNamed {
		initials = "NZ123456789"
	}
	if name == "" || !strings.Contains(initials, name[:1]) {
		return "", false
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
