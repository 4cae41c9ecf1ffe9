package threads

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	_ "github.com/weft/weft/internal/seeded"
)

// schedule moves three threads about at random.
func schedule(t *rapid.T, m *machine, tids []int) {
	for range rapid.IntRange(1, 40).Draw(t, "steps") {
		unit := rapid.SampledFrom([]int64{microsecond, 300 * microsecond, 12 * millisecond}).Draw(t, "unit")
		m.pass(unit * rapid.Int64Range(1, 100).Draw(t, "units"))
		tid := rapid.SampledFrom(tids).Draw(t, "thread")
		switch m.tasks[tid].state {
		case running:
			m.tasks[tid].shown.minorFaults += 3
			m.move(tid, rapid.SampledFrom([]state{preempted, blocked}).Draw(t, "state"))
		case blocked:
			m.move(tid, woken)
		default:
			m.move(tid, running)
		}
	}
}

// settle has the threads run and then sleep for long enough to hold all that /proc was late with.
func settle(m *machine, tids []int) {
	wait := m.clock - epoch + second
	for _, s := range []state{running, blocked, running} {
		for _, tid := range tids {
			if m.tasks[tid].state != s {
				m.move(tid, s)
			}
		}
		m.pass(300 * millisecond)
	}
	for range wait/(90*millisecond) + 1 {
		for _, s := range []state{blocked, running} {
			for _, tid := range tids {
				m.move(tid, s)
			}
			m.pass(map[state]int64{blocked: 90 * millisecond, running: millisecond}[s])
		}
	}
	for _, tid := range tids {
		m.move(tid, blocked)
	}
	m.pass(300 * millisecond)
}

func TestIntervalsTileALifeAndAddUpToIt(t *testing.T) {
	for name, isSampled := range map[string]bool{"with switches": true, "from proc alone": false} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			m := newMachine(t, isSampled, noGroups)
			tids := []int{pid, 101, 102}
			m.start(pid, 101, pid)
			m.start(pid, 102, pid)
			schedule(t, m, tids)
			settle(m, tids)
			m.ledger.Close(m.clock)
			for _, tid := range tids {
				sum, truth := m.total(tid), m.tasks[tid].truth
				require.Zero(t, sum.gaps)
				require.InDelta(t, epoch, sum.from, float64(tick))
				require.Equal(t, m.clock, sum.to)
				require.Equal(t, truth.running, sum.running)
				require.Equal(t, truth.queued, sum.queued)
				require.Equal(t, truth.switches, sum.switches)
				require.Equal(t, m.tasks[tid].shown.minorFaults, sum.minorFaults)
			}
		}))
	}
}

func TestNoFigureExceedsTheTruthWheneverAThreadExits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		isSampled := rapid.Bool().Draw(t, "sampled")
		m := newMachine(t, isSampled, noGroups)
		m.start(pid, 101, pid)
		k := m.tasks[101]
		schedule(t, m, []int{pid, 101})
		if k.state != running {
			m.move(101, running)
		}
		m.pass(microsecond)
		m.exit(101)
		exit := m.clock
		m.pass(second)
		sum := m.total(101)
		require.LessOrEqual(t, sum.queued, k.truth.queued)
		require.LessOrEqual(t, sum.running, k.truth.running)
		require.LessOrEqual(t, sum.to, exit)
		if isSampled {
			require.Equal(t, total{counters: sum.counters, from: epoch, to: exit}, sum)
			require.Equal(t, k.truth.running, sum.running)
			require.Len(t, m.of(101, sampled.OffCPU), int(k.truth.switches)+1)
		}
	})
}

func TestTheWaitAfterAWakeUpIsQueuedThoughItsOffCPUIsBlocked(t *testing.T) {
	m := newMachine(t, true, noGroups)
	for _, step := range []struct {
		then state
		ms   int64
	}{{preempted, 7}, {running, 2}, {blocked, 20}, {woken, 3}, {running, 1}, {blocked, 30}, {running, 1}} {
		m.move(pid, step.then)
		m.pass(step.ms * millisecond)
	}
	m.exit(pid)
	var waits [][]uint64
	for _, r := range m.of(pid, sampled.OffCPU) {
		waits = append(waits, r.Args)
	}
	assert.Equal(t, [][]uint64{{7e6, 1}, {23e6, 0}, {30e6, 0}}, waits)
	assert.Equal(t, total{counters: counters{running: 4e6, queued: 10e6, switches: 3}, from: epoch, to: m.clock}, m.total(pid))
}

