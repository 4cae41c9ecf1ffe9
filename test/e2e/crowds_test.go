//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// well is how the programs in testdata/faults end.
var well = outcome{stdout: "done\n", status: 3}

// own leaves out what weft said.
func (o outcome) own() outcome { return outcome{stdout: o.stdout, status: o.status} }

// faulty builds a program of testdata/faults.
func (s *shell) faulty(compiler, name string, flags ...string) string {
	s.Helper()
	return native.Build(s, compiler, name, append([]string{
		"-O1", "-g", "-pthread", "-I../../include", "testdata/faults/" + name + ".c", "-ldl",
	}, flags...)...)
}

func (s *shell) crowd() string { return s.faulty("gcc", "crowd") }

// work returns the counts of the program's own spans, by name, from a whole trace.
func (s *shell) work() map[string]int {
	s.Helper()
	return counts(s.wholeReport(), "algorithm", name)
}

// raised returns the number that a program printed before it ended well.
func (s *shell) raised(out outcome) int {
	s.Helper()
	first, rest, _ := strings.Cut(out.stdout, "\n")
	out.stdout = rest
	require.Equal(s, well, out.own(), out.stderr)
	n, err := strconv.Atoi(first)
	require.NoError(s, err)
	return n
}

// marks counts the instants in the trace.
func (s *shell) marks() int {
	s.Helper()
	out := s.weft("dump", trace)
	require.Zero(s, out.status, out.stderr)
	return countSignals(out.stdout)
}

// spread returns how many tracks or processes began so many spans of that name.
func spread(events []event, name string, by func(event) int) map[int]int {
	spans, places := make(map[int]int), make(map[int]int)
	for _, e := range events {
		if e.Name == name && e.Type == "region_begin" {
			spans[by(e)]++
		}
	}
	for _, n := range spans {
		places[n]++
	}
	return places
}

func byTrack(e event) int   { return e.Track }
func byProcess(e event) int { return e.PID }

func TestFiveHundredThreadsAtOnce(t *testing.T) {
	s := newShell(t)
	require.Equal(t, well, s.record("--buffer", "8KiB", s.crowd(), "at_once", "500"))
	assert.Equal(t, map[string]int{"work": 500 * 200}, s.work())
}

func TestATeamOfFiveHundredThreads(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		s.env = append(s.env, "OMP_NUM_THREADS=500")
		require.Equal(s, outcome{stdout: "500\n"}, s.record(s.faulty(compiler, "team", "-fopenmp")))
		r := s.wholeReport()
		assert.Equal(s, []int{10, 10 * 500}, []int{r.count("parallel"), r.count("implicit_task")})
	})
}

func TestFiftyThousandShortThreads(t *testing.T) {
	native.Slow(t)
	s := newShell(t)
	require.Equal(t, well, s.record(s.crowd(), "in_turn", "50000"))
	assert.Equal(t, map[string]int{"work": 50_000}, s.work())
	assert.Equal(t, map[int]int{1: 50_000}, spread(s.dump(), "work", byTrack))
}

func TestTwoThousandShortProcesses(t *testing.T) {
	s := newShell(t)
	require.Equal(t, well, s.record(s.crowd(), "processes", "2000"))
	assert.Equal(t, map[string]int{"work": 2000}, s.work())
}

func TestMoreProcessesThanTheRecorderHasDescriptors(t *testing.T) {
	s := newShell(t)
	program := s.crowd()
	require.Equal(t, well, s.record(program, "at_once", "1"), "the compiler needs more")
	require.Equal(t, well, s.run("sh", "-c", `ulimit -n 64 && exec "$@"`, "sh", weftPath, "record", "-o", trace, program, "siblings", "200"))
	assert.Equal(t, map[string]int{"work": 200}, s.work())
}

func TestForksFromAThreadedProgram(t *testing.T) {
	s := newShell(t)
	raised := s.raised(s.record(s.crowd(), "forks", "100"))
	assert.Equal(t, map[string]int{"parent": 100, "work": 500}, s.work())
	assert.Equal(t, map[int]int{5: 100}, spread(s.dump(), "work", byProcess))
	assert.Equal(t, raised, s.marks())
}

