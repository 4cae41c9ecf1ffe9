//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// threadTotals are for a thread's life so far.
type threadTotals struct {
	Running, Queued, System time.Duration
	Faults, Switches        int
}

// toldThread is a line that scheduled.c prints.
type toldThread struct {
	threadTotals
	Role     string
	TID, CPU int
}

// schedAttrs are those of every kind of the stream.
type schedAttrs struct {
	Duration    time.Duration `json:"duration_ns"`
	Running     time.Duration `json:"running_ns"`
	Queued      time.Duration `json:"queued_ns"`
	System      time.Duration `json:"system_ns"`
	Quota       time.Duration `json:"quota_ns"`
	Period      time.Duration `json:"period_ns"`
	Throttled   time.Duration `json:"throttled_ns"`
	Faults      int           `json:"minor_faults"`
	Switches    int
	Preempted   bool
	HasSamples  bool `json:"has_samples"`
	HasSwitches bool `json:"has_switches"`
	CPUs        string
}

// scheduledThread is what a trace says of one.
type scheduledThread struct {
	threadTotals
	from, to    time.Duration // of its intervals
	gaps        time.Duration // between them
	names, cpus []string      // each change
	usage       []schedAttrs
	waits       []schedAttrs
	quotas      []schedAttrs
	hasExited   bool
}

func (t *scheduledThread) blocked() time.Duration { return t.to - t.from - t.Running - t.Queued }

func (t *scheduledThread) addUsage(at time.Duration, u schedAttrs) {
	if len(t.usage) == 0 {
		t.from = at - u.Duration
	} else {
		t.gaps += (at - u.Duration - t.to).Abs()
	}
	t.to = at
	t.usage = append(t.usage, u)
	t.Running += u.Running
	t.Queued += u.Queued
	t.System += u.System
	t.Faults += u.Faults
	t.Switches += u.Switches
}

// scheduling returns the trace's threads by their IDs.
func (s *shell) scheduling() map[int]*scheduledThread {
	threads := make(map[int]*scheduledThread)
	for _, e := range s.dumpWithSamples() {
		if e.Stream != "sched" {
			continue
		}
		var attrs schedAttrs
		text, err := json.Marshal(e.Attrs)
		require.NoError(s, err)
		require.NoError(s, json.Unmarshal(text, &attrs))
		if threads[e.Track] == nil {
			threads[e.Track] = new(scheduledThread)
		}
		switch t := threads[e.Track]; e.Kind {
		case "cpu_usage":
			t.addUsage(time.Duration(e.Time), attrs)
		case "off_cpu":
			t.waits = append(t.waits, attrs)
		case "cpu_quota":
			t.quotas = append(t.quotas, attrs)
		case "thread_info":
			t.names = slices.Compact(append(t.names, e.Name))
			t.cpus = slices.Compact(append(t.cpus, attrs.CPUs))
		case "thread_exit":
			t.hasExited = true
		}
	}
	return threads
}

func (s *shell) buildScheduled() string {
	return native.Build(s, "gcc", "scheduled", "-O2", "-g", "-pthread", "testdata/scheduled.c")
}

// refusing returns what goes before a command to have the kernel refuse it perf events.
func (s *shell) refusing(errno string) []string {
	return []string{native.Build(s, "gcc", "refuse_perf", "testdata/refuse_perf.c"), errno}
}

// weftUnder runs weft through a wrapper, if there is one.
func (s *shell) weftUnder(wrapper []string, args ...string) outcome {
	words := slices.Concat(wrapper, []string{weftPath}, args)
	return s.run(words[0], words[1:]...)
}

// play records a scene of scheduled.c.
func (s *shell) play(wrapper []string, scene ...string) (told []toldThread) {
	s.Helper()
	out := s.weftUnder(wrapper, append([]string{"record", "-o", trace, s.buildScheduled()}, scene...)...)
	require.Zero(s, out.status, out.stderr)
	for line := range strings.Lines(out.stdout) {
		var t toldThread
		require.NoError(s, json.Unmarshal([]byte(line), &t))
		told = append(told, t)
	}
	return told
}

