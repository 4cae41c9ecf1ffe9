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
	created := reuse(&t.spareTasks)
	*created = task{}
	created.key = key
	created.id = t.NewID()
	created.at = t.orEnclosing(at)
	if current := t.currentTask(); current != nil {
		created.parent, created.group = current.id, t.top().group
	}
	t.tasks.Set(key, created)
	t.watch(created)
	if len(t.edges) > 0 {
		t.edges = make(map[uint64]struct{}) // clearing would cost what the largest ever did
	}
	untied, undeferred := flags&untiedFlag != 0, flags&undeferredFlag != 0
	attrs := t.NewAttrs().WithBool(KeyUntied, untied).WithBool(KeyUndeferred, undeferred).WithUint(KeyFlags, flags)
	t.track.NotifyWith(t.point(nodeInstant, created.at), created.id, created.parent, adapter.Signalled, attrs)

	// The clauses of a task with if(0) arrive as those of a taskwait just before
	// it, which has the task's line or no address.
	items := t.awaitedItems
	t.awaitedItems = nil
	if undeferred && (t.awaitedAt == nil || t.awaitedAt.payload == created.at.payload) {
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
		t.switchTask(prior, next)
	}
}

// switchTask takes the keys of two tasks, where 0 stands for the implicit one.
func (t *thread) switchTask(prior, next uint64) {
	// To switch to a task that is open here is to suspend those above it.
	if next == 0 || next != prior && t.isRunning(next) {
		t.suspendAbove(next, adapter.Signalled)
		return
	}
	// An untied task's last part on a thread may end with no signal there.
	if prior == 0 || t.isRunning(prior) {
		t.suspendAbove(prior, adapter.Inferred)
	}
	t.startTask(next)
}

// isRunning reports whether a task has a part open on this thread.
func (t *thread) isRunning(key uint64) bool {
	k := t.tasks.Get(key)
	return k != nil && k.runsOn == t
}

// suspendAbove closes the parts of the tasks that run inside the given one.
func (t *thread) suspendAbove(key uint64, certainty adapter.Certainty) {
	for i := t.find(taskSpan); i >= 0 && t.open[i].task.key != key; i = t.find(taskSpan) {
		k := t.open[i].task
		k.inner = slices.DeleteFunc(slices.Clone(t.open[i+1:]), func(s span) bool { return s.region != nil })
		for len(t.open) > i+1 && t.top().region == nil {
			t.closeTopWith(adapter.Inferred, stream.KeySuspended.Bool(true))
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
	part := t.push(taskSpan, of.at, of.id)
	part.task = of
	part.group = of.group
	attrs := t.NewAttrs()
	if of.started {
		attrs = attrs.WithBool(stream.KeyResumed, true)
	}
	t.track.NotifyWith(part.point, part.id, of.parent, certainty, attrs)
	for _, was := range of.inner {
		s := t.push(was.class, was.at, was.id)
		s.variant = was.variant
		t.track.Notify(s.point, s.id, 0, max(certainty, adapter.Inferred), stream.KeyResumed.Bool(true))
	}
	of.runsOn = t
	of.started = true
	of.inner = nil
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
		t.track.NotifyWith(s.point.End(), s.id, 0, certainty, statusVariants.of(k.status))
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
	k.fulfilled = true
	if k.status != 0 {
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
