package blame

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Pool serves runtimes that have no teams. While some tracks of the process wait for
// work and just one has any, it charges that one's innermost span.
//
// Its members are the tracks that wait for work, and those that run the same tasks.
// The others are callers, which only hand work over.
type Pool struct {
	Ledger
	table   *spans.Table
	workers spans.Indexed[worker]
	// started says that some track has waited for work. Until then nothing is followed.
	started bool
	resets  int

	// These are running totals, so that a change on one track touches no other.
	busy, idle, calling int
	since               time.Duration
	lone                Charge
	heldUp              time.Duration
	// loneCaller is the cost in lone, if the one that ran was a caller: only the members could have shared its work.
	loneCaller time.Duration
}

type worker struct {
	busyIn  *rows.Row
	idle    bool
	calling bool // a library that passes messages
	alone   time.Duration
	// These were the pool's when it became busy.
	lone       Charge
	loneCaller time.Duration
	resets     int

	hasIdled bool
	tasks    []*rows.Row // that it has run, up to maxTasks
}

const maxTasks = 16

// NewPool returns an analysis that has seen nothing.
func NewPool(table *spans.Table) *Pool { return &Pool{table: table} }

// Exists reports whether any track has waited for work, and all work is known.
func (p *Pool) Exists() bool { return p.started && p.resets == 0 }

// Reset is told that a track has been at work, unseen, since the trace began. So none has been alone.
func (p *Pool) Reset() {
	p.Ledger = Ledger{}
	p.resets++
}

// Begin takes the begin of any span of a runtime that has no teams.
func (p *Pool) Begin(s *spans.Span) {
	if s.Class.Role == traits.Unit {
		p.noteTask(s)
	}
	if p.started || s.Use() == traits.Idle {
		p.update(s.Track, s.Track.Last)
	}
}

func (p *Pool) noteTask(s *spans.Span) {
	if w := p.workers.At(s.Track.Index); len(w.tasks) < maxTasks && !slices.Contains(w.tasks, s.Data.Row) {
		w.tasks = append(w.tasks, s.Data.Row)
	}
}

// Members returns those of some kept tracks. If none that waited for work ever had any, the others did it, and all are members.
func (p *Pool) Members(tracks []*spans.Track) []*spans.Track {
	isKnownWorker := func(k *spans.Track) bool { return p.workers.At(k.Index).hasIdled && k.Spent(traits.Work) > 0 }
	if !slices.ContainsFunc(tracks, isKnownWorker) {
		return tracks
	}
	isOfPool := make(map[*rows.Row]bool)
	for _, w := range p.workers.All {
		for _, task := range w.tasks {
			isOfPool[task] = isOfPool[task] || w.hasIdled
		}
	}
	return slices.DeleteFunc(slices.Clone(tracks), func(k *spans.Track) bool {
		w := p.workers.At(k.Index)
		return !w.hasIdled && !slices.ContainsFunc(w.tasks, func(task *rows.Row) bool { return isOfPool[task] })
	})
}

// End takes the end of one.
func (p *Pool) End(s *spans.Span) {
	if p.started || s.Use() == traits.Idle {
		p.leave(s)
	}
}

func (p *Pool) leave(s *spans.Span) {
	innermost := s.Track.Last
	if innermost == s {
		innermost = s.Before
	}
	p.update(s.Track, innermost)
}

// update is told a track's innermost span, which may be nil, whenever that changes.
func (p *Pool) update(k *spans.Track, innermost *spans.Span) {
	if !p.started {
		p.started = true
		for other := range p.table.Tracks() {
			p.update(other, other.Last)
		}
	}
	if k.Kind == stream.DeviceTrack {
		return
	}
	switch ran := p.table.Now - p.since; {
	case ran <= 0:
	case p.busy == 1 && p.idle > 0:
		p.lone.Add(Alone(ran, p.idle))
		p.loneCaller += Alone(ran, p.idle-1).Cost
	case p.busy == 0 && p.calling > 0:
		p.heldUp += ran
	}
	p.since = max(p.since, p.table.Now)

	w := p.workers.At(k.Index)
	p.stop(w)
	if innermost == nil || innermost.Class.Background || innermost.Class.HasTeams {
		return
	}
	if innermost.Class.Role.IsLibraryCall() {
		w.calling = true
		p.calling++
		return
	}
	switch innermost.Use() {
	case traits.Waiting:
	case traits.Idle:
		w.idle, w.hasIdled = true, true
		p.idle++
	default:
		w.busyIn = innermost.Data.Row
		w.lone, w.loneCaller = p.lone, p.loneCaller
		w.resets = p.resets
		p.busy++
	}
}

// stop ends what a worker was doing, and charges it for the time in which it was alone.
func (p *Pool) stop(w *worker) {
	if w.idle {
		w.idle = false
		p.idle--
	}
	if w.calling {
		w.calling = false
		p.calling--
	}
	if w.busyIn == nil {
		return
	}
	charge := Charge{Ran: p.lone.Ran - w.lone.Ran, Waited: p.lone.Waited - w.lone.Waited, Cost: p.lone.Cost - w.lone.Cost}
	if isCaller := !w.hasIdled && len(w.tasks) == 0; isCaller {
		charge.Cost = p.loneCaller - w.loneCaller
	}
	if charge.Ran != 0 && w.resets == p.resets {
		p.Account(Key{Cause: model.CauseSerial, Row: p.table.Rows.ToCharge(w.busyIn, charge.Ran)}).Add(charge)
		w.alone += charge.Ran
	}
	w.busyIn = nil
	p.busy--
}

// Alone returns for how long a kept track was the only one with work.
func (p *Pool) Alone(k *spans.Track) time.Duration { return p.workers.At(k.Index).alone }

// HeldUp returns for how long no track had work while one was in a library call.
func (p *Pool) HeldUp() time.Duration { return p.heldUp }
