package ompt

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// This file has worksharing, and the synchronisation that ends it.

// closeWork ends a construct that cannot hold what has just begun. The runtime
// signals no end for a single that gcc built, or for a cancelled loop.
func (t *thread) closeWork() {
	if t.topIs(loopSpan) || t.topIs(sectionsSpan) || t.topIs(singleSpan) {
		t.closeTop(adapter.Inferred)
	}
}

func (t *thread) beginWork(r *record.Record) {
	c, at := works.class(r.Arg(0)), t.site(r.Site())
	if c != taskloopSpan {
		t.closeWork()
	} else if at == nil && t.topIs(taskgroupSpan) {
		at = t.top().at // a taskloop's address is the runtime's own, but its group's is not
	}
	work := workVariants.of(r.Arg(0))
	t.beginVariant(c, t.orEnclosing(at), adapter.Signalled, work, t.attrsFrom(work).WithInt(KeyCount, r.Arg(1)))
}

func (t *thread) dispatch(r *record.Record) {
	attrs := t.attrsFrom(dispatchVariants.of(r.Arg(0))).WithInt(KeyStart, r.Arg(1)).WithInt(KeyCount, r.Arg(2))
	t.track.NotifyWith(t.point(dispatchInstant, t.innermost()), 0, 0, adapter.Signalled, attrs)
}

func (t *thread) beginSync(at *place, kind uint64) {
	c := syncs.class(kind)
	if c == barrierSpan {
		t.closeWork()
	}
	if kind == parallelBarrier || kind == teamsBarrier {
		at = nil // only one thread is given an address
	}
	sync := syncVariants.of(kind)
	t.beginVariant(c, t.orEnclosing(at), adapter.Signalled, sync, sync)
}

func (t *thread) endSync(c class) {
	var id uint64
	if i := t.find(c); i >= 0 {
		id = t.open[i].id
		t.closeTo(i, adapter.Signalled)
	} else {
		t.endUnmatched(c)
	}

	// If all of the current task's children have finished, none will get a successor.
	current := t.currentTask()
	if current == nil || current.task == nil || current.task.children == nil {
		return
	}
	allInGroup := c == taskgroupSpan && id != 0 && current.task.children.first > id
	if c == barrierSpan || c == taskwaitSpan || allInGroup {
		current.task.children = nil
	}
}

func (t *thread) beginWait() {
	if within := t.top(); within != nil && within.variant != nil && within.variant[0].Key == KeySync {
		t.beginVariant(waitSpan, within.at, adapter.Signalled, within.variant, within.variant)
	} else {
		t.begin(waitSpan, t.name(adapter.Unknown), 0, adapter.Signalled)
	}
}
