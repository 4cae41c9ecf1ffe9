//go:build linux

// These tests are of what is recorded of programs that run on GCC's runtime.
package e2e

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) libgomp() string {
	return strings.TrimSpace(s.run("gcc", "-print-file-name=libgomp.so.1").stdout)
}

// gomp builds a file of testdata/gomp.
func (s *shell) gomp(compiler, source string, flags ...string) string {
	s.Helper()
	name := strings.TrimSuffix(source, filepath.Ext(source))
	return native.Build(s, compiler, name, append([]string{"-fopenmp", "-O2", "-g", "testdata/gomp/" + source}, flags...)...)
}

// recordUnchanged requires that a command prints and ends as it does untraced.
func (s *shell) recordUnchanged(command ...string) outcome {
	s.Helper()
	plain := s.run(command[0], command[1:]...)
	require.Equal(s, plain, s.record(command...), "%v", command)
	return plain
}

// runtimes returns the names of the runtimes that announced themselves.
func (s *shell) runtimes() (names []string) {
	for _, e := range s.dump() {
		if e.Kind == "runtime" {
			names = append(names, strings.Fields(strings.Trim(string(e.Attrs["text"]), `"`))[0])
		}
	}
	return names
}

func intAttr(e event, key string) int {
	n, _ := strconv.Atoi(string(e.Attrs[key])) // one that is absent counts as 0
	return n
}

func exported(t testing.TB, path string) (symbols []elf.Symbol) {
	library, err := elf.Open(path)
	require.NoError(t, err)
	defer library.Close()
	all, err := library.DynamicSymbols()
	require.NoError(t, err)
	for _, symbol := range all {
		if symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// An entry point with the wrong version would silently catch nothing.
func TestTheEntryPointsAreLibgomps(t *testing.T) {
	s := newShell(t)
	wanted := regexp.MustCompile(`^GOMP_|^omp_(\w+_lock|fulfill_event|pause_resource(_all)?)_?@OMP_[^1]`)
	noConstruct := regexp.MustCompile(`^GOMP_(PLUGIN_|offload_|alloc@|free@|taskyield@|teams@|task(group)?_reduction_)`)
	known := make(map[string]bool)
	var want, got []string
	for _, symbol := range exported(t, s.libgomp()) {
		name := symbol.Name + "@" + symbol.Version
		if known[name] = true; wanted.MatchString(name) && !noConstruct.MatchString(name) {
			want = append(want, name)
		}
	}
	isOfGCC := regexp.MustCompile(`^G?OMP_`).MatchString
	for _, symbol := range exported(t, filepath.Join(s.builtProbes(), "libweft-preload.so")) {
		if isOfGCC(symbol.Version) {
			got = append(got, symbol.Name+"@"+symbol.Version)
		}
	}
	assert.Greater(t, len(want), 150)
	assert.ElementsMatch(t, want, got)
	for _, symbol := range exported(t, filepath.Join(s.builtProbes(), "libweft-swap.so")) {
		assert.True(t, !isOfGCC(symbol.Version) || known[symbol.Name+"@"+symbol.Version], symbol.Name)
	}
}

func TestGCCAndClangGiveTheSameCounts(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		s.env = append(s.env, "KMP_TEAMS_THREAD_LIMIT=4")
		require.Equal(s, "2\n", s.recordUnchanged(s.gomp(compiler, "both.c")).stdout)
		want := map[string]int{
			"parallel": 6, "teams": 1, "implicit_task": 13, "initial_task": 1, "shutdown signal": 1, "error diagnostics": 1,
			"loop": 8, "sections": 2, "single": 2, "taskloop": 1, "ordered": 6, "critical": 4, "lock": 2, "nest_lock": 4,
			"lock_init signal": 2, "lock_test signal": 2, "lock_destroy signal": 2,
			"task": 11, "task node_create": 11, "fulfill signal": 1, "taskwait": 3, "taskgroup": 2,
			"dependence metadata": 5, "dependence edge_create": 2,
		}
		s.assertCounts(want)
		chunks, barriers := make(map[string]int), 0
		for _, e := range s.dump() {
			if e.Kind == "dispatch" {
				chunks[string(e.Attrs["dispatch"])] += intAttr(e, "count")
			}
			// libgomp runs teams in turn, with no barrier.
			if e.Type == "barrier_begin" && string(e.Attrs["sync"]) != `"barrier_teams"` {
				barriers++
			}
		}
		assert.Equal(s, []int{231, 18}, []int{chunks[`"ws_loop_chunk"`], barriers})
		if compiler == "gcc" { // libomp leaves out the chunk of a task that starts at once on another thread
			assert.Equal(s, 40, chunks[`"taskloop_chunk"`])
		}
	})
}