func newShellWithPerf(t *testing.T) *shell {
	native.RequirePerfEvents(t)
	return newShell(t)
}

// withAndWithoutPerf gives the test a wrapper for weft, which is nil where perf events are allowed.
func withAndWithoutPerf(t *testing.T, test func(s *shell, wrapper []string)) {
	t.Parallel()
	t.Run("allowed", func(t *testing.T) { test(newShellWithPerf(t), nil) })
	t.Run("refused", func(t *testing.T) {
		s := newShell(t)
		test(s, s.refusing("EPERM"))
	})
}

// assertAgrees is for a thread that lingered after it had told its totals. A virtual machine's stolen
// time is between a thread's switches but not in its CPU time, and printing may make it wait once more.
func (s *shell) assertAgrees(told toldThread, got *scheduledThread) {
	s.Helper()
	require.NotNil(s, got, told.Role)
	between := func(what string, value, least, most time.Duration) {
		assert.True(s, least <= value && value <= most, "%s was %s for %v, and the kernel says %+v", told.Role, what, value, told)
	}
	const tick, lateWaits = 10 * time.Millisecond, 500 * time.Millisecond
	between("running", got.Running, told.Running*8/10-tick, 2*told.Running+10*tick)
	between("queued", got.Queued, told.Queued*8/10-2*tick, told.Queued*12/10+lateWaits)
	between("in the kernel", got.System, told.System*8/10-2*tick, told.System+3*tick)
	assert.InDelta(s, told.Faults, got.Faults, 50, told.Role)
	assert.InDelta(s, told.Switches, got.Switches, 20+float64(told.Switches)/10, told.Role)
	assert.Zero(s, got.gaps, told.Role)
	assert.True(s, got.hasExited, told.Role)
}

func TestEachThreadsTotalsAgreeWithTheKernels(t *testing.T) {
	withAndWithoutPerf(t, func(s *shell, wrapper []string) {
		told := s.play(wrapper, "mixed")
		threads := s.scheduling()
		require.Len(s, told, 6)
		require.Len(s, threads, 7)
		var rivalsQueued time.Duration
		for _, thread := range told {
			got := threads[thread.TID]
			s.assertAgrees(thread, got)
			for _, u := range got.usage {
				assert.Equal(s, wrapper == nil, u.HasSamples)
			}
			switch thread.Role {
			case "rival":
				rivalsQueued += got.Queued
				assert.Equal(s, strconv.Itoa(thread.CPU), got.cpus[len(got.cpus)-1])
			case "napper":
				assert.Greater(s, got.blocked(), 300*time.Millisecond)
			case "reader":
				assert.Greater(s, got.System, 100*time.Millisecond)
			case "toucher":
				assert.GreaterOrEqual(s, got.Faults, 20_000)
			case "mover":
				assert.Equal(s, []string{"scheduled", "moved) \x1b[2J\n"}, got.names)
				assert.Equal(s, strconv.Itoa(thread.CPU), got.cpus[len(got.cpus)-1])
			}
		}
		assert.Greater(s, rivalsQueued, 100*time.Millisecond, "they share a CPU")
		assert.NotContains(s, s.weft("dump", trace).stdout, "\x1b")
	})
}

func TestThreadsThatHaveSpansAreAccountedForToTheirEnd(t *testing.T) {
	s := newShellWithPerf(t)
	require.Zero(t, s.record(s.compile("gcc", "regions.c")).status)
	tracks, linked := make(map[string]bool), make(map[string]bool)
	for _, e := range s.dumpWithSamples() {
		if e.Kind == "implicit_task" {
			tracks[strconv.Itoa(e.Track)] = true
		}
		if e.Kind == "cpu_usage" && e.Attrs["thread_track"] != nil {
			linked[string(e.Attrs["thread_track"])] = true
		}
	}
	require.NotEmpty(t, tracks)
	assert.Equal(t, tracks, linked)
	for _, thread := range s.scheduling() {
		assert.Zero(t, thread.gaps)
		assert.True(t, thread.hasExited)
	}
}

