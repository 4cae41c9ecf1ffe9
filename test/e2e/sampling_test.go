//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// step is STEP_MS of scenes.c.
const step = 100 * time.Millisecond

// finely gives a step 100 samples. Threads that share a CPU also share a period, so their counts vary by chance.
const finely, finePeriod = "--sample=1000", time.Millisecond

func (s *shell) scenes() string {
	library := fmt.Sprintf("-DREGION_LIBRARY=%q", s.burningLibrary("in_region", "-fopenmp"))
	return native.Build(s, "gcc", "scenes", "-O2", "-g", "-pthread", library, "testdata/sampling/scenes.c", "-ldl")
}

func (s *shell) burningLibrary(function string, flags ...string) string {
	return native.Build(s, "gcc", function+".so", append(flags, "-O2", "-shared", "-fPIC", "-DNAME="+function, "testdata/sampling/plugin.c")...)
}

// seenProcess is what a trace has of one process.
type seenProcess struct {
	*stream.Process
	cpu     map[string]time.Duration // by innermost function
	faults  map[string]uint64
	tracks  map[string][]uint64 // the probe's, that each function's samples are linked to
	missed  uint64
	regions int
	inTeams []uint64 // the tracks that had implicit tasks
}

type seenRun struct {
	recording.Summary
	processes []*seenProcess // in order of their first notifications
}

func addOnce(list []uint64, n uint64) []uint64 {
	if slices.Contains(list, n) {
		return list
	}
	return append(list, n)
}

func (p *seenProcess) add(n stream.Notification) {
	switch n.Kind() {
	case sample.CPU:
		p.cpu[n.Name()] += time.Duration(n.Attrs().Get(sample.KeyPeriod).Unsigned())
		p.tracks[n.Name()] = addOnce(p.tracks[n.Name()], n.Attrs().Get(sample.KeyTrack).Unsigned())
	case sample.Faults:
		p.faults[n.Name()] += n.Attrs().Get(sample.KeyCount).Unsigned()
	case sample.Missed:
		p.missed += n.Attrs().Get(sample.KeyCount).Unsigned()
	}
	if n.Type().IsBegin() && n.Kind().String() == "parallel" {
		p.regions++
	}
	if n.Type().IsBegin() && n.Kind().String() == "implicit_task" {
		p.inTeams = addOnce(p.inTeams, n.Track().ID)
	}
}

// seen replays a trace, which must be whole and in order of time.
func (s *shell) seen(name string) (run seenRun) {
	s.Helper()
	byIdentity := make(map[*stream.Process]*seenProcess)
	var last time.Duration
	isInOrder := true
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		isInOrder = isInOrder && n.Time() >= last
		last = n.Time()
		identity := n.Track().Process
		p := byIdentity[identity]
		if p == nil {
			p = &seenProcess{Process: identity, cpu: map[string]time.Duration{}, faults: map[string]uint64{}, tracks: map[string][]uint64{}}
			byIdentity[identity] = p
			run.processes = append(run.processes, p)
		}
		p.add(n)
	}), subscriber.Options{})
	var err error
	run.Summary, err = recording.Replay(f, s.path(name))
	require.NoError(s, err)
	require.True(s, run.Complete, run.Notes)
	require.True(s, isInOrder)
	return run
}

// sampleFinely records a command, with enough samples in a step to count.
func (s *shell) sampleFinely(args ...string) seenRun {
	s.Helper()
	out := s.record(append([]string{finely}, args...)...)
	require.Zero(s, out.status, out.stderr)
	return s.seen(trace)
}

func (r seenRun) running(function string) []*seenProcess {
	return slices.DeleteFunc(slices.Clone(r.processes), func(p *seenProcess) bool { return p.cpu[function] == 0 })
}