func TestWhatLibgompHidesIsMarkedAsInferred(t *testing.T) {
	s := newShell(t)
	s.recordUnchanged(s.compile("gcc", "regions.c"))
	assert.Equal(t, []string{"GNU"}, s.runtimes())
	closing := 0
	for _, e := range s.dump() {
		switch isClosing := string(e.Attrs["sync"]) == `"barrier_implicit_parallel"`; {
		case isClosing:
			closing++
			assert.True(t, e.Inferred, e)
		case e.Kind == "idle":
			assert.True(t, e.Inferred, e)
		case e.Kind == "barrier" || e.Kind == "wait" || e.Kind == "parallel":
			assert.False(t, e.Inferred, e)
		}
	}
	assert.Equal(t, 10*2*4, closing)
}

func TestEveryIterationOfEveryLoopIsInOneChunk(t *testing.T) {
	s := newShell(t, "OMP_SCHEDULE=guided,3")
	var loops, iterations int
	_, err := fmt.Sscan(s.recordUnchanged(s.gomp("gcc", "loops.c")).stdout, &loops, &iterations)
	require.NoError(t, err)
	var inChunks, announced int
	schedules := make(map[string]int)
	for _, e := range s.dump() {
		if e.Kind == "dispatch" {
			inChunks += intAttr(e, "count")
		} else if e.Kind == "loop" && e.Type == "region_begin" {
			announced += intAttr(e, "count")
			schedules[string(e.Attrs["work"])]++
		}
	}
	assert.Equal(t, []int{iterations, 2 * iterations}, []int{inChunks, announced})
	assert.Equal(t, map[string]int{`"loop_static"`: 2 * 9, `"loop_dynamic"`: 2 * 37, `"loop_guided"`: 2 * 81}, schedules)
	s.assertCounts(map[string]int{"loop": 2 * loops})
}

func TestTasksKeepTheirArgumentsAndAreCountedExactly(t *testing.T) {
	s := newShell(t)
	program := s.gomp("g++", "tasks.cpp")
	plain := s.recordUnchanged(program)
	require.Zero(t, plain.status)
	tasks, err := strconv.Atoi(strings.TrimSpace(plain.stdout))
	require.NoError(t, err)
	s.assertCounts(map[string]int{"task": tasks, "task node_create": tasks, "fulfill signal": 7, "taskloop": 7 * 4 * 6})
	assert.NotContains(t, counts(s.wholeReport(), "task", name), "(unknown)")
	for _, e := range s.dump() {
		if e.Kind == "fulfill" && e.Line != s.lineOf("gomp/tasks.cpp", "late") {
			assert.JSONEq(t, `"early_fulfill"`, string(e.Attrs["status"]))
		}
	}
	for _, groups := range []string{"--exclude=ompt.tasks", "--only=ompt.tasks", "--only=ompt.regions"} {
		require.Equal(t, plain, s.record(groups, program), groups)
		assert.Zero(t, s.wholeReport().truncated(), groups)
	}
}