func TestAShortThreadIsReadOftenAndAnOldOneSeldom(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.move(pid, blocked)
	m.start(pid, 101, pid)
	m.move(101, running)
	for range 100 {
		m.tasks[101].shown.minorFaults++
		m.pass(millisecond)
	}
	m.exit(101)
	assert.GreaterOrEqual(t, m.total(101).minorFaults, int64(80))
	assert.Equal(t, 100*millisecond, m.total(101).running)

	m.move(pid, running)
	m.pass(second)
	m.reads = 0
	m.pass(10 * second)
	assert.Equal(t, 100, m.reads)
}

func TestAZombieGivesItsLastCounts(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.pass(50 * millisecond)
	m.tasks[pid].shown.majorFaults, m.tasks[pid].shown.system = 9, 20*millisecond
	m.pass(microsecond)
	m.exit(pid)
	assert.Equal(t, int64(9), m.total(pid).majorFaults)
	assert.Empty(t, m.ledger.processes)
	assert.Empty(t, m.ledger.threads)
}

func TestAFloodOfSwitchesLeavesTotalsUntilItIsOver(t *testing.T) {
	m := newMachine(t, true, noGroups)
	pingPong := func(times int, each int64) {
		for range times {
			m.move(pid, blocked)
			m.pass(each)
			m.move(pid, running)
			m.pass(each)
		}
	}
	pingPong(20_000, 10*microsecond)
	assert.Less(t, len(m.of(pid, sampled.OffCPU)), 300)
	pingPong(50, 10*millisecond)
	m.exit(pid)

	assert.Equal(t, m.tasks[pid].truth, m.total(pid).counters)
	usage, waits := m.of(pid, sampled.Usage), m.of(pid, sampled.OffCPU)
	assert.False(t, usage[1].hasSwitches())
	assert.True(t, usage[len(usage)-1].hasSwitches())
	for _, r := range usage {
		var off int64
		for _, wait := range waits {
			off += max(min(wait.Time, r.Time)-max(wait.Time-int64(wait.Args[0]), r.Time-r.arg(sampled.ArgInterval)), 0)
		}
		if r.hasSwitches() {
			assert.Equal(t, r.arg(sampled.ArgInterval)-r.arg(sampled.ArgRunning), off)
		}
	}
}

func TestThousandsOfSleepingThreadsAreLeftAlone(t *testing.T) {
	for _, isSampled := range []bool{true, false} {
		m := newMachine(t, isSampled, noGroups)
		const sleepers = 2000
		m.sleepers(1000, sleepers)
		m.pass(22 * second)
		if isSampled {
			assert.Less(t, m.reads, 250, "only the busy thread's")
		}
		m.reads, m.glances, m.records = 0, 0, nil
		m.pass(5 * second)
		assert.LessOrEqual(t, m.reads+m.glances, 50)
		assert.LessOrEqual(t, len(m.records), 55)

		const last = 1000 + sleepers - 1
		m.move(last, running)
		m.pass(4 * second)
		assert.InDelta(t, 4*second, m.total(last).running, float64(second/2), "one that wakes is found")
		m.ledger.Close(m.clock)
		assert.Equal(t, m.clock, m.total(1500).to)
	}
}

func TestManyLightThreadsAreReadWithinTheBudget(t *testing.T) {
	for _, isSampled := range []bool{true, false} {
		m := newMachine(t, isSampled, noGroups)
		m.sleepers(1000, 200)
		for range 250 {
			for tid := 1000; tid < 1200; tid++ {
				m.move(tid, running)
			}
			m.pass(10 * microsecond)
			for tid := 1000; tid < 1200; tid++ {
				m.move(tid, blocked)
			}
			m.pass(20 * millisecond)
		}
		earned := m.cpu[pid]/m.ledger.budget.divisor + (m.clock-epoch)/wallDivisor
		assert.Less(t, int64(m.reads)*readCost+int64(m.glances)*glanceCost, earned+2*mostSavings)
		assert.Greater(t, m.total(pid).to, m.clock-300*millisecond, "the busy one does not wait for them")
	}
}

func TestLostSwitchesAreMadeUpFromProc(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.start(pid, 101, pid)
	m.move(101, running)
	m.pass(second)
	m.isMute = true
	m.move(pid, preempted)
	m.exit(101)
	m.start(pid, 102, pid)
	m.pass(8 * millisecond)
	m.move(pid, running)
	m.isMute = false
	m.ledger.Lost(m.clock)
	m.move(102, running)
	m.pass(200 * millisecond)
	m.move(pid, blocked)
	m.pass(3 * second)
	m.move(pid, running)
	m.exit(pid)

	sum := m.total(pid)
	assert.Zero(t, sum.gaps)
	assert.Equal(t, m.clock, sum.to)
	assert.Positive(t, sum.inexact)
	assert.InDelta(t, m.tasks[pid].truth.running, sum.running, float64(2*kernelTick))
	assert.InDelta(t, 8*millisecond, sum.queued, float64(kernelTick))
	assert.Len(t, m.of(101, sampled.ThreadEnd), 1, "though its end was lost")
	assert.InDelta(t, 3100*millisecond, m.total(102).running, float64(2*steadyPace), "though its start was lost")
}

