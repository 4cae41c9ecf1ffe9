// Package graph finds the work and the critical path of a process's task graphs. A task
// weighs the time for which it was busy, without the tasks that ran inside it.
//
// The graphs of teams end at barriers, and are solved as they run (tasks.go). Those that
// other runtimes declare are kept whole, and solved at the end (declared.go).
package graph

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
)

// Graphs is not safe for concurrent use.
type Graphs struct {
	// OnStep is nil unless a timeline is drawn. It is given the critical path of a team's tasks at each barrier.
	OnStep TakeStep

	table   *spans.Table
	runners spans.Indexed[runner]

	tasks      map[uint64]*task // of teams
	byRegion   spans.Indexed[sums]
	spareTasks spans.Spares[task]
	spareSteps spans.Spares[step]
	onPath     []PathShare // of the scope that was closed last

	declared []*declared
	nodes    map[uint64]*node
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table) *Graphs {
	return &Graphs{table: table, tasks: make(map[uint64]*task), nodes: make(map[uint64]*node)}
}

// clock times one task.
type clock struct {
	span  *spans.Span // while it runs
	outer *clock      // the one that it interrupted
	own   time.Duration
	task  *task        // nil in a declared graph
	track *spans.Track // on which its stretch began, if that is kept
}

// runner is a track's stack of running tasks.
type runner struct {
	current *clock
	// settled is the track's busy time when that clock was last brought up to date.
	settled time.Duration
}

// settle brings the clock of a track's current task up to date.
func (g *Graphs) settle(k *spans.Track) *runner {
	r, busy := g.runners.At(k.Index), k.Busy()
	if r.current != nil {
		r.current.own += busy - r.settled
	}
	r.settled = busy
	return r
}

func (g *Graphs) start(c *clock, s *spans.Span) {
	if c.span != nil { // it is running already
		return
	}
	r := g.settle(s.Track)
	if r.current != nil {
		r.current.span.Data.Row.HoldsOthers = true
	}
	c.span, c.outer = s, r.current
	r.current = c
}

// stop returns the clock that a span started, or nil.
func (g *Graphs) stop(s *spans.Span) *clock {
	for link := &g.settle(s.Track).current; *link != nil; link = &(*link).outer {
		if c := *link; c.span == s {
			*link = c.outer
			c.span, c.outer = nil, nil
			return c
		}
	}
	return nil
}

// step is the last task on a path, or a stretch of it. Paths share their earlier
// steps, and those that no path leads through are garbage.
type step struct {
	before       *step
	track        *spans.Track
	row          *rows.Row
	id           uint64
	at           time.Duration
	time, length time.Duration // its own, and the path's
	first        bool          // the task's first stretch
}

func (s *step) total() time.Duration {
	if s == nil {
		return 0
	}
	return s.length
}

func longer(a, b *step) *step {
	if a == nil || b.total() > a.length {
		return b
	}
	return a
}
