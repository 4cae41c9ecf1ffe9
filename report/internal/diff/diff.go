// Package diff compares the reports of two runs.
package diff

import (
	"math"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// A change counts if it is so many standard errors, and this share of the shorter run.
	sigmas, leastShare = 3, 0.01
	// It must also be this long, or the second where nothing says how much it varies.
	least, leastUnknown = time.Millisecond, 10 * time.Millisecond
	// Starting a process, and noticing its end, vary by tens of milliseconds.
	leastWall = 50 * time.Millisecond
)

// Compare returns what changed from one run to the other.
func Compare(before, after *model.Result) *model.Difference {
	d := &model.Difference{Wall: model.Change{Old: before.Window, New: after.Window}, Spans: []model.SpanChange{}}
	floor := max(least, time.Duration(leastShare*float64(min(before.Window, after.Window))))
	for _, p := range match(before.Spans, after.Spans) {
		c := change(p, floor)
		d.Spans = append(d.Spans, c)
		// A run is one sample. It varies at least as much as any work in it does.
		if measuresWall(c) {
			d.Wall.Spread = max(d.Wall.Spread, c.Spread)
		}
	}
	d.Wall.Verdict = verdict(d.Wall, max(floor, leastWall), false)
	for i := range d.Spans {
		if c := &d.Spans[i]; spansTheRun(c) && c.OldCount > 0 && c.NewCount > 0 {
			c.Spread = d.Wall.Spread
			c.Verdict = verdict(c.Change, max(floor, leastUnknown), false)
		}
	}
	withhold(d, isPartial(before), isPartial(after))
	lists.SortBy(d.Spans, func(c model.SpanChange) time.Duration { return (c.New - c.Old).Abs() })
	return d
}

func isPartial(r *model.Result) bool {
	return !r.Complete || r.Unfinished || r.Lost > 0 || r.Skipped > 0
}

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

// measuresWall leaves out a team's spans for each thread, which differ between threads in the same way in every run.
func measuresWall(c model.SpanChange) bool {
	return traits.OfStream(c.Stream).MeasuresWall(kindOf(c.Construct), c.Activity == stream.Active.String())
}

func spansTheRun(c *model.SpanChange) bool { return kindOf(c.Construct).Lifelong }

func change(p pair, floor time.Duration) model.SpanChange {
	a, b := p.before, p.after
	switch {
	case a == nil:
		return model.SpanChange{Construct: b.Construct, Activity: b.Activity, NewCount: b.Count, Change: model.Change{New: b.Total, Verdict: model.Added}}
	case b == nil:
		return model.SpanChange{
			Construct: a.Construct, OldLine: a.Line, Activity: a.Activity, OldCount: a.Count, Change: model.Change{Old: a.Total, Verdict: model.Gone},
		}
	}
	c := model.SpanChange{
		Construct: b.Construct, OldLine: a.Line, Activity: b.Activity, OldCount: a.Count, NewCount: b.Count,
		OldInMPI: a.InMPI, NewInMPI: b.InMPI,
		Change: model.Change{Old: a.Total, New: b.Total, Spread: time.Duration(math.Hypot(errorOfTotal(a), errorOfTotal(b)))},
	}
	if a.Count == 1 || b.Count == 1 {
		floor = max(floor, leastUnknown)
	}
	c.Verdict = verdict(c.Change, floor, mediansAgree(a, b, c.Growth()))
	if a.LaunchOnly != b.LaunchOnly {
		c.Verdict = model.Incomparable
	}
	return c
}

func errorOfTotal(s *model.Span) float64 { return float64(s.Deviation) * math.Sqrt(float64(s.Count)) }

// mediansAgree reports whether the typical span, times their number, bears out at least half
// of a change in the total. One hiccup can make the spread wide enough to hide any change.
func mediansAgree(a, b *model.Span, growth float64) bool {
	if min(a.Count, b.Count) < 10 || a.P50 == 0 {
		return false
	}
	typical := func(s *model.Span) float64 { return float64(s.P50) * float64(s.Count) }
	// For normal data a median's error is 0.93 interquartile ranges over the root of the
	// count. Percentiles are only within 1%.
	errorOf := func(s *model.Span) float64 {
		return 0.93*float64(s.P75-s.P25)*math.Sqrt(float64(s.Count)) + 0.005*typical(s)
	}
	shift := typical(b) - typical(a)
	return math.Abs(shift) > sigmas*math.Hypot(errorOf(a), errorOf(b)) && shift/typical(a)/growth >= 0.5
}

func verdict(c model.Change, floor time.Duration, confirmed bool) string {
	switch by := c.New - c.Old; {
	case by.Abs() < floor || by.Abs() <= sigmas*c.Spread && !confirmed:
		return model.Same
	case by > 0:
		return model.Slower
	default:
		return model.Faster
	}
}

// Regressions names what is slower by more than a fraction. Waiting is left out: it
// grows as well when other threads get faster. So is time in MPI, which other ranks decide.
func Regressions(d *model.Difference, limit float64) (names []string) {
	for _, c := range d.Spans {
		counts := !isWaiting(c) && !spansTheRun(&c)
		if counts && c.Verdict == model.Slower && growthOutsideMPI(c) > limit {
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
