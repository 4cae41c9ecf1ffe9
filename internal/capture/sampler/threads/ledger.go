// Package threads keeps account of what the kernel says of threads: when they ran, waited for
// a CPU and were blocked, their system time and page faults, their CPUs, and any CPU quota.
//
// A [Ledger] has no goroutine, and one at a time may call it. Times are nanoseconds of
// CLOCK_MONOTONIC. It must be told of events in order of time.
//
//  1. Records come in order of time, each between the time of the call in which it comes and
//     that of the call before.
//  2. Each interval of a thread starts where the one before ended. A stretch of which the
//     kernel has said too little is left out, since it would read as time blocked.
//  3. What /proc counts is reported once, in the first interval that has room for it.
//  4. No descriptor stays open, and a sleeping thread is neither read nor written of.
package threads

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

// Record is one of package sampled. It is valid until Emit returns.
type Record struct {
	Time     int64
	PID, TID int
	Kind     record.Kind
	Args     []uint64 // from sampled.ArgOwn
	Blob     []byte
}

// Config says where a Ledger's results go.
type Config struct {
	Emit func(*Record)

	// Sampled says that perf events tell the Ledger of threads and their switches. Without
	// them it finds the threads and descendants of what it is told to [Ledger.Follow].
	Sampled bool

	// These are called only without perf events. Started comes before a process's records,
	// Execed between those of its two programs, and Ended after them.
	Started func(at int64, pid, parent int)
	Execed  func(at int64, pid int)
	Ended   func(at int64, pid int)
}

// Ledger turns events and readings of /proc into records.
type Ledger struct {
	config Config
	kernel kernel
	groups *controlGroups
	budget budget

	processes map[int]*process
	threads   map[int]*thread
	active    []*thread // those that may need reading, the longest unread first
	pending   []visit   // readings that are ahead of the events, in order
	followed  []*process

	now          int64 // all events up to here have been told
	nextPoll     int64
	origin       int64 // when the first followed process started
	seesSwitches bool
	offCPULimit  limiter
	part         int // counts the calls of Repeat
	record       Record
}

type process struct {
	pid     int
	threads map[int]*thread
	quota   quotaState
	search  searchState
}

func newLedger(config Config, k kernel, root string) *Ledger {
	return &Ledger{
		config:       config,
		kernel:       k,
		groups:       &controlGroups{root: root},
		budget:       newBudget(config.Sampled),
		processes:    make(map[int]*process),
		threads:      make(map[int]*thread),
		seesSwitches: config.Sampled,
	}
}

// Start says that the thread creator has made a thread, or a process if tid is pid. With a
// creator of 0, the thread is not new: it is the program's first, or its start was lost.
func (l *Ledger) Start(at int64, pid, tid, creator int) {
	l.Advance(at)
	if creator == 0 && len(l.threads) == 0 {
		l.Exec(at, pid)
	}
	if creator == 0 {
		l.find(pid, tid)
		return
	}
	if stale := l.threads[tid]; stale != nil { // its end was lost
		stale.doubt()
		l.end(stale, l.now)
	}
	t := l.add(l.process(pid), tid, l.now)
	t.enter(preempted, l.now)
	t.cpus = l.kernel.allowedCPUs(tid)
	if parent := l.threads[creator]; parent != nil {
		t.inherit(parent, l.kernel)
	}
	l.describe(t, l.now)
	l.activate(t)
	l.pollSoon()
}

// Exec ends the records of a process's old program. Those of the new one start with [Ledger.Name].
func (l *Ledger) Exec(at int64, pid int) {
	l.Advance(at)
	p := l.process(pid)
	// The thread that calls exec takes the ID of the process, and the kernel has ended the others.
	hadOthers := false
	for _, t := range p.sortedThreads() {
		if t.tid != pid {
			hadOthers = true
			l.end(t, l.now)
		}
	}
	t := l.threads[pid]
	if t == nil {
		t = l.add(l.process(pid), pid, l.now)
		t.enter(running, l.now)
	} else {
		l.closeFromSwitches(t, l.now)
		l.emitEnd(t, l.now)
	}
	if hadOthers {
		t.hasBaseline = false
	}
	t.born, t.cpus = l.now, cmp.Or(l.kernel.allowedCPUs(pid), t.cpus)
	t.process.quota.isWritten = false
	l.activate(t)
	l.pollSoon()
}

// Name says that a thread has a new name.
func (l *Ledger) Name(at int64, pid, tid int, name string) {
	l.Advance(at)
	t := l.find(pid, tid)
	l.update(t, l.now, name, t.cpus)
}

// End says that a thread has exited.
func (l *Ledger) End(at int64, pid, tid int) {
	l.Advance(at)
	t := l.threads[tid]
	if t == nil || t.process.pid != pid {
		return
	}
	if last, exists := l.lastReading(t); exists {
		l.apply(t, l.now, &last)
	}
	l.end(t, l.now)
}

