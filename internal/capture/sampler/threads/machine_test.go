package threads

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
)

const (
	epoch      = 1000 * second
	kernelTick = 4 * millisecond
	pid        = 100
)

// woken is the state that switches do not tell from blocked.
const woken = blocked + 1

type task struct {
	pid, parent int
	state       state
	isAwake     bool
	shown       reading  // by /proc, which is late as Linux is
	truth       counters // up to now
}

// machine is a made-up kernel, with a Ledger that it tells of events and polls on time.
type machine struct {
	t      require.TestingT
	ledger *Ledger
	clock  int64
	next   int64
	told   int64 // no record may come before
	tasks  map[int]*task
	awake  []*task
	cpu    map[int]int64 // of each process
	sizes  map[int]int   // its threads
	isMute bool          // events are being lost

	reads, glances int
	records        []Record
	lives          []string
}

func newMachine(t require.TestingT, isSampled bool, root string) *machine {
	m := &machine{t: t, clock: epoch, next: epoch, tasks: make(map[int]*task), cpu: make(map[int]int64), sizes: make(map[int]int)}
	m.ledger = newLedger(Config{
		Sampled: isSampled,
		Emit: func(r *Record) {
			m.check(m.told <= r.Time && r.Time <= m.clock, "a record is out of order")
			m.told = r.Time
			m.records = append(m.records, Record{r.Time, r.PID, r.TID, r.Kind, slices.Clone(r.Args), slices.Clone(r.Blob)})
		},
		Started: func(_ int64, pid, parent int) { m.lives = append(m.lives, fmt.Sprint("start ", pid, " of ", parent)) },
		Execed:  func(_ int64, pid int) { m.lives = append(m.lives, fmt.Sprint("exec ", pid)) },
		Ended:   func(_ int64, pid int) { m.lives = append(m.lives, fmt.Sprint("end ", pid)) },
	}, m, root)
	first := m.create(pid, pid, 0)
	first.state, first.shown.switches = running, 1
	if isSampled {
		m.ledger.Start(epoch, pid, pid, 0)
		m.ledger.Name(epoch, pid, pid, "app")
	} else {
		m.ledger.Follow(epoch, pid)
	}
	return m
}

const noGroups = "/nonexistent"

// check is for loops in which package require would be slow.
func (m *machine) check(holds bool, otherwise string) {
	if !holds {
		require.FailNow(m.t, otherwise)
	}
}

func (m *machine) tells() bool { return m.ledger.config.Sampled && !m.isMute }

func (m *machine) create(pid, tid, parent int) *task {
	shown := reading{name: "app", cpus: "0-3", started: (m.clock/tick + 1) * tick, program: program{code: 2}}
	m.tasks[tid] = &task{pid: pid, parent: parent, state: preempted, shown: shown}
	m.cpu[pid] += 0
	m.sizes[pid]++
	m.wake(m.tasks[tid])
	return m.tasks[tid]
}

func (m *machine) wake(k *task) {
	if !k.isAwake {
		k.isAwake = true
		m.awake = append(m.awake, k)
	}
}

func (m *machine) start(pid, tid, creator int) {
	m.create(pid, tid, creator)
	if m.tells() {
		m.ledger.Start(m.clock, pid, tid, creator)
		m.next = min(m.next, m.clock+shortestPace)
	}
}

func (m *machine) move(tid int, to state) {
	k := m.tasks[tid]
	m.showRunning(k)
	switch {
	case to == running:
		k.shown.queued = k.truth.queued
		k.shown.switches++
		if m.tells() {
			m.ledger.SwitchIn(m.clock, k.pid, tid)
		}
	case k.state == running:
		k.truth.switches++
		if m.tells() {
			m.ledger.SwitchOut(m.clock, k.pid, tid, to == preempted)
		}
	}
	k.state = to
	m.wake(k)
}

func (m *machine) showRunning(k *task) {
	m.cpu[k.pid] += k.truth.running - k.shown.running
	k.shown.running = k.truth.running
}

// exit leaves a zombie if tid is a process.
func (m *machine) exit(tid int) {
	k := m.tasks[tid]
	m.showRunning(k)
	k.state, k.shown.hasExited = unknown, true
	if tid != k.pid {
		delete(m.tasks, tid)
		m.sizes[k.pid]--
	}
	if m.tells() {
		m.ledger.End(m.clock, k.pid, tid)
	}
}

