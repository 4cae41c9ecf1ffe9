package adapter

// Which probes to compile, on a machine that has none yet. The choice is made before the program
// starts, so the program never waits for a compiler.
//
// A program that can load a library or start another program gets them all. That covers scripts, launchers and
// interpreters, and each runtime that loads its tool with dlopen. Any other gets those of its libraries.

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/linkage"
	"github.com/weft/weft/internal/capture/probe"
)

// Linked describes a runtime that a program may use without ever calling dlopen.
type Linked struct {
	// Symbols are the starts of names that the runtime's libraries export.
	Symbols []string

	// Shares has, by SONAME, the share of the adapter's native code that traces a library. Such a
	// library is known to load nothing that weft traces. Any other with the Symbols gets every probe.
	Shares map[string]probe.Part
}

func (r *Linked) isIn(object linkage.Object) bool {
	return slices.ContainsFunc(object.Exports, func(symbol string) bool {
		return slices.ContainsFunc(r.Symbols, func(start string) bool { return strings.HasPrefix(symbol, start) })
	})
}

// FindProbes sets l.Probes, and returns the adapters to prepare. It compiles what is missing. Unless
// startsHere, the program's paths mean other files to it than to this process.
func (l *Launch) FindProbes(startsHere bool) ([]Adapter, error) {
	adapters := registered
	folder, err := probe.FindEnough(NativeParts(), func() ([]probe.Part, bool) {
		if startsHere && l.Options.areDefaults() {
			adapters = registered.neededBy(linkage.Objects(l.Program, l.Env))
		}
		return adapters.nativeParts(), len(adapters) > 0
	})
	if err != nil {
		return nil, err
	}
	l.Probes = folder.Dir
	return adapters, nil
}

// neededBy returns the adapters that trace a program's objects, each with only its share as its native code.
func (r registry) neededBy(objects []linkage.Object) (needed registry) {
	if objects == nil {
		return r
	}
	for _, object := range objects {
		owner, isKnown := r.withShare(object.Name)
		isRuntime := slices.ContainsFunc(r, func(a Adapter) bool { return a.Linked.isIn(object) })
		switch {
		case isKnown && len(needed) == 0:
			needed = append(needed, owner)
		case isKnown, isRuntime, object.AddsCode: // two shares may overlap
			return r
		}
	}
	return needed
}

func (r registry) withShare(library string) (owner Adapter, isKnown bool) {
	for _, a := range r {
		if share, has := a.Linked.Shares[library]; has {
			a.Native = share
			return a, true
		}
	}
	return Adapter{}, false
}