// Repeat has threads and quotas described again, for a part of the trace that may be read alone.
func (l *Ledger) Repeat() { l.part++ }

// Advance says that all events up to that time have been told, and emits the records that
// waited for that. Every call that takes a time does so. It is cheap enough to call before each
// sample, which keeps samples and records in one order.
func (l *Ledger) Advance(to int64) {
	if len(l.pending) > 0 && l.pending[0].at <= to {
		l.applyPending(to)
	}
	l.now = max(l.now, to)
}

// Poll advances to now, and reads /proc for the threads that are due. It returns when to call it
// next; sooner costs nothing, and lets a new thread be read early. With perf events, the records
// of what it read wait until the Ledger has advanced to the time of reading.
func (l *Ledger) Poll(now int64) (next int64) {
	l.Advance(now)
	if l.now < l.nextPoll {
		return l.nextPoll
	}
	l.budget.pass(l.now)
	if l.config.Sampled {
		l.nextPoll = l.readActive(l.kernel.now())
	} else {
		l.nextPoll = l.search()
	}
	if l.nextPoll < l.now+steadyPace/2 {
		l.budget.spend(wakeCost)
	}
	return l.nextPoll
}

func (l *Ledger) pollSoon() { l.nextPoll = min(l.nextPoll, l.now+l.budget.pace(0)) }

// Close ends the intervals of the threads that are still alive.
func (l *Ledger) Close(now int64) {
	l.Advance(now)
	if !l.config.Sampled {
		l.closeFollowed()
		return
	}
	for _, pid := range slices.Sorted(maps.Keys(l.processes)) {
		p := l.processes[pid]
		for _, t := range p.sortedThreads() {
			l.closeAlive(t)
		}
		l.reportQuota(p, l.now, final)
	}
	l.pending = nil
}

func (l *Ledger) closeAlive(t *thread) {
	if t.state != running { // the OffCPU of this wait will never come
		t.lacksOffCPU = true
	}
	if t.needsReading(l.now) {
		if r, ok := l.kernel.read(t.process.pid, t.tid); ok {
			l.apply(t, l.now, &r)
		}
	}
	l.closeFromSwitches(t, l.now)
}

func (l *Ledger) process(pid int) *process {
	p := l.processes[pid]
	if p == nil {
		p = &process{pid: pid, threads: make(map[int]*thread)}
		l.processes[pid] = p
	}
	return p
}

func (p *process) sortedThreads() []*thread {
	return slices.SortedFunc(maps.Values(p.threads), func(a, b *thread) int { return a.tid - b.tid })
}

// add is for a thread whose counters in /proc start from zero at that time.
func (l *Ledger) add(p *process, tid int, born int64) *thread {
	t := &thread{process: p, tid: tid, born: born, opened: born, readAt: born, hasBaseline: true}
	if !l.seesSwitches {
		t.doubt()
	}
	p.threads[tid], l.threads[tid] = t, t
	return t
}

// find adds a thread whose start was not told.
func (l *Ledger) find(pid, tid int) *thread {
	t := l.threads[tid]
	if t == nil {
		t = l.add(l.process(pid), tid, l.now)
		t.hasBaseline, t.cpus = false, l.kernel.allowedCPUs(tid)
		t.doubt()
		l.activate(t)
	}
	return t
}

func (l *Ledger) end(t *thread, at int64) {
	p := t.process
	l.closeFromSwitches(t, at)
	isLast := len(p.threads) == 1
	if isLast {
		l.reportQuota(p, at, final)
	}
	l.emitEnd(t, at)
	t.hasEnded = true
	delete(p.threads, t.tid)
	if l.threads[t.tid] == t {
		delete(l.threads, t.tid)
	}
	if isLast && l.config.Sampled {
		delete(l.processes, p.pid)
	}
}

func (l *Ledger) emitEnd(t *thread, at int64) {
	if t.isDescribed {
		l.emit(t, at, sampled.ThreadEnd)
	}
	t.isDescribed = false
}

// emit describes the thread first, unless this part of the trace already does.
func (l *Ledger) emit(t *thread, at int64, kind record.Kind, args ...uint64) {
	if !t.isDescribed || t.part != l.part {
		l.describe(t, at)
	}
	l.record.Blob = l.record.Blob[:0]
	l.write(t, at, kind, args...)
}

func (l *Ledger) write(t *thread, at int64, kind record.Kind, args ...uint64) {
	r := &l.record
	r.Time, r.Kind = at, kind
	r.PID, r.TID = t.process.pid, t.tid
	r.Args = append(r.Args[:0], args...)
	l.config.Emit(r)
}
