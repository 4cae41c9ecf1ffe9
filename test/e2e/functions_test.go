//go:build linux

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

const profiled = "profiled.c"

func (s *shell) functionOf(t table, name string) model.Function {
	s.Helper()
	i := slices.IndexFunc(t.Functions, func(f model.Function) bool { return f.Name == name })
	require.GreaterOrEqual(s, i, 0, "no %s in %+v", name, t.Functions)
	return t.Functions[i]
}

// findingThatNames returns the first finding whose leading function has a name.
func (s *shell) findingThatNames(t table, name string) model.Finding {
	s.Helper()
	i := slices.IndexFunc(t.Findings, func(f model.Finding) bool {
		return f.Sampled != nil && len(f.Sampled.Functions) > 0 && f.Sampled.Functions[0].Name == name
	})
	require.GreaterOrEqual(s, i, 0, "no %s in %+v", name, t.Findings)
	return t.Findings[i]
}

func TestAScriptOfPlainProgramsIsProfiled(t *testing.T) {
	s := newShell(t)
	program := native.Build(t, "gcc", "profiled", "-O2", "-g", "testdata/"+profiled)
	out := s.weft("run", "-o", trace, "--", "sh", "-c", `"$0"; "$0"`, program)
	require.Zero(t, out.status, out.stderr)
	assert.Regexp(t, `FUNCTION\n.* profiled\.c:\d+ +heavy\n`, out.stdout+out.stderr)
	assert.NotContains(t, out.stdout+out.stderr, "no events")

	r := s.wholeReport()
	heavy, light, descend := s.functionOf(r, "heavy"), s.functionOf(r, "light"), s.functionOf(r, "descend")
	assert.Equal(t, s.lineOf(profiled, "heavy"), heavy.Line)
	assert.Equal(t, "profiled", heavy.Module)
	assert.InEpsilon(t, 600*time.Millisecond, heavy.Self, 0.5)
	assert.InDelta(t, 0.75, float64(heavy.Self)/float64(heavy.Self+light.Self), 0.15)
	assert.InEpsilon(t, light.Total, descend.Total, 0.25, "six calls deep count once")
}

func TestRealRegionsSplitByCallerAndSerialCodeIsNamed(t *testing.T) {
	s := newShell(t)
	require.Zero(t, s.record("--sample", "1000", s.compile("gcc", profiled)).status)
	r := s.wholeReport()
	regions := make(map[string]int)
	for _, caller := range lists.Flatten(r.TopDown) {
		for _, c := range lists.Flatten(caller.Children) {
			if c.Kind == "parallel" {
				regions[caller.Name] += int(c.Count)
			}
		}
	}
	assert.Equal(t, 40, regions["initial task"])
	assert.InDelta(t, 30, regions["density"], 4)
	assert.InDelta(t, 10, regions["potential"], 4)
	assert.Equal(t, "serial", s.findingThatNames(r, "heavy").Kind)
}

func TestARealWaitNamesTheLateRanksFunction(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		require.Zero(s, s.recordRanks(2, s.buildMPI(profiled, "-DWITH_MPI")).status)
		r := s.reportOf(rankTraces)
		f := s.findingThatNames(r, "heavy")
		assert.Equal(s, model.CollectiveWait, f.Kind)
		assert.Equal(s, new(1), f.Rank)
		assert.Equal(s, "heavy", r.Functions[0].Name, "the rank that spun in the barrier did no work")
	})
}
