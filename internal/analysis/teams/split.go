package teams

// The time that a phase lost is handed out to one cause after another, so that none is counted twice:
// locks, tiny work, the critical path, serial code, imbalance, and last the latency of the runtime.

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/report/model"
)

// WakeUp is the least delay that is put down to a thread's having slept. One that spins resumes much sooner.
const WakeUp = 20 * time.Microsecond

// split is the time that a phase lost: its length, less the work of the mean thread.
type split struct {
	// left has no cause yet. uneven is the part of it that even shares would save.
	left, uneven time.Duration
	// byCause is what the phase's own construct is charged with.
	byCause [causes]time.Duration
	// absent is the threads' time that was lost for want of work to share, and alone for how long that left one thread at work.
	absent, alone time.Duration
	// isSerial says that one thread ran a single, and the others did next to nothing.
	isTiny, isSerial bool
	// isCounted says that the efficiency takes the phase in.
	isCounted bool
}

// take returns as much of some time as has no cause yet.
func (s *split) take(most time.Duration) time.Duration {
	taken := max(0, min(most, s.left))
	s.left -= taken
	return taken
}

// takeUneven is take, for what even shares would save.
func (s *split) takeUneven(most time.Duration) time.Duration {
	taken := s.take(most)
	s.uneven = max(0, s.uneven-taken)
	return taken
}

func (t *Teams) splitLoss(tm *team, m *measured, s *split) {
	s.left, s.uneven = max(0, m.length-m.perThread(m.work)), m.lost()
	s.takeUneven(t.settleLocks(&tm.phase, &m.load, s.isCounted))
	tm.lastTiny = t.takeTiny(tm, m, s)
	s.uneven = min(s.uneven, s.left)
	if len(m.tasks.OnPath) > 0 {
		t.takePath(tm, m, s)
	}
	t.takeSerial(tm, m, s)
	s.byCause[toImbalance] = s.takeUneven(s.uneven)
	s.takeLatency(tm, m, t.table.Now)
}

// takePath shares what a critical path cost among its tasks, by their time on it.
func (t *Teams) takePath(tm *team, m *measured, s *split) {
	lost := min(m.tasks.Path, m.length) - m.mean
	if m.calls.total > 0 {
		lost = min(lost, s.uneven)
	}
	lost = s.takeUneven(lost)
	if lost == 0 {
		return
	}
	s.absent = m.forAll(lost)
	// All work that is off the path may have run beside it.
	besidePath := max(0, m.work-m.tasks.Path)
	s.alone = max(0, min(m.tasks.Path, m.mostWork+besidePath)-besidePath)
	for _, share := range m.tasks.OnPath {
		cost := series.Part(lost, share.Time, m.tasks.Path)
		t.charge(blame.Key{Cause: model.CausePath, Row: share.Row, Next: tm.region()}, share.Time, cost, &m.load)
		if s.isCounted {
			t.lose(share.Row, toPath, cost)
		}
	}
}

// In a phase that is all serial, the others together do less than one part in so many of the one.
const serialRatio = 10

// takeSerial charges a construct that one thread ran, if that thread was the last to finish.
func (t *Teams) takeSerial(tm *team, m *measured, s *split) {
	p := &tm.phase
	if p.single == nil || s.isTiny {
		return
	}
	byOthers := m.forAll(m.mean) - m.most
	single := p.longestSingle
	var row *rows.Row
	var ran, lost time.Duration
	switch {
	case p.loop == nil && m.most > 0 && byOthers < m.most/serialRatio:
		row, ran = m.construct, m.most
		lost = s.takeUneven(s.uneven)
		s.absent = max(s.absent, m.forAll(m.mostWork)-m.work)
		s.alone = m.mostWork
		s.isSerial = true
	case single.ran >= TinyWork && single.track == m.busiest && !tm.isBeneathKernel():
		row, ran = single.row, single.ran
		lost = s.takeUneven(min(s.uneven, ran-m.perThread(ran)))
		s.absent += m.forAll(lost)
		s.alone += m.forAll(lost) / time.Duration(m.threads-1)
	default:
		return
	}
	t.charge(blame.Key{Cause: model.CauseSerial, Row: row}, ran, lost, &m.load)
	t.showSingle(tm, m, row, lost)
	if s.isCounted {
		t.lose(row, toSerial, lost)
	}
}

func (t *Teams) charge(key blame.Key, ran, cost time.Duration, l *load) {
	key.Row = t.table.Rows.ToCharge(key.Row, ran)
	t.ledger.Account(key).Add(blame.Charge{Ran: ran, Waited: l.forAll(cost), Cost: cost})
}

// takeLatency hands out the time in which no thread was behind in its work. What it leaves is unexplained.
func (s *split) takeLatency(tm *team, m *measured, now time.Duration) {
	if s.left == 0 {
		return
	}
	s.byCause[toTracing] = s.take(tm.phase.stalled)
	starting := toBarrier
	if isFirst := tm.barriers == 1; isFirst {
		starting = toForkJoin
	}
	s.takeDelayOfThread(starting, m.lastReach-m.lastArrival)
	if m.tasks.Count > 0 { // threads run those inside the barrier
		s.byCause[toRuntime] = s.take(s.left)
		return
	}
	s.takeDelayOfThread(toBarrier, now-tm.phase.lastAtBarrier)
	s.byCause[toRuntime] = s.take(m.mean - m.perThread(m.work))
}

func (s *split) takeDelayOfThread(why cause, delay time.Duration) {
	delay = s.take(delay)
	s.byCause[causeOfDelay(why, delay)] += delay
}

func causeOfDelay(ifShort cause, delay time.Duration) cause {
	if delay >= WakeUp {
		return toWakeUp
	}
	return ifShort
}

// count adds a phase to the efficiency, and charges its construct.
func (t *Teams) count(tm *team, m *measured, s *split) {
	t.inTeams.addPhase(&m.load, m.length, s.absent, s.alone)
	a := t.accountOf(m.construct, m.length)
	for why, lost := range s.byCause {
		a.lost[why] += lost
	}
	if m.construct != tm.phase.single {
		a.when.Add(t.table.Now, 0)
	}
	a.done.add(spread{m.work, m.perThread(m.work)})
	tm.lastBarrier = lastBarrier{a, s.byCause[toBarrier]}
}

// lastBarrier is the latency of a team's latest one. If that turns out to end the region, it was the join.
type lastBarrier struct {
	charged *account
	lost    time.Duration
}

// countJoin takes what is left of a region after its last barrier.
func (t *Teams) countJoin(tm *team, rest time.Duration) {
	t.inTeams.addPhase(&load{threads: len(tm.members)}, rest, 0, 0)
	if tm.lastTiny != nil {
		t.ofTeams.of(tm.lastTiny.row).lost[toTinyWork] += rest
		return
	}
	region := t.accountOf(tm.owner, rest)
	region.lost[causeOfDelay(toForkJoin, rest)] += rest
	region.when.Add(t.table.Now, 0)
	if last := tm.lastBarrier; last.charged != nil {
		last.charged.lost[toBarrier] -= last.lost
		region.lost[toForkJoin] += last.lost
	}
}
