package rows

import (
	"iter"
	"math/bits"
	"slices"
	"time"
)

// histogram counts lengths in 64 buckets for each power of two, so the middle of a
// bucket is within 0.8% of all that it holds. Finding a bucket takes no logarithm,
// which matters at one span every few hundred nanoseconds.
type histogram struct {
	// few lists the bucket of each length, until there are more than maxFew.
	few     []bucket
	octaves []*[bucketsPerOctave]uint64 // nil where empty
}

const (
	precision        = 6 // bits
	bucketsPerOctave = 1 << precision
	maxFew           = 32
)

// bucket numbers the buckets of all octaves in order. Octaves 0 and 1 are exact.
type bucket uint16

func bucketOf(length time.Duration) bucket {
	// Shifted, a length of octave 1 or above has 7 bits. The highest of them adds the one octave that the shift lacks.
	shift := uint(bits.Len64(uint64(length)|bucketsPerOctave) - precision - 1)
	return bucket(shift*bucketsPerOctave) + bucket(length>>(shift%64))
}

func (b bucket) middle() time.Duration {
	octave, within := b/bucketsPerOctave, time.Duration(b%bucketsPerOctave)
	if octave == 0 {
		return within
	}
	width := time.Duration(1) << (octave - 1)
	return (bucketsPerOctave+within)*width + width/2
}

func (h *histogram) add(b bucket, count uint64) {
	if !h.tryAdd(b, count) {
		h.grow(b, count)
	}
}

// tryAdd reports whether there was room for the bucket.
func (h *histogram) tryAdd(b bucket, count uint64) bool {
	if octave := int(b / bucketsPerOctave); octave < len(h.octaves) && h.octaves[octave] != nil {
		h.octaves[octave][b%bucketsPerOctave] += count
		return true
	}
	return false
}

func (h *histogram) grow(b bucket, count uint64) {
	if h.octaves == nil && count == 1 && len(h.few) < maxFew {
		h.few = append(h.few, b)
		return
	}
	octave := int(b / bucketsPerOctave)
	for len(h.octaves) <= octave {
		h.octaves = append(h.octaves, nil)
	}
	h.octaves[octave] = new([bucketsPerOctave]uint64)
	h.octaves[octave][b%bucketsPerOctave] = count

	few := h.few
	h.few = nil
	for _, earlier := range few {
		h.add(earlier, 1)
	}
}

// all yields the buckets that are not empty, in order, with their counts. One may come several times.
func (h *histogram) all() iter.Seq2[bucket, uint64] {
	return func(yield func(bucket, uint64) bool) {
		slices.Sort(h.few)
		for _, b := range h.few {
			if !yield(b, 1) {
				return
			}
		}
		for octave, counts := range h.octaves {
			if counts == nil {
				continue
			}
			for within, count := range counts {
				if count > 0 && !yield(bucket(octave*bucketsPerOctave+within), count) {
					return
				}
			}
		}
	}
}
