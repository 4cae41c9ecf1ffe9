package ompt

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// A task runs in parts. Each part is a span, which nests inside whatever its thread
// was doing, be that another task or a wait. A tied task has one part. An untied
// one has several, perhaps on several threads; all but the last end as suspended.
type task struct {
	key, id, parent    uint64
	group, taskloop    uint64 // as in its creator's span; the key of its taskloop on libgomp
	at                 *place
	runsOn             *thread // nil between parts
	started, fulfilled bool
	hasEvent           bool   // the event that fulfills it is known
	status             uint64 // how it ended; 0 until then
	inner              []span // those that were open inside it when it was suspended
	stale              bool   // it was already waiting to start at the last pause
	children           *siblings
}

// currentTask returns the innermost task's span, or nil.
func (t *thread) currentTask() *span {
	if top := t.top(); top != nil && top.inTask > 0 {
		return &t.open[top.inTask-1]
	}
	return nil
}

func (t *thread) createTask(at *place, key, flags uint64) {
	if flags&taskwaitFlag != 0 { // a taskwait with dependences, which is signalled as a task
		t.awaitedAt, t.awaitedItems = at, t.awaitedItems[:0]
		t.beginSync(at, taskwaitSync)
		t.beginWait()
		return
	}
	created := take(&t.spareTasks)
	if created == nil {
		created = new(task)
	}
	*created = task{key: key, id: t.NewID(), at: t.orEnclosing(at)}
	if current := t.currentTask(); current != nil {
		created.parent, created.group = current.id, t.top().group
	}
	t.tasks.Set(key, created)
	t.watch(created)
	if len(t.edges) > 0 {
		t.edges = make(map[uint64]struct{}) // clearing would cost what the largest ever did
	}
	t.track.Notify(t.point(nodeInstant, created.at), created.id, created.parent, adapter.Signalled,
		KeyUntied.Bool(flags&untiedFlag != 0), KeyUndeferred.Bool(flags&undeferredFlag != 0), KeyFlags.Uint(flags))

	// The clauses of a task with if(0) arrive as those of a taskwait just before
	// it, which has the task's line or no address.
	items := t.awaitedItems
	t.awaitedItems = nil
	if flags&undeferredFlag != 0 && (t.awaitedAt == nil || t.awaitedAt.payload == created.at.payload) {
		for _, item := range items {
			t.link(created, item.kind, item.variable)
		}
	}
}

func (t *thread) schedule(prior, status, next uint64) {
	switch status {
	case taskComplete, taskCancel, taskDetach:
		t.finishTask(prior, status)
	case earlyFulfill, lateFulfill:
		t.fulfill(prior, status)
	case taskwaitComplete:
		t.endInnermost(waitSpan, adapter.Signalled)
		t.endInnermost(taskwaitSpan, adapter.Signalled)
	default:
		// To switch to a task that is open here is to suspend those above it.
		if next == 0 || next != prior && t.tasks.Get(next) != nil && t.tasks.Get(next).runsOn == t {
			t.suspendAbove(next, adapter.Signalled)
			return
		}
		// An untied task's last part on a thread may end with no signal there.
		if prior == 0 || t.tasks.Get(prior) != nil && t.tasks.Get(prior).runsOn == t {
			t.suspendAbove(prior, adapter.Inferred)
		}
		t.startTask(next)
	}
}

// suspendAbove closes the parts of the tasks that run inside the given one.
func (t *thread) suspendAbove(key uint64, certainty adapter.Certainty) {
	for i := t.find(taskSpan); i >= 0 && t.open[i].task.key != key; i = t.find(taskSpan) {
		k := t.open[i].task
		k.inner = slices.DeleteFunc(slices.Clone(t.open[i+1:]), func(s span) bool { return s.region != nil })
		for len(t.open) > i+1 && t.top().region == nil {
			t.closeTo(len(t.open)-1, adapter.Inferred, stream.KeySuspended.Bool(true))
		}
		t.closeTo(i, certainty)
	}
}

