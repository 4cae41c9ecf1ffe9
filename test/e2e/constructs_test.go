//go:build linux

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// forRuntimes runs a test for each compiler on libomp 19 and on conda-forge's newest, and for
// GCC's compilers on libgomp too. Their programs get libomp as in conda: by a link in libgomp's place.
func forRuntimes(t *testing.T, compilers []string, test func(s *shell, compiler string)) {
	t.Parallel()
	for _, compiler := range compilers {
		if compiler != native.Clang {
			t.Run(compiler+" on libgomp", func(t *testing.T) { test(newShell(t), compiler) })
		}
		for _, version := range []string{"19", "the newest"} {
			t.Run(compiler+" on "+version, func(t *testing.T) {
				s, libomp := newShell(t), native.Libomp(t)
				if version != "19" {
					libomp = native.Tool(t, "libomp/lib/libomp.so")
				}
				require.NoError(t, os.Symlink(libomp, s.path("libomp.so.5")))
				require.NoError(t, os.Symlink(libomp, s.path("libgomp.so.1")))
				s.env = append(s.env, "LD_LIBRARY_PATH="+s.dir)
				require.Contains(t, s.record("sh", "-c", `LD_DEBUG=libs "$0"`, s.compile(native.Clang, "regions.c")).stderr,
					"calling init: "+s.path("libomp.so.5"))
				test(s, compiler)
			})
		}
	}
}

var cCompilers = []string{native.Clang, "gcc"}

// assertCounts checks spans by their kind, and instants by their kind and type.
func (s *shell) assertCounts(want map[string]int) {
	s.Helper()
	r, all, got := s.wholeReport(), make(map[string]int), make(map[string]int)
	assert.Zero(s, r.truncated())
	for _, e := range s.dump() {
		all[e.Kind+" "+e.Type]++
	}
	for key := range want {
		got[key] = all[key] + r.count(key)
	}
	assert.Equal(s, want, got)
}

func TestEveryConstructIsCountedExactly(t *testing.T) {
	forRuntimes(t, cCompilers, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "2\n"}, s.record(s.compile(compiler, "constructs.c", "-latomic")))
		want := map[string]int{
			"parallel": 1, "implicit_task": 2, "single": 2, "ordered": 6, "critical": 10, "lock": 5, "nest_lock": 4,
			"lock_init signal": 3, "lock_destroy signal": 3, "lock_test signal": 1,
			"task": 24, "task node_create": 24, "taskwait": 2, "taskgroup": 2, "barrier": 20, "shutdown signal": 1,
			// gcc inlines a static loop, masked and flush, and libomp runs its sections as a loop.
			"loop": 6, "sections": 0, "masked": 0, "flush signal": 0, "atomic": 2,
		}
		if slices.Equal(s.runtimes(), onLibgomp) {
			want["loop"], want["sections"] = 4, 2
		}
		if compiler == native.Clang {
			want["sections"], want["masked"], want["flush signal"], want["atomic"] = 2, 1, 2, 0
		}
		s.assertCounts(want)
		r, at := s.wholeReport(), func(comment string) int { return s.lineOf("constructs.c", comment) }
		assert.Equal(s, map[int]int{at("tied"): 20, at("untied"): 2, at("undeferred"): 2}, counts(r, "task", line))
		assert.Equal(s, map[int]int{at("critical"): 10}, counts(r, "critical", line))

		chunks := 0
		for _, e := range s.dump() {
			if e.Kind == "dispatch" && string(e.Attrs["count"]) == "10" {
				chunks++
			}
		}
		assert.Equal(s, 10, chunks)
	})
}

func TestFortranConstructsAreCountedExactly(t *testing.T) {
	forRuntimes(t, []string{"gfortran"}, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "107\n"}, s.record(s.compile(compiler, "constructs.f90")))
		s.assertCounts(map[string]int{"loop": 2, "dispatch signal": 10, "critical": 100, "single": 2, "task": 7, "lock": 7, "taskwait": 1})
	})
}

func TestRareConstructs(t *testing.T) {
	forRuntimes(t, []string{native.Clang}, func(s *shell, compiler string) {
		s.env = append(s.env, "OMP_CANCELLATION=true")
		require.Zero(s, s.record(s.compile(compiler, "rare.c")).status)
		s.assertCounts(map[string]int{
			"task": 5, "fulfill signal": 1, "taskloop": 1, "loop": 4, "reduction": 1, "teams": 1, "distribute": 1,
			"dependence metadata": 7, "error diagnostics": 1,
		})
		events := s.dump()
		assert.Equal(s, 4, counts(s.wholeReport(), "task", line)[s.lineOf("rare.c", "taskloop")])
		assert.JSONEq(s, `"as \"planned\""`, string(find(events, "error", "diagnostics").Attrs["text"]))
		assert.Equal(s, s.lineOf("rare.c", "detached"), find(events, "fulfill", "signal").Line)
		assert.NotZero(s, find(events, "cancel", "signal").Line)
	})
}

