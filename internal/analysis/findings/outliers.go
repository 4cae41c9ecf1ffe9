package findings

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// An outlier takes so many times the median, and at most one span in outlierRarity is one.
	outlierFactor, outlierRarity = 10, 50
	// With more than one span in so many truncated, the median is too short.
	truncatedRarity = 4
	// One part in so many of its excess must be left, once any wait for a CPU around then is taken out.
	ownRatio = 3
)

// series is spans, or a team's phases, that can be expected to be alike.
type series struct {
	*rows.Lengths
	row *rows.Row
	// overlap is how many ran at a time.
	overlap float64
	// onlySlowestIsReal says that others may seem long because they threw.
	onlySlowestIsReal bool
}

type outlier struct {
	series
	spans          uint64
	median, excess time.Duration
}

// A slow span makes those around it slow too. Only the innermost is reported.
func (j *judge) outliers() {
	var candidates, reported []outlier
	consider := func(s series) {
		if o, is := j.outlierOf(s); is && !j.isPartOfTail(o) {
			candidates = append(candidates, o)
		}
	}
	for _, row := range j.evidence.Rows {
		if row.Selected && hasAlikeSpans(row) {
			consider(series{Lengths: row.Undelayed(), row: row, overlap: row.Overlap(), onlySlowestIsReal: row.Threw})
		}
	}
	for row, phases := range j.evidence.Teams.Phases {
		consider(series{Lengths: phases, row: row, overlap: 1})
	}
	lists.SortBy(candidates, func(o outlier) time.Duration { return -o.Max() })
	for _, o := range candidates {
		if slices.ContainsFunc(reported, o.isExplainedBy) {
			continue
		}
		reported = append(reported, o)
		if !slices.ContainsFunc(j.waitFindings, func(f waitFinding) bool { return f.explainsOutlier(o) }) {
			j.addOutlier(o)
		}
	}
}

func hasAlikeSpans(row *rows.Row) bool {
	switch class := row.Class; {
	case row.BeneathKernel, row.HoldsOthers:
		return false
	case class.Role == traits.Region && class.Declared.CoversTeam:
		return true
	case class.Role == traits.Member, class.Type == stream.Lock, class.Type == stream.Transfer:
		return false
	default:
		return class.Activity == stream.Active
	}
}

func (j *judge) outlierOf(s series) (outlier, bool) {
	isKnown := s.Count >= many && !s.Slowest.Truncated && s.Truncated() <= s.Count/truncatedRarity
	if !isKnown || !j.matters(s.Max(), leastShare) {
		return outlier{}, false
	}
	median := s.Quantile(0.5)
	slow, total := s.Above(outlierFactor * median)
	isRare := slow > 0 && slow <= max(1, s.Count/outlierRarity)
	if !isRare || !j.matters(s.Max()-median, leastShare) {
		return outlier{}, false
	}

	o := outlier{series: s, spans: 1, median: median, excess: s.Max() - median}
	if !s.onlySlowestIsReal {
		// Spans that run side by side may have been slow at the same time.
		together := float64(total-median*time.Duration(slow)) / s.overlap
		o.spans = slow
		o.excess = max(o.excess, time.Duration(together))
	}
	// A span that waited for the recorder or for a CPU is no fault of the program's.
	ofSlowest := s.Max() - median
	own := ofSlowest - j.unplacedIn(s)
	o.excess = scaled(o.excess, own, ofSlowest)
	return o, j.Stalled < o.excess/2 && own >= ofSlowest/ownRatio && j.matters(own, leastShare)
}

func (o outlier) isExplainedBy(inner outlier) bool {
	a, b := o.Slowest, inner.Slowest
	overlap := min(a.Begin+o.Max(), b.Begin+inner.Max()) - max(a.Begin, b.Begin)
	return a.Process == b.Process && overlap >= (o.Max()-o.median)/2
}

func (j *judge) addOutlier(o outlier) {
	clock := j.evidence.Clocks[o.Slowest.Process]
	longest, median, began := units.Duration(o.Max()), units.Duration(o.median), units.Moment(clock.Began(o.Slowest.Begin))
	message := fmt.Sprintf("1 of %d took %s, against a median of %s; it began at %s", o.Count, longest, median, began)
	if o.spans > 1 {
		message = fmt.Sprintf("%d of %d took up to %s, against a median of %s; the slowest began at %s", o.spans, o.Count, longest, median, began)
	}
	end := o.Slowest.Begin + o.Max()
	if o.row.HoldsCalls() {
		message += " (times leave out MPI)"
	}
	if o.row.HoldsCalls() || o.row.WasDelayed() {
		end = o.Slowest.Begin + max(o.Max(), o.row.Max())
	}
	remedy := fmt.Sprintf("see what it did differently: --from %s --to %s", began, units.Moment(clock.Ended(end)))
	if o.Slowest.First && j.Skipped == 0 {
		remedy = "it was the first: look for set-up, compilation or first touches of memory, and do those ahead of time"
	}
	if !j.add(Outlier, o.row.Construct(), min(o.excess, j.Window), 0, message, remedy) {
		return
	}
	j.coverAccidents(o)
	if isWarmUp := o.Slowest.First && j.Skipped == 0 && o.spans == 1; isWarmUp {
		j.last().Period = model.PeriodStartup
	}
}

// coverAccidents takes the imbalance that is mostly one run's, and that the outlier is long enough to explain.
func (j *judge) coverAccidents(o outlier) {
	for _, t := range j.evidence.ByConstruct {
		if isAccident(t) && t.Worst <= o.Max() && t.Worst >= o.Max()/outlierFactor {
			j.cover(j.lossesAt(model.LossImbalance, t.Construct))
		}
	}
}