func (t *thread) startTask(key uint64) {
	next := t.tasks.Get(key)
	if next == nil { // its creation is not in the trace
		next = &task{key: key, id: t.NewID(), at: t.name(adapter.Unknown)}
		t.tasks.Set(key, next)
	}
	if next.runsOn != t {
		next.leaveThread()
		t.beginPart(next, adapter.Signalled)
	}
}

func (t *thread) beginPart(of *task, certainty adapter.Certainty) {
	if of.started {
		t.beginWithID(of.id, taskSpan, of.at, of.parent, certainty, stream.KeyResumed.Bool(true)).task = of
	} else {
		t.beginWithID(of.id, taskSpan, of.at, of.parent, certainty).task = of
	}
	t.top().group = of.group
	for _, s := range of.inner {
		t.beginWithID(s.id, s.class, s.at, 0, max(certainty, adapter.Inferred), stream.KeyResumed.Bool(true)).variant = s.variant
	}
	of.runsOn, of.started, of.inner = t, true, nil
}

// partIndex returns where the task's open part is on its thread.
func (k *task) partIndex() int {
	i := len(k.runsOn.open) - 1
	for k.runsOn.open[i].task != k {
		i--
	}
	return i
}

// leaveThread closes a part that was left open on a thread, if there is one.
func (k *task) leaveThread() {
	if k.runsOn != nil {
		k.runsOn.closeTo(k.partIndex(), adapter.Inferred)
	}
}

// endPart is called by closeTo.
func (t *thread) endPart(s *span, certainty adapter.Certainty) {
	k := s.task
	k.runsOn = nil
	switch {
	case k.status != 0:
		t.track.Notify(s.point.End(), s.id, 0, certainty, statuses.attr(k.status))
	case certainty == adapter.Truncated:
		t.track.Notify(s.point.End(), s.id, 0, certainty)
		t.forget(k)
	default:
		t.track.Notify(s.point.End(), s.id, 0, certainty, statuses.attr(taskSwitch), stream.KeySuspended.Bool(true))
	}
}

func (p *process) forget(k *task) {
	if p.tasks.Get(k.key) == k {
		p.tasks.Delete(k.key)
	}
}

func (t *thread) finishTask(key, status uint64) {
	k := t.tasks.Get(key)
	if k == nil {
		t.endUnmatched(taskSpan)
		return
	}
	if status == taskDetach && k.hasEvent && k.fulfilled { // libgomp's tracer cannot tell
		status = taskComplete
	}
	k.status, k.children = status, nil
	switch k.runsOn {
	case t:
		t.closeTo(k.partIndex(), adapter.Signalled)
	case nil: // the thread that lets go of an untied task last is the one that signals
		t.beginPart(k, adapter.Inferred)
		t.closeTo(k.partIndex(), adapter.Signalled)
	default:
		k.leaveThread()
	}
	if status != taskDetach || k.fulfilled {
		t.forget(k)
		t.spareTasks = append(t.spareTasks, k)
	}
}

func (t *thread) fulfill(key, status uint64) {
	k := t.tasks.Get(key)
	if k == nil {
		t.instant(fulfillInstant, t.name(adapter.Unknown), statuses.attr(status))
		return
	}
	t.track.Notify(t.point(fulfillInstant, k.at), k.id, 0, adapter.Signalled, statuses.attr(status))
	// The detachment can be signalled just after a fulfilment that it made late.
	if k.fulfilled = true; k.status != 0 {
		t.forget(k)
	}
}

// abandonTasks is called when the ends of tasks may go unheard. Each suspended task
// gets a last part. One that has not started is kept until the next time.
func (t *thread) abandonTasks() {
	for _, key := range slices.Sorted(t.tasks.Keys()) {
		switch k := t.tasks.Get(key); {
		case k == nil || k.runsOn != nil:
		case k.started && k.status == 0:
			t.beginPart(k, adapter.Truncated)
			t.closeTo(k.partIndex(), adapter.Truncated)
		case k.stale:
			t.forget(k)
		default:
			k.stale = true
		}
	}
}
