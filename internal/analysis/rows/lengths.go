package rows

import (
	"math"
	"time"

	"github.com/weft/weft/stream"
)

// Instance is where and when a span began.
type Instance struct {
	Process   *stream.Process
	Track     uint64
	Begin     time.Duration
	Truncated bool
	// First says that no span of its row had ended before it in its process.
	First bool
}

// Lengths sums up how long some spans took. The zero value has none.
type Lengths struct {
	Count   uint64
	Total   time.Duration
	Slowest Instance
	// spread is nil until there is a second span. A program may have a million names with one each.
	spread *spread
}

type spread struct {
	min, max  time.Duration
	truncated uint64
	// squares adds up the squared differences from base, which is one of the lengths.
	base, squares float64
	firstBegin    time.Duration
	histogram     histogram
}

// Add counts a span. If it is the slowest so far, the caller must then say which it was.
func (l *Lengths) Add(length time.Duration, truncated bool) (isSlowest bool) {
	s := l.spread
	if s == nil {
		return l.addWithoutSpread(length, truncated)
	}
	l.Count++
	l.Total += length
	if truncated {
		s.truncated++
	}
	difference := float64(length) - s.base
	s.squares += difference * difference
	if length < s.min {
		s.min = length
	}
	isSlowest = length > s.max
	if isSlowest {
		s.max = length
	}
	if b := bucketOf(length); !s.histogram.tryAdd(b, 1) { // as add does, which is not inlined
		s.histogram.grow(b, 1)
	}
	return isSlowest
}

func (l *Lengths) addWithoutSpread(length time.Duration, truncated bool) (isSlowest bool) {
	if l.Count == 0 {
		l.Count, l.Total = 1, length
		return true
	}
	l.spread = l.spreadOfOne()
	return l.Add(length, truncated)
}

// AddRun counts several spans in a row, of which only the total is known. Each is taken to be of their mean length.
func (l *Lengths) AddRun(total time.Duration, count uint64, first Instance) {
	mean := total / time.Duration(count)
	if isSlowest := l.Add(mean, first.Truncated); isSlowest {
		l.SetSlowest(first)
	}
	if l.spread == nil {
		l.spread = l.spreadOfOne()
	}
	s, rest := l.spread, count-1
	l.Count += rest
	l.Total += total - mean
	exactDifference := float64(total-mean)/float64(rest) - s.base
	s.squares += float64(rest) * exactDifference * exactDifference
	s.histogram.add(bucketOf(mean), rest)
}

// SetSlowest takes the span that has just been added.
func (l *Lengths) SetSlowest(span Instance) {
	l.Slowest = span
	l.Slowest.First = l.Count == 1
}

func (l *Lengths) spreadOfOne() *spread {
	s := &spread{min: l.Total, max: l.Total, truncated: l.Truncated(), base: float64(l.Total), firstBegin: l.Slowest.Begin}
	s.histogram.add(bucketOf(l.Total), 1)
	return s
}

// Merge adds the spans of other.
func (l *Lengths) Merge(other *Lengths) {
	if other.Count == 0 {
		return
	}
	if l.Count == 0 && other.Count == 1 {
		*l = *other
		return
	}
	theirs := other.spread
	if theirs == nil {
		theirs = other.spreadOfOne()
	}
	switch {
	case l.Count == 0:
		l.spread = &spread{min: theirs.min, max: -1, base: theirs.base, firstBegin: theirs.firstBegin}
	case l.spread == nil:
		l.spread = l.spreadOfOne()
	}

	s := l.spread
	if theirs.max > s.max {
		s.max = theirs.max
		l.Slowest = other.Slowest
	}
	s.min = min(s.min, theirs.min)
	s.truncated += theirs.truncated
	s.firstBegin = min(s.firstBegin, theirs.firstBegin)
	n, shift := float64(other.Count), theirs.base-s.base
	s.squares += theirs.squares + 2*shift*(float64(other.Total)-n*theirs.base) + n*shift*shift
	for b, count := range theirs.histogram.all() {
		s.histogram.add(b, count)
	}
	l.Count += other.Count
	l.Total += other.Total
}

// Min returns the shortest length.
func (l *Lengths) Min() time.Duration {
	if l.spread == nil {
		return l.Total
	}
	return l.spread.min
}

// Max returns the longest.
func (l *Lengths) Max() time.Duration {
	if l.spread == nil {
		return l.Total
	}
	return l.spread.max
}

// Truncated returns how many lack a real begin or end.
func (l *Lengths) Truncated() uint64 {
	switch {
	case l.spread != nil:
		return l.spread.truncated
	case l.Slowest.Truncated:
		return 1
	default:
		return 0
	}
}

func (l *Lengths) firstBegin() time.Duration {
	if l.spread == nil {
		return l.Slowest.Begin
	}
	return l.spread.firstBegin
}

// Quantile returns, within 1%, the length of the span at that rank: the
// shortest that at least the fraction q of the spans do not exceed.
func (l *Lengths) Quantile(q float64) time.Duration {
	rank := uint64(math.Ceil(q * float64(l.Count)))
	if rank >= l.Count || l.spread == nil {
		return l.Max()
	}
	var seen uint64
	for b, count := range l.spread.histogram.all() {
		seen += count
		if seen >= rank {
			return min(max(b.middle(), l.Min()), l.Max())
		}
	}
	return l.Max()
}

// Above returns how many of several spans are longer than limit, and their total, within 1%.
func (l *Lengths) Above(limit time.Duration) (spans uint64, total time.Duration) {
	for b, count := range l.spread.histogram.all() {
		if length := b.middle(); length > limit {
			spans += count
			total += min(length, l.Max()) * time.Duration(count)
		}
	}
	return spans, total
}

// Deviation returns the standard deviation.
func (l *Lengths) Deviation() time.Duration {
	if l.spread == nil {
		return 0
	}
	n := float64(l.Count)
	offset := float64(l.Total) - n*l.spread.base
	return time.Duration(math.Sqrt(max(0, l.spread.squares-offset*offset/n) / (n - 1)))
}
