package recording

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/godecode"
	"github.com/weft/weft/stream"
)

// SwitchOff is a kind of [Stream]. It marks where a Go program switched off a
// stream or some of its types, and is named after that stream, or "*" for all.
var SwitchOff = godecode.SwitchOff

// Class is one sort of notification.
type Class struct {
	Stream string
	Type   stream.Type
	Kind   stream.Kind
	// Groups are those that it is in, as [Options] names them.
	Groups []string
}

// Classes returns every class of the streams whose vocabulary is fixed: weft's own,
// and those of runtimes such as OpenMP. They are sorted by stream, kind and type.
func Classes() (all []Class) {
	for _, kind := range []stream.Kind{Lost, Stall, Damage, Resume, SwitchOff} {
		all = append(all, Class{Stream: Stream, Type: stream.Diagnostics, Kind: kind})
	}
	for _, groups := range adapter.AllGroups() {
		name := groups.Stream
		for _, origin := range groups.Origins {
			var in []string
			for _, group := range groups.Optional {
				if slices.Contains(group.Kinds, origin.Kind) {
					in = append(in, name+"."+group.Name)
				}
			}
			if in == nil {
				in = []string{name + "." + groups.Frame}
			}
			all = append(all, Class{name, origin.Type, origin.Kind, in}, Class{name, origin.Type.End(), origin.Kind, in})
		}
	}
	compare := func(a, b Class) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Type, b.Type))
	}
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b Class) bool { return compare(a, b) == 0 })
}

// Omits reports whether the filters of the recording left out any notifications
// of a class. For a stream that [Classes] does not cover, only its name counts.
func (s Summary) Omits(c Class) bool {
	groups := adapter.GroupsOf(c.Stream)
	if groups == nil {
		return c.Stream != Stream && (slices.Contains(s.Exclude, c.Stream) || len(s.Only) > 0 && !slices.Contains(s.Only, c.Stream))
	}
	bits, wanted := groups.Excluded(s.Only, s.Exclude)
	for i, group := range groups.Optional {
		wanted = wanted && (bits&(1<<i) == 0 || !slices.Contains(group.Kinds, c.Kind))
	}
	return !wanted
}
