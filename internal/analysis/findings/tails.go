package findings

// A tail is a class of spans that are far slower than the others of their row, and too many to be accidents.

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/stream"
)

const (
	// A tail has at least so many spans, and from one in tailRarity to one in tailFrequency of its row.
	leastInTail, tailRarity, tailFrequency = 5, 200, 5
	// Its median is outlierFactor times that of the row, and at least this.
	leastTailLength = 200 * time.Microsecond
	// Three quarters of the row take at most so many times the median. Otherwise no length is the usual one.
	usualFactor = 3
	// Without an attribute to explain it, it needs so many times the spans of some stretch of shorter lengths.
	peakRatio = 3
	// Its time above the median is one part in so many of the row's. That of the busiest row is at most minorRatio times the row's.
	tailTimeRatio, minorRatio = 5, 20

	// A child is named if it has this share of the extra time. So are its own, down to some depth.
	leastChildShare, deepestChild = 0.4, 8
)

type tail struct {
	outlier
	// typical is the median of the slow ones.
	typical  time.Duration
	contrast *requests.Contrast
	// path leads down to the span that has the extra time. It may be empty.
	path []requests.Child
	// trait may be nil. traitOn is nil unless it is that of a span on the path.
	trait   *requests.Trait
	traitOn *rows.Row
}

func (t tail) has(row *rows.Row) bool {
	return row == t.row || slices.ContainsFunc(t.path, func(c requests.Child) bool { return c.Row == row })
}