func TestEveryTimeOffTheCPUIsRecorded(t *testing.T) {
	s := newShellWithPerf(t)
	told := s.play(nil, "naps")[0]
	got := s.scheduling()[told.TID]
	var offCPU time.Duration
	naps := 0
	for _, wait := range got.waits {
		offCPU += wait.Duration
		if !wait.Preempted && wait.Duration >= 19*time.Millisecond {
			naps++
		}
	}
	assert.GreaterOrEqual(t, naps, 20)
	assert.Equal(t, got.to-got.from, got.Running+offCPU)
	assert.Len(t, got.waits, got.Switches+1, "it also waited to run for the first time")
}

func TestBriefThreadsAndProcessesAreNotLost(t *testing.T) {
	s := newShellWithPerf(t)
	told := s.play(nil, "brief")
	threads := s.scheduling()
	require.Len(t, told, 80)
	require.Len(t, threads, 81)
	for _, thread := range told {
		got := threads[thread.TID]
		require.NotNil(t, got, thread.Role)
		assert.Equal(t, []string{"scheduled"}, got.names)
		assert.GreaterOrEqual(t, got.Running, thread.Running/2, thread.Role)
		assert.Zero(t, got.gaps)
		assert.True(t, got.hasExited)
	}
}

func TestAFloodOfSwitchesLeavesTotals(t *testing.T) {
	s := newShellWithPerf(t)
	told := s.play(nil, "flood")
	threads := s.scheduling()
	require.Len(t, told, 2)
	for _, thread := range told {
		require.Greater(t, thread.Switches, 40_000)
		got := threads[thread.TID]
		s.assertAgrees(thread, got)
		assert.Less(t, len(got.waits), thread.Switches/10)
		assert.True(t, slices.ContainsFunc(got.usage, func(u schedAttrs) bool { return !u.HasSwitches }))
	}
}

func TestSleepTakesFewBytes(t *testing.T) {
	withAndWithoutPerf(t, func(s *shell, wrapper []string) {
		s.play(wrapper, "idle", "3000")
		assert.Less(s, s.size(), 4<<10)
		for _, thread := range s.scheduling() {
			assert.Greater(s, thread.blocked(), 1500*time.Millisecond)
		}

		const sleepers = 400
		s.play(wrapper, "sleepers", "500")
		threads := s.scheduling()
		if wrapper == nil { // otherwise one that has next to no CPU time may be passed over
			assert.Len(s, threads, sleepers+1)
		}
		intervals := 0
		for _, thread := range threads {
			intervals += len(thread.usage)
		}
		assert.Less(s, intervals, 6*sleepers)
	})
}

// The groups are made up, in a namespace of the test's own, since a real one would change the machine.
func TestAQuotaAndItsThrottlingAreRecorded(t *testing.T) {
	withAndWithoutPerf(t, func(s *shell, wrapper []string) {
		const setUp = `groups=$(awk '$3 ~ /^cgroup/ { print $2 }' /proc/mounts); export groups
			for group in $groups; do
				mount -t tmpfs none $group
				echo 50000 100000 >$group/cpu.max; echo 50000 >$group/cpu.cfs_quota_us; echo 100000 >$group/cpu.cfs_period_us
				echo throttled_usec 1000 >$group/cpu.stat
			done`
		const job = `for i in $(seq 9999); do :; done; sleep 1
			for group in $groups; do echo throttled_usec 8000 1<>$group/cpu.stat; done; echo $$`
		out := s.withMounts(setUp, `"$@"`, append(wrapper, weftPath, "record", "-o", trace, "sh", "-c", job)...)
		pid, err := strconv.Atoi(strings.TrimSpace(out.stdout))
		require.NoError(s, err, out.stderr)
		var throttled time.Duration
		for _, quota := range s.scheduling()[pid].quotas {
			assert.Equal(s, 50*time.Millisecond, quota.Quota)
			assert.Equal(s, 100*time.Millisecond, quota.Period)
			throttled += quota.Throttled
		}
		assert.Equal(s, 7*time.Millisecond, throttled)
	})
}

const refusalNote = "call stacks are not sampled: "

