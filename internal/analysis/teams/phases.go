package teams

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report/model"
)

// phase is a team's life from one barrier to the next. Judging the whole region would
// hide a thread that is slow in one loop behind another that is slow in the next.
// A phase is measured when the first thread leaves the barrier: all have arrived by
// then, and all its tasks have finished.
type phase struct {
	start time.Duration
	// lastAtBarrier is when a thread last arrived at one, and stalled adds up their waits for the recorder.
	lastAtBarrier, stalled time.Duration
	// The last construct that shared out work, and the last that gave it to one thread.
	loop, single  *rows.Row
	longestSingle singleRun
	lockWaits     []lockWait
	// These are of its loop, if it has just one. iterations is 0 if it is not known.
	iterations uint64
	isOnDemand bool
}

// singleRun is the code of a single or masked construct, without the tasks that it ran.
type singleRun struct {
	row   *rows.Row
	track *spans.Track
	ran   time.Duration
}

func (p *phase) begin(start time.Duration) {
	*p = phase{start: start, lastAtBarrier: start, lockWaits: p.lockWaits[:0]}
}

// BeginWork takes the begin of a worksharing construct.
func (t *Teams) BeginWork(s *spans.Span, attrs metadata.Set) {
	switch tm := t.teamOf(s.Track); {
	case tm == nil:
	case s.Class.Role == traits.Loop:
		tm.phase.beginLoop(s.Data.Row, attrs)
	default:
		tm.phase.single = s.Data.Row
	}
}

// EndSingle takes the end of a construct that one thread runs.
func (t *Teams) EndSingle(s *spans.Span) {
	if tm := t.teamOf(s.Track); tm != nil && s.Self > tm.phase.longestSingle.ran {
		tm.phase.longestSingle = singleRun{s.Data.Row, s.Track, s.Self}
	}
}

// BeginBarrier takes a thread's arrival at one.
func (t *Teams) BeginBarrier(s *spans.Span) {
	if tm := t.teamOf(s.Track); tm != nil {
		tm.phase.lastAtBarrier = s.Begin
	}
}

// EndBarrier ends a phase, if this thread is the first to leave it.
func (t *Teams) EndBarrier(s *spans.Span) {
	m := t.threads.At(s.Track.Index).member
	if m == nil || m.team == nil {
		return
	}
	tm := m.team
	m.barriers++
	if m.barriers > tm.barriers {
		tm.barriers++
		if tm.canBeJudged() {
			t.endPhase(tm, s.Data.Row, s.Truncated)
		}
	}
	m.resumed = t.table.Now
}

// Stop ends the phases that the end of the window is in, when reading stops before their barriers.
func (t *Teams) Stop() {
	for _, tm := range slices.Backward(t.open) {
		if tm.phase.start < t.table.Now && tm.canBeJudged() {
			t.endPhase(tm, cmp.Or(tm.awaitedBarrier(), tm.region()), true)
		}
	}
	for _, th := range t.threads.All {
		for _, kernel := range th.kernels {
			// It has outlasted all that was read after the window, as one that threw would.
			if spans.CanThrow(kernel) && !kernel.Outside {
				kernel.Data.Row.TookLaterTeams = true
			}
		}
	}
}

// awaitedBarrier returns the barrier that some member has arrived at, or nil.
func (tm *team) awaitedBarrier() (barrier *rows.Row) {
	for _, m := range tm.members {
		if isBehind := m.barriers < tm.barriers; isBehind || m.span == nil {
			continue
		}
		// One of a nested team is above that team's Member.
		for s := m.span.Track.Last; s != nil && s != m.span; s = s.Before {
			switch s.Class.Role {
			case traits.Barrier:
				barrier = s.Data.Row
			case traits.Member:
				barrier = nil
			}
		}
		if barrier != nil {
			return barrier
		}
	}
	return nil
}

func (tm *team) canBeJudged() bool { return len(tm.members) > 1 && !tm.broken }

// measured is a phase that has just ended.
type measured struct {
	load
	// length leaves out the time for which library calls held it up, and delay, for which waits for a CPU did.
	length, delay time.Duration
	tasks         graph.Closed
	// construct is what it is put down to.
	construct *rows.Row
}

