package waits

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
)

// mostSpans is how many a history has. The latest quarter of them are always as they were added.
const mostSpans = 256

// history is what a rank has spent its time on. It is exact for the recent past, and coarser the further back it goes.
type history struct {
	spans []span // in order of their ends
	// settled is the end of the last episode. That of another thread may overlap it.
	settled time.Duration
}

// span says that so much of an interval went on one thing.
type span struct {
	from, to, length time.Duration
	key              historyKey
}

// historyKey stands for a doing of the rank's own, or for a wait with some root cause. Keys are small.
type historyKey int32

func ownKey(id doingID) historyKey  { return historyKey(id) << 1 }
func waitKey(id causeID) historyKey { return historyKey(id)<<1 | 1 }

func (k historyKey) isWait() bool   { return k&1 == 1 }
func (k historyKey) doing() doingID { return doingID(k >> 1) }
func (k historyKey) cause() causeID { return causeID(k >> 1) }

// within returns the part of its length that falls in an interval, if it is spread evenly.
func (s *span) within(from, to time.Duration) float64 {
	if from <= s.from && s.to <= to {
		return float64(s.length)
	}
	shared := min(s.to, to) - max(s.from, from)
	if shared <= 0 {
		return 0
	}
	return float64(s.length) * float64(shared) / float64(s.to-s.from)
}

// addInCall leaves out what another thread's episode has covered.
func (h *history) addInCall(s span, of *rank) {
	if s.from < h.settled {
		s.length = time.Duration(s.within(h.settled, s.to))
		s.from = h.settled
	}
	h.add(s, of)
}

func (h *history) add(s span, of *rank) {
	if s.length <= 0 {
		return
	}
	if len(h.spans) == mostSpans {
		h.coarsen(of.meetings.withAll, &of.replay.places)
	}
	at := len(h.spans)
	h.spans = append(h.spans, s)
	for ; at > 0 && h.spans[at-1].to > s.to; at-- {
		h.spans[at], h.spans[at-1] = h.spans[at-1], s
	}
}

// addTo adds what it has of an interval to a profile.
func (h *history) addTo(p *profile, from, to time.Duration) {
	for i := len(h.spans) - 1; i >= 0 && h.spans[i].to > from; i-- {
		if length := h.spans[i].within(from, to); length > 0 {
			p.add(h.spans[i].key, length)
		}
	}
}

// coarsen frees at least a quarter. The horizon is when all ranks last met, so little is asked of what came before.
func (h *history) coarsen(horizon time.Duration, places *keyed[int]) {
	const exact, mostOld = mostSpans / 4, mostSpans / 2
	old, recent := h.spans[:len(h.spans)-exact], h.spans[len(h.spans)-exact:]
	h.spans = joinOld(old, recent[exact-1].to, horizon, mostOld, places)
	h.spans = append(h.spans, recent...)
}

// joinOld joins ever more widely, and at last drops the shortest, until there are few enough.
func joinOld(old []span, now, horizon time.Duration, most int, places *keyed[int]) []span {
	for _, reach := range [...]float64{0.5, 4, 1 << 60} {
		old = join(old, now, horizon, reach, places)
		if len(old) <= most {
			return old
		}
	}
	lists.SortBy(old, func(s span) time.Duration {
		if s.to <= horizon {
			return 0
		}
		return s.length
	})
	old = old[:most]
	lists.SortBy(old, func(s span) time.Duration { return -s.to })
	return old
}

// join makes one of spans that have the same key, if they take up no more than reach times their age.
// It joins none across the horizon.
func join(all []span, now, horizon time.Duration, reach float64, places *keyed[int]) []span {
	defer places.clear()
	kept := len(all)
	for _, s := range slices.Backward(all) {
		place := places.at(s.key) // from 1
		if *place > 0 {
			later := &all[*place-1]
			isNear := float64(later.to-s.from) <= reach*float64(now-later.to+1)
			if later.to <= horizon || s.to > horizon && isNear {
				later.from = min(later.from, s.from)
				later.length += s.length
				continue
			}
		}
		kept--
		all[kept] = s
		*place = kept + 1
	}
	return all[:copy(all, all[kept:])]
}

// keyed is a map from history keys that is quick to fill and to clear. The zero value is empty.
type keyed[T int | float64] struct {
	values []T
	isUsed []bool
	keys   []historyKey // in order of first use
}

func (k *keyed[T]) at(key historyKey) *T {
	if missing := int(key) + 1 - len(k.values); missing > 0 {
		k.values = append(k.values, make([]T, missing)...)
		k.isUsed = append(k.isUsed, make([]bool, missing)...)
	}
	if !k.isUsed[key] {
		k.isUsed[key] = true
		k.keys = append(k.keys, key)
	}
	return &k.values[key]
}

func (k *keyed[T]) clear() {
	for _, key := range k.keys {
		k.values[key] = 0
		k.isUsed[key] = false
	}
	k.keys = k.keys[:0]
}

// profile is nanoseconds by key.
type profile struct{ keyed[float64] }

func (p *profile) add(key historyKey, length float64) { *p.at(key) += length }