func TestARefusalIsSaidOnceAndCostsNoEvents(t *testing.T) {
	for errno, remedy := range map[string]string{"EPERM": "--cap-add PERFMON", "ENOSYS": "--cap-add PERFMON", "EACCES": "kernel.perf_event_paranoid"} {
		t.Run(errno, func(t *testing.T) {
			s := newShell(t)
			program, wrapper := s.compile("gcc", "regions.c"), s.refusing(errno)
			want := s.record("--sample", "off", program)
			regions := s.wholeReport().count("parallel")
			require.Positive(t, regions)

			got := s.weftUnder(wrapper, "record", "-o", trace, program)
			assert.Zero(t, got.status)
			assert.Equal(t, want.stdout, got.stdout)
			assert.Regexp(t, "^weft: "+refusalNote+".*"+remedy+".*\n$", got.stderr)
			result := s.wholeReport()
			assert.Equal(t, regions, result.count("parallel"))
			assert.Equal(t, 1, strings.Count(strings.Join(result.Notes, "\n"), refusalNote))

			for _, flag := range []string{"--sample=off", "--exclude=sample"} {
				assert.Empty(t, s.weftUnder(wrapper, "record", "-o", trace, flag, program).stderr, flag)
			}
		})
	}
}

func TestAJobsRanksShareOneNoteOfRefusal(t *testing.T) {
	s := newShell(t)
	program, wrapper := s.compile("gcc", "regions.c"), s.refusing("EPERM")
	var said string
	for rank := range 3 {
		asRank := append([]string{"env", fmt.Sprint("PMI_RANK=", rank), "PMI_SIZE=3"}, wrapper...)
		said += s.weftUnder(asRank, "record", "-o", "traces/%r.weft", program).stderr
	}
	assert.Equal(t, 1, strings.Count(said, refusalNote), said)
	assert.Equal(t, 1, strings.Count(s.weft("report", "traces").stdout, refusalNote))
}

func TestWithoutPerfEventsDescendantsAreFollowed(t *testing.T) {
	s := newShell(t)
	out := s.weftUnder(s.refusing("EPERM"), "record", "-o", trace, "sh", "-c", `sh -c '"$0" busy 200; true' "$0"; true`, s.buildScheduled())
	var told toldThread
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &told), out.stderr)
	s.assertAgrees(told, s.scheduling()[told.TID])
}

func TestDoctorOnSampling(t *testing.T) {
	s := newShellWithPerf(t)
	s.assertDoctor("", []string{"true"}, 2, `(ok|note) +sampling +allowed(?s:.*)^ok +sampling +.weft run. shows where its time goes`)

	refused := s.weftUnder(s.refusing("EPERM"), "doctor", s.compileText(`int main(void) {}`))
	assert.Regexp(t, `(?m)^note +sampling +no call stacks.*seccomp.*--cap-add PERFMON`, refused.stdout)
	assert.NotContains(t, refused.stdout, "FAIL")
	assert.NotContains(t, refused.stdout, "shows where its time goes")

	short := s.weftUnder([]string{"env", "PMI_RANK=0", "prlimit", "--memlock=0"}, "doctor")
	assert.Regexp(t, `(?m)^note +sampling .*locked memory.*ulimit -l`, short.stdout)
	assert.Zero(t, short.status)
}

func TestSampleChoosesWhatIsRecorded(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.buildScheduled()
	recorded := func(flags ...string) (streams []string) {
		require.Zero(t, s.record(append(flags, program, "hasty", "100")...).status)
		for _, e := range s.dumpWithSamples() {
			streams = append(streams, e.Stream)
		}
		slices.Sort(streams)
		return slices.Compact(streams)
	}
	assert.Equal(t, []string{"sample", "sched"}, recorded())
	assert.Equal(t, []string{"sched"}, recorded("--exclude", "sample"))
	assert.Empty(t, recorded("--sample", "off"))

	require.NoError(t, os.Remove(s.path(trace)))
	for _, rate := range []string{"0", "fast", "10001"} {
		out := s.record("--sample", rate, "touch", "ran")
		assert.NotZero(t, out.status)
		assert.Contains(t, out.stderr, rate)
	}
	assert.Empty(t, s.files("*"))
}
