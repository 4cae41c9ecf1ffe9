package ompt

import (
	"slices"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/record"
)

// GCC's runtime is traced from outside, around its entry points. Most of what is seen there
// makes the records that callbacks would. This file has the rest: what cannot be seen and
// must be inferred, and what one call says that would take several callbacks.

// gompState is what a process needs for that.
type gompState struct {
	taskloops adapter.Table[[]uint64] // the keys of each one's tasks that have not started
	events    adapter.Table[uint64]   // the key of the task that each belongs to
}

func (t *thread) gomp(r *record.Record) {
	switch r.Kind() {
	case gompThreadBegin:
		t.beginGompThread(r.Arg(0))
	case gompThreadEnd:
		t.endGompThread()
	case gompExit:
		t.exitGomp()
	case gompTeamsBegin:
		t.beginGompTeams(r)
	case gompClosingBarrier:
		t.beginClosingBarrier()
	case gompParallelEnd:
		t.leaveClosingBarrier()
		t.endImplicitTask(0)
		t.endRegion(r.Arg(0))
	case gompWaitBegin:
		t.beginSync(t.site(r.Site()), r.Arg(0))
		t.beginWait(nil)
	case gompTaskgroupWait:
		t.awaitTaskgroup()
	case gompWaitEnd:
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

// endGompThread ends as truncated whatever the thread was still inside, such as the region in which it called exit.
func (t *thread) endGompThread() {
	t.releaseAll()
	t.closeWork() // a single outside any region has no other end
	if i := slices.IndexFunc(t.outermost(), func(s span) bool { return !s.isFrame() && s.class != idleSpan }); i >= 0 {
		t.closeTo(i, adapter.Truncated)
	}
	t.closeTo(0, adapter.Inferred)
	t.ended = true
}

// exitGomp ends every thread, since libgomp's just stop with their process.
func (t *thread) exitGomp() {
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
	t.openRegion(teamsSpan, t.orEnclosing(at), r.Arg(1), KeyRequested.Int(int64(r.Arg(2))), KeyFlags.Uint(r.Arg(3)), KeySequential.Bool(true))
}

// beginClosingBarrier takes a thread that has finished its share of a region to be waiting.
func (t *thread) beginClosingBarrier() {
	t.closeWork()
	at, attr := t.orEnclosing(nil), syncs.attr(parallelBarrier)
	barrier := t.begin(barrierSpan, at, 0, adapter.Inferred, attr)
	barrier.variant[0], barrier.closing = attr, true
	t.begin(waitSpan, at, 0, adapter.Inferred, attr).variant[0] = attr
}

// leaveClosingBarrier reports whether the thread was in one.
func (t *thread) leaveClosingBarrier() bool {
	i := t.find(barrierSpan)
	if i < 0 || !t.open[i].closing {
		return false
	}
	t.closeTo(i, adapter.Inferred)
	return true
}

// awaitTaskgroup begins the wait at the end of a taskgroup.
func (t *thread) awaitTaskgroup() {
	if i := t.find(taskgroupSpan); i >= 0 {
		t.closeTo(i+1, adapter.Inferred)
	}
	t.beginWait(nil)
}

// The tasks of a taskloop are alike until one starts, and it cannot tell which it is. So it
// takes a new key, and becomes the first that was created and has not started.

func (t *thread) expectTaskloopTask(taskloop, key uint64) {
	t.taskloops.Set(taskloop, append(t.taskloops.Get(taskloop), key))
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
