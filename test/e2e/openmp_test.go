//go:build linux

package e2e

import (
	"fmt"
	"os"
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

func TestCountsAreExact(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{stdout: "2000\n"}, s.record(s.compile(compiler, "regions.c"), "1000"))
		r := s.wholeReport()
		region, barrier := s.lineOf("regions.c", "region"), s.lineOf("regions.c", "barrier")
		assert.Equal(s, map[int]int{region: 1000}, counts(r, "parallel", line))
		assert.Equal(s, map[int]int{region: 2000}, counts(r, "implicit_task", line))
		assert.Equal(s, map[int]int{region: 2000, barrier: 2000}, counts(r, "barrier", line))
		assert.Equal(s, map[int]int{region: 2000, barrier: 2000}, counts(r, "wait", line))
		assert.Equal(s, map[int]int{region: 1000, 0: 1}, counts(r, "idle", line))
		assert.Equal(s, map[string]int{"initial thread": 1, "worker thread": 1}, counts(r, "thread", name))
		assert.Equal(s, map[string]int{"main": 4000}, counts(r, "barrier", name))
		assert.Zero(s, r.truncated())
		assert.Len(s, s.dumpWithSamples(), int(r.Notifications))

		source, err := filepath.Abs("testdata/regions.c")
		require.NoError(s, err)
		assert.Equal(s, source, r.rows("parallel")[0].File)
	})
}

func TestFortran(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{stdout: "20\n"}, s.record(s.compile("gfortran", "regions.f90", "-J", s.dir)))
	r := s.wholeReport()
	assert.Equal(t, map[string]int{"physics::advance": 10}, counts(r, "parallel", name))
	assert.Equal(t, map[int]int{s.lineOf("regions.f90", "region"): 10}, counts(r, "parallel", line))
}

func TestSerialTimeIsIdleAndNotWaiting(t *testing.T) {
	for _, clock := range []string{"", "system"} {
		t.Run("clock="+clock, func(t *testing.T) {
			s := newShell(t, "WEFT_CLOCK="+clock)
			require.Equal(t, outcome{}, s.record(s.compile(native.Clang, "gap.c")))
			r := s.wholeReport()
			longest := r.rows("idle")[0]
			assert.Equal(t, s.lineOf("gap.c", "before"), longest.Line)
			assert.GreaterOrEqual(t, longest.Total, 299*time.Millisecond)
			assert.Less(t, longest.Total, r.Wall)
			// However slow the machine, no thread waits for longer than its region lasts.
			assert.LessOrEqual(t, r.rows("wait")[0].Max, max(r.rows("parallel")[0].Max, r.rows("parallel")[1].Max))
			assert.Less(t, r.rows("parallel")[0].Total+r.rows("parallel")[1].Total, r.Wall-299*time.Millisecond)
		})
	}
}

func TestNestedRegions(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{}, s.record(s.compile(native.Clang, "nested.c")))
	r := s.wholeReport()
	outer, inner := s.lineOf("nested.c", "outer"), s.lineOf("nested.c", "inner")
	alone, teams := s.lineOf("nested.c", "alone"), s.lineOf("nested.c", "teams")
	assert.Equal(t, map[int]int{outer: 5, inner: 10, alone: 1}, counts(r, "parallel", line))
	assert.Equal(t, map[int]int{teams: 1}, counts(r, "teams", line))
	assert.Equal(t, map[int]int{outer: 10, inner: 30, alone: 1, teams: 1}, counts(r, "implicit_task", line))
	assert.Zero(t, r.truncated())

	regions := make(map[int]event)
	for _, e := range s.dump() {
		if e.Type == "region_begin" {
			regions[e.ID] = e
		} else if e.Type == "task_begin" && e.Kind == "implicit_task" {
			assert.Equal(t, e.Line, regions[e.Parent].Line)
		}
	}
}

func TestRunPrintsTheReportAfterTheProgramsOutput(t *testing.T) {
	s := newShell(t)
	out := s.weft("run", "--", s.compile("gcc", "regions.c"))
	assert.Zero(t, out.status)
	assert.Equal(t, "weft: the trace is in regions.weft\n", out.stderr)
	require.NoError(t, os.Rename(s.path("regions.weft"), s.path(trace)))
	assert.Len(t, s.dump(), 250)
	assert.Regexp(t, fmt.Sprintf(`^20\n.* wall time, %d events, 0 lost\n`, len(s.dumpWithSamples())), out.stdout)
	assert.Regexp(t, `(?m) 10 .*%  ompt/parallel +regions.c:8 +main$`, out.stdout)
}

func TestLAMMPS(t *testing.T) {
	s := newShell(t)
	input, err := filepath.Abs("testdata/melt.lmp")
	require.NoError(t, err)
	lammps := []string{native.Tool(t, "lammps/bin/lmp"), "-sf", "omp", "-pk", "omp", "2", "-log", "none", "-in", input}
	thermodynamics := regexp.MustCompile(`(?s)Step +Temp.*?\n +500 .*?\n`)

	plain := s.run(lammps[0], lammps[1:]...)
	tool := native.Build(t, native.Clang, "tool.so", "-shared", "-fPIC", "testdata/counting_tool.c")
	counted := s.run("env", append([]string{"LD_PRELOAD=libomp.so.5", "OMP_TOOL_LIBRARIES=" + tool}, lammps...)...)
	regions, err := strconv.Atoi(strings.TrimSpace(counted.stderr))
	require.NoError(t, err)
	traced := s.weft(append([]string{"run", "-o", trace, "--"}, lammps...)...)

	require.Equal(t, outcome{stdout: traced.stdout}, traced)
	require.NotEmpty(t, thermodynamics.FindString(plain.stdout))
	assert.Equal(t, thermodynamics.FindString(plain.stdout), thermodynamics.FindString(traced.stdout))
	r := s.wholeReport()
	assert.Equal(t, regions, r.count("parallel"))
	assert.Zero(t, r.truncated())
	byName := counts(r, "parallel", name)
	assert.Equal(t, 501, byName["LAMMPS_NS::PairLJCutOMP::compute"])
	for function := range byName {
		assert.Contains(t, function, "LAMMPS_NS::")
	}
}

func TestProbesAreBuiltIntoAFolder(t *testing.T) {
	s := newShell(t)
	native.RequireOpenMP(t)
	require.Equal(t, outcome{}, s.weft("probes", "new/folder"))
	entries, err := os.ReadDir(s.path("new/folder"))
	require.NoError(t, err)
	assert.Len(t, entries, 8)
	assert.FileExists(t, s.path("new/folder/libxptifw.so"))

	// With no recorder, the probe declines and the program runs as ever.
	out := s.run("env", "OMP_TOOL_LIBRARIES="+s.path("new/folder/libweft.so"), "OMP_TOOL_VERBOSE_INIT=stderr",
		s.compile(native.Clang, "regions.c"))
	assert.Equal(t, "20\n", out.stdout)
	assert.Contains(t, out.stderr, "Found but not using the OMPT interface")
}
