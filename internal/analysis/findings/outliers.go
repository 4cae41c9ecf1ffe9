package findings

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/stream"
)

// An outlier takes so many times the median, and at most one span in outlierRarity is one.
const outlierFactor, outlierRarity = 10, 50

type outlier struct {
	*spans.Row
	spans          uint64
	median, excess time.Duration
}

// A slow span makes those around it slow too. Only the innermost is reported.
func (j *judge) outliers() {
	var candidates, reported []outlier
	for _, row := range slices.Concat(j.Rows, j.Phases) {
		if o, is := j.outlierOf(row); is {
			candidates = append(candidates, o)
		}
	}
	lists.SortBy(candidates, func(o outlier) time.Duration { return -o.Max })
	for _, o := range candidates {
		if slices.ContainsFunc(reported, o.isExplainedBy) {
			continue
		}
		reported = append(reported, o)
		message := fmt.Sprintf("1 of %d took %s, against a median of %s; it began at %s",
			o.Count, units.Duration(o.Max), units.Duration(o.median), units.Moment(o.Slowest.Begin))
		if o.spans > 1 {
			message = fmt.Sprintf("%d of %d took up to %s, against a median of %s; the slowest began at %s",
				o.spans, o.Count, units.Duration(o.Max), units.Duration(o.median), units.Moment(o.Slowest.Begin))
		}
		remedy := fmt.Sprintf("see what it did differently: --from %s --to %s",
			units.Moment(o.Slowest.Begin), units.Moment(o.Slowest.Begin+o.Max))
		if o.Slowest.First && j.Skipped == 0 {
			remedy = "it was the first: look for set-up, compilation or first touches of memory, and do those ahead of time"
		}
		j.add(Outlier, o.Construct, min(o.excess, j.Window), 0, message, remedy)
	}
}

func (j *judge) outlierOf(row *spans.Row) (outlier, bool) {
	if row.Count < many || !row.Selected || row.Inner || row.Hosts || row.Slowest.Truncated || !j.matters(row.Max, leastShare) || !isWork(row) {
		return outlier{}, false
	}
	if row.Truncated > row.Count/4 { // the median is then too short
		return outlier{}, false
	}
	o := outlier{Row: row, median: row.Quantile(0.5)}
	count, total := row.Above(outlierFactor * o.median)
	// Spans that run side by side may have been slow at the same time.
	together := float64(total-o.median*time.Duration(count)) / row.Overlap()
	if o.spans, o.excess = count, max(row.Max-o.median, time.Duration(together)); row.Abandoned {
		o.spans, o.excess = 1, row.Max-o.median // only the slowest is known to be real
	}
	// A span that waited for the recorder is no fault of the program's.
	return o, count > 0 && count <= max(1, row.Count/outlierRarity) && j.matters(row.Max-o.median, leastShare) && j.Stalled < o.excess/2
}

// isWork reports whether the spans of a row can be expected to be alike.
func isWork(row *spans.Row) bool {
	switch o := row.Origin; {
	case o.Kind == ompt.Parallel:
		return true
	case o.Kind == ompt.ImplicitTask || o.Type == stream.Lock || o.Type == stream.Transfer:
		return false
	default:
		return o.Activity == stream.Active
	}
}

func (o outlier) isExplainedBy(inner outlier) bool {
	a, b := o.Slowest, inner.Slowest
	overlap := min(a.Begin+o.Max, b.Begin+inner.Max) - max(a.Begin, b.Begin)
	return a.Track.Process == b.Track.Process && overlap >= (o.Max-o.median)/2
}
