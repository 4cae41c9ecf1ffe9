package ompt

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// hold is a mutex that a thread has. Holds are kept apart from the thread's spans,
// because locks can be released in any order. One mutex can have several: a nest
// lock's, or because a release is signalled after the next thread has acquired it.
type hold struct {
	owner  *thread
	point  *stream.Point
	id     uint64
	nested bool
}

func (t *thread) mutex(r *record.Record) {
	kind, waitID := r.Arg(0), r.Arg(1)
	switch r.Kind() {
	case lockInit:
		t.instant(lockInitInstant, t.construct(r), mutexes.attr(kind), KeyWaitID.Uint(waitID),
			KeyHint.Int(int64(r.Arg(2))), KeyImplementation.Int(int64(r.Arg(3))))
	case lockDestroy:
		t.instant(lockDestroyInstant, t.construct(r), mutexes.attr(kind), KeyWaitID.Uint(waitID))
	case mutexAcquire:
		t.acquiring = t.construct(r)
		if kind == testLock || kind == testNestLock {
			t.instant(lockTestInstant, t.acquiring, mutexes.attr(kind), KeyWaitID.Uint(waitID))
		} else {
			t.beginVariant(mutexWaitSpan, t.acquiring, mutexes.attr(kind), KeyWaitID.Uint(waitID),
				KeyHint.Int(int64(r.Arg(2))), KeyImplementation.Int(int64(r.Arg(3))))
		}
	case mutexAcquired:
		t.acquired(kind, waitID, mutexes.class(kind) == nestLockSpan && t.holdsMutex(waitID))
	case nestLockBegin:
		t.acquired(nestLock, r.Arg(0), true)
	case mutexReleased:
		t.released(kind, waitID)
	case nestLockEnd:
		t.released(nestLock, r.Arg(0))
	}
}

func (t *thread) holdsMutex(waitID uint64) bool {
	return slices.ContainsFunc(t.holds.Get(waitID), func(h hold) bool { return h.owner == t })
}

func (t *thread) acquired(kind, waitID uint64, nested bool) {
	if top := t.top(); top != nil && top.class == mutexWaitSpan {
		t.closeTo(len(t.open)-1, adapter.Signalled)
	}
	h := hold{t, t.point(mutexes.class(kind), t.orEnclosing(t.acquiring)), t.NewID(), nested}
	t.acquiring = nil
	holds := t.holds.Get(waitID)
	if holds == nil {
		holds = take(&t.spareHolds)
	}
	t.holds.Set(waitID, append(holds, h))
	t.holding++
	adapter.Holds.Admit(len(holds))
	t.track.Notify(h.point, h.id, 0, adapter.Signalled, mutexes.attr(kind), KeyWaitID.Uint(waitID), KeyNested.Bool(nested))
}

func (t *thread) released(kind, waitID uint64) {
	holds := t.holds.Get(waitID)
	if len(holds) == 0 {
		t.endUnmatched(mutexes.class(kind))
		return
	}
	// Its own latest, or else the oldest: an untied task may have changed threads.
	i := len(holds) - 1
	for i > 0 && holds[i].owner != t {
		i--
	}
	t.endHold(waitID, i, adapter.Signalled)
}

func (t *thread) endHold(waitID uint64, i int, certainty adapter.Certainty) {
	holds := t.holds.Get(waitID)
	h := holds[i]
	if h.owner.holding--; len(holds) == 1 {
		t.holds.Delete(waitID)
		t.spareHolds = append(t.spareHolds, holds[:0])
	} else {
		t.holds.Set(waitID, slices.Delete(holds, i, i+1))
	}
	t.track.Notify(h.point.End(), h.id, 0, certainty, KeyWaitID.Uint(waitID), KeyNested.Bool(h.nested))
}

// releaseAll ends the thread's holds, the latest first.
func (t *thread) releaseAll() {
	if t.holding == 0 {
		return
	}
	type owned struct{ waitID, id uint64 }
	var all []owned
	for waitID := range t.holds.Keys() {
		for _, h := range t.holds.Get(waitID) {
			if h.owner == t {
				all = append(all, owned{waitID, h.id})
			}
		}
	}
	slices.SortFunc(all, func(a, b owned) int { return cmp.Compare(b.id, a.id) })
	for _, o := range all {
		t.endHold(o.waitID, slices.IndexFunc(t.holds.Get(o.waitID), func(h hold) bool { return h.id == o.id }), adapter.Truncated)
	}
}