func find(events []event, kind, typ string) event {
	if i := slices.IndexFunc(events, func(e event) bool { return e.Kind == kind && e.Type == typ }); i >= 0 {
		return events[i]
	}
	return event{}
}

func TestEdgesFollowFromTheClauses(t *testing.T) {
	forRuntimes(t, cCompilers, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "graph.c")))
		names := make(map[int]string)
		for _, name := range []string{"write", "read a", "read both", "update", "one", "other", "last", "undeferred", "after"} {
			names[s.lineOf("graph.c", name)] = name
		}
		nodes := make(map[string]string)
		var edges []string
		for _, e := range s.dump() {
			switch e.Type {
			case "node_create":
				nodes[strconv.Itoa(e.ID)] = names[e.Line]
			case "edge_create":
				edges = append(edges, nodes[string(e.Attrs["source"])]+" > "+nodes[string(e.Attrs["target"])])
			}
		}
		assert.Equal(s, []string{
			"write > read a", "write > read both", "read a > update", "read both > update",
			"update > one", "update > other", "one > last", "other > last", "last > undeferred", "undeferred > after",
		}, edges)
		s.assertCounts(map[string]int{"task": 9, "taskwait": 2})
	})
}

func TestWorkInsideAWaitIsNotWaiting(t *testing.T) {
	forRuntimes(t, cCompilers, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "work_in_wait.c")))
		r := s.wholeReport()
		task := r.rows("task")[0]
		assert.GreaterOrEqual(s, task.Self, 200*time.Millisecond)
		var total, self time.Duration
		for _, row := range r.rows("wait") {
			total, self = total+row.Total, self+row.Self
		}
		assert.Equal(s, total-task.Total, self)
	})
}

func TestEachOfThe57EventsComesFromARealProgram(t *testing.T) {
	s := newShell(t)
	native.RequireOpenMP(t)
	seen := make(map[ompt.Event]int)
	for _, compiler := range cCompilers {
		require.Zero(t, s.record(s.compile(compiler, "constructs.c", "-latomic")).status)
		f := xpti.New()
		for number := 1; number <= 57; number++ {
			event := stream.Must(ompt.ParseEvent(strconv.Itoa(number)))
			require.Equal(t, event, stream.Must(ompt.ParseEvent("ompt_event_"+event.String())))
			f.Subscribe(ompt.OnEvents(func(e ompt.Event, _ stream.Notification) {
				assert.Equal(t, event, e)
				seen[e]++
			}, event))
		}
		_, err := recording.Replay(f, s.path(trace))
		require.NoError(t, err)
	}
	assert.Len(t, seen, 57)
	for event, want := range map[ompt.Event]int{
		1: 2, 3: 48, 4: 48, 7: 1, 8: 2, 9: 4, 10: 4, 11: 40, 12: 40, 13: 4, 14: 4, 17: 10, 18: 4, 20: 2,
		29: 2, 30: 2, 31: 2, 32: 2, 41: 4, 42: 12, 43: 8, 44: 20, 47: 10, 48: 4, 49: 4, 53: 4, 54: 2, 57: 2,
	} {
		assert.Equal(t, want, seen[event], event.String())
	}
	_, err := ompt.ParseEvent("58")
	assert.ErrorContains(t, err, "they go from 1 (parallel_create) to 57 (flush)")
}

// It does not run beside the other tests, so that the heap is its own.
func TestMillionsOfTasksAndLocksLoseNothingInFlatMemory(t *testing.T) {
	native.WithoutRace(t) // under which it is too slow
	native.RequireOpenMP(t)
	s := &shell{t, t.TempDir(), []string{"WEFT_CACHE=" + cachePath}}
	require.Equal(t, outcome{stdout: "1346269\n"}, s.record(s.compile(native.Clang, "millions.c"), "31", "1000000"))

	f, got := xpti.New(), make(map[ompt.Event]int)
	var peak uint64
	heard := 0
	f.Subscribe(ompt.OnEvents(func(e ompt.Event, _ stream.Notification) { got[e]++ },
		ompt.EventTaskCreate, ompt.EventTaskExit, ompt.EventInitLock, ompt.EventReleaseLock, ompt.EventDestroyLock))
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if heard++; heard%2_000_000 == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			peak = max(peak, stats.HeapAlloc)
		}
		if n.Truncated() {
			t.Fatal(n.Kind(), n.Name(), "is truncated")
		}
	}), subscriber.Options{})
	summary, err := recording.Replay(f, s.path(trace))
	require.NoError(t, err)
	assert.True(t, summary.Complete && summary.Lost == 0)
	const tasks = 2 * (2178309 - 1) // two for each call that is no leaf: F(32) - 1 of them
	assert.Equal(t, map[ompt.Event]int{
		ompt.EventTaskCreate: tasks, ompt.EventTaskExit: tasks,
		ompt.EventInitLock: 1_000_000, ompt.EventReleaseLock: 2_000_000, ompt.EventDestroyLock: 1_000_000,
	}, got)
	assert.Less(t, peak, uint64(24<<20), "a word for each task would be more")
}