// ranFor returns the one process that has samples of a function, and checks their sum. A starved recorder may miss some.
func (s *shell) ranFor(r seenRun, function string, want time.Duration) *seenProcess {
	s.Helper()
	found := r.running(function)
	require.Len(s, found, 1, function)
	p := found[0]
	assert.Less(s, p.cpu[function], 2*want, function)
	assert.Greater(s, p.cpu[function]+time.Duration(p.missed)*finePeriod, want/2, function)
	return p
}

func TestEveryThreadAndDescendantIsSampled(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely(s.scenes(), "family")
	parent := s.ranFor(r, "in_main", 3*step)
	child := s.ranFor(r, "in_child", step)
	second := s.ranFor(r, "after_exec", step)
	assert.Same(t, parent, s.ranFor(r, "in_thread", 2*step))
	assert.Equal(t, []*seenProcess{parent, child, second}, r.processes, "and none of weft's own")
	assert.Equal(t, []string{"scenes", "scenes"}, []string{parent.Name, child.Name})
	assert.NotEqual(t, parent.PID, child.PID)
	assert.Equal(t, child.PID, second.PID)
	assert.False(t, r.Unfinished)
	assert.Empty(t, r.Notes)
}

func TestSamplesFollowAnExecByAnotherThread(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely(s.scenes(), "thread-exec")
	assert.Equal(t, []*seenProcess{s.ranFor(r, "in_main", step), s.ranFor(r, "after_exec", step)}, r.processes)
}

func (s *shell) assertProbesShareProcesses(r seenRun) {
	s.Helper()
	parent, child := s.ranFor(r, "in_main", 3*step), s.ranFor(r, "in_child", 3*step)
	require.ElementsMatch(s, []*seenProcess{parent, child}, r.running("in_region"))
	for _, p := range []*seenProcess{parent, child} {
		assert.Equal(s, 1, p.regions)
		assert.Len(s, p.inTeams, 2)
		assert.Subset(s, p.tracks["in_region"], p.inTeams)
	}
	assert.Equal(s, []uint64{0}, parent.tracks["in_main"], "there was no track yet")
	second := s.ranFor(r, "after_exec", step)
	assert.Equal(s, child.PID, second.PID)
	assert.Zero(s, second.regions)
	assert.Equal(s, []uint64{0}, second.tracks["after_exec"])
}

func TestAProbeAndItsSamplesAreOneProcess(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely(s.scenes(), "probed")
	s.assertProbesShareProcesses(r)
	assert.Len(t, r.processes, 3)
}

func TestSamplesFindTheirTracksInAnotherPIDNamespace(t *testing.T) {
	s := newShellWithPerf(t)
	native.RequireRoot(t)
	s.assertProbesShareProcesses(s.sampleFinely("unshare", "--pid", "--fork", s.scenes(), "probed"))
}

func TestTheProcOfAnotherNamespaceIsNotBelieved(t *testing.T) {
	s := newShellWithPerf(t)
	native.RequireRoot(t)
	out := s.run("unshare", "--pid", "--fork", weftPath, "record", finely, "-o", trace, s.scenes(), "long", "200")
	require.Zero(t, out.status, out.stderr)
	assert.Equal(t, "scenes", s.ranFor(s.seen(trace), "in_main", 2*step).Name)
	assert.NotContains(t, s.weft("dump", trace).stdout, "cpu_usage")
}

func TestBriefProcessesWithProbesAreEachOneProcess(t *testing.T) {
	s := newShellWithPerf(t)
	const runs = 150
	r := s.sampleFinely("sh", "-c", fmt.Sprintf(`i=0; while [ $i -lt %d ]; do "$0" brief; i=$((i+1)); done`, runs), s.scenes())
	named := slices.DeleteFunc(r.processes, func(p *seenProcess) bool { return p.Name != "scenes" })
	require.Len(t, named, runs)
	for _, p := range named {
		assert.Equal(t, 1, p.regions)
	}
}