func TestWithSwitchesOffTheUnknownEndIsLeftOut(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.start(pid, 101, pid)
	m.move(101, running)
	m.ledger.SetSwitches(m.clock, false)
	m.pass(second)
	m.move(101, preempted)
	m.move(101, running)
	m.pass(millisecond)
	m.exit(101)
	sum := m.total(101)
	assert.Len(t, m.of(101, sampled.Usage), sum.inexact)
	assert.InDelta(t, sum.to-sum.from, sum.running, float64(kernelTick))
	assert.Less(t, sum.to, m.clock)
}

func TestAThreadIsDescribedWhenItChangesAndAgainNowAndThen(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.start(pid, 101, pid)
	m.move(101, running)
	m.pass(millisecond)
	m.tasks[101].shown.cpus = "2"
	m.pass(20 * millisecond)
	m.tasks[101].shown.name = "worker"
	m.ledger.Name(m.clock, pid, 101, "worker")
	m.pass(500 * millisecond)
	assert.Equal(t, []string{"app\x000-3", "app\x002", "worker\x002"}, m.descriptions(101))
	assert.Equal(t, []uint64{4}, m.of(101, sampled.Thread)[0].Args)

	m.ledger.Repeat()
	m.pass(200 * millisecond)
	assert.Len(t, m.descriptions(101), 4)
	m.pass(2200 * millisecond)
	assert.Len(t, m.descriptions(101), 6)

	m.tasks[pid].shown.cpus = "1"
	m.ledger.Start(m.clock, pid, 102, pid)
	assert.Equal(t, []string{"app\x001"}, m.descriptions(102), "one that is gone already had its creator's CPUs")
}

func TestExecEndsOneProgramsRecordsBeforeTheNext(t *testing.T) {
	m := newMachine(t, true, noGroups)
	m.start(pid, 101, pid)
	m.move(101, running)
	m.pass(millisecond)
	m.ledger.End(m.clock, pid, pid) // the second thread has called exec
	m.records = nil
	m.ledger.Exec(m.clock, pid)
	m.ledger.Name(m.clock, pid, pid, "next")
	var kinds []record.Kind
	for _, r := range m.records {
		kinds = append(kinds, r.Kind)
	}
	assert.Equal(t, []record.Kind{sampled.Usage, sampled.ThreadEnd, sampled.Thread}, kinds)

	m.tasks[pid].shown.minorFaults = 500 // from when it had another ID
	m.pass(50 * millisecond)
	assert.Zero(t, m.total(pid).minorFaults)
}

func TestWithoutEventsDescendantsAreFound(t *testing.T) {
	m := newMachine(t, false, noGroups)
	m.pass(millisecond)
	m.move(pid, blocked)
	m.pass(3 * second)
	m.move(pid, running)
	m.pass(100 * microsecond)
	m.start(200, 200, pid)
	m.move(pid, blocked)
	m.move(200, running)
	m.pass(200 * millisecond)
	m.tasks[200].shown.program.code++
	m.start(300, 300, 200)
	m.move(300, running)
	m.pass(100 * millisecond)
	m.exit(200)
	m.pass(second) // as a zombie
	assert.Equal(t, 300*millisecond, m.total(200).running)
	zombie := m.total(200)
	assert.InDelta(t, 300*millisecond, zombie.to-zombie.from-zombie.gaps, float64(tick))
	m.reap(200)
	m.pass(second)
	m.reap(300)
	m.pass(200 * millisecond)
	m.reap(pid)
	m.pass(200 * millisecond)

	assert.Equal(t, []string{"start 100 of 0", "start 200 of 100", "exec 200", "start 300 of 200", "end 200", "end 300", "end 100"}, m.lives)
	assert.InDelta(t, 2100*millisecond, m.total(300).running, float64(steadyPace+kernelTick))
	assert.InDelta(t, m.clock, m.total(pid).to, float64(second), "its sleep is known from the process's clock")
	assert.Zero(t, m.total(pid).gaps)
	assert.Empty(t, m.ledger.processes)
	assert.Empty(t, m.ledger.threads)
}
