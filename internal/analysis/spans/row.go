package spans

import (
	"math"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Row sums up the spans of one stream, kind and payload.
type Row struct {
	Count, Truncated      uint64
	Total, Self, Min, Max time.Duration
	lengths               histogram
	first, squares        float64 // the first length, and the squared differences from it
	open                  int
	since, covered        time.Duration // covered is the time in which any span was open

	Index    int // in order of first appearance
	Selected bool
	Origin   stream.Origin // of its first notification
	model.Construct
	Bytes   uint64
	Slowest Slowest
	// Inner marks the OpenMP beneath another runtime's kernel, which is not the user's code.
	Inner bool
	// Hosts marks a row whose spans have held others of the row, or tasks that are
	// not their own, so that their lengths say little.
	Hosts bool
	// Abandoned marks a row with such a [Span]. Misled says that one took the teams
	// that ran after it for its own.
	Abandoned, Misled bool

	meanBusy, maxBusy float64
}

// Slowest is the longest span of a row.
type Slowest struct {
	Track            stream.Track
	Begin            time.Duration
	First, Truncated bool
}

// Instance is where and when a span began.
type Instance struct {
	Track     *Track
	Begin     time.Duration
	Truncated bool
}

func (r *Row) enter(now time.Duration) {
	if r.open++; r.open == 1 {
		r.since = now
	}
}

func (r *Row) leave(now time.Duration) {
	r.open--
	if now > r.since {
		r.covered, r.since = r.covered+now-r.since, now
	}
}

// Overlap returns how many of its spans were open at a time, on average, and at least 1.
func (r *Row) Overlap() float64 {
	if r.covered == 0 {
		return 1
	}
	return max(1, float64(r.Total)/float64(r.covered))
}

// Add counts a span.
func (r *Row) Add(s Instance, length, self time.Duration) {
	if r.Count == 0 {
		r.Min, r.Max, r.first = length, -1, float64(length)
	}
	if length > r.Max {
		r.Max, r.Slowest = length, Slowest{s.Track.Track, s.Begin, r.Count == 0, s.Truncated}
	}
	r.Count++
	r.Total, r.Self, r.Min = r.Total+length, r.Self+self, min(r.Min, length)
	if s.Truncated {
		r.Truncated++
	}
	difference := float64(length) - r.first
	r.squares += difference * difference
	r.lengths.add(length)
}

// AddTeam takes the busy times of the threads that ran one span together.
func (r *Row) AddTeam(size int, total, most time.Duration) {
	if size > 0 {
		r.meanBusy += float64(total) / float64(size)
		r.maxBusy += float64(most)
	}
}

// Quantile returns, within 1%, the length of the span at that rank: the
// shortest that at least the fraction q of the spans do not exceed.
func (r *Row) Quantile(q float64) time.Duration {
	rank, seen := uint64(math.Ceil(q*float64(r.Count))), uint64(0)
	for length, count := range r.lengths.all() {
		if seen += count; seen >= rank && rank < r.Count {
			return min(max(length, r.Min), r.Max)
		}
	}
	return r.Max
}

// Above returns how many spans are longer than limit, and their total, within 1%.
func (r *Row) Above(limit time.Duration) (spans uint64, total time.Duration) {
	for length, count := range r.lengths.all() {
		if length > limit {
			spans, total = spans+count, total+min(length, r.Max)*time.Duration(count)
		}
	}
	return spans, total
}

func (r *Row) deviation() time.Duration {
	n := float64(r.Count)
	offset := float64(r.Total) - n*r.first
	return time.Duration(math.Sqrt(max(0, r.squares-offset*offset/n) / max(n-1, 1)))
}

// Spans returns the selected rows that have spans, by self time.
func (t *Table) Spans() []model.Span {
	all := []model.Span{}
	for _, r := range t.Rows {
		if r.Count == 0 || !r.Selected {
			continue
		}
		span := model.Span{
			Construct: r.Construct, Activity: r.Origin.Activity.String(), Inner: r.Inner,
			Count: r.Count, Truncated: r.Truncated, Total: r.Total, Self: r.Self, Min: r.Min, Max: r.Max,
			P25: r.Quantile(0.25), P50: r.Quantile(0.5), P75: r.Quantile(0.75), P99: r.Quantile(0.99),
			Deviation: r.deviation(), Bytes: r.Bytes,
			Slowest: model.Instance{At: r.Slowest.Begin, PID: r.Slowest.Track.Process.PID, Track: r.Slowest.Track.ID},
		}
		if r.maxBusy > 0 {
			span.Imbalance = new(1 - r.meanBusy/r.maxBusy)
		}
		all = append(all, span)
	}
	lists.SortBy(all, func(s model.Span) time.Duration { return s.Self })
	return all
}
