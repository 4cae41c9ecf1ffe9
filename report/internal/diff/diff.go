// Package diff compares the reports of old runs with those of new ones.
package diff

import (
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// A change counts only if it is so many standard errors, this long, and this share of the shortest run.
	sigmas     = 3
	least      = time.Millisecond
	leastShare = 0.01
	// The median of fewer spans says little.
	leastForMedian = 10
)

// Compare returns what changed from one side to the other. If either has no run, nothing can be compared.
func Compare(before, after *Runs) *model.Difference {
	var d *model.Difference
	switch {
	case before.Len() == 0 || after.Len() == 0:
		d = &model.Difference{Wall: model.Change{Verdict: model.Incomparable}, Spans: []model.SpanChange{}}
	case before.Len() == 1 && after.Len() == 1:
		d = compareSingle(before, after)
	default:
		d = compareRepeated(before, after)
	}
	d.OldRuns, d.NewRuns = before.Len(), after.Len()
	withhold(d, before.isPartial, after.isPartial)
	lists.SortBy(d.Spans, func(c model.SpanChange) time.Duration { return (c.New - c.Old).Abs() })
	return d
}

func floorFor(wall time.Duration) time.Duration {
	return max(least, time.Duration(leastShare*float64(wall)))
}

// identity returns a change with no figures. It has a verdict only if that needs none.
func (p pair) identity() model.SpanChange {
	a, b := p.before, p.after
	switch {
	case a == nil:
		return model.SpanChange{Construct: b.Construct, Activity: b.Activity, Change: model.Change{Verdict: model.Added}}
	case b == nil:
		return model.SpanChange{Construct: a.Construct, OldLine: a.Line, Activity: a.Activity, Change: model.Change{Verdict: model.Gone}}
	}
	c := model.SpanChange{Construct: b.Construct, OldLine: a.Line, Activity: b.Activity}
	if a.LaunchOnly != b.LaunchOnly {
		c.Verdict = model.Incomparable
	}
	return c
}

// verdict is told whether the change is clear of the noise.
func verdict(c model.Change, floor time.Duration, isClear bool) string {
	switch by := c.New - c.Old; {
	case by.Abs() < floor || !isClear:
		return model.Same
	case by > 0:
		return model.Slower
	default:
		return model.Faster
	}
}

// bearsOut reports whether a second figure, such as the median, grew by at least half as much as the total.
func bearsOut(growthOfSecond, growth float64) bool { return growthOfSecond/growth >= 0.5 }

// withhold takes back each verdict that missing events could explain.
func withhold(d *model.Difference, oldIsPartial, newIsPartial bool) {
	doubtful := map[string]bool{
		model.Slower: oldIsPartial, model.Added: oldIsPartial,
		model.Faster: newIsPartial, model.Gone: newIsPartial,
		model.Same: oldIsPartial || newIsPartial,
	}
	if doubtful[d.Wall.Verdict] {
		d.Wall.Verdict = model.Incomparable
	}
	for i := range d.Spans {
		if c := &d.Spans[i]; doubtful[c.Verdict] {
			c.Verdict = model.Incomparable
		}
	}
}

func kindOf(c model.Construct) traits.Kind { return traits.OfStream(c.Stream).KindNamed(c.Kind) }

func spansTheRun(c model.SpanChange) bool { return kindOf(c.Construct).Lifelong }

func canRegress(c model.SpanChange) bool { return !isWaiting(c) && !spansTheRun(c) }

// Regressions names what is slower by more than a fraction. Waiting is left out: it
// grows as well when other threads get faster. So is time in MPI, which other ranks decide.
func Regressions(d *model.Difference, limit float64) (names []string) {
	for _, c := range d.Spans {
		if canRegress(c) && c.Verdict == model.Slower && growthOutsideMPI(c) > limit {
			names = append(names, c.Label()+" ["+words.Sort(c.Construct)+"]")
		}
	}
	if d.Wall.Verdict == model.Slower && d.Wall.Growth() > limit {
		names = append(names, "the wall time")
	}
	return names
}

// growthOutsideMPI is a fraction of the whole old time, so that it is small for a span that only communicates.
func growthOutsideMPI(c model.SpanChange) float64 {
	c.New -= c.NewInMPI - c.OldInMPI
	return c.Growth()
}

// isWaiting includes a thread's share of a region, which lasts until the slowest thread is done.
func isWaiting(c model.SpanChange) bool {
	switch role := kindOf(c.Construct).Role; {
	case role == traits.Barrier, role == traits.Taskwait, role == traits.Member, role.IsLibraryCall():
		return true
	default:
		return c.Activity == stream.Sleep.String() || c.Activity == stream.Background.String()
	}
}