func TestExecFromAThreadedProgram(t *testing.T) {
	s := newShell(t)
	require.Equal(t, well, s.record(s.crowd(), "execs", "20"))
	assert.Equal(t, map[string]int{"program": 20, "work": 200}, s.work())
	assert.Equal(t, 19, s.report().truncated())
}

func TestAChildThatDetachesAndClosesEveryDescriptor(t *testing.T) {
	s := newShell(t)
	// The shell stays until the child is known to weft, which is when its output closes.
	out := s.record("--buffer", "4KiB", "bash", "-c", `set -o pipefail; "$0" detaches 5000 | cat`, s.crowd())
	assert.Equal(t, well, out.own())
	assert.Equal(t, map[string]int{"parent": 1, "work": 10_001}, s.work())
}

func TestEventsFromASignalHandler(t *testing.T) {
	s := newShell(t)
	raised := s.raised(s.record("--buffer", "16KiB", s.crowd(), "handlers", "50000"))
	r := s.report()
	assert.True(t, r.Complete)
	assert.Greater(t, raised, 3*50_000)
	assert.LessOrEqual(t, int(r.Lost), raised-3*50_000, "only a handler's events may be lost")
	assert.Equal(t, raised, s.marks()+int(r.Lost))
}

// everyProbe builds a library for reloads.c, with its function at the given line.
func (s *shell) everyProbe(compiler, function string, line int, flags ...string) string {
	return s.faulty(compiler, "every_probe",
		append(flags, "-shared", "-fPIC", "-fopenmp", "-DNAME="+function, fmt.Sprint("-DLINE=", line))...)
}

// assertEveryProbe checks that so many runs of each library, given with its line, are in the trace.
func (s *shell) assertEveryProbe(runs int, libraries map[string]int) {
	s.Helper()
	want, got := make(map[string]int), make(map[string]int)
	for function, line := range libraries {
		maps.Copy(want, map[string]int{
			fmt.Sprint("ompt parallel ", function, " ", line):     runs,
			fmt.Sprint("app algorithm ", function, " ", line):     runs,
			fmt.Sprint("kokkos region ", function, " 0"):          runs,
			fmt.Sprint("kokkos parallel_for ", function, " 0"):    3 * runs,
			fmt.Sprint("runtime algorithm ", function, " 0"):      runs,
			fmt.Sprint("runtime algorithm ", function, " ", line): runs,
		})
	}
	for _, row := range s.wholeReport().Spans {
		if row.Name != "main" && (row.Stream != "ompt" || row.Kind == "parallel") {
			got[fmt.Sprint(row.Stream, " ", row.Kind, " ", row.Name, " ", row.Line)] += int(row.Count)
		}
	}
	assert.Equal(s, want, got)
}

func TestALibraryAtTheAddressAndPathOfAnother(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		host := s.faulty(compiler, "reloads", "-fopenmp")
		// With no build ID, libraries differ only if their sizes do.
		for flag, second := range map[string]string{"-Wl,--build-id": "other", "-Wl,--build-id=none": "one_with_a_longer_name"} {
			libraries := []string{s.everyProbe(compiler, "first", 100, flag), s.everyProbe(compiler, second, 200, flag)}
			out := s.record(slices.Concat([]string{host, "1"}, libraries)...)
			require.Equal(s, outcome{stdout: "same\n", status: well.status}, out, flag)
			s.assertEveryProbe(1, map[string]int{"first": 100, second: 200})
		}
	})
}

func TestASYCLKernelInALibraryThatReplacesAnother(t *testing.T) {
	s := newShell(t)
	build := func(name string, flags ...string) string {
		return native.Build(t, "gcc", name, append([]string{"-g", "-shared", "-fPIC", "testdata/faults/submits.c"}, flags...)...)
	}
	runtime := build("libsycl.so", filepath.Join(s.builtProbes(), "libxptifw.so"), "-Wl,-z,nodelete")
	out := s.record(s.faulty("gcc", "reloads", "-fopenmp"), "1", build("first", "-DLINE=100", runtime), build("other", "-DLINE=200", runtime))
	require.Equal(t, outcome{stdout: out.stdout, status: well.status}, out)
	var lines []int
	for _, e := range only(s.dump(), "node_create") {
		lines = append(lines, e.Line)
	}
	assert.Equal(t, []int{100, 200}, lines)
}
