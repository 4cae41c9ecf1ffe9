package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
)

// progress is a thread's running totals.
type progress struct{ work, busy, lockWaited time.Duration }

func (th *thread) progress(k *spans.Track) progress {
	return progress{work: k.Spent(traits.Work), busy: k.Busy(), lockWaited: th.lockWaited}
}

// load is what the threads of a team did in a phase.
type load struct {
	threads int
	busiest *spans.Track
	// These are of their work, without the runtime's overhead.
	work, mostWork time.Duration
	// These are of their busy times.
	least, mean, most time.Duration
	// lastArrival is the most that one was busy or waited for locks.
	lastArrival time.Duration
}

// forAll turns wall time into that of all the threads.
func (l *load) forAll(wall time.Duration) time.Duration { return wall * time.Duration(l.threads) }

// perThread shares out the time of all the threads.
func (l *load) perThread(total time.Duration) time.Duration {
	if l.threads <= 1 { // saves a division
		return total
	}
	return total / time.Duration(l.threads)
}

// measure returns the load since the phase began, and marks the start of the next.
func (t *Teams) measure(tm *team) load {
	l := load{threads: len(tm.members)}
	var allBusy time.Duration
	for i, m := range tm.members {
		now := m.final
		if m.span != nil {
			k := m.span.Track
			k.Advance(t.table.Now)
			now = t.threads.At(k.Index).progress(k)
		}
		work := now.work - m.mark.work
		busy := now.busy - m.mark.busy
		lockWaited := now.lockWaited - m.mark.lockWaited
		m.mark = now

		l.work += work
		l.mostWork = max(l.mostWork, work)
		allBusy += busy
		if i == 0 || busy < l.least {
			l.least = busy
		}
		if busy > l.most && m.span != nil {
			l.busiest = m.span.Track
		}
		l.most = max(l.most, busy)
		l.lastArrival = max(l.lastArrival, busy+lockWaited)
	}
	l.mean = l.perThread(allBusy)
	return l
}
