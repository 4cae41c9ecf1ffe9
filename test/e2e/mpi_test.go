//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) hybrid() (program, mpirun string) { return s.withMPI("mpich", "hybrid.c") }

func (s *shell) files(pattern string) (names []string) {
	paths, err := filepath.Glob(s.path(pattern))
	require.NoError(s, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func (s *shell) assertRankTwoIsSlow(r table) {
	s.Helper()
	require.NotNil(s, r.Job)
	assert.Equal(s, []int{4, 4, 20}, []int{r.Job.Ranks, r.Job.Size, r.count("parallel")})
	assert.Empty(s, r.Job.Missing)
	slow := r.Job.Slow
	require.NotNil(s, slow)
	assert.Equal(s, []int{2, s.lineOf("hybrid.c", "step")}, []int{slow.SlowestRank, slow.Line})
	assert.GreaterOrEqual(s, slow.Max, 2*time.Second)
	assert.Equal(s, r.rows("parallel")[0].Total/4, slow.Mean)
	require.NotEmpty(s, r.Findings)
	assert.Equal(s, new(2), r.Findings[0].Rank)
}

func TestOneRecorderForAWholeJob(t *testing.T) {
	s := newShell(t)
	program, mpirun := s.hybrid()
	require.Equal(t, outcome{stdout: "6\n"}, s.record(mpirun, "-n", "4", program))
	s.assertRankTwoIsSlow(s.wholeReport())

	some := s.reportOf("--rank", "0, 2-3", trace)
	assert.Equal(t, []int{3, 15}, []int{some.Job.Ranks, some.count("parallel")})
	assert.Empty(t, some.Job.Missing)
	assert.Equal(t, 5, strings.Count(s.weft("dump", "--json", "--rank=1", trace).stdout, `"type":"region_begin","kind":"parallel"`))
	assert.Contains(t, s.weft("dump", "--json", "--rank=1", trace).stdout, `"rank":1,`)
	assert.Equal(t, outcome{status: 2, stderr: "weft: no process in these traces has a rank that was asked for\n"}, s.weft("report", "--rank=9", trace))
}

func TestARecorderForEachRank(t *testing.T) {
	s := newShell(t)
	program, mpirun := s.hybrid()
	out := s.run(mpirun, "-n", "4", weftPath, "run", "-o", "traces/job.weft", "--", program)
	require.Zero(t, out.status, out.stderr)
	assert.Equal(t, []int{1, 1}, []int{strings.Count(out.stdout, "wall time,"), strings.Count(out.stderr, "weft:")}, "only one rank prints")
	require.Equal(t, []string{"job.0.weft", "job.1.weft", "job.2.weft", "job.3.weft"}, s.files("traces/*"))
	whole := s.reportOf("traces")
	s.assertRankTwoIsSlow(whole)
	assert.Regexp(t, `slowest is rank 2 on \S+:`, s.weft("report", "traces").stdout)
	assert.Contains(t, s.weft("report", "traces/job.0.weft", "traces/job.2.weft").stdout, "no spans of ranks 1, 3 ")

	assert.NotContains(t, out.stdout, "no spans of")
	assert.Equal(t, whole.Notifications, s.reportOf("traces/job.0.weft", "traces").Notifications)
	assert.Contains(t, s.weft("report", "traces/job.0.weft", "traces/job.0.weft").stdout, "more than one run")
	require.NoError(t, os.WriteFile(s.path("traces/dead.weft"), nil, 0o644))
	damaged := s.reportOf("traces")
	assert.Equal(t, []string{"traces/dead.weft: the file is empty"}, damaged.Notes)
	assert.False(t, damaged.Complete)
	require.NoError(t, os.Remove(s.path("traces/dead.weft")))

	s.exportApart("traces", "tables")
	assert.Equal(t, []string{"rank-0-0.parquet", "rank-1-0.parquet", "rank-2-0.parquet", "rank-3-0.parquet"}, s.files("tables/spans/*"))
	s.assertAnswersOnSpans(whole, s.askDuckDB("tables")[0])
}

func TestNamesOfTraces(t *testing.T) {
	s := newShell(t, "SLURM_PROCID=3", "SLURM_NTASKS=8", "SLURMD_NODENAME=node7")
	for pattern, want := range map[string]string{
		"": `^true\.3\.weft$`, "a-%r-%h.weft": `^a-3-node7\.weft$`, "b%h.weft": `^bnode7\.3\.weft$`, "c%h.%p": `^cnode7\.\d+$`, "d%%r": `^d%r\.3$`,
	} {
		assert.Equal(t, outcome{}, s.weft("record", "-o", pattern, "true"), "only the first rank speaks")
		made := s.files("*")
		require.Len(t, made, 1)
		assert.Regexp(t, want, made[0])
		require.NoError(t, os.Remove(s.path(made[0])))
	}
	require.Zero(t, s.weft("record", "-o", "%h/%r.weft", native.BuildGo(t, "mydb", "../../examples/mydb")).status)
	job := s.reportOf(".").Job
	assert.Equal(t, []string{"0-2, 4-7", "node7"}, []string{job.Missing, job.Spans[0].SlowestHost})
}

func TestTwoThousandRanks(t *testing.T) {
	s := newShell(t)
	program, ranks := s.compile(native.Clang, "spin.c"), 2000
	require.Zero(t, s.run("env", "PMI_RANK=0", "PMI_SIZE=2000", weftPath, "record", "-o", "%r.weft", program, "100").status)
	require.NoError(t, os.Mkdir(s.path("job"), 0o777))
	for rank := range ranks {
		require.NoError(t, os.WriteFile(s.path(fmt.Sprintf("job/%d.weft", rank)), withRank(t, s.path("0.weft"), rank), 0o644))
	}
	out, kiB := s.peakMemory("sh", "-c", `ulimit -n 1024 && exec "$0" report --json job`, weftPath)
	var r table
	require.NoError(t, json.Unmarshal([]byte(out), &r))
	assert.Equal(t, []int{ranks, 100 * ranks}, []int{r.Job.Ranks, r.count("parallel")})
	assert.Empty(t, r.Job.Missing)
	assert.Less(t, kiB, 1_000_000_000>>10)
}

func TestProbesOnANodeWithNoCompiler(t *testing.T) {
	native.Slow(t)
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	s.env = append(s.env, "WEFT_CACHE="+s.path("shared home"))
	var firstUses sync.WaitGroup
	for i := range 8 {
		firstUses.Go(func() { assert.Zero(t, s.weft("record", "-o", fmt.Sprint("traces/", i, "%%.weft"), program).status) })
	}
	firstUses.Wait()
	assert.Equal(t, 80, s.reportOf("traces").count("parallel"))

	require.Zero(t, s.weft("probes", "built").status)
	s.env = append(s.env, "WEFT_CACHE="+s.path("unused"), "CC=no-such-compiler", "WEFT_PROBES=built")
	require.Zero(t, s.record(program).status)
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
	assert.NoDirExists(t, s.path("unused"))

	require.NoError(t, os.WriteFile(s.path("built/weft-probes"), []byte("of another weft"), 0o644))
	out := s.record(program)
	assert.Equal(t, statusCannotRecord, out.status)
	assert.Contains(t, out.stderr, "run `weft probes built` again")
}
