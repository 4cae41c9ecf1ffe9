// Package losses keeps the ledger of lost time. The analyses of threads and of ranks each say what they lost and
// where. This package turns that into wall time, so that the entries add up to what the efficiency says was lost.
package losses

import (
	"math"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/report/model"
)

// Entry is the time that one cause cost in one place.
type Entry struct {
	Cause string
	// Row is nil for a loss of the whole run.
	Row *rows.Row
	// Side and Next are for code that has no span: on which side of Row it is, and the region that follows it.
	Side string
	Next *rows.Row
	Cost time.Duration
	// Queued is what waits for a CPU added to work that a fix would do away with. In a settled ledger, it is the part of Cost that they are.
	Queued time.Duration
	// Period is set by [Settle], unless it is known before.
	Period string
	When   When
}

// Threads is what the threads of all processes lost, in their time outside library calls and waits for a CPU.
type Threads struct {
	// Efficiency is nil unless threads shared work.
	Efficiency *model.Efficiency
	// Length is the wall time that this is about, added up over the processes. So are the entries, and Delayed,
	// which is what waits for a CPU added.
	Length, Delayed time.Duration
	Entries         []Entry
}

// Run is all that the ledger is made from.
type Run struct {
	Window time.Duration
	// Processes is how many ran at a time.
	Processes float64
	Threads   Threads
	Ranks     Ranks
	// Scheduling is the share of the time that waits for a CPU left, or nil. Crowded is the share of those that the job brought on itself.
	Scheduling *float64
	Crowded    float64
	Steady     SteadyState
}

// Ledger is empty unless threads or ranks shared work.
type Ledger struct {
	Efficiency *model.Efficiency
	// Entries are in wall time, the largest first.
	Entries []Entry
	// Measured is the part of the window that the efficiency is measured on.
	Measured time.Duration
}

// Settle splits the measured time in turn: first waits for a CPU, then library calls in what is left, then the threads.
func Settle(run Run) Ledger {
	l := Ledger{Efficiency: run.efficiency(), Measured: run.measured()}
	if l.Efficiency == nil {
		return Ledger{}
	}
	left := l.Measured
	takeAllBut := func(share float64) time.Duration {
		lost := max(0, left-times(left, share))
		left -= lost
		return lost
	}
	var queued, unexplained time.Duration
	if run.Scheduling != nil {
		queued = takeAllBut(*run.Scheduling)
	}
	if ranks := run.Ranks; ranks.Efficiency != nil {
		scale := min(1, ratio(l.Measured, ranks.Length))
		unexplained += l.addPart(ranks.entries(), scale, takeAllBut(ranks.Efficiency.Parallel))
	}
	if threads := run.Threads; threads.Efficiency != nil {
		scale := ratio(left, threads.Length)
		unexplained += l.addPart(threads.Entries, scale, takeAllBut(threads.Efficiency.Parallel))
	}
	crowded := times(queued, run.Crowded)
	displaced := queued - crowded
	displaced -= l.chargeQueued(run, displaced)
	l.add(Entry{Cause: model.LossCrowding, Cost: crowded})
	l.add(Entry{Cause: model.LossDisplaced, Cost: displaced})
	l.add(Entry{Cause: model.LossUnexplained, Cost: unexplained})
	l.add(Entry{Cause: model.LossUnmeasured, Cost: times(run.Window-l.Measured, 1-l.Efficiency.Parallel)})

	for i := range l.Entries {
		if e := &l.Entries[i]; e.Period == "" {
			e.Period = run.Steady.PeriodOf(e.When)
		}
	}
	lists.SortBy(l.Entries, func(e Entry) time.Duration { return e.Cost })
	return l
}

// Tiny work is charged with waits for a CPU only if it takes this share of the threads' time without them.
const leastOwnShare = 0.05

// chargeQueued hands tiny work the time that other programs took inside it, and returns that. Each launch
// is a chance to lose the CPU, so on a busy machine that is most of what it costs.
func (l *Ledger) chargeQueued(run Run, displaced time.Duration) (charged time.Duration) {
	var own, queued time.Duration
	for _, e := range run.Threads.Entries {
		if e.Queued > 0 {
			own += e.Cost
			queued += e.Queued
		}
	}
	whole := max(queued, run.Threads.Delayed)
	if own < times(run.Threads.Length, leastOwnShare) {
		displaced = 0
	}
	displaced = min(displaced, times(whole, 1/run.Processes))
	for i := range l.Entries {
		e := &l.Entries[i]
		e.Queued = series.Part(displaced, e.Queued, whole)
		e.Cost += e.Queued
		charged += e.Queued
	}
	return charged
}

// efficiency multiplies that of the threads by that of the ranks, and counts waits for a CPU as synchronisation. It may be nil.
func (run *Run) efficiency() *model.Efficiency {
	e := model.Efficiency{Threads: 1, Parallel: 1, LoadBalance: 1, Serial: 1, Synchronisation: 1}
	switch {
	case run.Threads.Efficiency != nil:
		e = *run.Threads.Efficiency
	case run.Ranks.Efficiency == nil:
		return nil
	}
	if e.MPI = run.Ranks.Efficiency; e.MPI != nil {
		e.Parallel *= e.MPI.Parallel
	}
	if e.Scheduling = run.Scheduling; e.Scheduling != nil {
		e.Parallel *= *e.Scheduling
		e.Synchronisation *= *e.Scheduling
	}
	return &e
}

func (run *Run) measured() time.Duration {
	if run.Ranks.Efficiency != nil {
		return min(run.Ranks.Length, run.Window)
	}
	return min(times(run.Threads.Length+run.Threads.Delayed, 1/run.Processes), run.Window)
}

// Less than this is rounding.
const leastEntry = 10 * time.Nanosecond

func (l *Ledger) add(e Entry) {
	if e.Cost >= leastEntry {
		l.Entries = append(l.Entries, e)
	}
}

// addPart scales entries, and returns how much of a loss they leave unexplained. If they come to more, as
// when waits for a CPU could not be taken out of each, all are cut alike.
func (l *Ledger) addPart(entries []Entry, scale float64, lost time.Duration) (unexplained time.Duration) {
	var sum time.Duration
	for _, e := range entries {
		sum += max(0, e.Cost)
	}
	fitsAsItIs := times(sum, scale) <= lost+leastEntry
	unexplained = lost
	for _, e := range entries {
		if fitsAsItIs {
			e.Cost = times(e.Cost, scale)
		} else {
			e.Cost = series.Part(e.Cost, lost, sum)
		}
		unexplained -= max(0, e.Cost)
		l.add(e)
	}
	return unexplained
}

// Result returns the losses, with those that a reader could not tell apart put together.
func (l *Ledger) Result() []model.Loss {
	var all []model.Loss
	for _, e := range l.Entries {
		loss := model.Loss{Cause: e.Cause, Side: e.Side, Cost: e.Cost, Period: e.Period}
		if e.Row != nil {
			loss.Place = e.Row.Place()
		}
		all = append(all, loss)
	}
	return lists.AddUp(all)
}

func times(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Round(float64(d) * factor))
}

func ratio(part, whole time.Duration) float64 { return float64(part) / float64(max(whole, 1)) }
