package timeline

// Which thread a wait inside a process was for.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// The kinds of [Cause]. So are those of [model.Wait].
const (
	HeldLock    = "lock"
	ArrivedLast = "arrival"
	RanLastTask = "task"
	BeganRegion = "region"
)

// Cause says that another track kept one waiting, from Begin to End.
type Cause struct {
	Kind       string
	By         Where
	Begin, End time.Duration
	// Code is the label of what held the lock, of the task or the region, or of what a rank did. It may be empty.
	Code string
	// RootRank is the rank that did that, if it only passed on a delay. Or else it is nil.
	RootRank *int
}

// blamed is a [Cause] before it is put into words. The kind is empty if there is none.
type blamed struct {
	kind       string
	by         stream.Track
	row        *rows.Row
	begin, end time.Duration
}

func (t *Timeline) causeOf(b blamed) *Cause {
	if b.kind == "" {
		return nil
	}
	c := &Cause{Kind: b.kind, By: Where{b.by, t.table.NameOf(b.by)}, Begin: b.begin, End: b.end}
	if b.row != nil {
		c.Code = b.row.Place().Label()
	}
	return c
}

// mutex is one that is held or waited for.
type mutex struct {
	waiters int
	holding []*spans.Span
	// held has the holds that have ended while it was waited for. Each is shorter than those before it,
	// since one that is both earlier and shorter than another has less of any wait.
	held []blamed
}

// maxHeld is how many of those are kept.
const maxHeld = 32

func (t *Timeline) beginWithLock(s *spans.Span) {
	m := t.mutexes[s.Data.Mutex]
	if m == nil {
		m = t.spareMutexes.Get()
		t.mutexes[s.Data.Mutex] = m
	}
	if s.Class.Role == traits.Wait {
		m.waiters++
	} else {
		m.holding = append(m.holding, s)
	}
}

func (t *Timeline) endWithLock(e *ending) {
	s := e.span
	m := t.mutexes[s.Data.Mutex]
	if s.Class.Role == traits.Wait {
		m.waiters--
		t.blameHolder(e, m)
	} else {
		m.release(s, t.table.Now)
	}
	if m.waiters == 0 {
		m.held = m.held[:0]
	}
	if m.waiters == 0 && len(m.holding) == 0 {
		delete(t.mutexes, s.Data.Mutex)
		t.spareMutexes.Put(m)
	}
}

func holdOf(s *spans.Span, now time.Duration) blamed {
	return blamed{HeldLock, s.Track.Track, s.Data.Row, s.Begin, now}
}

func (m *mutex) release(s *spans.Span, now time.Duration) {
	m.holding = slices.DeleteFunc(m.holding, func(other *spans.Span) bool { return other == s })
	hold := holdOf(s, now)
	m.held = slices.DeleteFunc(m.held, func(earlier blamed) bool { return earlier.end-earlier.begin <= hold.end-hold.begin })
	if len(m.held) == maxHeld {
		m.held = m.held[:maxHeld-1]
	}
	m.held = append(m.held, hold)
}

// blameHolder finds the hold that covers most of a wait. A release may be signalled after the wait's end.
func (t *Timeline) blameHolder(e *ending, m *mutex) {
	consider := func(hold blamed) {
		hold.begin = max(hold.begin, e.span.Begin)
		if hold.by != e.span.Track.Track && hold.end-hold.begin > e.blamed.end-e.blamed.begin {
			e.blamed = hold
		}
	}
	for _, hold := range m.held {
		consider(hold)
	}
	for _, s := range m.holding {
		consider(holdOf(s, t.table.Now))
	}
	if by := e.blamed; by.kind != "" {
		e.fault = spans.Fault{Cause: model.LossContention, Row: by.row, Cost: by.end - by.begin}
	}
}

// team has the last arrival at each of two barriers in a row: a thread may reach one before another has left the other.
type team struct{ last [2]blamed }

type member struct {
	team     *team
	barriers int // that it has reached
}

func (t *Timeline) beginMember(s *spans.Span) {
	region := t.regions[s.Parent]
	if region == nil {
		return
	}
	o := t.openOf(region)
	if o.team == nil {
		o.team = new(team)
	}
	t.openOf(s).member = &member{team: o.team}
}

// memberAround returns that of the innermost team, or nil. It also says whether a barrier lies between.
func (t *Timeline) memberAround(s *spans.Span) (m *member, isInBarrier bool) {
	for ; s != nil; s = s.Outer() {
		switch s.Class.Role {
		case traits.Barrier:
			isInBarrier = true
		case traits.Member:
			return t.openOf(s).member, isInBarrier
		}
	}
	return nil, false
}

func (m *member) lastArrival() *blamed { return &m.team.last[m.barriers%len(m.team.last)] }

func (t *Timeline) beginBarrier(s *spans.Span) {
	if m, _ := t.memberAround(s); m != nil {
		m.barriers++
		*m.lastArrival() = blamed{kind: ArrivedLast, by: s.Track.Track, end: s.Begin}
	}
}

// endTask takes a task inside a barrier to put off its thread's arrival. It may also be the last that its creator waits for.
func (t *Timeline) endTask(s *spans.Span) {
	last := blamed{kind: RanLastTask, by: s.Track.Track, row: s.Data.Row, end: t.table.Now}
	if m, isInBarrier := t.memberAround(s); m != nil && isInBarrier {
		*m.lastArrival() = last
	}
	if taskwait := t.taskwaits[s.Parent]; taskwait != nil && !s.Data.Suspended {
		taskwait.lastChild = last
	}
}

// taskAround returns the ID of the innermost task that a span is in, or 0.
func taskAround(s *spans.Span) uint64 {
	for ; s != nil; s = s.Outer() {
		if role := s.Class.Role; role == traits.Task || role == traits.Member || role == traits.InitialTask {
			return s.ID
		}
	}
	return 0
}

// blameTeam takes the end of any span of a runtime that has teams. A construct and the wait inside it have the same cause.
func (t *Timeline) blameTeam(e *ending) {
	construct := e.span
	if construct.Class.Role == traits.Wait && construct.Before != nil {
		construct = construct.Before
	}
	switch {
	case e.span.Use() == traits.Idle && !e.span.Class.Background:
		e.blame(t.lastRegion)
	case construct.Class.Role == traits.Taskwait:
		e.blame(t.openOf(construct).lastChild)
	case construct.Class.Role == traits.Barrier:
		if m, _ := t.memberAround(construct); m != nil {
			e.blame(*m.lastArrival())
		}
	}
}

// blame takes what ended a wait, unless that was the thread's own doing or came before.
func (e *ending) blame(last blamed) {
	if last.by != e.span.Track.Track && last.end > e.span.Begin {
		e.blamed = last
		e.blamed.begin = e.span.Begin
	}
}