// tails reports only the outermost of spans that are slow together, since that is the one which somebody waits for.
func (j *judge) tails() {
	// In teams and ranks, spans are steps of one computation and differ in size. Other rules judge those.
	if slices.ContainsFunc(j.evidence.Rows, func(row *rows.Row) bool { return row.Class.HasTeams || row.Class.Role.IsLibraryCall() }) {
		return
	}
	var candidates []tail
	var busiest time.Duration
	for _, row := range j.evidence.Rows {
		lengths := j.evidence.Requests.Lengths(row)
		if !mayHaveTail(row, lengths) {
			continue
		}
		busiest = max(busiest, lengths.Total)
		if t, is := j.tailOf(series{Lengths: lengths, row: row, overlap: row.Overlap()}); is {
			candidates = append(candidates, t)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(t tail) bool { return t.Total < busiest/minorRatio })
	lists.SortBy(candidates, func(t tail) time.Duration { return t.excess })
	for _, t := range candidates {
		isInner := slices.ContainsFunc(candidates, func(outer tail) bool { return outer.has(t.row) && !t.has(outer.row) })
		if !isInner && !slices.ContainsFunc(j.foundTails, t.isSameAs) {
			j.addTail(t)
		}
	}
}

// isSameAs is true of a tail that is seen from two sides, such as a client's and a server's, with no parent to join them.
func (t tail) isSameAs(other tail) bool {
	isAsMany := max(t.spans, other.spans) <= 2*min(t.spans, other.spans)
	return isAsMany && t.isExplainedBy(other.outlier)
}

func mayHaveTail(row *rows.Row, lengths *rows.Lengths) bool {
	if !row.Class.Instrumented || !row.Selected || !hasAlikeSpans(row) {
		return false
	}
	return lengths != nil && lengths.Count >= leastInTail*tailFrequency && lengths.Truncated() <= lengths.Count/truncatedRarity
}

func (j *judge) tailOf(s series) (tail, bool) {
	median := max(s.Quantile(0.5), 1)
	if s.Max() < outlierFactor*median || s.Quantile(0.75) > usualFactor*median {
		return tail{}, false
	}
	from, standsApart := startOfTail(s.Lengths, median)
	slow, total := s.Above(from - 1)
	if slow < max(leastInTail, s.Count/tailRarity) || slow > s.Count/tailFrequency {
		return tail{}, false
	}
	t := tail{outlier: outlier{series: s, spans: slow, median: median, excess: total - median*time.Duration(slow)}}
	t.typical = s.Quantile(1 - float64(slow)/float64(2*s.Count))
	isLong := t.typical >= max(outlierFactor*median, leastTailLength)
	isCostly := t.excess >= max(leastCost, s.Total/tailTimeRatio, 2*j.Stalled)
	if !isLong || !isCostly {
		return tail{}, false
	}
	t.contrast = j.evidence.Requests.ProfileOf(s.row).Contrast(from)
	j.explain(&t)
	if t.trait != nil && len(t.trait.Values) > 0 {
		return t, true
	}
	areOutliers := slow <= s.Count/outlierRarity
	return t, standsApart && !areOutliers
}

// startOfTail returns a power of two from which spans count as slow. They stand apart if lengths just below it are rare.
// In an ordinary skewed distribution, each stretch of lengths has fewer spans than the one before.
func startOfTail(l *rows.Lengths, median time.Duration) (from time.Duration, standsApart bool) {
	octaveOf := func(d time.Duration) int { return bits.Len64(uint64(d)) - 1 }
	// A stretch is two octaves, so that it matters little where their edges are.
	spansIn := func(octave int) uint64 {
		above, _ := l.Above(1<<octave - 1)
		beyond, _ := l.Above(1<<min(octave+2, 62) - 1)
		return above - beyond
	}
	first := octaveOf(outlierFactor * median)
	peak := first
	for octave := first; octave <= octaveOf(l.Max()); octave++ {
		if spansIn(octave) >= spansIn(peak) {
			peak = octave
		}
	}
	valley := octaveOf(median)
	for octave := valley; octave <= peak-2; octave++ {
		if spansIn(octave) <= spansIn(valley) {
			valley = octave
		}
	}
	if spansIn(peak) >= max(leastInTail, peakRatio*spansIn(valley)) {
		return 1 << (valley + 1), true
	}
	return 1 << first, false
}

// explain follows the extra time down through the children, and takes the first attribute that sets slow spans apart.
func (j *judge) explain(t *tail) {
	c, extra := t.contrast, t.contrast.Extra()
	t.trait = c.Trait()
	for len(t.path) < deepestChild {
		children := slices.DeleteFunc(c.Children(), func(c requests.Child) bool {
			return float64(c.Extra) < leastChildShare*float64(extra) || t.has(c.Row)
		})
		if len(children) == 0 {
			return
		}
		// A wait may be for a sibling on another goroutine, which then says more.
		isWork := func(c requests.Child) bool { return c.Row.Class.Activity == stream.Active }
		child := children[max(0, slices.IndexFunc(children, isWork))]
		t.path = append(t.path, child)
		c = j.evidence.Requests.ProfileOf(child.Row).Contrast(child.Extra / 2)
		// Its long spans must be about those under the slow ones, and not many short ones or another caller's.
		if c.Slow() < t.spans/2 || c.Slow() > 2*t.spans {
			return
		}
		if t.trait == nil {
			t.trait, t.traitOn = c.Trait(), child.Row
		}
	}
}

func (j *judge) addTail(t tail) {
	parts := []string{fmt.Sprintf("%d of %d (%s) took about %s, against a median of %s",
		t.spans, t.Count, units.Percent(float64(t.spans)/float64(t.Count)), units.Duration(t.typical), units.Duration(t.median))}
	if t.trait != nil {
		parts = append(parts, t.describeTrait())
	}
	if text := t.describeTime(); text != "" {
		parts = append(parts, text)
	}
	// Spans that run side by side may have been slow at the same time.
	cost := min(time.Duration(float64(t.excess)/t.overlap), j.Window)
	if j.add(Tail, t.row.Construct(), cost, 0, strings.Join(parts, "; "), j.tailRemedy(t)) {
		j.foundTails = append(j.foundTails, t)
	}
}

func (t tail) describeTrait() string {
	trait, about, whose := t.trait, "", ""
	if trait.IsEstimate {
		about = "about "
	}
	if t.traitOn != nil {
		whose = " in " + t.traitOn.Name()
	}
	if len(trait.Values) == 0 {
		return fmt.Sprintf("their %s%s averages %s%s, against %s", trait.Key.Name(), whose, about, mean(trait.Slow), mean(trait.Rest))
	}
	var values []string
	for _, value := range trait.Values {
		values = append(values, value.String())
	}
	return fmt.Sprintf("%s%s of them have %s=%s%s, against %s of the rest",
		about, units.Percent(trait.Slow), trait.Key.Name(), strings.Join(values, " or "), whose, units.Percent(trait.Rest))
}

// mean writes four digits, or all those before the point.
func mean(number float64) string {
	if number >= 1000 {
		return fmt.Sprintf("%.0f", number)
	}
	return fmt.Sprintf("%.4g", number)
}

// describeTime returns "" if the spans have no children, or if several share the extra time.
func (t tail) describeTime() string {
	extra := t.contrast.Extra()
	if len(t.path) == 0 {
		var inChildren time.Duration
		children := t.contrast.Children()
		for _, c := range children {
			inChildren += c.Extra
		}
		if len(children) > 0 && float64(inChildren) < leastChildShare*float64(extra) {
			return "most of the extra time is in no child span"
		}
		return ""
	}
	var names []string
	for _, c := range t.path[:len(t.path)-1] {
		names = append(names, c.Row.Name())
	}
	last := t.path[len(t.path)-1]
	names = append(names, last.Row.Place().Label())
	text := fmt.Sprintf("%s of the extra time is in %s", units.Share(min(last.Extra, extra), extra), strings.Join(names, " > "))
	if last.SlowSpans >= 2*max(last.RestSpans, 1) {
		text += fmt.Sprintf(", which runs %.0f times in each, against %.0f", last.SlowSpans, last.RestSpans)
	}
	return text
}

func (j *judge) tailRemedy(t tail) string {
	if t.trait != nil && len(t.trait.Values) > 0 {
		key := t.trait.Key.Name()
		return fmt.Sprintf("see what they do differently: --by %s, or --view top-down --where %s", shellWord(key), shellWord(key+"="+t.trait.Values[0].String()))
	}
	clock := j.evidence.Clocks[t.Slowest.Process]
	return fmt.Sprintf("see what the slowest did differently: --from %s --to %s",
		units.Moment(clock.Began(t.Slowest.Begin)), units.Moment(clock.Ended(t.Slowest.Begin+t.Max())))
}

// shellWord quotes text from a trace, which a reader may paste into a shell.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// isPartOfTail reports whether a finding of a tail has said what one of an outlier would.
func (j *judge) isPartOfTail(o outlier) bool {
	return slices.ContainsFunc(j.foundTails, func(t tail) bool {
		isFarLonger := o.Max() > outlierFactor*t.typical
		return !isFarLonger && (t.has(o.row) || o.isExplainedBy(t.outlier))
	})
}