func (m *machine) reap(pid int) {
	maps.DeleteFunc(m.tasks, func(_ int, k *task) bool { return k.pid == pid })
	m.awake = slices.DeleteFunc(m.awake, func(k *task) bool { return k.pid == pid })
	delete(m.cpu, pid)
}

func (m *machine) pass(duration int64) {
	for end := m.clock + duration; m.clock < end; {
		to := max(min(end, m.next), m.clock)
		lastTick := to / kernelTick * kernelTick
		if lastTick > m.clock {
			to = lastTick
		}
		m.runTo(to)
		if m.clock >= m.next {
			m.next = m.ledger.Poll(m.clock)
			m.told = m.clock
			m.check(m.next > m.clock, "the next poll is not later")
		}
	}
}

func (m *machine) runTo(to int64) {
	m.awake = slices.DeleteFunc(m.awake, func(k *task) bool {
		k.isAwake = k.state != blocked
		return !k.isAwake
	})
	for _, k := range m.awake {
		switch k.state {
		case running:
			k.truth.running += to - m.clock
			if to%kernelTick == 0 {
				m.showRunning(k)
			}
		case preempted, woken:
			k.truth.queued += to - m.clock
		case unknown, blocked:
		}
	}
	m.clock = to
}

func (m *machine) now() int64      { return m.clock }
func (m *machine) bootTime() int64 { return 0 }
func (m *machine) onlineCPUs() int { return 4 }

func (m *machine) read(pid, tid int) (reading, bool) {
	m.reads++
	k := m.tasks[tid]
	if k == nil {
		return reading{}, false
	}
	r := k.shown
	r.isRunnable = k.state != blocked && k.state != unknown
	r.threads = m.sizes[pid]
	return r, true
}

func (m *machine) glance(_, tid int) (int64, bool) {
	m.glances++
	if k := m.tasks[tid]; k != nil {
		return k.shown.running, true
	}
	return 0, false
}

func (m *machine) allowedCPUs(tid int) string {
	if k := m.tasks[tid]; k != nil {
		return k.shown.cpus
	}
	return ""
}

func (m *machine) cpuTime(pid int) (int64, bool) {
	cpu, exists := m.cpu[pid]
	return cpu, exists
}

func (m *machine) threads(pid int) (ids []int) {
	for tid, k := range m.tasks {
		if k.pid == pid {
			ids = append(ids, tid)
		}
	}
	return ids
}

func (m *machine) children(_, tid int) (ids []int) {
	for id := range m.cpu {
		if m.tasks[id].parent == tid {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (m *machine) of(tid int, kind record.Kind) []Record {
	return slices.DeleteFunc(slices.Clone(m.records), func(r Record) bool { return r.TID != tid || r.Kind != kind })
}

func (r Record) arg(i int) int64 { return int64(r.Args[i-sampled.ArgOwn]) }

func (r Record) hasSwitches() bool { return r.arg(sampled.ArgFlags)&sampled.HasSwitches != 0 }

// total is the sum of a thread's Usage.
type total struct {
	counters
	from, to, gaps int64
	inexact        int
}

func (m *machine) total(tid int) (sum total) {
	for i, r := range m.of(tid, sampled.Usage) {
		interval := r.arg(sampled.ArgInterval)
		used := counters{
			r.arg(sampled.ArgRunning), r.arg(sampled.ArgQueued), r.arg(sampled.ArgSystem),
			r.arg(sampled.ArgMinorFaults), r.arg(sampled.ArgMajorFaults), r.arg(sampled.ArgSwitches),
		}
		m.check(min(used.running, used.queued, used.switches) >= 0, "a figure is negative")
		m.check(used.running+used.queued <= interval && used.system <= used.running, "a part exceeds its whole")
		if i == 0 {
			sum.from, sum.to = r.Time-interval, r.Time-interval
		}
		m.check(r.Time-interval >= sum.to, "intervals overlap")
		sum.gaps += r.Time - interval - sum.to
		sum.to = r.Time
		sum.add(used)
		if !r.hasSwitches() {
			sum.inexact++
		}
	}
	return sum
}

func (m *machine) descriptions(tid int) (texts []string) {
	for _, r := range m.of(tid, sampled.Thread) {
		texts = append(texts, string(r.Blob))
	}
	return texts
}

// sleepers adds threads that run for a moment and then block.
func (m *machine) sleepers(first, count int) {
	for tid := first; tid < first+count; tid++ {
		m.start(pid, tid, pid)
		m.move(tid, running)
	}
	m.pass(2 * microsecond)
	for tid := first; tid < first+count; tid++ {
		m.move(tid, blocked)
	}
}
