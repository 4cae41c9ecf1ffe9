package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestSamplesChangeNoDifference(t *testing.T) {
	jobOf := func(step time.Duration) []string {
		paths, err := mpitest.Job{Ranks: 2}.Write(t.TempDir(), func(r mpitest.Rank) {
			for range 20 {
				r.Range("solve", step*time.Duration(1+r.Number))
				r.Allreduce(8)
			}
		})
		require.NoError(t, err)
		return paths
	}
	resultOf := func(paths []string) *report.Result {
		f, r := xpti.New(), report.New()
		f.Subscribe(r, subscriber.Options{})
		summary, err := recording.Replay(f, paths...)
		require.NoError(t, err)
		return r.Result(summary)
	}
	textOf := func(d *report.Difference) string {
		var text strings.Builder
		require.NoError(t, d.WriteText(&text, 0))
		return text.String()
	}
	for name, runs := range map[string][2][]string{
		"MPI":    {jobOf(10 * ms), jobOf(15 * ms)},
		"OpenMP": {{"testdata/openmp-imbalance-fixed.weft"}, {"testdata/openmp-imbalance.weft"}},
		"Kokkos": {{"testdata/kokkos-imbalance-fixed.weft"}, {"testdata/kokkos-imbalance.weft"}},
	} {
		var plain, sampled [2]*report.Result
		for i, paths := range runs {
			plain[i] = resultOf(paths)
			sampled[i] = resultOf(sampletest.Everywhere(t, paths...))
			assert.Empty(t, report.Diff(plain[i], sampled[i]).Regressions(0), name)
		}
		want := report.Diff(plain[0], plain[1])
		require.NotEmpty(t, want.Regressions(0.1), name)
		for _, got := range []*report.Difference{report.Diff(plain[0], sampled[1]), report.Diff(sampled[0], plain[1]), report.Diff(sampled[0], sampled[1])} {
			assert.Equal(t, want, got, name)
			assert.Equal(t, textOf(want), textOf(got), name)
		}
	}
}
