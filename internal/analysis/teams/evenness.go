package teams

// What tells a construct whose work is uneven from one whose threads are only held up in turn.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/metadata"
)

// Evenness is the evidence on the phases of one construct.
type Evenness struct {
	// Standing is the imbalance that shows in the threads' totals, and so falls on the same threads each time.
	Standing time.Duration
	// Stark counts the phases in which some thread had less than half as much to do as the busiest.
	Stark uint64
	// Loops counts those that were one loop of a known number of Iterations, which it adds up.
	Loops, Iterations uint64
	// OnDemand counts those that were a loop whose iterations threads took as they needed them, and OfTasks those that had tasks.
	OnDemand, OfTasks uint64
	// Processes is how many ran it.
	Processes int
}

func (e *Evenness) add(more Evenness) {
	e.Standing += more.Standing
	e.Stark += more.Stark
	e.Loops += more.Loops
	e.Iterations += more.Iterations
	e.OnDemand += more.OnDemand
	e.OfTasks += more.OfTasks
	e.Processes += more.Processes
}

func (e *Evenness) addPhase(p *phase, m *measured) {
	if m.least < m.most/2 {
		e.Stark++
	}
	if p.iterations > 0 {
		e.Loops++
		e.Iterations += p.iterations
	}
	if p.isOnDemand {
		e.OnDemand++
	}
	if m.tasks.Count > 0 {
		e.OfTasks++
	}
}

// beginLoop takes any thread's begin of one. Nothing is known of the iterations of several loops together.
func (p *phase) beginLoop(loop *rows.Row, attrs metadata.Set) {
	isFirst, isNew := p.loop == nil, p.loop != loop
	p.loop = loop
	switch keys := &loop.Class.Runtime.Keys; {
	case isFirst:
		p.iterations = attrs.Get(keys.Iterations).Unsigned()
		p.isOnDemand = keys.IsOnDemand != nil && keys.IsOnDemand(attrs)
	case isNew:
		p.iterations, p.isOnDemand = 0, false
	}
}

// addBusyTimes keeps what each thread did in the phase that has just been measured.
func (s *sums) addBusyTimes(tm *team) {
	for _, m := range tm.members {
		if missing := m.trackIndex + 1 - len(s.busyBy); missing > 0 {
			s.busyBy = append(s.busyBy, make([]time.Duration, missing)...)
		}
		s.busyBy[m.trackIndex] += m.lastBusy
	}
}
