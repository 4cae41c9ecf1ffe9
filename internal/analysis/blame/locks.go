package blame

import (
	"maps"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// Locks charges each moment of waiting for a lock to the construct that held it
// then. The time that it takes to hand a lock over goes to the last holder.
type Locks struct {
	Ledger
	table *spans.Table
	// inTeam is offered each charge first, and reports whether it will work out the cost.
	inTeam  func(holder *spans.Track, a *Account, waited time.Duration) bool
	mutexes map[uint64]*mutex
	recent  *mutex
	sweepAt int
}

// maxUnused is how many mutexes that nobody holds or waits for are always kept.
const maxUnused = 4096

type mutex struct {
	id uint64
	// A release can be signalled after the next acquisition, so holds may overlap.
	holds, waiters int
	holder         *rows.Row // nil while it is unused
	on             *spans.Track
	since          time.Duration
	// delay adds up the time in which it was waited for, while the thread that it needed had no CPU.
	delay time.Duration
}

func (m *mutex) isUnused() bool { return m.holds+m.waiters == 0 }

// NewLocks returns an analysis that has seen nothing.
func NewLocks(table *spans.Table, inTeam func(*spans.Track, *Account, time.Duration) bool) *Locks {
	return &Locks{table: table, inTeam: inTeam, mutexes: make(map[uint64]*mutex)}
}

// Begin takes the begin of a hold, or of a wait for a lock.
func (l *Locks) Begin(s *spans.Span) {
	m := l.settle(s.Data.Mutex)
	if s.Class.Role == traits.Wait {
		m.waiters++
		s.Data.Delay = -m.delay
		return
	}
	if isNested := m.holds > 0 && m.on == s.Track; !isNested {
		m.holder, m.on = s.Data.Row, s.Track
	}
	m.holds++
}

// Queued says that a track has waited for a CPU since its last event. Nobody is charged for
// that time if it held a lock, or waited for one that was free.
func (l *Locks) Queued(k *spans.Track, from, to time.Duration) {
	for s := k.Last; s != nil; s = s.Before {
		m := l.mutexes[s.Data.Mutex]
		if m == nil || m.waiters == 0 {
			continue
		}
		wasNeeded := s.Class.Role == traits.Hold || s.Class.Role == traits.Wait && m.holds == 0
		if wasNeeded {
			l.chargeUntil(m, from)
			m.delay += max(0, to-m.since)
			m.since = max(m.since, to)
		}
	}
}

// End takes the end of either. It leaves a wait with its delay.
func (l *Locks) End(s *spans.Span) {
	m := l.settle(s.Data.Mutex)
	if s.Class.Role == traits.Hold {
		m.holds--
	} else {
		m.waiters--
		s.Data.Delay += m.delay
		if m.holder != nil {
			l.account(m).noteWait(s.Data.Row, l.table.Length(s))
		}
	}
	if m.isUnused() {
		m.holder, m.on = nil, nil
	}
}

func (l *Locks) account(m *mutex) *Account {
	return l.Account(Key{Cause: model.CauseLock, Row: m.holder})
}

// settle makes the charges that are due on a mutex, and returns it.
func (l *Locks) settle(id uint64) *mutex {
	if l.recent == nil || l.recent.id != id {
		l.recent = l.find(id)
	}
	l.chargeUntil(l.recent, l.table.Now)
	return l.recent
}

func (l *Locks) chargeUntil(m *mutex, now time.Duration) {
	if ran := now - m.since; ran > 0 && m.waiters > 0 && m.holder != nil {
		account, charge := l.account(m), Alone(ran, m.waiters)
		if l.inTeam(m.on, account, charge.Waited) {
			charge.Cost = 0
		}
		account.Add(charge)
	}
	m.since = max(m.since, now)
}

func (l *Locks) find(id uint64) *mutex {
	if known := l.mutexes[id]; known != nil {
		return known
	}
	if len(l.mutexes) >= l.sweepAt {
		maps.DeleteFunc(l.mutexes, func(_ uint64, m *mutex) bool { return m.isUnused() })
		l.sweepAt = 2*len(l.mutexes) + maxUnused
	}
	m := &mutex{id: id}
	l.mutexes[id] = m
	return m
}
