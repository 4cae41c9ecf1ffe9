package threads

import (
	"runtime"

	"github.com/weft/weft/internal/format/sampled"
)

// The limits on OffCPU records. Threads that share a CPU stay well under them, and
// threads that pass messages to and fro can exceed them a thousand times.
var (
	threadOffCPURate = rate{gap: 2 * millisecond, burst: 256}
	totalOffCPURate  = rate{gap: 500 * microsecond / int64(runtime.NumCPU()), burst: 4096}
)

// longSleep ends an interval, so that what the thread does next is not spread over it.
const longSleep = second

type rate struct{ gap, burst int64 }

// limiter is a bucket of tokens, kept as the time at which it was last empty.
type limiter struct{ emptyAt int64 }

func (b *limiter) take(r rate, at int64) bool {
	next := max(b.emptyAt, at-r.burst*r.gap) + r.gap
	if next > at {
		return false
	}
	b.emptyAt = next
	return true
}

// SwitchIn says that a thread has got a CPU.
func (l *Ledger) SwitchIn(at int64, pid, tid int) {
	l.Advance(at)
	if !l.seesSwitches {
		return
	}
	t := l.find(pid, tid)
	wait := l.now - t.since
	was := t.state
	switch was {
	case preempted:
		t.waited += wait
		l.recordOffCPU(t, wait, 1)
	case blocked:
		l.recordOffCPU(t, wait, 0)
	case running, unknown:
		t.doubt()
	}
	t.enter(running, l.now)
	if was == blocked && wait >= longSleep {
		l.closeFromSwitches(t, l.now)
	}
	l.activate(t)
}

// SwitchOut says that a thread has left its CPU.
func (l *Ledger) SwitchOut(at int64, pid, tid int, isPreempted bool) {
	l.Advance(at)
	if !l.seesSwitches {
		return
	}
	t := l.find(pid, tid)
	if t.state != running {
		t.doubt()
		l.activate(t)
	}
	t.tally.switches++
	t.unread.switches++
	if isPreempted {
		t.enter(preempted, l.now)
	} else {
		t.enter(blocked, l.now)
	}
}

func (l *Ledger) recordOffCPU(t *thread, wait int64, isPreempted uint64) {
	isPromised := t.since < t.opened // by the HasSwitches of an interval that is written
	if isPromised || l.mayRecordOffCPU(t) {
		l.emit(t, l.now, sampled.OffCPU, uint64(wait), isPreempted)
		return
	}
	t.isFlooding, t.lacksOffCPU = true, true
}

func (l *Ledger) mayRecordOffCPU(t *thread) bool {
	return !t.isFlooding && t.offCPULimit.take(threadOffCPURate, l.now) && l.offCPULimit.take(totalOffCPURate, l.now)
}

// Lost says that events before that time are missing. The totals then come from /proc.
func (l *Ledger) Lost(at int64) {
	l.Advance(at)
	for _, t := range l.threads {
		t.doubt()
		l.activate(t)
	}
}

// SetSwitches says whether switches are told from that time on, as they are at first with perf events.
func (l *Ledger) SetSwitches(at int64, told bool) {
	if told != l.seesSwitches {
		l.Lost(at)
		l.seesSwitches = told
	}
}