func TestAScriptOfTinyProcessesStaysSmall(t *testing.T) {
	s := newShellWithPerf(t)
	native.Slow(t)
	const runs = 2000
	require.Zero(t, s.record("sh", "-c", fmt.Sprintf(`i=0; while [ $i -lt %d ]; do /bin/true; i=$((i+1)); done`, runs)).status)
	r := s.seen(trace)
	var leftOut int
	i := slices.IndexFunc(r.Notes, func(note string) bool { return strings.Contains(note, "brief processes") })
	require.GreaterOrEqual(t, i, 0, r.Notes)
	_, err := fmt.Sscan(r.Notes[i], &leftOut)
	require.NoError(t, err)
	kept := slices.DeleteFunc(r.processes, func(p *seenProcess) bool { return p.Name != "true" })
	assert.Equal(t, runs, len(kept)+leftOut)
	// The shell, and whichever child is alive, are written ten times a second.
	assert.Less(t, s.size(), 50_000+int(15_000*r.Wall.Seconds()))
}

func TestALibraryInThePlaceOfAnotherHasItsOwnNames(t *testing.T) {
	s := newShellWithPerf(t)
	first := s.burningLibrary("in_first")
	r := s.sampleFinely(s.scenes(), "plugins", first, s.burningLibrary("in_other"), first)
	s.ranFor(r, "in_first", 2*step)
	s.ranFor(r, "in_other", step)
}

func TestPageFaultsAreSampledWhereTheyHappen(t *testing.T) {
	s := newShellWithPerf(t)
	const faults = 40 * 1024
	r := s.sampleFinely(s.scenes(), "faults")
	require.Len(t, r.processes, 1)
	assert.InDelta(t, faults, r.processes[0].faults["touch_pages"], faults/2, "each CPU has a period of its own")
}

func TestTheCommandsFirstThreadHasItsLastPageFaults(t *testing.T) {
	s := newShellWithPerf(t)
	const faults = 40 * 1024
	require.Zero(t, s.record(s.scenes(), "faults").status) // which ends as soon as it has had them
	threads := s.scheduling()
	require.Len(t, threads, 1)
	for _, first := range threads {
		assert.GreaterOrEqual(t, first.Faults, faults)
	}
}

func TestSamplingDoesNotDisturbTheProgram(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.scenes()
	alone := s.run(program, "undisturbed")
	require.Equal(t, 7, alone.status)
	require.Contains(t, alone.stdout, "0 signals, 0 interruptions")
	assert.Equal(t, alone, s.record(finely, program, "undisturbed"))
	s.ranFor(s.seen(trace), "in_main", step)
}

func TestASetuidChildKeepsItsPrivilege(t *testing.T) {
	s := newShellWithPerf(t)
	out := s.withMounts(`mkdir suid; mount -t tmpfs suid suid; cp "$2" suid/scenes; chown 1234 suid/scenes; chmod 4755 suid/scenes`,
		`"$1" record `+finely+` -o `+trace+` sh -c 'suid/scenes user && suid/scenes second && "$0" long 200' "$2"`, weftPath, s.scenes())
	assert.Equal(t, outcome{stdout: "1234\n"}, out)
	r := s.seen(trace)
	assert.Empty(t, r.running("after_exec"), "the kernel takes the events from it")
	s.ranFor(r, "in_main", 2*step)
}

// awaitEnd has the scene "cue" do its work.
func (s *shell) awaitEnd(stdin io.Closer, stdout *bufio.Reader) {
	require.NoError(s, stdin.Close())
	s.expectLine(stdout, "done")
}

func TestSamplesThatFindNoRoomAreCounted(t *testing.T) {
	s := newShellWithPerf(t)
	weft, stdin, stdout := s.start("--sample", "5000", s.scenes(), "cue")
	recorder := s.recorder()
	require.NoError(t, recorder.Signal(syscall.SIGSTOP))
	s.awaitEnd(stdin, stdout)
	require.NoError(t, recorder.Signal(syscall.SIGCONT))
	require.NoError(t, weft.Wait())

	r := s.seen(trace)
	require.Len(t, r.processes, 1)
	p := r.processes[0]
	assert.Positive(t, p.missed)
	assert.InEpsilon(t, 3*step, p.cpu["in_main"]+time.Duration(p.missed)*time.Second/5000, 0.5)
	assert.Zero(t, r.Lost, "that is a count of events")
}

