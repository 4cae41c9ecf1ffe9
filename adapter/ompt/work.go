package ompt

import (
	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/record"
)

// This file has worksharing, and the synchronisation that ends it.

// closeWork ends a construct that cannot hold what has just begun. The runtime
// signals no end for a single that gcc built, or for a cancelled loop.
func (t *thread) closeWork() {
	if top := t.top(); top != nil && (top.class == loopSpan || top.class == sectionsSpan || top.class == singleSpan) {
		t.closeTo(len(t.open)-1, adapter.Inferred)
	}
}

func (t *thread) beginWork(r *record.Record) {
	c := works.class(r.Arg(0))
	if c != taskloopSpan {
		t.closeWork()
	}
	t.beginVariant(c, t.construct(r), works.attr(r.Arg(0)), KeyCount.Int(int64(r.Arg(1))))
}

func (t *thread) dispatch(r *record.Record) {
	at := t.orEnclosing(nil)
	if top := t.top(); top != nil {
		at = top.at
	}
	t.instant(dispatchInstant, at, dispatches.attr(r.Arg(0)), KeyStart.Int(int64(r.Arg(1))), KeyCount.Int(int64(r.Arg(2))))
}

func (t *thread) beginSync(at *place, kind uint64) {
	c := syncs.class(kind)
	if c == barrierSpan {
		t.closeWork()
	}
	if kind == parallelBarrier || kind == teamsBarrier {
		at = nil // only one thread is given an address
	}
	t.beginVariant(c, t.orEnclosing(at), syncs.attr(kind))
}

func (t *thread) endSync(c class) {
	t.endInnermost(c, adapter.Signalled)
	// All of the current task's children have finished, so none will get a successor.
	if current := t.currentTask(); (c == barrierSpan || c == taskwaitSpan) && current != nil && current.task != nil {
		current.task.children = nil
	}
}

func (t *thread) beginWait() {
	if within := t.top(); within != nil && within.variant.Key == KeySync {
		t.beginVariant(waitSpan, within.at, within.variant)
	} else {
		t.begin(waitSpan, t.name(adapter.Unknown), 0, adapter.Signalled)
	}
}
