//go:build linux

package e2e

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

const planted = "../../../examples/planted/" // from testdata

// assertPlanted holds a problem's finding to its place, and to a margin that a loaded
// machine can keep. The benchmark and report's own tests hold it to 10%.
func (s *shell) assertPlanted(program, problem, kind string, line int) {
	out := s.record("--buffer", "32MiB", program, problem)
	require.Zero(s, out.status, out.stderr)
	cost, err := strconv.ParseFloat(strings.TrimSpace(out.stdout), 64)
	require.NoError(s, err)
	findings := s.wholeReport().Findings
	i := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Kind == kind && strings.HasPrefix(f.Name, problem) })
	require.GreaterOrEqual(s, i, 0, "%+v", findings)
	assert.Equal(s, line, findings[i].Line)
	assert.InEpsilon(s, cost, cmp.Or(float64(findings[i].Cost), float64(findings[i].Bytes)), 0.5)
}

func TestPlantedOpenMPProblems(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := native.Build(s, compiler, "planted", "-fopenmp", "-O2", "-g", "testdata/"+planted+"openmp.c")
		for problem, kind := range map[string]string{
			"imbalance": "imbalance", "contention": "contention", "serial": "serial", "outlier": "outlier", "chain": "serial",
		} {
			s.assertPlanted(program, problem, kind, s.lineOf(planted+"openmp.c", problem))
		}
	})
}

func TestTheCriticalPathOfRealTasks(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		require.Zero(s, s.record(s.compile(compiler, "diamond.c")).status)
		r := s.wholeReport()
		require.Len(s, r.Graphs, 1)
		lengths := counts(r, "task", line)
		var work int
		for _, row := range r.rows("task") {
			lengths[row.Line], work = int(row.Total), work+int(row.Total)
		}
		var lines []int
		for _, step := range r.Graphs[0].Path {
			lines = append(lines, step.Line)
		}
		top, left, right, bottom := s.lineOf("diamond.c", "top"), s.lineOf("diamond.c", "left"), s.lineOf("diamond.c", "right"), s.lineOf("diamond.c", "bottom")
		if lengths[right] > lengths[left] { // only if the machine held it up
			left = right
		}
		assert.Equal(s, []int{top, left, bottom}, lines)
		assert.Equal(s, []int{work, lengths[top] + lengths[left] + lengths[bottom]}, []int{int(r.Graphs[0].Work), int(r.Graphs[0].CriticalPath)})
	})
}

func TestPlantedKokkosProblems(t *testing.T) {
	s := newShell(t)
	program := native.BuildKokkos(t, "planted", "-fopenmp", "testdata/"+planted+"kokkos.cpp")
	for _, kind := range []string{"imbalance", "repeated_copy", "leak", "churn"} {
		s.assertPlanted(program, kind, kind, 0)
	}
}
