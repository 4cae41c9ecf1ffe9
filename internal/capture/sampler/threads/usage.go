package threads

// The join of the two sources. Switches give time on a CPU and time preempted to the nanosecond,
// but take the wait after a wake-up for time blocked. /proc counts that wait, but adds each wait
// only when it ends, and a running thread's time only at ticks.

import "github.com/weft/weft/internal/format/sampled"

// apply ends the open interval with a reading that was taken at that time.
func (l *Ledger) apply(t *thread, at int64, r *reading) {
	if t.started != 0 && r.started != t.started {
		return
	}
	t.started = r.started
	isKnown := t.hasBaseline
	if isKnown {
		t.owed.add(r.since(t.last))
	} else {
		t.owed, t.waited = counters{}, 0
	}
	t.last, t.hasBaseline = r.counters, true
	l.update(t, at, r.name, r.cpus)

	switch {
	case !t.isInexact:
		l.closeJoined(t, at)
	case isKnown:
		l.closeFromCounters(t, at)
	default:
		t.reopen(at)
	}
	t.unread = tally{}
	if t.state == unknown && l.seesSwitches && !r.isRunnable {
		t.enter(blocked, at)
	}
	t.isInexact = t.state == unknown || !l.seesSwitches
}

func (l *Ledger) closeJoined(t *thread, at int64) {
	t.owed.queued = max(t.owed.queued-t.waited, 0)
	t.waited = 0
	afterWaking := t.owed.queued
	if t.state == preempted { // moving it to another CPU counts the wait so far
		afterWaking -= at - t.since
	}
	l.closeExact(t, at, afterWaking)
	t.owed.running, t.owed.switches = 0, 0
}

// closeFromSwitches ends the open interval with no reading, if switches say enough.
func (l *Ledger) closeFromSwitches(t *thread, at int64) {
	if t.isInexact {
		return
	}
	l.closeExact(t, at, t.owed.queued)
	t.owed.queued -= t.waited // the next reading has it
	t.waited = 0
}

func (l *Ledger) closeExact(t *thread, at, afterWaking int64) {
	t.count(at)
	timeBlocked := at - t.opened - t.tally.running - t.tally.preempted
	afterWaking = clamp(afterWaking, timeBlocked)
	flags := l.flags()
	if !t.lacksOffCPU {
		flags |= sampled.HasSwitches
	}
	used := counters{running: t.tally.running, queued: t.tally.preempted + afterWaking, switches: t.tally.switches}
	t.owed.queued -= afterWaking
	l.report(t, at, used, flags)
}

func (l *Ledger) closeFromCounters(t *thread, at int64) {
	interval := at - t.opened
	used := counters{running: clamp(t.owed.running, interval), switches: max(t.owed.switches, 0)}
	used.queued = clamp(t.owed.queued, interval-used.running)
	t.owed.queued -= used.queued
	t.waited = 0
	l.report(t, at, used, l.flags())
}

func (l *Ledger) flags() uint64 {
	if l.config.Sampled {
		return sampled.HasSamples
	}
	return 0
}

// report adds what only /proc knows, and opens the next interval.
func (l *Ledger) report(t *thread, at int64, used counters, flags uint64) {
	interval := at - t.opened
	if interval <= 0 {
		return
	}
	system := clamp(t.owed.system, used.running)
	l.emit(t, at, sampled.Usage, uint64(interval), uint64(used.running), uint64(used.queued), uint64(system),
		uint64(t.owed.minorFaults), uint64(t.owed.majorFaults), uint64(used.switches), flags)
	t.owed.running -= used.running
	t.owed.switches -= used.switches
	t.owed.system -= system
	t.owed.minorFaults, t.owed.majorFaults = 0, 0
	t.isBusy = used.running+used.queued >= worthReading
	t.isFlooding = t.isFlooding && used.switches*threadOffCPURate.gap > interval
	if l.config.Sampled {
		l.budget.earn(used.running)
	}
	t.reopen(at)
}

func (t *thread) reopen(at int64) {
	t.count(at)
	t.opened = at
	t.tally, t.lacksOffCPU = tally{}, false
}

// clamp keeps n from 0 to most.
func clamp(n, most int64) int64 { return max(min(n, most), 0) }
