package spans

import (
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

const (
	// Past these limits, a span's time goes to the call that it is inside.
	maxCalls, maxCallDepth = 100_000, 64
	// A finished tree leaves out the calls that have less than one part in so many of its time.
	smallestCall = 10_000
)

// Call is a node of the call tree. A construct is on a path at most once: recursion
// goes back to its first call.
type Call struct {
	self         time.Duration
	count        uint64
	selected     bool
	inKernel     bool
	depth, index int
	row          *Row
	parent       *Call
	children     []*Call
}

type callKey struct {
	parent *Call
	row    *Row
}

type tree struct {
	root  *Call
	calls map[callKey]*Call
	// The last answers to where a row that begins inside a call goes.
	answers [512]struct {
		callKey
		call *Call
	}
}

func newTree(allSelected bool) tree {
	return tree{root: &Call{selected: allSelected}, calls: make(map[callKey]*Call)}
}

// Place puts a span that has just begun under a call, which may be another track's.
func (t *Table) Place(s *Span, under *Call) {
	row := s.Point.Row
	slot := &t.answers[uint(row.Index+37*under.index)%uint(len(t.answers))]
	if key := (callKey{under, row}); slot.callKey != key {
		slot.callKey, slot.call = key, t.child(under, s.Point)
	}
	if s.Call, s.bin = slot.call, s.bin%classes; s.Call.selected || row.Selected {
		s.Track.selected = s.Track.selected || !t.Late
	} else {
		s.bin += classes
	}
}

func (t *tree) child(parent *Call, p *Point) *Call {
	key := callKey{parent, p.Row}
	if c := t.calls[key]; c != nil {
		return c
	}
	c := parent
	for c != nil && c.row != p.Row {
		c = c.parent
	}
	switch {
	case c != nil:
		p.Row.Hosts = true
	case len(t.calls) >= maxCalls || parent.depth >= maxCallDepth:
		return parent
	default:
		c = &Call{
			row: p.Row, parent: parent, depth: parent.depth + 1, index: len(t.calls) + 1,
			selected: parent.selected || p.Row.Selected, inKernel: parent.inKernel || p.Role == Unit,
		}
		p.Row.Inner = p.Row.Inner || p.OpenMP && parent.inKernel
		parent.children = append(parent.children, c)
	}
	t.calls[key] = c
	return c
}

// Trees returns the selected calls from the top down, and from the bottom up.
func (t *Table) Trees() (topDown, bottomUp []*model.Call) {
	down, up := new(branch), new(branch)
	var walk func(c *Call, path []*Row)
	walk = func(c *Call, path []*Row) {
		if c.selected && c.row != nil {
			path = append(path, c.row)
			b := down
			for _, row := range path {
				b = b.child(row)
				b.Total += c.self
			}
			b.Self, b.Count = b.Self+c.self, b.Count+c.count
			b = up
			for caller := c; caller.row != nil; caller = caller.parent {
				b = b.child(caller.row)
				b.Total, b.Count = b.Total+c.self, b.Count+c.count
			}
			up.child(c.row).Self += c.self
			down.Total += c.self
		}
		for _, child := range c.children {
			walk(child, path)
		}
	}
	walk(t.root, nil)
	least := max(down.Total/smallestCall, 1)
	return down.finish(least), up.finish(least)
}

// branch is a finished call that is still being added to.
type branch struct {
	model.Call
	byRow map[*Row]*branch
	order []*branch
}

func (b *branch) child(row *Row) *branch {
	if b.byRow[row] == nil {
		if b.byRow == nil {
			b.byRow = make(map[*Row]*branch)
		}
		b.byRow[row] = &branch{Call: model.Call{Construct: row.Construct}}
		b.order = append(b.order, b.byRow[row])
	}
	return b.byRow[row]
}

func (b *branch) finish(least time.Duration) []*model.Call {
	calls := []*model.Call{}
	for _, child := range b.order {
		if call := child.Call; call.Total >= least {
			call.Children = child.finish(least)
			calls = append(calls, &call)
		}
	}
	lists.SortBy(calls, func(c *model.Call) time.Duration { return c.Total })
	return calls
}
