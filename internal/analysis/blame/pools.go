package blame

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Pools serves runtimes other than OpenMP. While some tracks of a process wait for
// work and just one has any, it charges that one's innermost span.
type Pools struct {
	Ledger
	table   *spans.Table
	pools   spans.Indexed[pool]
	workers spans.Indexed[worker]
	needed  bool
	misses  int
}

// pool keeps running totals, so that a change on one track touches no other.
type pool struct {
	busy, idle int
	since      time.Duration
	lone       totals
}

type totals struct{ ran, waited, cost time.Duration }

type worker struct {
	busy   *spans.Row
	idle   bool
	mark   totals
	alone  time.Duration
	misses int // when it was marked
}

// NewPools returns an analysis that has seen nothing.
func NewPools(table *spans.Table) *Pools { return &Pools{table: table} }

// Exist reports whether any track has waited for work, and all work is known.
func (p *Pools) Exist() bool { return p.needed && p.misses == 0 }

// Miss is told that a track has been at work, unseen, since the trace began. So none has been alone.
func (p *Pools) Miss() {
	p.Ledger = Ledger{}
	p.misses++
}

// Needed takes in a span that has begun, and reports whether any track has waited for work.
// Until then, Update need not be called.
func (p *Pools) Needed(s *spans.Span) bool {
	if !p.needed && s.Class() == spans.Idle {
		p.start()
	}
	return p.needed
}

func (p *Pools) start() {
	p.needed = true
	for k := range p.table.Tracks() {
		p.Update(k, k.Last)
	}
}

// Update is told a track's innermost span, which may be nil, whenever that changes.
func (p *Pools) Update(k *spans.Track, innermost *spans.Span) {
	if k.Kind == stream.DeviceTrack {
		return
	}
	in, w := p.pools.At(k.Of.Index), p.workers.At(k.Index)
	if ran := p.table.Now - in.since; in.idle > 0 && in.busy == 1 && ran > 0 {
		waited := ran * time.Duration(in.idle)
		in.lone = totals{in.lone.ran + ran, in.lone.waited + waited, in.lone.cost + waited/time.Duration(in.idle+1)}
	}
	in.since = max(in.since, p.table.Now)

	if w.busy != nil {
		if in.busy--; in.lone.ran != w.mark.ran && w.misses == p.misses {
			a, ran := p.Account(Key{Cause: model.CauseSerial, Row: w.busy}), in.lone.ran-w.mark.ran
			a.Ran, a.Waited, a.Cost = a.Ran+ran, a.Waited+in.lone.waited-w.mark.waited, a.Cost+in.lone.cost-w.mark.cost
			w.alone += ran
		}
	} else if w.idle {
		in.idle--
	}
	w.busy, w.idle = nil, false
	switch {
	case innermost == nil || innermost.Depth < 0 || innermost.Point.OpenMP || innermost.Class() == spans.Waiting:
	case innermost.Class() == spans.Idle:
		w.idle = true
		in.idle++
	default:
		w.busy, w.mark, w.misses = innermost.Point.Row, in.lone, p.misses
		in.busy++
	}
}

// Alone returns for how long a kept track was the only one with work.
func (p *Pools) Alone(k *spans.Track) time.Duration { return p.workers.At(k.Index).alone }