func TestRareConstructsOnLibgomp(t *testing.T) {
	s := newShell(t, "OMP_CANCELLATION=true")
	require.Equal(t, outcome{stdout: "2 10 3\n"}, s.recordUnchanged(s.gomp("gcc", "rare.c")))
	s.assertCounts(map[string]int{
		"parallel": 5, "teams": 1, "single": 2, "scope": 2, "sections": 2, "task": 2, "cancel signal": 2, "target": 6, "dispatch signal": 4,
	})
	var targets, cancels []string
	for _, e := range s.dump() {
		if e.Kind == "target" && e.Type == "region_begin" {
			targets = append(targets, strings.Trim(string(e.Attrs["construct"]), `"`))
		} else if e.Kind == "cancel" {
			cancels = append(cancels, fmt.Sprintf("%#x", intAttr(e, "flags")))
		}
	}
	assert.Equal(t, []string{
		"target_enter_data", "target", "target_update", "target_exit_data", "target_enter_data_nowait", "target_exit_data",
	}, targets)
	assert.Equal(t, []string{"0x14", "0x11"}, cancels)
	r := s.wholeReport()
	assert.Equal(t, 1, counts(r, "target", line)[s.lineOf("gomp/rare.c", "target")])
	assert.Equal(t, 2, r.Efficiency.Threads, "two teams in turn are no threads")
	assert.Greater(t, r.rows("wait")[0].Self, 20*time.Millisecond, "the wait for copyprivate")
	assert.Empty(t, r.Notes, "libgomp is still traced after a hard pause")
}

func TestACombinedLoopHasTheLineOfItsDirective(t *testing.T) {
	forRuntimes(t, []string{"gcc"}, func(s *shell, compiler string) {
		s.recordUnchanged(s.gomp(compiler, "combined.c"))
		want := map[int]int{s.lineOf("gomp/combined.c", "first"): 2, s.lineOf("gomp/combined.c", "second"): 2}
		assert.Equal(s, want, counts(s.wholeReport(), "loop", line))
	})
}

func TestLibgompsStacksAndSchedulingStay(t *testing.T) {
	s := newShell(t)
	out := s.recordUnchanged("sh", "-c", `ulimit -s 262144; "$0" tasks`, s.gomp("gcc", "demanding.c"))
	assert.Equal(t, outcome{stdout: "2 4\n"}, out)
	assert.Equal(t, 4, s.wholeReport().count("task"))
}

func TestDiscardedTasksEndAndATargetNowaitIsNoWait(t *testing.T) {
	s := newShell(t, "OMP_CANCELLATION=true")
	require.Equal(t, outcome{}, s.recordUnchanged(s.gomp("gcc", "cancelled.c")))
	s.assertCounts(map[string]int{"task": 42, "task node_create": 42, "target": 1, "teams": 1, "dependence edge_create": 1})
	cancelled := make(map[int]int)
	for _, e := range s.dump() {
		if string(e.Attrs["status"]) == `"cancel"` {
			cancelled[e.Line]++
			assert.True(t, e.Inferred)
		}
		assert.NotContains(t, e.Attrs, "suspended")
	}
	assert.Equal(t, map[int]int{s.lineOf("gomp/cancelled.c", "discarded"): 10, s.lineOf("gomp/cancelled.c", "never made"): 20}, cancelled)
	target := s.wholeReport().rows("target")[0]
	assert.Equal(t, s.lineOf("gomp/cancelled.c", "target"), target.Line)
	assert.GreaterOrEqual(t, target.Total, 100*time.Millisecond)
}

// libgomp's nested workers exit before their region is seen to end.
func TestNestedTeamsOnLibgompAreWhole(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "nested.c")
	for _, groups := range []string{"--only=ompt", "--exclude=ompt.sync"} {
		require.Equal(t, outcome{}, s.record(groups, program))
		s.assertCounts(map[string]int{"parallel": 16, "implicit_task": 42})
	}
}
