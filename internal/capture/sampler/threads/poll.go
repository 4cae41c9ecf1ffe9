package threads

// When to read /proc, where perf events say which threads have run.

import "slices"

const (
	// A blocked thread is left unread until it has run or been preempted for worthReading, or has woken often.
	worthReading     = 500 * microsecond
	switchesWorthIt  = 16
	paysForReading   = readCost * sampledDivisor // a thread that has run this long needs no budget
	doubtfulIdlePace = second                    // for one that seems idle, but whose switches are missing
	longestEndDelay  = second                    // after this, the end of a thread that is gone was lost
)

// visit is a reading and its time.
type visit struct {
	thread *thread
	at     int64
	reading
}

func (l *Ledger) activate(t *thread) {
	if !t.isActive && l.config.Sampled {
		t.isActive = true
		l.active = append(l.active, t)
	}
}

func (t *thread) needsReading(now int64) bool {
	t.count(now)
	if t.isInexact || t.state != blocked {
		return true
	}
	return t.unread.running+t.unread.preempted >= worthReading || t.unread.switches >= switchesWorthIt
}

// readActive reads the threads that are due, and puts them last, so that a short budget goes round.
func (l *Ledger) readActive(clock int64) (next int64) {
	next = clock + steadyPace
	firstNew := len(l.pending)
	kept := l.active[:0]
	for _, t := range l.active {
		if t.missingAt != 0 && !t.hasEnded && l.now-t.missingAt > longestEndDelay {
			t.doubt()
			l.end(t, l.now)
		}
		if t.hasEnded || !t.needsReading(l.now) {
			t.isActive = false
			continue
		}
		isRead := isDue(t.readAt, l.paceOf(t), clock) && l.canAfford(t) && l.readAhead(t)
		if !isRead {
			kept = append(kept, t)
		}
		if pace := l.paceOf(t); t.readAt+pace > clock { // or else it waits for funds
			next = min(next, nextLook(t.readAt, pace, clock))
		}
	}
	for _, v := range l.pending[firstNew:] {
		kept = append(kept, v.thread)
	}
	clear(l.active[len(kept):])
	l.active = kept
	return next
}

func (l *Ledger) paceOf(t *thread) int64 {
	age := t.readAt - t.born
	seemsIdle := t.isInexact && !t.isBusy && t.unread == tally{}
	if seemsIdle {
		return max(min(age, doubtfulIdlePace), l.budget.pace(age))
	}
	return l.budget.pace(age)
}

func (l *Ledger) canAfford(t *thread) bool {
	return l.budget.hasFunds() || t.unread.running >= paysForReading || t.isInexact && t.isBusy
}

// readAhead takes a reading, to be joined with the switches once they have been told up to its time.
func (l *Ledger) readAhead(t *thread) (ok bool) {
	l.budget.spend(readCost)
	r, ok := l.kernel.read(t.process.pid, t.tid)
	t.readAt = l.kernel.now()
	if !ok { // it has exited, or /proc hides it
		r.cpus = l.kernel.allowedCPUs(t.tid)
		if r.cpus == "" && t.missingAt == 0 {
			t.missingAt = t.readAt
		}
		if r.cpus == "" {
			return false
		}
	}
	t.isPending = true
	l.pending = append(l.pending, visit{thread: t, at: t.readAt, reading: r})
	return true
}

func (l *Ledger) applyPending(to int64) {
	done := 0
	for ; done < len(l.pending) && l.pending[done].at <= to; done++ {
		v := &l.pending[done]
		l.now = max(l.now, v.at)
		t := v.thread
		switch {
		case t.hasEnded:
			continue
		case v.hasCounters():
			l.apply(t, l.now, &v.reading)
		default:
			l.update(t, l.now, "", v.cpus)
			l.closeFromSwitches(t, l.now)
			t.unread = tally{}
		}
		l.reportQuota(t.process, l.now, routine)
	}
	l.pending = slices.Delete(l.pending, 0, done)
}

// lastReading is for a thread that ends now. A process's first thread stays in /proc until its
// parent has waited for it, and any thread may have been read while it was exiting.
func (l *Ledger) lastReading(t *thread) (r reading, exists bool) {
	if t.tid == t.process.pid {
		r, exists = l.kernel.read(t.tid, t.tid)
		isReplaced := !r.hasExited && len(t.process.threads) > 1 // perhaps, by a thread that called exec
		if exists && !isReplaced {
			return r, true
		}
		if exists {
			return r, false
		}
	}
	if t.isPending {
		for _, v := range slices.Backward(l.pending) {
			if v.thread == t && v.hasCounters() {
				return v.reading, true
			}
		}
	}
	return r, false
}
