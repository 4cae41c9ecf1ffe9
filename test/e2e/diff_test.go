//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report/model"
)

func (s *shell) diff(args string) outcome {
	return s.run("sh", "-c", `"$0" diff `+args, weftPath)
}

// madeUpJob writes a folder of ranks that work for so many milliseconds.
func (s *shell) madeUpJob(folder string, ranks int, work time.Duration) []string {
	require.NoError(s, os.MkdirAll(s.path(folder), 0o700))
	paths, err := mpitest.Job{Ranks: ranks}.Write(s.path(folder), func(r mpitest.Rank) {
		r.Range("solve", work*time.Millisecond)
		r.Allreduce(8)
	})
	require.NoError(s, err)
	return paths
}

func TestDiffOfRepeatedRealRuns(t *testing.T) {
	s := newShell(t)
	for side, flags := range map[string][]string{"old": nil, "new": {"-DSLOW"}} {
		program := s.compile(native.Clang, "diamond.c", flags...)
		for i := range 5 {
			require.Zero(t, s.weft("record", "-o", fmt.Sprint(side, i, ".weft"), program).status)
		}
	}
	out := s.diff("--fail-over 10% old*.weft -- new*.weft")
	assert.Equal(t, 1, out.status, out.stdout)
	assert.Regexp(t, `slower +ompt/task +diamond.c:57 \(was 23\) +main\n`, out.stdout)
}

func TestDiffTakesEachFolderAsARun(t *testing.T) {
	s := newShell(t)
	for i, work := range []time.Duration{100, 103, 98, 180, 99} {
		s.madeUpJob(fmt.Sprint("old", i), 2, work)
		s.madeUpJob(fmt.Sprint("same", i), 2, work+1)
		s.madeUpJob(fmt.Sprint("new", i), 2, work+15)
	}
	out := s.diff("--fail-over 10% old* -- same*")
	assert.Zero(t, out.status)
	assert.Empty(t, out.stderr)
	assert.Regexp(t, `5 old and 5 new runs: .* permutation test of 252 splits`, out.stdout)
	out = s.diff("--fail-over 2% old* -- same*")
	assert.Zero(t, out.status)
	assert.Contains(t, out.stderr, "the wall time could have grown by 5% unseen")

	out = s.diff("--json --fail-over 10% old* -- new*")
	assert.Equal(t, 1, out.status)
	assert.Regexp(t, `^weft: slower by more than 10%: solve .*; the wall time\n$`, out.stderr)
	var d model.Difference
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &d))
	assert.Equal(t, []float64{5, 5, 252, 0.04}, []float64{float64(d.OldRuns), float64(d.NewRuns), float64(d.Test.Splits), d.Test.Level})
	assert.Equal(t, []time.Duration{200 * time.Millisecond, 230 * time.Millisecond}, []time.Duration{d.Spans[0].Old, d.Spans[0].New})

	single := s.diff("old0 new0")
	assert.Contains(t, single.stdout, "cannot show the spread between runs")
	assert.Equal(t, single, s.diff("old0 -- new0"))
	assert.Equal(t, single, s.diff("-- old0 new0"))
	repeated := s.diff("old0 ./old0/ -- new0")
	assert.Equal(t, single.stdout, repeated.stdout)
	assert.Equal(t, "weft: ./old0/ is named more than once on its side, and counts as one run\n", repeated.stderr)
}

func TestMistakesInNamingRuns(t *testing.T) {
	s := newShell(t)
	s.madeUpJob("a", 2, 100)
	s.madeUpJob("b", 2, 101)
	s.madeUpJob("c", 2, 102)
	s.madeUpJob("wide", 4, 100)
	cut := s.madeUpJob("cut", 2, 100)[0]
	content, err := os.ReadFile(cut)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(cut, content[:len(content)-5], 0o600))
	require.NoError(t, os.Mkdir(s.path("empty"), 0o700))
	for args, want := range map[string]string{
		"a b c":                       "put -- between the old runs and the new",
		"-- a b c":                    "name the old runs before the --",
		"a b --":                      "name the new runs after the --",
		"a -- b --json":               "--json is not a run; flags go before the --",
		"a -- b -- c":                 "-- is not a run",
		"a b -- c absent":             "cannot read absent",
		"a empty -- c":                "the folder has no file whose name ends in .weft",
		"--fail-over 5% a wide -- c":  "cannot judge: a and wide are on one side, but have 2 and 4 ranks",
		"--fail-over 5% a/* -- b/*":   "name the folder of a job's traces",
		"--fail-over 5% a b -- c cut": "cannot judge: cut is missing events",
	} {
		out := s.diff(args)
		assert.Equal(t, 2, out.status, args)
		assert.Contains(t, out.stderr, want, args)
	}
	for args, want := range map[string]string{
		"a wide -- c": "have 2 and 4 ranks",
		"a b -- c a":  "a is both an old run and a new one",
	} {
		out := s.diff(args)
		assert.Zero(t, out.status, args)
		assert.Contains(t, out.stderr, want, args)
	}
	assert.Equal(t, 1, strings.Count(s.diff("a b -- c a").stderr, "\n"))
}

func TestDiffSaysThatTeamsOnOneSideDiffer(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	for name, limit := range map[string]string{"wide.weft": "2", "narrow.weft": "1", "new.weft": "2"} {
		require.Zero(t, s.weft("record", "-o", name, "env", "OMP_NUM_THREADS=2", "OMP_THREAD_LIMIT="+limit, program).status)
	}
	assert.Contains(t, s.diff("wide.weft narrow.weft -- new.weft").stderr, "have teams of 2 and 1 threads")
	assert.NotContains(t, s.diff("wide.weft new.weft -- narrow.weft").stderr, "teams")
}
