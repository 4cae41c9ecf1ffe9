package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// A hold is the span in which a thread has a mutex. Holds are kept apart from the thread's
// other spans, because locks can be released in any order. One mutex can have several: a nest
// lock's, or because a release is signalled after the next thread has acquired it.

func holdKey(waitID uint64) adapter.SpanKey { return adapter.SpanKey{ID: waitID} }

// nestedHold is the tag of a hold on a nest lock that its thread had already.
const nestedHold = 1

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
			mutex := mutexVariants.of(kind)
			attrs := t.attrsFrom(mutex).WithUint(KeyWaitID, waitID).WithInt(KeyHint, r.Arg(2)).WithInt(KeyImplementation, r.Arg(3))
			t.beginVariant(mutexWaitSpan, t.acquiring, adapter.Signalled, mutex, attrs)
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
	hold := t.holdToRelease(waitID)
	return hold != nil && hold.Stack() == &t.held
}

// holdToRelease returns the thread's latest hold on a mutex, or else the oldest of any
// thread, since an untied task may have changed threads. It returns nil if there is none.
func (t *thread) holdToRelease(waitID uint64) (oldest *adapter.Span) {
	for hold := range t.holds.WithKey(holdKey(waitID)) {
		if hold.Stack() == &t.held {
			return hold
		}
		oldest = hold
	}
	return oldest
}

func (t *thread) acquired(kind, waitID uint64, nested bool) {
	if t.topIs(mutexWaitSpan) {
		t.closeTop(adapter.Signalled)
	}
	t.admitHold(waitID)
	point := t.point(mutexes.class(kind), t.orEnclosing(t.acquiring))
	t.acquiring = nil
	hold := t.holds.Add(&t.held, holdKey(waitID), point, t.NewID())
	if nested {
		hold.Tag = nestedHold
	}
	attrs := t.attrsFrom(mutexVariants.of(kind)).WithUint(KeyWaitID, waitID).WithBool(KeyNested, nested)
	t.track.NotifyWith(point, hold.ID, 0, adapter.Signalled, attrs)
}

// admitHold counts the holds on a mutex only if there can be too many.
func (p *process) admitHold(waitID uint64) {
	if p.holds.Len() < adapter.Holds.Most {
		return
	}
	count := 0
	for range p.holds.WithKey(holdKey(waitID)) {
		count++
	}
	adapter.Holds.Admit(count)
}

func (t *thread) released(kind, waitID uint64) {
	if hold := t.holdToRelease(waitID); hold != nil {
		t.endHold(hold, adapter.Signalled)
	} else {
		t.endUnmatched(mutexes.class(kind))
	}
}

// endHold ends a hold on this thread, which need not be the one that began it.
func (t *thread) endHold(hold *adapter.Span, certainty adapter.Certainty) {
	attrs := t.NewAttrs().WithUint(KeyWaitID, hold.Key.ID).WithBool(KeyNested, hold.Tag == nestedHold)
	t.track.NotifyWith(hold.End, hold.ID, 0, certainty, attrs)
	t.holds.Remove(hold)
}

// releaseAll ends the thread's holds, the latest first.
func (t *thread) releaseAll() {
	for hold := range t.held.All() {
		t.endHold(hold, adapter.Truncated)
	}
}
