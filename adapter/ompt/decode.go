package ompt

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// process is the state that the threads of a process share. Records of all of
// them arrive in order of time. Its size follows what is live in the program.
type process struct {
	*adapter.Process
	places
	threads []*thread
	regions adapter.Table[*region] // the open ones, by the probe's ID
	tasks   adapter.Table[*task]   // likewise, from creation to completion
	holds   adapter.Spans          // of mutexes
	spares
	devices
	gompState
	hiddenTeams
	paused, hasPaused bool
}

// spares are used again, since garbage slows reading by more than its collection takes.
type spares struct {
	spareRegions []*region
	spareTasks   []*task
}

// reuse takes the last of a list of spares, as it was left, or else makes a new one.
func reuse[T any](spares *[]*T) *T {
	last := len(*spares) - 1
	if last < 0 {
		return new(T)
	}
	spare := (*spares)[last]
	*spares = (*spares)[:last]
	return spare
}

// thread decodes one track.
type thread struct {
	*process
	track        *adapter.Track
	worker       bool
	guest        bool                // a second runtime has announced it, whose account of its life is ignored
	ended        bool                // libgomp's tracer has seen it end
	unplaced     bool                // the trace lacks its start, and nothing has yet shown what sort of thread it is
	open         []span              // the innermost last
	closedEarly  int                 // how many ends are still to come for spans that were closed
	acquiring    *place              // the last attempt on a mutex
	held         adapter.Stack       // its holds of mutexes
	targetID     uint64              // of the last target that began
	awaitedAt    *place              // the last taskwait with dependences
	awaitedItems []item              // and those, until a task is created
	edges        map[uint64]struct{} // the predecessors of the task that was created last
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	shared := &process{Process: p, places: newPlaces(p), devices: newDevices()}
	return func(track *adapter.Track) adapter.Decoder {
		t := &thread{process: shared, track: track, unplaced: track.LacksStart, edges: make(map[uint64]struct{})}
		t.held.Track = track
		shared.traced = shared.traced || p.Resumed // its devices may be
		shared.threads = append(shared.threads, t)
		return t
	}
}

func (t *thread) Record(r *record.Record) {
	// Some runtimes signal a test of a lock that fails like a wait that never ends.
	if t.topIs(mutexWaitSpan) && r.Kind() != mutexAcquired && r.Kind() != nestLockBegin {
		t.closeTop(adapter.Inferred)
	}
	if t.paused && !isFrame(r.Kind()) { // what another thread raised just as a pause began is left out with the rest
		return
	}
	if t.hidesAny && t.hides(r) {
		return
	}
	switch r.Kind() {
	case runtimeRecord:
		t.instant(runtimeInstant, t.name("runtime"), t.text(r), KeyVersion.Int(int64(r.Arg(1))))
	case shutdown:
		t.shutDown(r)
	case control:
		t.control(r)
	case threadBegin:
		t.beginThread(r.Arg(0))
	case threadEnd:
		t.endThread()
	case implicitTaskBegin:
		t.beginImplicitTask(r)
	case implicitTaskEnd:
		t.endImplicitTask(r.Arg(0))
	case deviceInitialize, deviceFinalize, deviceLoad, deviceUnload:
		t.deviceLife(r)
	case parallelBegin:
		if at := t.site(r.Site()); at != nil || !t.hideRegion(r) {
			t.beginRegion(at, r.Arg(0), r.Arg(1), r.Arg(2))
		}
	case gccParallelBegin:
		t.beginRegion(t.gccSite(r), r.Arg(1), r.Arg(2), r.Arg(3))
	case parallelEnd:
		t.endRegion(r.Arg(0))
	case syncBegin:
		t.beginSync(t.site(r.Site()), r.Arg(0))
	case syncEnd:
		t.endSync(syncs.class(r.Arg(0)))
	case waitBegin:
		t.beginWait()
	case waitEnd:
		t.endInnermost(waitSpan, adapter.Signalled)
	case workBegin:
		t.beginWork(r)
	case workEnd:
		t.endInnermost(works.class(r.Arg(0)), adapter.Signalled)
	case dispatch:
		t.dispatch(r)
	case maskedBegin:
		t.begin(maskedSpan, t.construct(r), 0, adapter.Signalled)
	case maskedEnd:
		t.endInnermost(maskedSpan, adapter.Signalled)
	case taskCreate:
		t.createTask(t.site(r.Site()), r.Arg(0), r.Arg(1))
	case gccTaskCreate:
		t.createTask(t.gccSite(r), r.Arg(1), r.Arg(2))
		if taskloop := r.Arg(4); taskloop != 0 {
			t.expectTaskloopTask(taskloop, r.Arg(1))
		}
	case taskSchedule:
		t.schedule(r.Arg(0), r.Arg(1), r.Arg(2))
	case dependence:
		t.depend(r.Arg(0), r.Arg(1), r.Arg(2))
	case lockInit, lockDestroy, mutexAcquire, mutexAcquired, mutexReleased, nestLockBegin, nestLockEnd:
		t.mutex(r)
	case flush:
		t.instant(flushInstant, t.construct(r))
	case cancel:
		if t.usesGomp {
			t.expectDiscards()
		}
		t.instant(cancelInstant, t.construct(r), KeyFlags.Uint(r.Arg(0)))
	case errorRecord:
		t.instant(errorInstant, t.construct(r), severities.attr(r.Arg(1)), t.text(r))
	case targetBegin, targetEnd, dataOpBegin, dataOpEnd, submitBegin, submitEnd, targetMap:
		t.offload(r)
	case bufferRequest, bufferComplete, bufferFree, deviceTarget, deviceDataOp, deviceKernel:
		t.deviceTrace(r)
	default: // one of libgomp's, or one that a later release added
		t.gomp(r)
	}
}

