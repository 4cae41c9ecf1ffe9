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
			all = append(all, strand{at: c, total: c.Self, self: c.Self, count: c.Count, isEstimate: c.isSelfEstimated()})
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
}

func withCallees(c *Call) strand {
	s := strand{at: c, self: c.Self, count: c.Count}
	if e := c.estimate; e != nil {
		s.sampled, s.isEstimate = e.Sampled, e.Function != nil || e.IsPart
	}
	c.walk(func(inner *Call) { s.total += inner.Self })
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
	return append(next, strand{at: s.at.parent, total: s.total, count: s.count, isEstimate: s.isEstimate || s.at.parent.row == nil})
}

// view returns one level, with those beneath it. It makes no node that it would leave out.
func view(strands []strand, least time.Duration, follow func([]strand, strand) []strand) []*model.Call {
	totals := make(map[subject]time.Duration)
	for _, s := range strands {
		totals[s.at.subject()] += s.total
	}
	strands = slices.DeleteFunc(strands, func(s strand) bool { return totals[s.at.subject()] < least })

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
