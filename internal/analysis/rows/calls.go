package rows

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
)

// Past these limits of a process, a span's time goes to the call that it is inside.
const maxCalls, maxCallDepth = 100_000, 64

// Call is a node of the call tree. A construct is on a path at most once: recursion
// goes back to its first call.
type Call struct {
	Self  time.Duration
	Count uint64
	// Selected says that it, or one that it is inside, is of a selected row.
	Selected bool

	inKernel     bool
	depth, index int32
	row          *Row
	parent       *Call
	children     []*Call
	estimate     *Estimate // nil except in a tree that has functions
}

type callKey struct {
	parent *Call
	row    *Row
}

// Tree is the calls of a set of rows.
type Tree struct {
	// Root has no row. The outermost calls are its children.
	Root  *Call
	calls map[callKey]*Call
	// recent saves most look-ups in calls.
	recent [128]struct {
		callKey
		call *Call
	}
}

func newTree(takesAll bool) Tree {
	return Tree{Root: &Call{Selected: takesAll}, calls: make(map[callKey]*Call)}
}

// Under returns the call for a span of a row that begins inside another call.
func (t *Tree) Under(parent *Call, row *Row) *Call {
	const stride = 37 // spreads the rows of neighbouring calls over the slots
	slot := &t.recent[uint32(row.Index+stride*parent.index)%uint32(len(t.recent))]
	if key := (callKey{parent, row}); slot.callKey != key {
		slot.callKey = key
		slot.call = t.find(key)
	}
	return slot.call
}

func (t *Tree) find(key callKey) *Call {
	if known := t.calls[key]; known != nil {
		return known
	}
	for outer := key.parent; outer != nil; outer = outer.parent {
		if outer.row == key.row {
			key.row.HoldsOthers = true
			t.calls[key] = outer
			return outer
		}
	}
	if len(t.calls) >= maxCalls || key.parent.depth >= maxCallDepth {
		return key.parent
	}
	if key.row.Class.HasTeams && key.parent.inKernel {
		key.row.BeneathKernel = true
	}
	return t.add(key)
}

func (t *Tree) add(key callKey) *Call {
	parent, row := key.parent, key.row
	c := &Call{
		row: row, parent: parent, depth: parent.depth + 1, index: int32(len(t.calls) + 1),
		Selected: parent.Selected || row.Selected, inKernel: parent.inKernel || row.Class.Role == traits.Unit,
	}
	parent.children = append(parent.children, c)
	t.calls[key] = c
	return c
}

func (t *Tree) mergeCalls(into, from *Call, mapping Mapping) {
	into.Self += from.Self
	into.Count += from.Count
	for _, theirs := range from.children {
		key := callKey{into, mapping.Of(theirs.row)}
		ours := t.calls[key]
		if ours == nil {
			ours = t.add(key)
		}
		t.mergeCalls(ours, theirs, mapping)
	}
}
