package symbols

import (
	"cmp"
	"slices"
)

// span is the addresses from low up to, but without, high.
type span struct{ low, high uint64 }

func (s span) covers(pc uint64) bool { return s.low <= pc && pc < s.high }

func covers(spans []span, pc uint64) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.covers(pc) })
}

// outline returns at most limit spans that cover all the given ones, and some gaps between them.
func outline(spans []span, limit int) []span {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.low, b.low) })
	for gap := uint64(16); len(spans) > limit; gap = gap<<1 | 1 {
		joined := spans[:1]
		for _, s := range spans[1:] {
			if last := &joined[len(joined)-1]; s.low <= last.high || s.low-last.high <= gap {
				last.high = max(last.high, s.high)
			} else {
				joined = append(joined, s)
			}
		}
		spans = joined
	}
	return slices.Clone(spans)
}
