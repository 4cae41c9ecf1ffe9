package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
)

// progress is a thread's running totals. With more than four fields, the compiler would not keep it in registers.
type progress struct{ work, busy, lockWaited, inCalls time.Duration }

func (th *thread) progress(k *spans.Track) progress {
	return progress{work: k.Spent(traits.Work) - k.QueuedWork, busy: k.Busy(), lockWaited: th.lockWaited, inCalls: k.InCalls}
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
	// lastReach is that, with how late the thread was to start.
	lastReach time.Duration
	calls     callLoad
	// queued adds up their placed waits for a CPU, and queuedBusy those that interrupted their work.
	queued, queuedBusy time.Duration
}

// callLoad is what the threads of a team spent in calls of a library that passes messages.
type callLoad struct {
	total, most time.Duration
	// lastArrival is as in load, with that time.
	lastArrival time.Duration
}

func (c *callLoad) addThread(inCalls, otherwise time.Duration) {
	c.total += inCalls
	c.most = max(c.most, inCalls)
	c.lastArrival = max(c.lastArrival, inCalls+otherwise)
}

// heldUp returns how much longer calls made the phase. One that overlaps other threads' work adds nothing.
func (l *load) heldUp() time.Duration { return max(0, l.calls.lastArrival-l.lastArrival) }

// lost returns how much sooner the phase would have ended with even shares and no waits for locks.
// A thread in a call cannot take a share, and a call cannot be shared.
func (l *load) lost() time.Duration {
	uneven := l.lastArrival - l.mean
	if l.calls.total == 0 {
		return uneven
	}
	best := max(l.calls.most, l.mean+l.perThread(l.calls.total))
	return min(uneven, l.calls.lastArrival-best)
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

// measure fills an empty load with that since the phase began, and marks the start of the next.
func (t *Teams) measure(tm *team, l *load) {
	l.threads = len(tm.members)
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
		l.calls.addThread(now.inCalls-m.mark.inCalls, busy+lockWaited)
		if t.isObserved() {
			m.takeQueued(l)
		}
		m.mark = now
		m.lastBusy = busy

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
		l.lastReach = max(l.lastReach, max(0, m.resumed-tm.phase.start)+busy+lockWaited)
	}
	l.mean = l.perThread(allBusy)
}
