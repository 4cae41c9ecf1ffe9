// Package series says roughly when some time was spent, in memory that does not grow with the trace.
package series

import (
	"math"
	"slices"
	"time"
)

const (
	leastShift  = 22 // a bucket is at least 4 ms wide
	mostBuckets = 128
)

// Series has an amount for each bucket of time. Buckets double in width as it gets longer, and
// start at multiples of their width, so those of two series line up. The zero value is empty.
type Series struct {
	amounts []time.Duration
	first   int64 // the number of the first bucket
	shift   uint8
	// Nothing was spent before from or after to.
	from, to time.Duration
}

// Bucket is an amount that was spent between two times.
type Bucket struct{ From, To, Amount time.Duration }

// Part returns d x part / whole, or 0 if whole is not positive.
func Part(d, part, whole time.Duration) time.Duration {
	switch {
	case whole <= 0:
		return 0
	case part == whole:
		return d
	default:
		return time.Duration(float64(d) * float64(part) / float64(whole))
	}
}

// Add spreads an amount evenly between two times.
func (s *Series) Add(from, to, amount time.Duration) {
	if amount <= 0 {
		return
	}
	from = min(max(from, 0), math.MaxInt64-1)
	to = max(to, from+1)
	last := int64((to-1)>>s.shift) - s.first
	isInLastBucket := last == int64(len(s.amounts)-1) && from>>s.shift == (to-1)>>s.shift
	if isInLastBucket && from >= s.from {
		s.amounts[last] += amount
		s.to = max(s.to, to)
		return
	}
	s.cover(from, to, leastShift)
	for i := s.index(from); i < s.index(to-1); i++ {
		end := s.start(i + 1)
		part := Part(amount, end-from, to-from)
		s.amounts[i] += part
		amount -= part
		from = end
	}
	s.amounts[s.index(to-1)] += amount
}

func (s *Series) index(at time.Duration) int { return int(int64(at>>s.shift) - s.first) }

func (s *Series) start(i int) time.Duration { return time.Duration(s.first+int64(i)) << s.shift }

// cover makes buckets for a stretch of time, of at least some width.
func (s *Series) cover(from, to time.Duration, shift uint8) {
	if len(s.amounts) > 0 {
		from, to = min(from, s.from), max(to, s.to)
	}
	s.from, s.to = from, to
	shift = max(shift, s.shift)
	for (to-1)>>shift-from>>shift >= mostBuckets {
		shift++
	}
	first := int64(from >> shift)
	count := int(int64((to-1)>>shift)-first) + 1
	if shift == s.shift && first == s.first {
		s.amounts = append(s.amounts, make([]time.Duration, count-len(s.amounts))...)
		return
	}
	wider := make([]time.Duration, count)
	for i, amount := range s.amounts {
		wider[int64(s.start(i)>>shift)-first] += amount
	}
	s.amounts, s.first, s.shift = wider, first, shift
}

func (s *Series) bucket(i int) Bucket {
	b := Bucket{From: max(s.from, s.start(i)), To: s.to, Amount: s.amounts[i]}
	if i < len(s.amounts)-1 {
		b.To = s.start(i + 1)
	}
	return b
}

// Buckets yields those that are not empty, in order.
func (s *Series) Buckets(yield func(Bucket) bool) {
	for i, amount := range s.amounts {
		if amount > 0 && !yield(s.bucket(i)) {
			return
		}
	}
}

// Total returns all that was added.
func (s *Series) Total() (sum time.Duration) {
	for _, amount := range s.amounts {
		sum += amount
	}
	return sum
}

// Between returns what was spent between two times, taking each bucket to be even.
func (s *Series) Between(from, to time.Duration) (sum time.Duration) {
	from, to = max(from, s.from), min(to, s.to)
	if from >= to {
		return 0
	}
	for i := s.index(from); i <= s.index(to-1); i++ {
		b := s.bucket(i)
		sum += Part(b.Amount, min(to, b.To)-max(from, b.From), b.To-b.From)
	}
	return sum
}

// Clone returns a copy that shares nothing.
func (s *Series) Clone() Series {
	clone := *s
	clone.amounts = slices.Clone(s.amounts)
	return clone
}

// AddAll adds another series.
func (s *Series) AddAll(other *Series) {
	for b := range other.Buckets {
		s.Add(b.From, b.To, b.Amount)
	}
}

// KeepMost raises each bucket to that of another series, as for threads that ran side by side.
func (s *Series) KeepMost(other *Series) {
	if len(other.amounts) == 0 {
		return
	}
	s.cover(other.from, other.to, other.shift)
	aligned := other.Clone()
	aligned.cover(other.from, other.to, s.shift)
	offset := int(aligned.first - s.first)
	for i, amount := range aligned.amounts {
		s.amounts[offset+i] = max(s.amounts[offset+i], amount)
	}
}