func TestUntiedTasksCountOnce(t *testing.T) {
	forRuntimes(t, cCompilers, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "987\n"}, s.record(s.compile(compiler, "millions.c"), "16", "10"))
		s.assertCounts(map[string]int{"task": 2 * 1596, "taskwait": 1596, "lock": 20})
	})
}

func TestControlTool(t *testing.T) {
	forRuntimes(t, []string{native.Clang}, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "00" + strings.Repeat("0", 10) + "01"}, s.record(s.compile(compiler, "control.c")))
		r := s.wholeReport()
		assert.Equal(s, map[string]int{"regions": 101}, counts(r, "parallel", name))
		assert.Equal(s, map[string]int{"regions": 202}, counts(r, "implicit_task", name))
		assert.Equal(s, map[string]int{"regions": 202}, counts(r, "wait", name))
		assert.Equal(s, []int{4, 1, 2}, []int{r.count("paused"), r.count("initial_task"), r.count("thread")})
		s.dump()
		// Each flush ends a generation, which otherwise lasts a second.
		assert.Greater(s, strings.Count(string(s.read(trace)), "\xf7WFB\x03"), int(r.Wall/time.Second)+2)
	})
}

func TestTheToolSurvivesBeingUnloaded(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compile(native.Clang, "hard_pause.c")))
	assert.Equal(t, 1, s.wholeReport().count("parallel"))
}

func TestTheTimeAfterAHardPauseIsCalledUnseen(t *testing.T) {
	forRuntimes(t, cCompilers, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "hard_pause.c")))
		if notes := s.wholeReport().Notes; slices.Equal(s.runtimes(), onLibgomp) {
			assert.Empty(s, notes)
		} else if assert.Len(s, notes, 1) {
			assert.Regexp(s, "a hard pause shut down .* of hard_pause, .* before the process ended; that time is unseen", notes[0])
		}
	})
}

func TestGroupsAndStreamsAreChosenAtTheSource(t *testing.T) {
	s := newShell(t)
	program, goProgram := s.compile(native.Clang, "constructs.c", "-latomic"), native.BuildGo(t, "mydb", "../../examples/mydb")
	for flags, want := range map[string]string{
		"--only=ompt.regions":                 "[1 0 0 0 0 0]",
		"--only=ompt.tasks, mydb":             "[1 24 0 0 0 2]",
		"--exclude=ompt.locks,ompt.work,mydb": "[1 24 0 20 0 0]",
		"--only=ompt --exclude=ompt.sync":     "[1 24 10 0 6 0]",
		"--exclude=ompt":                      "[0 0 0 0 0 2]",
	} {
		args := strings.Split(strings.ReplaceAll(flags, " --", "\n--"), "\n")
		require.Equal(t, outcome{stdout: "2\n"}, s.record(append(args, "sh", "-c", `"$0"; "$1"`, program, goProgram)...))
		r := s.wholeReport()
		assert.Equal(t, want, fmt.Sprint([]int{
			r.count("parallel"), r.count("task"), r.count("critical"), r.count("barrier"), r.count("loop"), r.count("algorithm"),
		}), flags)
		assert.Zero(t, r.truncated(), flags)
		assert.NotEmpty(t, append(r.Only, r.Exclude...), "the trace says what it lacks")
	}
	assert.Contains(t, s.record("--only=ompt.taks", program).stderr, `ompt has no group "taks"; it has regions and sync, work`)
	assert.Contains(t, s.record("--only=omtp", program).stderr, "left out every stream")
}

func TestTheUserIsToldWhichToolRuns(t *testing.T) {
	s := newShell(t)
	program := s.compile(native.Clang, "regions.c")
	tool := native.Build(t, native.Clang, "tool.so", "-shared", "-fPIC", "testdata/counting_tool.c")
	record := []string{weftPath, "record", "-o", trace, program}

	out := s.run("env", append([]string{"OMP_TOOL_LIBRARIES=" + tool}, record...)...)
	assert.Equal(t, "weft: OpenMP runs one tool at a time, so weft runs in place of "+tool+"\n", out.stderr)
	assert.Equal(t, 10, s.wholeReport().count("parallel"))

	out = s.run("env", append([]string{"LD_PRELOAD=" + tool}, record...)...)
	assert.Contains(t, out.stderr, tool+" runs in place of weft")
	assert.Zero(t, s.wholeReport().count("parallel"))
}

func TestABarrierAndATaskwaitAreAllWait(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, "all_wait.c")))
		events := s.dump()
		isAllWait := make(map[string]bool)
		for i, wait := range events {
			if wait.Kind != "wait" || !strings.HasSuffix(wait.Type, "_begin") {
				continue
			}
			begin, waited, end := events[i-1], events[i+1], events[i+2]
			require.Equal(s, []int{wait.ID, begin.ID}, []int{waited.ID, end.ID})
			isAllWait[begin.Kind] = begin.Time == wait.Time && waited.Time == end.Time
		}
		assert.Equal(s, map[string]bool{"barrier": true, "taskwait": true, "taskgroup": false}, isAllWait)
	})
}
