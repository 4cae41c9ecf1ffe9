package diff

// One run a side cannot show how runs differ. It is judged by how the spans within each run do.

import (
	"math"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// leastUnknown is the least change that counts where nothing says how much it varies.
	leastUnknown = 10 * time.Millisecond
	// Starting a process, and noticing its end, vary by tens of milliseconds.
	leastWall = 50 * time.Millisecond
)

func compareSingle(before, after *Runs) *model.Difference {
	d := &model.Difference{Wall: model.Change{Old: before.walls[0].total, New: after.walls[0].total}, Spans: []model.SpanChange{}}
	floor := floorFor(min(d.Wall.Old, d.Wall.New))
	for _, p := range match(before.rows, after.rows, align) {
		c := change(p, floor)
		d.Spans = append(d.Spans, c)
		// A run is one sample. It varies at least as much as any work in it does.
		if measuresWall(c) {
			d.Wall.Spread = max(d.Wall.Spread, c.Spread)
		}
	}
	d.Wall.Verdict = verdict(d.Wall, max(floor, leastWall), exceedsSpread(d.Wall))
	for i := range d.Spans {
		if c := &d.Spans[i]; spansTheRun(*c) && c.OldCount > 0 && c.NewCount > 0 {
			c.Spread = d.Wall.Spread
			c.Verdict = verdict(c.Change, max(floor, leastUnknown), exceedsSpread(c.Change))
		}
	}
	return d
}

// measuresWall leaves out a team's spans for each thread, which differ between threads in the same way in every run.
func measuresWall(c model.SpanChange) bool {
	return traits.OfStream(c.Stream).MeasuresWall(kindOf(c.Construct), c.Activity == stream.Active.String())
}

func change(p pair, floor time.Duration) model.SpanChange {
	c := p.identity()
	a, b := p.before, p.after
	if a != nil {
		c.Old, c.OldCount = a.Total, a.Count
	}
	if b != nil {
		c.New, c.NewCount = b.Total, b.Count
	}
	if a == nil || b == nil {
		return c
	}
	c.OldInMPI, c.NewInMPI = a.InMPI, b.InMPI
	c.Spread = time.Duration(math.Hypot(errorOfTotal(a), errorOfTotal(b)))
	if a.Count == 1 || b.Count == 1 {
		floor = max(floor, leastUnknown)
	}
	if c.Verdict == "" {
		c.Verdict = verdict(c.Change, floor, exceedsSpread(c.Change) || mediansAgree(a, b, c.Growth()))
	}
	return c
}

func exceedsSpread(c model.Change) bool { return (c.New - c.Old).Abs() > sigmas*c.Spread }

func errorOfTotal(s *row) float64 { return float64(s.Deviation) * math.Sqrt(float64(s.Count)) }

// mediansAgree reports whether the typical span, times their number, bears out at least half
// of a change in the total. One hiccup can make the spread wide enough to hide any change.
func mediansAgree(a, b *row, growth float64) bool {
	if min(a.Count, b.Count) < leastForMedian || a.P50 == 0 {
		return false
	}
	typical := func(s *row) float64 { return float64(s.P50) * float64(s.Count) }
	// For normal data a median's error is 0.93 interquartile ranges over the root of the
	// count. Percentiles are only within 1%.
	errorOf := func(s *row) float64 {
		return 0.93*float64(s.P75-s.P25)*math.Sqrt(float64(s.Count)) + 0.005*typical(s)
	}
	shift := typical(b) - typical(a)
	return math.Abs(shift) > sigmas*math.Hypot(errorOf(a), errorOf(b)) && bearsOut(shift/typical(a), growth)
}
