package teams

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// phase is a team's life from one barrier to the next. Judging the whole region would
// hide a thread that is slow in one loop behind another that is slow in the next.
// A phase is measured when the first thread leaves the barrier: all have arrived by
// then, and all its tasks have finished.
type phase struct {
	start time.Duration
	// launchGap is a short time before the region, which tiny work is charged with.
	launchGap time.Duration
	// The last construct that shared out work, and the last that gave it to one thread.
	loop, single  *rows.Row
	longestSingle singleRun
	lockWaits     []lockWait
}

// singleRun is the code of a single or masked construct, without the tasks that it ran.
type singleRun struct {
	row   *rows.Row
	track *spans.Track
	ran   time.Duration
}

func (p *phase) begin(start, launchGap time.Duration) {
	*p = phase{start: start, launchGap: launchGap, lockWaits: p.lockWaits[:0]}
}

// BeginWork takes the begin of a worksharing construct.
func (t *Teams) BeginWork(s *spans.Span) {
	switch tm := t.teamOf(s.Track); {
	case tm == nil:
	case s.Class.Role == traits.Loop:
		tm.phase.loop = s.Data.Row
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

// EndBarrier ends a phase, if this thread is the first to leave it.
func (t *Teams) EndBarrier(s *spans.Span) {
	m := t.threads.At(s.Track.Index).member
	if m == nil || m.team == nil {
		return
	}
	tm := m.team
	m.barriers++
	if m.barriers <= tm.barriers {
		return
	}
	tm.barriers++
	if tm.canBeJudged() {
		t.endPhase(tm, s.Data.Row, s.Truncated)
	}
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
	// length leaves out the time for which library calls and waits for a CPU held it up.
	length time.Duration
	tasks  graph.Closed
	// construct is what it is put down to.
	construct *rows.Row
	// allSerial says that one thread ran a single, and the others did next to nothing.
	allSerial bool
}

// In a phase that is all serial, the others together do less than one part in so many of the one.
const serialRatio = 10

func (t *Teams) endPhase(tm *team, barrier *rows.Row, truncated bool) {
	p := &tm.phase
	m := measured{load: t.measure(tm), construct: tm.constructOfPhase(barrier)}
	m.length = max(0, t.table.Now-p.start-m.heldUp())
	tm.heldUp += m.heldUp()
	m.tasks = t.graphs.Close(&tm.scope, tm.region())
	needed := max(m.lastArrival, m.tasks.Path-m.queuedBusy)
	if t.isObserved() {
		t.tellPhase(tm, &m)
		m.length -= t.takeDelay(tm, m.construct, m.length, needed, m.queued)
	}
	t.addTiming(tm, m.length, needed)
	byOthers := m.forAll(m.mean) - m.most
	m.allSerial = p.loop == nil && p.single != nil && m.most > 0 && byOthers < m.most/serialRatio

	lost := m.lost() - p.settleLocks(&m.load)
	if t.mayHideCalls(p, &m.load) {
		tm.lastTiny = nil
		p.begin(t.table.Now, 0)
		return
	}
	var lostToSingle time.Duration
	tm.lastTiny = t.takeAsTiny(p, &m)
	if tm.lastTiny == nil && m.length != 0 {
		lostToSingle = t.splitLoss(tm, &m, lost)
	}

	// The owner has spans that tell as much, and a slow single is serial code.
	if m.construct != tm.owner && m.construct != p.single && m.length > 0 {
		phases := &t.sumsOf(m.construct, m.length).phases
		if isSlowest := phases.Add(m.length, truncated); isSlowest {
			phases.SetSlowest(rows.Instance{Process: t.table.Process, Track: tm.span.Track.ID, Begin: p.start, Truncated: truncated})
		}
	}
	if p.loop != nil {
		p.loop.AddTeam(m.threads, m.forAll(m.mean), m.most)
	}
	if tm.outermost && tm.owner.Selected {
		t.inTeams.addPhase(&m.load, m.length, lostToSingle, m.allSerial)
	}
	p.begin(t.table.Now, 0)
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

// manyTasks is how many a phase needs before it is judged by them.
const manyTasks = 100

// takeAsTiny adds a phase to the tiny work of a construct and returns that, or else returns nil.
func (t *Teams) takeAsTiny(p *phase, m *measured) *Tiny {
	tinyForAll := time.Duration(m.tasks.Count) * TinyWork
	hasTinyTasks := m.tasks.Count >= manyTasks && max(m.length, m.tasks.Work) < tinyForAll
	switch {
	case m.length == 0, m.calls.total > 0: // a phase that communicates is not there for its work
		return nil
	case hasTinyTasks:
		return t.addTiny(m.tasks.Last, Tiny{Count: m.tasks.Count, Covered: m.length, Work: m.perThread(m.tasks.Work), Each: m.tasks.Work})
	case m.most < TinyWork:
		return t.addTinyRun(m.construct, m.length+p.launchGap, m.perThread(m.work))
	default:
		return nil
	}
}

// splitLoss charges the time that a phase lost, other than to locks, so that none is counted
// twice: first to the critical path, then to serial code, and the rest to imbalance. It
// returns the part that was due to a single, in a phase that is not all serial.
func (t *Teams) splitLoss(tm *team, m *measured, lost time.Duration) (lostToSingle time.Duration) {
	lostToPath := min(m.tasks.Path, m.length) - m.mean
	if m.calls.total > 0 {
		lostToPath = min(lostToPath, lost)
	}
	if lostToPath > 0 && m.tasks.Heaviest != nil {
		t.charge(model.CausePath, m.tasks.Heaviest, m.tasks.Path, lostToPath, &m.load)
		lost -= lostToPath
	}
	lost = max(lost, 0)
	if m.allSerial {
		t.charge(model.CauseSerial, m.construct, m.most, lost, &m.load)
		return 0
	}

	single := tm.phase.longestSingle
	if single.ran >= TinyWork && single.track == m.busiest && !tm.isBeneathKernel() {
		lostToSingle = min(lost, single.ran-m.perThread(single.ran))
		t.charge(model.CauseSerial, single.row, single.ran, lostToSingle, &m.load)
	}
	sums := t.sumsOf(m.construct, m.length)
	sums.addPhase(&m.load, lost-lostToSingle, tm.region())
	if t.isObserved() {
		sums.addBusyTimes(tm)
	}
	return lostToSingle
}

func (t *Teams) charge(cause string, row *rows.Row, ran, cost time.Duration, l *load) {
	key := blame.Key{Cause: cause, Row: t.table.Rows.ToCharge(row, ran)}
	t.ledger.Account(key).Add(blame.Charge{Ran: ran, Waited: l.forAll(cost), Cost: cost})
}

// endLastPhase takes what is left of a region after its last barrier. For a team of one,
// that is all of it.
func (t *Teams) endLastPhase(tm *team) {
	rest := t.table.Now - tm.phase.start
	nothing := load{threads: len(tm.members)}
	t.graphs.Close(&tm.scope, tm.region())
	tm.phase.settleLocks(&nothing)
	switch {
	case len(tm.members) == 1 && rest > 0:
		t.endTeamOfOne(tm, rest)
	case tm.barriers > 0 && !tm.broken:
		if t.isObserved() {
			rest -= t.takeDelay(tm, tm.owner, rest, 0, tm.queuedSinceBarrier())
		}
		t.addTiming(tm, rest, 0)
		if tm.lastTiny != nil {
			tm.lastTiny.Covered += rest
		}
		if tm.outermost && tm.owner.Selected {
			t.inTeams.addPhase(&nothing, rest, 0, false)
		}
	}
}

func (t *Teams) endTeamOfOne(tm *team, length time.Duration) {
	l := t.measure(tm)
	isTiny := l.most < TinyWork
	switch {
	case isTiny && l.calls.total == 0:
		t.addTinyRun(tm.owner, max(l.work, length-l.queued)+tm.phase.launchGap, l.work)
	case !isTiny && tm.outermost && !t.serial.pauses.overlap(tm.phase.start):
		t.chargeSerial(model.CauseSerial, tm.owner, tm.phase.start, l.most)
	}
}
