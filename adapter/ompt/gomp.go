package ompt

import (
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// GCC's runtime is traced from outside, around its entry points. Most of what is seen there
// makes the records that callbacks would. This file has the rest: what cannot be seen and
// must be inferred, and what one call says that would take several callbacks.

// gompState is what a process needs for that.
type gompState struct {
	taskloops adapter.Table[[]uint64] // the keys of each one's tasks that have not started
	events    adapter.Table[uint64]   // the key of the task that each belongs to
	usesGomp  bool
	cancellations
}

func (t *thread) gomp(r *record.Record) {
	t.usesGomp = true
	switch r.Kind() {
	case gompThreadBegin:
		t.beginGompThread(r.Arg(0))
	case gompThreadEnd:
		t.abandonShare(adapter.Inferred) // a nested team's workers exit before its region is seen to end
		t.endGompThread()
	case gompExit:
		t.exitGomp()
	case gompTeamsBegin:
		t.beginGompTeams(r)
	case gompClosingBarrier:
		t.finishShare(r.Arg(0) != 0)
	case gompParallelEnd:
		t.discardTasks()
		t.leaveClosingBarrier()
		t.endImplicitTask(0)
		t.endRegion(r.Arg(0))
	case gompWaitBegin:
		if work := r.Arg(1); work != 0 {
			t.endInnermost(works.class(work), adapter.Signalled)
		}
		t.beginSync(t.site(r.Site()), r.Arg(0))
		t.beginWait()
	case gompTaskgroupWait:
		t.awaitTaskgroup()
	case gompBareWait:
		t.begin(waitSpan, t.construct(r), 0, adapter.Signalled)
	case gompWaitEnd:
		if syncs.class(r.Arg(0)) == taskgroupSpan && t.find(taskgroupSpan) >= 0 {
			t.discardTasks()
		}
		t.endInnermost(waitSpan, adapter.Signalled)
		t.endSync(syncs.class(r.Arg(0)))
	case gompTaskloopSwitch:
		t.claimTaskloopTask(r.Arg(1), r.Arg(2))
		t.schedule(r.Arg(0), taskSwitch, r.Arg(2))
	case gompEvent:
		t.attachEvent(r.Arg(0), r.Arg(1))
	case gompFulfill:
		t.fulfillEvent(r.Arg(0))
	}
}

// beginGompThread does nothing for a thread that another runtime has announced.
func (t *thread) beginGompThread(threadType uint64) {
	if t.isAnnounced() {
		return
	}
	t.beginThread(threadType)
	if !t.worker {
		t.beginInitialTask()
	}
}

// isAtRest reports whether the thread is inside no construct but a single outside any region, which has no end.
func (t *thread) isAtRest() bool {
	return !slices.ContainsFunc(t.outermost(), func(s span) bool { return !s.isFrame() && s.class != idleSpan && s.class != singleSpan })
}

func (t *thread) endGompThread() {
	t.releaseAll()
	if t.isAtRest() {
		t.closeTo(0, adapter.Inferred)
	} else {
		t.closeTo(0, adapter.Truncated)
	}
	t.ended = true
}

// exitGomp ends every thread, since libgomp's just stop with their process. An exit from
// inside a construct is no orderly shutdown, and leaves all spans to be truncated.
func (t *thread) exitGomp() {
	if slices.ContainsFunc(t.threads, func(other *thread) bool { return !other.isAtRest() }) {
		return
	}
	for _, other := range t.threads {
		other.endGompThread()
	}
	t.instant(shutdownInstant, t.name("runtime"))
}

func (t *thread) beginGompTeams(r *record.Record) {
	at := t.site(r.Site())
	if hasBody := r.Arg(0) != 0; hasBody {
		at = t.gccSite(r)
	}
	s := t.pushRegion(teamsSpan, t.orEnclosing(at), r.Arg(1))
	t.track.Notify(s.point, s.id, 0, adapter.Signalled, KeyRequested.Int(int64(r.Arg(2))), KeyFlags.Uint(r.Arg(3)), KeySequential.Bool(true))
}

// finishShare takes a thread whose body has returned to be waiting in the closing barrier.
func (t *thread) finishShare(withBarrier bool) {
	t.closeWork()
	if i := t.find(implicitTaskSpan); i >= 0 {
		t.open[i].closing = true
	}
	if !withBarrier {
		return
	}
	at, sync := t.orEnclosing(nil), syncVariants.of(parallelBarrier)
	barrier := t.beginVariant(barrierSpan, at, adapter.Inferred, sync, sync)
	barrier.closing = true
	t.beginVariant(waitSpan, at, adapter.Inferred, sync, sync)
}

func (t *thread) leaveClosingBarrier() {
	if i := t.find(barrierSpan); i >= 0 && t.open[i].closing {
		t.closeTo(i, adapter.Inferred)
	}
}

// abandonShare ends the share of a worker that had finished it, and is seen again before its region has ended.
func (t *thread) abandonShare(certainty adapter.Certainty) {
	t.leaveClosingBarrier()
	if top := t.top(); top != nil && top.closing {
		t.closeTop(certainty)
	}
}

// awaitTaskgroup begins the wait at the end of a taskgroup.
func (t *thread) awaitTaskgroup() {
	if i := t.find(taskgroupSpan); i >= 0 {
		t.closeTo(i+1, adapter.Inferred)
	}
	t.beginWait()
}

// The tasks of a taskloop are alike until one starts, and it cannot tell which it is. So it
// takes a new key, and becomes the first that was created and has not started.

func (t *thread) expectTaskloopTask(taskloop, key uint64) {
	if k := t.tasks.Get(key); k != nil {
		k.taskloop = taskloop
		t.taskloops.Set(taskloop, append(t.taskloops.Get(taskloop), key))
	}
}

func (t *thread) claimTaskloopTask(taskloop, key uint64) {
	waiting := t.taskloops.Get(taskloop)
	if len(waiting) == 0 {
		return
	}
	if len(waiting) == 1 {
		t.taskloops.Delete(taskloop)
	} else {
		t.taskloops.Set(taskloop, waiting[1:])
	}
	if k := t.tasks.Get(waiting[0]); k != nil {
		t.forget(k)
		k.key = key
		t.tasks.Set(key, k)
	}
}

// attachEvent takes the first of the two records that tell a detachable task's event.
func (t *thread) attachEvent(key, event uint64) {
	if k := t.tasks.Get(key); k != nil && !k.hasEvent {
		k.hasEvent = true
		t.events.Set(event, key)
	}
}

func (t *thread) fulfillEvent(event uint64) {
	key := t.events.Get(event)
	t.events.Delete(event)
	status := uint64(earlyFulfill)
	if k := t.tasks.Get(key); k != nil && k.status != 0 {
		status = lateFulfill
	}
	t.fulfill(key, status)
}
