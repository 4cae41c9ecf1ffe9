package teams

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// A team's life is cut into phases at its barriers. Judging the whole region would
// hide a thread that is slow in one loop behind another that is slow in the next.
// A phase is measured when the first thread leaves the barrier: all have arrived by
// then, and all its tasks have finished.
type phase struct {
	barriers int // how many are behind it
	start    time.Duration
	lead     time.Duration // a short gap before the region, which tiny work is charged with
	// The last construct that shared out work, and the last that gave it to one thread.
	loop, single *spans.Row
	longest      solo
	blamed       []charge
	tiny         *Tiny // what the phase before was added to, if it was tiny
}

// solo is the code of a single or masked construct, without the tasks that it ran.
type solo struct {
	row   *spans.Row
	track *spans.Track
	ran   time.Duration
}

type charge struct {
	account *blame.Account
	waited  time.Duration
}

// progress is a thread's running totals.
type progress struct{ work, busy, lockWaited time.Duration }

func progressOf(k *spans.Track, th *thread) progress {
	return progress{k.Spent(spans.Work), k.Busy(), th.lockWaited}
}

// load is what the threads did in a phase.
type load struct {
	busiest                 *spans.Track
	size                    time.Duration
	work, mostWork          time.Duration
	mean, least, most, held time.Duration // of busy times; held is the most with waits for locks
}

// BeginWork takes the begin of a worksharing construct.
func (t *Teams) BeginWork(s *spans.Span) {
	switch tm := t.teamOf(s.Track); {
	case tm == nil:
	case s.Point.Role == spans.Loop:
		tm.loop = s.Point.Row
	default:
		tm.single = s.Point.Row
	}
}

// EndSingle takes the end of a construct that one thread runs.
func (t *Teams) EndSingle(s *spans.Span) {
	if tm := t.teamOf(s.Track); tm != nil && s.Self > tm.longest.ran {
		tm.longest = solo{s.Point.Row, s.Track, s.Self}
	}
}

// EndBarrier ends a phase, if this thread is the first to leave it.
func (t *Teams) EndBarrier(s *spans.Span) {
	m := t.threads.At(s.Track.Index).member
	if m == nil || m.team == nil {
		return
	}
	tm := m.team
	if m.barriers++; m.barriers > tm.barriers {
		if tm.barriers++; len(tm.members) > 1 && !tm.broken {
			t.endPhase(tm, s)
		}
	}
}

// Break is called when records of a process have been lost.
func (t *Teams) Break(p *spans.Process) {
	for _, tm := range t.processes.At(p.Index).open {
		tm.broken = true
	}
}

// EndLockWait takes the end of a wait for a lock.
func (t *Teams) EndLockWait(s *spans.Span) { t.threads.At(s.Track.Index).lockWaited += s.Self }

// Blame takes over a charge against a lock's holder if that is in a team, and reports
// whether it is. What it cost is known when the phase ends.
func (t *Teams) Blame(holder *spans.Track, a *blame.Account, waited time.Duration) bool {
	tm := t.teamOf(holder)
	if tm == nil || len(tm.members) < 2 {
		return false
	}
	i := slices.IndexFunc(tm.blamed, func(c charge) bool { return c.account == a })
	if i < 0 {
		i, tm.blamed = len(tm.blamed), append(tm.blamed, charge{account: a})
	}
	tm.blamed[i].waited += waited
	return true
}

func (t *Teams) measure(tm *team) load {
	l := load{size: time.Duration(len(tm.members))}
	for i, m := range tm.members {
		now := m.final
		if m.span != nil {
			k := m.span.Track
			k.Advance(t.table.Now)
			now = progressOf(k, t.threads.At(k.Index))
		}
		work, busy := now.work-m.mark.work, now.busy-m.mark.busy
		if i == 0 || busy < l.least {
			l.least = busy
		}
		if busy > l.most && m.span != nil {
			l.busiest = m.span.Track
		}
		l.work, l.mostWork = l.work+work, max(l.mostWork, work)
		l.mean, l.most, l.held = l.mean+busy, max(l.most, busy), max(l.held, busy+now.lockWaited-m.mark.lockWaited)
		m.mark = now
	}
	if l.size > 1 {
		l.mean /= l.size
	}
	return l
}