func TestSamplingGoesOnWhenWeftIsKilled(t *testing.T) {
	s := newShellWithPerf(t)
	weft, stdin, stdout := s.start(finely, "sh", "-c", `echo ready; read line; "$0" family; echo done`, s.scenes())
	require.NoError(t, weft.Process.Kill())
	s.eventually(func() bool { return len(s.processes("weft")) == 0 })
	s.awaitEnd(stdin, stdout)
	s.awaitNoRecorder()
	require.Error(t, weft.Wait())
	s.ranFor(s.seen(trace), "in_thread", 2*step)
}

func TestAKilledJobKeepsItsSamples(t *testing.T) {
	s := newShellWithPerf(t)
	weft, _, _ := s.start(finely, "sh", "-c", `"$0" long 200; echo ready; read line`, s.scenes())
	require.NoError(t, syscall.Kill(-weft.Process.Pid, syscall.SIGKILL))
	require.Error(t, weft.Wait())
	s.awaitNoRecorder()
	s.ranFor(s.seen(trace), "in_main", 2*step)
}

func TestBothOfTwoNestedRecordingsHaveSamples(t *testing.T) {
	s := newShellWithPerf(t)
	outer := s.sampleFinely(weftPath, "record", finely, "-o", "inner.weft", s.scenes(), "probed")
	s.assertProbesShareProcesses(s.seen("inner.weft"))
	assert.Zero(t, s.ranFor(outer, "in_main", 3*step).regions)
}

func TestFiltersChooseSamplesAndScheduling(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.scenes()
	for flag, want := range map[string][]string{
		"--only=ompt":            {"ompt"},
		"--only=sample":          {"sample"},
		"--only=ompt,sched":      {"ompt", "sched"},
		"--exclude=ompt,sched":   {"sample"},
		"--exclude=sample,sched": {"ompt"},
	} {
		out := s.record(flag, program, "serial-end", "0")
		assert.Equal(t, outcome{}, out, flag)
		var streams []string
		for _, e := range s.dumpWithSamples() {
			if e.Stream != "weft" {
				streams = append(streams, e.Stream)
			}
		}
		slices.Sort(streams)
		assert.Equal(t, want, slices.Compact(streams), flag)
	}
}

func TestLastKeepsTheEndOfAProgramWithoutEvents(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely("--last", "300ms", s.scenes(), "long", "1500")
	assert.Empty(t, r.running("in_child"))
	assert.Len(t, r.running("in_main"), 1)
	assert.Greater(t, r.Skipped, 500*time.Millisecond)
}

func TestLastKeepsTheEventsOfAProgramThatSpins(t *testing.T) {
	s := newShellWithPerf(t)
	// A shell outlives the program, whose end would be an event.
	r := s.sampleFinely("--last", "300ms", "sh", "-c", `"$0" brief; "$0" long 1500`, s.scenes())
	assert.True(t, slices.ContainsFunc(r.processes, func(p *seenProcess) bool { return p.regions == 1 }))
	for _, p := range r.processes {
		assert.Less(t, p.cpu["in_main"], 12*step)
	}
	assert.Contains(t, strings.Join(r.Notes, "\n"), "samples are left out")
}

func TestLastHasTheSamplesBeforeAnEventThatEndsALull(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely("--last", "300ms", s.scenes(), "serial-end", "1500") // the runtime's shutdown is that event
	assert.Empty(t, r.running("in_region"))
	assert.Empty(t, r.running("in_child"))
	assert.Len(t, r.running("in_main"), 1)
	assert.NotContains(t, strings.Join(r.Notes, "\n"), "samples are left out")
}

