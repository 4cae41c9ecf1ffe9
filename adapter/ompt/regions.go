package ompt

import (
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// region is a parallel or teams region that has not ended.
type region struct {
	key      uint64
	at       *place
	id       uint64  // of its span; 0 if its begin is not in the trace
	starter  *thread // nil likewise
	workers  []*thread
	isLeague bool
}

// isAnnounced reports whether a runtime has said that the thread began. A process can have several.
func (t *thread) isAnnounced() bool { return len(t.open) > 0 && t.open[0].class == threadSpan }

func (t *thread) beginThread(threadType uint64) {
	if t.isAnnounced() {
		t.guest = true
		return
	}
	attr := threadTypes.attr(threadType)
	at := t.name(attr.Value.String() + " thread")
	t.begin(threadSpan, at, 0, adapter.Signalled, attr, KeyTID.Int(int64(t.track.ThreadID)))
	t.worker = threadType == workerThread
	if t.worker {
		t.markPause()
		t.rest(at)
	}
}

// resume begins, as truncated, the spans that hold all that a thread does. Only the first
// thread of a process is sure not to be a worker, and only a worker has an index above 0.
func (t *thread) resume(threadType uint64) {
	attr := threadTypes.attr(threadType)
	t.unplaced, t.worker = false, threadType == workerThread
	t.begin(threadSpan, t.name(attr.Value.String()+" thread"), 0, adapter.Truncated, attr)
	if !t.worker {
		t.begin(initialTaskSpan, t.name("initial task"), 0, adapter.Truncated)
	}
}

func (t *thread) beginInitialTask() {
	t.begin(initialTaskSpan, t.name("initial task"), 0, adapter.Signalled)
	t.markPause()
}

func (t *thread) endThread() {
	if t.guest {
		t.guest = false
		return
	}
	t.releaseAll()
	if i := slices.IndexFunc(t.outermost(), func(s span) bool { return s.class == threadSpan }); i >= 0 {
		t.closeTo(i, adapter.Signalled)
	} else {
		t.wake()
		t.endUnmatched(threadSpan)
	}
}

func (t *thread) beginRegion(at *place, key, requested, flags uint64) {
	c := parallelSpan
	if flags&leagueFlag != 0 {
		c = teamsSpan
	}
	if at == nil {
		t.prepareForRegion()
		at = t.inside(t.orEnclosing(nil))
	}
	s := t.pushRegion(c, at, key)
	t.track.NotifyWith(s.point, s.id, 0, adapter.Signalled, t.NewAttrs().WithInt(KeyRequested, requested).WithUint(KeyFlags, flags))
}

func (t *thread) prepareForRegion() {
	t.wake()
	if t.unplaced && len(t.open) == 0 && t.track.Track.ID == 1 {
		t.resume(initialThread)
	}
}

// pushRegion is push for a region that this thread starts.
func (t *thread) pushRegion(c class, at *place, key uint64) *span {
	t.prepareForRegion()
	s := t.push(c, at, t.NewID())
	r := reuse(&t.spareRegions)
	r.key = key
	r.at = at
	r.id = s.id
	r.starter = t
	r.workers = r.workers[:0]
	r.isLeague = c == teamsSpan
	t.regions.Set(key, r)
	s.region = r
	return s
}

func (t *thread) endRegion(key uint64) {
	for i := len(t.open) - 1; i >= t.reach(); i-- {
		if s := &t.open[i]; s.class != implicitTaskSpan && s.region != nil && s.region.key == key {
			ended := s.region
			t.closeTo(i, adapter.Signalled)
			t.spareRegions = append(t.spareRegions, ended)
			return
		}
	}
	if r := t.regions.Get(key); r != nil {
		t.release(r, adapter.Inferred)
	}
	t.releaseStrays()
	t.endUnmatched(parallelSpan)
}

// releaseStrays is release for a region whose team is not known, after a pause or
// a gap. Its workers are among those that are at a barrier in no known region.
func (p *process) releaseStrays() {
	for _, other := range p.threads {
		if i := other.find(barrierSpan); i >= 0 && other.mayBeWorker() && other.find(implicitTaskSpan) < 0 {
			other.closedEarly += len(other.open) - i + 1 // and its implicit task
			other.closeTo(i, adapter.Truncated)
			other.rest(p.name(adapter.Unknown))
		}
	}
}

func (t *thread) mayBeWorker() bool { return t.worker || t.unplaced && t.track.Track.ID != 1 }

func (t *thread) beginImplicitTask(rec *record.Record) {
	key, teamSize, index := rec.Arg(0), rec.Arg(1), rec.Arg(2)
	initial, isWorker := rec.Arg(3)&initialFlag != 0, index != 0
	// An initial task in a region is that of a team.
	if t.paused && (!initial || t.worker || t.find(initialTaskSpan) >= 0) {
		return
	}
	if isWorker {
		t.abandonShare(adapter.Truncated) // if the end of its last region was lost
	}
	t.wake()
	if firstSeen := t.unplaced && len(t.open) == 0; firstSeen && isWorker && !initial {
		t.resume(workerThread)
	}
	r := t.regions.Get(key)
	if r == nil && t.topIs(teamsSpan) {
		r = t.top().region // for a league of one team, libomp passes other data
	}
	if r == nil && initial && t.guest {
		return
	}
	if r == nil && initial && !t.worker {
		t.beginInitialTask()
		return
	}
	if r == nil {
		r = &region{key: key, at: t.name(adapter.Unknown)}
		t.regions.Set(key, r)
	}
	if r.starter != t && (r.starter != nil || isWorker) {
		r.workers = append(r.workers, t)
	}
	s := t.push(implicitTaskSpan, r.at, t.NewID())
	s.region = r
	s.group = r.id
	if r.starter == nil { // its end may be missing too, and then these ends come late
		s.floor = adapter.Truncated
	}
	t.track.NotifyWith(s.point, s.id, r.id, adapter.Signalled, t.NewAttrs().WithInt(KeyTeamSize, teamSize).WithInt(KeyIndex, index))
}

func (t *thread) endImplicitTask(flags uint64) {
	switch i := t.find(implicitTaskSpan); {
	case i >= 0:
		at := t.open[i].at
		t.closeTo(i, adapter.Signalled)
		if t.worker {
			t.rest(at)
		}
	case flags&initialFlag != 0 && t.guest:
	case flags&initialFlag != 0 && !t.paused:
		t.endInnermost(initialTaskSpan, adapter.Signalled)
	case !t.paused: // a late end, or one whose begin was lost
		t.endUnmatched(implicitTaskSpan)
	}
}

// release ends the workers' shares of a region, because the region has ended.
//
// A worker reports leaving the closing barrier only when it is next woken, which
// may be any time later. Taken at its word, all the serial time of a program
// would count as waiting at barriers. So its spans end here, it is idle from
// here on, and its late ends are discarded when they come.
func (p *process) release(r *region, certainty adapter.Certainty) {
	if p.regions.Get(r.key) == r {
		p.regions.Delete(r.key)
	}
	workers := r.workers
	r.workers = workers[:0]
	for _, worker := range workers {
		i := worker.findShare(r)
		if i < 0 {
			continue
		}
		worker.closedEarly += len(worker.open) - i
		worker.closeTo(i, certainty)
		if certainty != adapter.Truncated {
			worker.rest(r.at)
		}
	}
}

// findShare returns the index of the thread's outermost implicit task in a region, or -1.
func (t *thread) findShare(of *region) int {
	for i := range t.open {
		if s := &t.open[i]; s.class == implicitTaskSpan && s.region == of {
			return i
		}
	}
	return -1
}

// rest makes a worker that has nothing to do idle.
func (t *thread) rest(after *place) {
	if top := t.top(); top == nil || top.class == threadSpan && t.worker {
		t.begin(idleSpan, after, 0, adapter.Inferred)
	}
}

// wake ends idleness. All late ends have arrived by now.
func (t *thread) wake() {
	if t.topIs(idleSpan) {
		t.closeTop(adapter.Inferred)
		t.closedEarly = 0
	}
}