// endPhase splits the time that a phase lost among its causes, so that none is counted twice.
func (t *Teams) endPhase(tm *team, barrier *spans.Span) {
	l, length := t.measure(tm), t.table.Now-tm.start
	tasks, taskWork, lastTask := tm.scope.Tasks, tm.scope.Work, tm.scope.Last
	path, heaviest := t.graphs.Close(&tm.scope, tm.span.Point.Row, tm.span.Track.Of)
	lost := l.held - l.mean - tm.settleLocks(l)

	at := cmp.Or(tm.loop, tm.single, barrier.Point.Row)
	// A parallel for is one construct to its author, and a kernel's OpenMP is not theirs at all.
	if region := tm.span.Point.Row; tm.owner != region || at.Place == region.Place {
		at = tm.owner
	}
	serial := tm.loop == nil && tm.single != nil && l.most > 0 && l.mean*l.size-l.most < l.most/10
	var alone time.Duration // what a single cost, in a phase that is not all serial
	tm.tiny = nil
	switch {
	case length == 0:
	case tasks >= manyTasks && length < time.Duration(tasks)*TinyWork && taskWork < time.Duration(tasks)*TinyWork:
		tm.tiny = t.addTiny(lastTask, tasks, length, taskWork, l.size)
	case l.most < TinyWork:
		tm.tiny = t.addTiny(at, 1, length+tm.lead, l.work/l.size, 1)
	default:
		if narrow := min(path, length) - l.mean; narrow > 0 && heaviest != nil {
			a := t.ledger.Account(blame.Key{Cause: model.CausePath, Row: heaviest})
			a.Ran, a.Waited, a.Cost, lost = a.Ran+path, a.Waited+narrow*l.size, a.Cost+narrow, lost-narrow
		}
		if lost = max(lost, 0); serial {
			a := t.ledger.Account(blame.Key{Cause: model.CauseSerial, Row: at})
			a.Ran, a.Waited, a.Cost = a.Ran+l.most, a.Waited+lost*l.size, a.Cost+lost
		} else {
			alone = t.chargeSolo(tm, l, lost)
			t.rows.At(at.Index).addPhase(l, lost-alone, tm.span.Point.Row)
		}
	}
	// The owner has spans that tell as much, and a slow single is serial code.
	if at != tm.owner && at != tm.single && length > 0 {
		t.rows.At(at.Index).addLength(at, spans.Instance{Track: tm.span.Track, Begin: tm.start, Truncated: barrier.Truncated}, length)
	}
	if tm.loop != nil {
		tm.loop.AddTeam(int(l.size), l.mean*l.size, l.most)
	}
	if tm.outermost {
		t.rows.At(tm.owner.Index).use.addPhase(l, length, alone, serial)
	}
	tm.start, tm.lead, tm.loop, tm.single, tm.longest = t.table.Now, 0, nil, nil, solo{}
}

// chargeSolo returns how much of a phase's lost time is due to a single that its busiest thread ran.
func (t *Teams) chargeSolo(tm *team, l load, lost time.Duration) time.Duration {
	s := tm.longest
	if s.ran < TinyWork || s.track != l.busiest || tm.owner != tm.span.Point.Row {
		return 0
	}
	cost, a := min(lost, s.ran-s.ran/l.size), t.ledger.Account(blame.Key{Cause: model.CauseSerial, Row: s.row})
	a.Ran, a.Waited, a.Cost = a.Ran+s.ran, a.Waited+cost*l.size, a.Cost+cost
	return cost
}

// settleLocks shares the cost of a phase's waits for locks among their holders, and
// returns it. With an unfair lock, half of that is waited out at the barrier instead.
func (tm *team) settleLocks(l load) (cost time.Duration) {
	if len(tm.blamed) == 0 {
		return 0
	}
	var waited time.Duration
	for _, c := range tm.blamed {
		waited += c.waited
	}
	cost = max(l.held-l.most, waited/l.size)
	for _, c := range tm.blamed {
		c.account.Cost += time.Duration(float64(cost) * float64(c.waited) / float64(waited))
	}
	tm.blamed = tm.blamed[:0]
	return cost
}

// finish takes what is left of a region after its last barrier. For a team of one,
// that is all of it.
func (t *Teams) finish(tm *team) {
	rest := t.table.Now - tm.start
	t.graphs.Close(&tm.scope, tm.span.Point.Row, tm.span.Track.Of)
	tm.settleLocks(load{size: time.Duration(len(tm.members))})
	switch {
	case len(tm.members) == 1 && rest > 0:
		if l := t.measure(tm); l.most < TinyWork {
			t.addTiny(tm.owner, 1, rest+tm.lead, l.work, 1)
		} else if tm.outermost {
			t.processes.At(tm.span.Track.Of.Index).serial.Account(blame.Key{Cause: model.CauseSerial, Row: tm.owner}).Ran += l.most
		}
	case tm.barriers > 0 && !tm.broken:
		if tm.tiny != nil {
			tm.tiny.Covered += rest
		}
		if tm.outermost {
			t.rows.At(tm.owner.Index).use.addPhase(load{size: time.Duration(len(tm.members))}, rest, 0, false)
		}
	}
}
