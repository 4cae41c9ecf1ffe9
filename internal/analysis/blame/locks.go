package blame

import (
	"maps"
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// Locks charges each moment of waiting for a lock to the construct that held it
// then. The time that it takes to hand a lock over goes to the last holder.
type Locks struct {
	Ledger
	table *spans.Table
	// inTeam is offered each charge first, and reports whether it will work out the cost.
	inTeam  func(holder *spans.Track, a *Account, waited time.Duration) bool
	mutexes map[mutexKey]*mutex
	recent  *mutex
	sweepAt int
}

type mutexKey struct {
	process *spans.Process
	id      uint64
}

type mutex struct {
	key mutexKey
	// A release can be signalled after the next acquisition, so holds may overlap.
	holds, waiters int
	holder         *spans.Row // nil once nobody holds it or waits
	on             *spans.Track
	since          time.Duration
}

// NewLocks returns an analysis that has seen nothing.
func NewLocks(table *spans.Table, inTeam func(*spans.Track, *Account, time.Duration) bool) *Locks {
	return &Locks{table: table, inTeam: inTeam, mutexes: make(map[mutexKey]*mutex)}
}

// Begin takes the begin of a hold, or of a wait for a lock.
func (l *Locks) Begin(s *spans.Span) {
	m := l.settle(s)
	if s.Point.Role == spans.Wait {
		m.waiters++
		return
	}
	if m.holds == 0 || m.on != s.Track { // else it is a nested hold
		m.holder, m.on = s.Point.Row, s.Track
	}
	m.holds++
}

// End takes the end of either.
func (l *Locks) End(s *spans.Span) {
	m := l.settle(s)
	if s.Point.Role == spans.Hold {
		m.holds--
	} else if m.waiters--; m.holder != nil {
		if a, waited := l.account(m), l.table.Now-s.Begin; waited > a.longest {
			a.waiter, a.longest = s.Point.Row, waited
		}
	}
	if m.holds+m.waiters == 0 {
		m.holder, m.on = nil, nil
	}
}

func (l *Locks) account(m *mutex) *Account {
	return l.Account(Key{Cause: model.CauseLock, Row: m.holder})
}

// settle makes the charges that are due on a span's mutex, and returns that.
func (l *Locks) settle(s *spans.Span) *mutex {
	m, key := l.recent, mutexKey{s.Track.Of, s.Mutex}
	if m == nil || m.key != key {
		m = l.find(key)
		l.recent = m
	}
	if ran := l.table.Now - m.since; ran > 0 && m.waiters > 0 && m.holder != nil {
		a, waited := l.account(m), ran*time.Duration(m.waiters)
		if l.inTeam(m.on, a, waited) {
			a.Ran, a.Waited = a.Ran+ran, a.Waited+waited
		} else {
			a.Alone(ran, m.waiters)
		}
	}
	m.since = max(m.since, l.table.Now)
	return m
}

// find keeps mutexes that are not in use until there are many.
func (l *Locks) find(key mutexKey) *mutex {
	m := l.mutexes[key]
	if m == nil {
		if len(l.mutexes) >= l.sweepAt {
			maps.DeleteFunc(l.mutexes, func(_ mutexKey, m *mutex) bool { return m.holds+m.waiters == 0 })
			l.sweepAt = 2*len(l.mutexes) + 4096
		}
		m = &mutex{key: key}
		l.mutexes[key] = m
	}
	return m
}
