package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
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
	c, at := works.class(r.Arg(0)), t.site(r.Site())
	if top := t.top(); c != taskloopSpan {
		t.closeWork()
	} else if at == nil && top != nil && top.class == taskgroupSpan {
		at = top.at // a taskloop's address is the runtime's own, but its group's is not
	}
	t.beginVariant(c, t.orEnclosing(at), works.attr(r.Arg(0)), KeyCount.Int(int64(r.Arg(1))))
}

func (t *thread) dispatch(r *record.Record) {
	t.instant(dispatchInstant, t.innermost(), dispatches.attr(r.Arg(0)), KeyStart.Int(int64(r.Arg(1))), KeyCount.Int(int64(r.Arg(2))))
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
	var id uint64
	if i := t.find(c); i >= 0 {
		id = t.open[i].id
	}
	t.endInnermost(c, adapter.Signalled)
	// If all of the current task's children have finished, none will get a successor.
	if current := t.currentTask(); current != nil && current.task != nil && current.task.children != nil &&
		(c == barrierSpan || c == taskwaitSpan || c == taskgroupSpan && id != 0 && current.task.children.first > id) {
		current.task.children = nil
	}
}

func (t *thread) beginWait() {
	if within := t.top(); within != nil && within.variant[0].Key == KeySync {
		t.beginVariant(waitSpan, within.at, within.variant[:]...)
	} else {
		t.begin(waitSpan, t.name(adapter.Unknown), 0, adapter.Signalled)
	}
}