// isFrame reports whether records of a kind go on during a pause.
func isFrame(kind record.Kind) bool {
	switch kind {
	case runtimeRecord, shutdown, control, threadBegin, threadEnd, implicitTaskBegin, implicitTaskEnd,
		deviceInitialize, deviceFinalize, deviceLoad, deviceUnload, gompThreadBegin, gompThreadEnd, gompExit:
		return true
	default:
		return false
	}
}

// Gap closes whatever may have ended in it. A thread and its initial task last
// as long as the track.
func (t *thread) Gap() {
	t.releaseAll()
	depth := slices.IndexFunc(t.outermost(), func(s span) bool { return !s.isFrame() })
	if depth < 0 {
		depth = searched
	}
	t.closeTo(depth, adapter.Truncated)
	t.closedEarly = 0
}

func (t *thread) End() {
	t.releaseAll()
	t.closeTo(0, adapter.Truncated)
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other == t })
	if len(t.threads) == 0 {
		t.abandonTasks()
	}
}

// shutDown says so if the program went on after its runtime had shut the probe down.
func (t *thread) shutDown(r *record.Record) {
	t.instant(shutdownInstant, t.name("runtime"))
	if byHardPause := r.Arg(0) != 0; !byHardPause {
		return
	}
	p, at := t.process, t.Now
	p.AtEnd = append(p.AtEnd, func() {
		p.Note(fmt.Sprintf("a hard pause shut down the OpenMP runtime of %s, and its tracing, %v before the process ended; "+
			"that time is unseen, even where a view counts it as idle", p.Identity.Name, (p.Now - at).Round(time.Millisecond)))
	})
}

// control pauses and resumes every thread, since the probe's switch is process-wide.
func (t *thread) control(r *record.Record) {
	t.instant(controlInstant, t.construct(r), commands.attr(r.Arg(0)), KeyModifier.Int(int64(r.Arg(1))))
	switch command := r.Arg(0); {
	case (command == pauseCommand || command == endCommand) && !t.paused:
		t.paused, t.hasPaused = true, true
		for _, other := range t.threads {
			other.Gap()
		}
		t.abandonTasks()
		for _, other := range t.threads {
			other.markPause()
		}
	case command == startCommand && t.paused:
		t.paused = false
		for _, other := range t.threads {
			other.unmarkPause()
		}
	}
}

// markPause keeps the time of a pause from counting as the initial task's.
func (t *thread) markPause() {
	if t.paused && len(t.open) > 0 {
		t.begin(pausedSpan, t.name("paused"), 0, adapter.Inferred)
	}
}

func (t *thread) unmarkPause() {
	if i := slices.IndexFunc(t.open, func(s span) bool { return s.class == pausedSpan }); i >= 0 {
		t.closeTo(i, adapter.Inferred)
	}
}
