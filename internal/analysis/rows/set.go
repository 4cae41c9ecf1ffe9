package rows

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Set is rows and their call tree. Rows are told apart by content, so those of different
// frameworks merge.
type Set struct {
	// All is in order of first appearance.
	All []*Row
	Tree

	selection subscriber.Selection
	narrowed  bool
	// chains holds the rows by hash, in a third of the memory of a map. There are at least as
	// many as rows, and their number is a power of two.
	chains []*Row
}

const leastChains = 64

// NewSet returns a set with no rows.
func NewSet(selection subscriber.Selection) *Set {
	narrowed := len(selection.Streams)+len(selection.Names) > 0
	return &Set{Tree: newTree(!narrowed), selection: selection, narrowed: narrowed, chains: make([]*Row, leastChains)}
}

// Narrowed reports whether only some streams or names are selected.
func (s *Set) Narrowed() bool { return s.narrowed }

// Of returns the row of a class and a payload, adding it if need be.
func (s *Set) Of(class *traits.Class, at *payload.Interned) *Row {
	for r := *s.chain(at); r != nil; r = r.next {
		if r.is(class, at) {
			if class.Opens && !r.Class.Opens {
				r.Class = class
			}
			return r
		}
	}
	if len(s.All) == len(s.chains) {
		s.grow()
	}
	r := &Row{Index: int32(len(s.All)), Class: class, payload: at, Selected: s.selection.Includes(class.Stream, at.Name())}
	s.All = append(s.All, r)
	s.link(r)
	return r
}

// Beside returns the row of another class at the place of r.
func (s *Set) Beside(r *Row, class *traits.Class) *Row { return s.Of(class, r.payload) }

func (s *Set) chain(at *payload.Interned) **Row { return &s.chains[at.ID().Lo&uint64(len(s.chains)-1)] }

func (s *Set) link(r *Row) {
	chain := s.chain(r.payload)
	r.next = *chain
	*chain = r
}

func (s *Set) grow() {
	s.chains = make([]*Row, 2*len(s.chains))
	s.All = slices.Grow(s.All, len(s.All)) // at once, since append's small steps leave more garbage
	for _, r := range s.All {
		s.link(r)
	}
}

func (r *Row) is(class *traits.Class, at *payload.Interned) bool {
	if r.Class.Kind != class.Kind || r.Class.Stream != class.Stream {
		return false
	}
	return r.payload == at || r.payload.Payload() == at.Payload()
}

// Past so many rows of a process, the analyses of teams and blame tell a construct
// from the others only once it has taken this long.
const (
	maxDetailed   = 1 << 14
	leastDetailed = time.Millisecond
)

var (
	standIns     = payload.NewTable()
	otherNames   = stream.Must(standIns.Intern(payload.Payload{Name: "(other names)"}))
	leftOutNames = stream.Must(standIns.Intern(payload.Payload{Name: "(names left out)"}))
)

// ToCharge returns the row that some time of r's is put down to, by an analysis that keeps much for
// each. That is r, unless it is one of very many and has taken little time.
func (s *Set) ToCharge(r *Row, charged time.Duration) *Row {
	if r == nil || r.Index < maxDetailed {
		return r
	}
	return s.standIn(r, charged)
}

func (s *Set) standIn(r *Row, charged time.Duration) *Row {
	if r.Total+charged >= leastDetailed {
		return r
	}
	name := leftOutNames
	if r.Selected {
		name = otherNames
	}
	others := s.Of(r.Class, name)
	others.Selected = r.Selected
	return others
}

// Mapping leads from the rows of one set to those of the set that it was merged into.
type Mapping []*Row

// Of returns the merged row, or nil for nil.
func (m Mapping) Of(r *Row) *Row {
	if r == nil {
		return nil
	}
	return m[r.Index]
}

// Merge adds the rows and the calls of other, which it does not change or refer to.
func (s *Set) Merge(other *Set) Mapping {
	mapping := make(Mapping, len(other.All))
	for i, theirs := range other.All {
		ours := s.Of(theirs.Class, theirs.payload)
		ours.Selected = theirs.Selected
		ours.merge(theirs)
		mapping[i] = ours
	}
	s.mergeCalls(s.Root, other.Root, mapping)
	return mapping
}
