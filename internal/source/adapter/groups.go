package adapter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/stream"
)

// Group is a part of a stream that a recording can leave out.
type Group struct {
	Name  string
	Kinds []stream.Kind
}

// Groups are the parts of one stream.
type Groups struct {
	Stream   string
	Frame    string // the group of all other kinds, which is recorded whenever any is
	Optional []Group
	Origins  []stream.Origin // of all its instants and begins, without payloads
}

// Names returns the names of the groups, the frame's first.
func (g *Groups) Names() []string {
	names := []string{g.Frame}
	for _, group := range g.Optional {
		names = append(names, group.Name)
	}
	return names
}

// check refuses filters that name a group that there is not, or exclude the frame.
// A stream that is all one group takes any, since "ur.call.debug" is another stream.
func (g *Groups) check(only, exclude []string) error {
	if len(g.Optional) == 0 {
		return nil
	}
	names := g.Names()
	for _, name := range slices.Concat(only, exclude) {
		if group, ok := strings.CutPrefix(name, g.Stream+"."); ok && !slices.Contains(names, group) {
			return fmt.Errorf("%s has no group %q; it has %s and %s", g.Stream, group, g.Frame, strings.Join(names[1:], ", "))
		}
	}
	if slices.Contains(exclude, g.Stream+"."+g.Frame) {
		return fmt.Errorf("the other groups need %s.%s; exclude %[1]s to leave out all", g.Stream, g.Frame)
	}
	return nil
}

// Excluded returns a bit for each optional group that the filters leave out, and
// whether anything of the stream is left.
func (g *Groups) Excluded(only, exclude []string) (bits int, wanted bool) {
	whole := len(only) == 0 || slices.Contains(only, g.Stream)
	for i, group := range g.Optional {
		name := g.Stream + "." + group.Name
		included := whole || slices.Contains(only, name)
		if !included || slices.Contains(exclude, name) {
			bits |= 1 << i
		}
	}
	chosen := whole || slices.ContainsFunc(only, func(name string) bool { return strings.HasPrefix(name, g.Stream+".") })
	return bits, chosen && !slices.Contains(exclude, g.Stream)
}
