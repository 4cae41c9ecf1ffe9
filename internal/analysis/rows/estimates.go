package rows

// A tree that has functions is made apart, from one of spans, and only to be viewed.

import (
	"time"

	"github.com/weft/weft/report/model"
)

// Estimate is what samples say of a call.
type Estimate struct {
	// Function is nil for a span.
	Function *model.Construct
	// Sampled is as in [model.Call].
	Sampled time.Duration
	// IsPart says that it has only one caller's part of the spans.
	IsPart bool
}

// Row returns nil for the root, and for a function.
func (c *Call) Row() *Row { return c.row }

// Parent returns nil for the root.
func (c *Call) Parent() *Call { return c.parent }

// Children returns the calls inside it, which must not be changed.
func (c *Call) Children() []*Call { return c.children }

// Counterpart returns the call that one of another tree has been merged into.
func (t *Tree) Counterpart(theirs *Call, merged Mapping) *Call {
	if theirs.parent == nil {
		return t.Root
	}
	return t.calls[callKey{t.Counterpart(theirs.parent, merged), merged.Of(theirs.row)}]
}

// Graft adds a call with no time yet, for a row or else for the estimate's function. The caller may still change the estimate.
func (c *Call) Graft(row *Row, isSelected bool, estimate *Estimate) *Call {
	child := &Call{Selected: c.Selected || isSelected, row: row, parent: c, estimate: estimate}
	c.children = append(c.children, child)
	return child
}

func (c *Call) isSelfEstimated() bool {
	return c.estimate != nil && (c.estimate.Function != nil || c.estimate.Sampled > 0)
}

// subject is what a view adds calls up by.
type subject struct {
	row      *Row
	function *model.Construct
}

func (c *Call) subject() subject {
	if c.row != nil {
		return subject{row: c.row}
	}
	return subject{function: c.estimate.Function}
}

func (s subject) construct() model.Construct {
	if s.row != nil {
		return s.row.Construct()
	}
	return *s.function
}
