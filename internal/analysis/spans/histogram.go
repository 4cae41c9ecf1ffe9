package spans

import (
	"iter"
	"math/bits"
	"time"
)

// histogram counts lengths in 64 buckets for each power of two, so the middle of a
// bucket is within 0.8% of all that it holds. Finding a bucket takes no logarithm,
// which matters at one span every few hundred nanoseconds.
type histogram struct {
	octaves []*[1 << precision]uint64 // nil where empty
}

const precision = 6

func (h *histogram) add(length time.Duration) {
	// Octaves 0 and 1 are exact.
	octave := max(bits.Len64(uint64(length))-precision, 0)
	for len(h.octaves) <= octave {
		h.octaves = append(h.octaves, nil)
	}
	if h.octaves[octave] == nil {
		h.octaves[octave] = new([1 << precision]uint64)
	}
	h.octaves[octave][length>>max(octave-1, 0)&(1<<precision-1)]++
}

// all yields the middle and the count of each bucket that is not empty, in order.
func (h *histogram) all() iter.Seq2[time.Duration, uint64] {
	return func(yield func(time.Duration, uint64) bool) {
		for octave, buckets := range h.octaves {
			for i := 0; buckets != nil && i < len(buckets); i++ {
				middle := time.Duration(i)
				if octave > 0 {
					width := time.Duration(1) << (octave - 1)
					middle = (1<<precision+middle)*width + width/2
				}
				if buckets[i] > 0 && !yield(middle, buckets[i]) {
					return
				}
			}
		}
	}
}