func (t *Teams) endPhase(tm *team, barrier *rows.Row, truncated bool) {
	var m measured
	t.measure(tm, &m.load)
	m.construct = tm.constructOfPhase(barrier)
	t.timePhase(tm, &m)
	if m.length == 0 || t.mayHideCalls(&tm.phase, &m.load) {
		t.settleLocks(&tm.phase, &m.load, false)
		tm.lastTiny = nil
	} else {
		t.judgePhase(tm, &m, truncated)
	}
	tm.phase.begin(t.table.Now)
}

// timePhase finds the length of a phase, and closes its tasks.
func (t *Teams) timePhase(tm *team, m *measured) {
	m.length = max(0, t.table.Now-tm.phase.start-m.heldUp())
	tm.heldUp += m.heldUp()
	m.tasks = t.graphs.Close(&tm.scope, tm.region())
	needed := max(m.lastArrival, m.tasks.Path-m.queuedBusy)
	if t.isObserved() {
		t.tellPhase(tm, m)
		m.delay = t.takeDelay(tm, m.construct, m.length, needed, m.queued)
		m.length -= m.delay
	}
	t.addTiming(tm, m.length, needed)
}

func (t *Teams) judgePhase(tm *team, m *measured, truncated bool) {
	p := &tm.phase
	s := split{isCounted: tm.isCounted()}
	t.splitLoss(tm, m, &s)
	t.showPhase(tm, m, &s)
	if s.isCounted {
		t.count(tm, m, &s)
	}
	if p.loop != nil {
		p.loop.AddTeam(m.threads, m.forAll(m.mean), m.most)
	}
	if s.isSerial {
		return
	}

	sums := t.sumsOf(m.construct, m.length)
	sums.addPhase(&m.load, s.byCause[toImbalance], tm.region())
	sums.addBusyTimes(tm)
	sums.evenness.addPhase(p, m)
	if s.isTiny {
		sums.team.Tiny++
	} else {
		sums.delayOfLonger += m.delay
	}
	// The owner has spans that tell as much, and a slow single is serial code.
	if m.construct != tm.owner && m.construct != p.single {
		if isSlowest := sums.phases.Add(m.length, truncated); isSlowest {
			sums.phases.SetSlowest(rows.Instance{Process: t.table.Process, Track: tm.span.Track.ID, Begin: p.start, Truncated: truncated})
		}
	}
}

// constructOfPhase returns what the author of the program would call the phase.
func (tm *team) constructOfPhase(barrier *rows.Row) *rows.Row {
	construct := cmp.Or(tm.phase.loop, tm.phase.single, barrier)
	// A kernel's team is not theirs at all, and a parallel for is one construct.
	if tm.isBeneathKernel() || construct.SamePlace(tm.region()) {
		return tm.owner
	}
	return construct
}

// endLastPhase takes what is left of a region after its last barrier. For a team of one,
// that is all of it.
func (t *Teams) endLastPhase(tm *team) {
	rest := t.table.Now - tm.phase.start
	t.graphs.Close(&tm.scope, tm.region())
	t.settleLocks(&tm.phase, &load{threads: len(tm.members)}, false)
	switch {
	case len(tm.members) == 1 && rest > 0:
		t.endTeamOfOne(tm, rest)
	case tm.barriers > 0 && !tm.broken:
		var delay time.Duration
		if t.isObserved() {
			delay = t.takeDelay(tm, tm.owner, rest, 0, tm.queuedSinceBarrier())
		}
		rest -= delay
		t.addTiming(tm, rest, 0)
		if tm.lastTiny != nil {
			tm.lastTiny.tiny.addCover(cover{covered: rest, queued: delay})
		}
		if tm.isCounted() {
			t.countJoin(tm, rest)
		}
	}
}

func (t *Teams) endTeamOfOne(tm *team, length time.Duration) {
	var l load
	t.measure(tm, &l)
	if l.most < TinyWork && l.calls.total == 0 {
		t.addTinyRun(tm.owner, max(l.work, length-l.queued), l.work).tiny.addCover(tm.launchGap)
	}
	if tm.outermost && !t.serial.pauses.overlap(tm.phase.start) {
		t.chargeSerial(model.CauseSerial, tm.owner, tm.phase.start, l.most)
	}
}
