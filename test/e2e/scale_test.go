//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report/model"
)

func (s *shell) scale(args ...string) (scaling model.Scaling, sizes [][2]int) {
	out := s.weft(append([]string{"scale", "--json"}, args...)...)
	require.Zero(s, out.status, out.stderr)
	require.NoError(s, json.Unmarshal([]byte(out.stdout), &scaling))
	for _, r := range scaling.Runs {
		sizes = append(sizes, [2]int{r.Ranks, r.Threads})
	}
	return scaling, sizes
}

// assertStopsScaling takes a line of scaling.c that loses 200 ms or more.
func (s *shell) assertStopsScaling(scaling model.Scaling, comment string) {
	line := s.lineOf("scaling.c", comment)
	i := slices.IndexFunc(scaling.Constructs, func(c model.ScaledCode) bool { return c.Line == line })
	require.GreaterOrEqual(s, i, 0, "%+v", scaling.Constructs)
	assert.Greater(s, scaling.Constructs[i].Lost, 100*time.Millisecond)
}

func TestScalingOfRealThreads(t *testing.T) {
	forCompilers(t, func(s *shell, compiler string) {
		program := s.compile(compiler, "scaling.c")
		for _, threads := range []string{"1", "2", "4"} {
			require.Zero(s, s.weft("record", "-o", threads+".weft", "env", "OMP_NUM_THREADS="+threads, program).status)
		}
		scaling, sizes := s.scale("4.weft", "1.weft", "2.weft")
		assert.Equal(s, [][2]int{{1, 1}, {1, 2}, {1, 4}}, sizes)
		s.assertStopsScaling(scaling, "fixed")
	})
}

func TestScalingOfRealRanks(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		program := s.buildMPI("scaling.c", "-fopenmp", "-DWITH_MPI")
		for _, size := range [][2]int{{1, 1}, {2, 1}, {2, 2}} {
			files := fmt.Sprintf("%dx%d/%%r.weft", size[0], size[1])
			out := s.runRanks(size[0], weftPath, "record", "-o", files, "env", "OMP_NUM_THREADS="+strconv.Itoa(size[1]), program)
			require.Zero(s, out.status, out.stderr)
		}
		scaling, sizes := s.scale("2x2", "1x1", "2x1")
		assert.Equal(s, [][2]int{{1, 1}, {2, 1}, {2, 2}}, sizes)
		assert.Equal(s, 2, scaling.Runs[2].Factors.MPI.Ranks)
		s.assertStopsScaling(scaling, "fixed")
		s.assertStopsScaling(scaling, "waits")
	})
}

func TestTheFlagsOfScale(t *testing.T) {
	s := newShell(t)
	for _, ranks := range []int{1, 2} {
		_, err := mpitest.Job{Ranks: ranks}.Write(s.path(strconv.Itoa(ranks)), func(r mpitest.Rank) {
			r.Range("read", time.Second)
			r.Range("write", time.Second)
			r.Range("solve", 8*time.Second/time.Duration(ranks))
		})
		require.NoError(t, err)
	}
	scaling, _ := s.scale("--name", "read", "1", "2")
	require.Len(t, scaling.Constructs, 1)
	assert.Equal(t, "read", scaling.Constructs[0].Name)
	scaling, _ = s.scale("--from", "2s", "1", "2")
	assert.InEpsilon(t, 2, scaling.Runs[1].Speedup, 1e-6)
	scaling, _ = s.scale("--within", "solve", "1", "2")
	assert.Equal(t, []time.Duration{8 * time.Second, 4 * time.Second}, []time.Duration{scaling.Runs[0].Wall, scaling.Runs[1].Wall})
	assert.Empty(t, scaling.Runs[1].Causes)
	assert.Empty(t, scaling.Constructs)
	assert.Equal(t, []string{"narrowed to the time within solve"}, scaling.Notes)
	_, sizes := s.scale("--rank", "0", "--threads", "3,1", "2", "1")
	assert.Equal(t, [][2]int{{1, 1}, {2, 3}}, sizes)
	assert.Contains(t, s.weft("scale", "--top", "1", "1", "2").stdout, "and 1 more")

	assert.Equal(t, outcome{}, s.weft("scale", "--html", "scaling.html", "1", "2"))
	page, err := os.ReadFile(s.path("scaling.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "from 1 rank to 2 ranks")

	for want, args := range map[string][]string{
		"name two runs or more":           {"1"},
		"there are only runs on 2 ranks":  {"2", "2"},
		"absent.weft":                     {"1", "absent.weft"},
		"a number for each of the 2 runs": {"--threads", "1", "1", "2"},
		"numbers from 1":                  {"--threads", "0,1", "1", "2"},
		"1/0.weft is a trace":             {"--html", "1/0.weft", "1", "2"},
	} {
		out := s.weft(append([]string{"scale"}, args...)...)
		assert.Equal(t, 2, out.status, args)
		assert.Contains(t, out.stderr, want)
	}
}
