package rows

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

// A view of the tree leaves out the calls that have less than one part in so many of its time.
const smallestCall = 10_000

// Views returns the selected calls from the top down, and from the bottom up.
func (t *Tree) Views() (topDown, bottomUp []*model.Call) {
	var outermost []strand
	all := make([]strand, 0, len(t.calls))
	var whole time.Duration
	t.Root.walk(func(c *Call) {
		if !c.Selected || c == t.Root {
			return
		}
		whole += c.Self
		if c.row != nil || c.Self > 0 {
			all = append(all, strand{at: c, total: c.Self, self: c.Self, count: c.Count, isEstimate: c.isSelfEstimated(), hasSpan: c.row != nil})
		}
		if c.parent == t.Root || !c.parent.Selected {
			outermost = append(outermost, withCallees(c))
		}
	})
	least := max(whole/smallestCall, 1)
	return view(outermost, least, toCallees), view(all, least, toCaller)
}

func (c *Call) walk(visit func(*Call)) {
	visit(c)
	for _, child := range c.children {
		child.walk(visit)
	}
}

// strand is some time on its way through the tree. A node of a view adds up the strands that
// have come through the same rows.
type strand struct {
	at          *Call
	total, self time.Duration
	count       uint64
	sampled     time.Duration
	isEstimate  bool
	// hasSpan says that some of its total is the self time of a span.
	hasSpan bool
}

func withCallees(c *Call) strand {
	s := strand{at: c, self: c.Self, count: c.Count}
	if e := c.estimate; e != nil {
		s.sampled, s.isEstimate = e.Sampled, e.Function != nil || e.IsPart
	}
	c.walk(func(inner *Call) {
		s.total += inner.Self
		s.hasSpan = s.hasSpan || inner.row != nil
	})
	return s
}

func toCallees(next []strand, s strand) []strand {
	for _, child := range s.at.children {
		next = append(next, withCallees(child))
	}
	return next
}

func toCaller(next []strand, s strand) []strand {
	if s.at.parent.parent == nil {
		return next
	}
	isEstimate := s.isEstimate || s.at.parent.row == nil
	return append(next, strand{at: s.at.parent, total: s.total, count: s.count, isEstimate: isEstimate, hasSpan: s.hasSpan})
}

// A call that has only samples needs so many times the time to be shown. Nearly each sample of an interpreter has a long path of its own.
const sampledFactor = 10

// withoutSmall judges the strands of a subject together.
func withoutSmall(strands []strand, least time.Duration) []strand {
	type size struct {
		total   time.Duration
		hasSpan bool
	}
	sizes := make(map[subject]size)
	for _, s := range strands {
		before := sizes[s.at.subject()]
		sizes[s.at.subject()] = size{before.total + s.total, before.hasSpan || s.hasSpan}
	}
	return slices.DeleteFunc(strands, func(s strand) bool {
		of := sizes[s.at.subject()]
		return of.total < least || !of.hasSpan && of.total < sampledFactor*least
	})
}

// view returns one level, with those beneath it. It makes no node that it would leave out.
func view(strands []strand, least time.Duration, follow func([]strand, strand) []strand) []*model.Call {
	strands = withoutSmall(strands, least)
	calls := []*model.Call{}
	var beneath [][]strand
	indexes := make(map[subject]int)
	for _, s := range strands {
		i, isKnown := indexes[s.at.subject()]
		if !isKnown {
			i = len(calls)
			indexes[s.at.subject()] = i
			calls = append(calls, &model.Call{Construct: s.at.subject().construct()})
			beneath = append(beneath, nil)
		}
		calls[i].Total += s.total
		calls[i].Self += s.self
		calls[i].Count += s.count
		calls[i].Sampled += s.sampled
		calls[i].Estimated = calls[i].Estimated || s.isEstimate
		beneath[i] = follow(beneath[i], s)
	}
	for i, c := range calls {
		c.Children = view(beneath[i], least, follow)
	}
	lists.SortBy(calls, func(c *model.Call) time.Duration { return c.Total })
	return calls
}