func TestSamplesLeaveRoomForEventsUnderALimitOnSize(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely("--max-size=8KiB", "sh", "-c", `"$0" long 600; "$0" brief`, s.scenes())
	assert.LessOrEqual(t, s.size(), 8<<10)
	assert.Equal(t, 1, r.processes[len(r.processes)-1].regions)
	assert.Equal(t, []string{"samples and scheduling stop early, to leave the rest of --max-size to events"}, r.Notes)
}

func TestOldSamplesMakeRoomInAFlightRecorder(t *testing.T) {
	s := newShellWithPerf(t)
	r := s.sampleFinely("--max-size=6KiB", "--last=1h", s.scenes(), "long", "1200")
	assert.LessOrEqual(t, s.size(), 6<<10)
	assert.Empty(t, r.running("in_child"))
	assert.NotEmpty(t, r.running("in_main"))
}

// Each user may lock some memory for all its recorders, and each of those a little more.
func TestRecordersShareTheLockedMemory(t *testing.T) {
	s := newShellWithPerf(t)
	native.Require(t, "setpriv", "prlimit")
	const setUp = `mount -t tmpfs tmp /var/tmp; mkdir /var/tmp/cache; cp "$1" "$2" /var/tmp; cp -r "$3" /var/tmp/cache; chown -R $4 /var/tmp/*`
	// Each rank waits for its input to end, which is once all have started.
	const script = `here=$PWD; cd /var/tmp; mkfifo cue said; exec 3<>cue 4<>said; status=0
		for rank in $(seq $6); do
			WEFT_CACHE=cache prlimit --memlock=$5 setpriv --reuid $4 --regid $4 --clear-groups \
				./weft record -o $rank.weft sh -c 'echo; read line; exec ./scenes long 100' <cue >said 3>&- 4>&- &
			read line <&4
		done
		exec 3>&-; wait; cp *.weft "$here"`
	const notSampled = "call stacks are not sampled: "
	program, probes := s.scenes(), s.builtProbes()
	recordRanks := func(user, limit, ranks int) (refused int) {
		out := s.withMounts(setUp, script, weftPath, program, probes, fmt.Sprint(user), fmt.Sprint(limit), fmt.Sprint(ranks))
		require.Zero(t, out.status, out.stderr)
		for rank := 1; rank <= ranks; rank++ {
			name := fmt.Sprint(rank, ".weft")
			r := s.seen(name)
			assert.Contains(t, s.weft("dump", name).stdout, "cpu_usage")
			if len(r.Notes) > 0 && strings.HasPrefix(r.Notes[0], notSampled+"no locked memory") {
				refused++
				assert.Empty(t, r.running("in_main"))
			} else {
				assert.NotEmpty(t, slices.Concat(r.running("in_child"), r.running("in_main")), name)
			}
		}
		assert.Equal(t, refused, strings.Count(out.stderr, notSampled))
		return refused
	}
	const ranks = 8
	user := 100_000 + os.Getpid() // whose allowance nothing else takes from
	assert.Zero(t, recordRanks(user, 64<<10, ranks))
	refused := recordRanks(user, 0, ranks)
	assert.Positive(t, refused)
	assert.LessOrEqual(t, refused, ranks-3, "the later ones make do with what is left")
}

func TestAGoProgramSamplesOnlyItsCommand(t *testing.T) {
	s := newShellWithPerf(t)
	program := s.scenes()
	command, err := recording.Start(exec.Command(program, "long", "200"), recording.Options{Output: s.path(trace), SampleHz: 1000})
	require.NoError(t, err)
	require.Zero(t, s.run(program, "second").status)
	require.NoError(t, command.Wait(t.Context()))
	r := s.seen(trace)
	assert.Equal(t, []*seenProcess{s.ranFor(r, "in_main", 2*step)}, r.processes)
}
