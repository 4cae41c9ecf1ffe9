package report_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/subscriber"
)

// The traces are of examples/planted on libomp 19, and on Kokkos 4.6.99 with its OpenMP backend.
func TestRecordedProblemsAreFoundAndTheirTwinsAreClean(t *testing.T) {
	for trace, want := range map[string]struct {
		kind string
		line int
		cost float64
	}{
		"openmp-imbalance":  {"imbalance", 7, 160e6},
		"openmp-contention": {"contention", 18, 200e6},
		"openmp-serial":     {"serial", 26, 150e6},
		"openmp-single":     {"serial", 40, 150e6},
		"openmp-outlier":    {"outlier", 50, 300e6},
		"openmp-chain":      {"serial", 92, 100e6},
		"kokkos-imbalance":  {"imbalance", 0, 200e6},
		"kokkos-serial":     {"serial", 0, 150e6},
		"kokkos-outlier":    {"outlier", 0, 300e6},
		"kokkos-leak":       {"leak", 0, 8 * mib},
		"kokkos-churn":      {"churn", 0, 100 * mib},
	} {
		t.Run(trace, func(t *testing.T) {
			findings := read(t, subscriber.Selection{}, "testdata/"+trace+".weft").Findings
			require.Len(t, findings, 1)
			f := findings[0]
			_, name, _ := strings.Cut(trace, "-")
			assert.Equal(t, []any{want.kind, name, want.line}, []any{f.Kind, f.Name, f.Line})
			assert.InEpsilon(t, want.cost, cmp.Or(float64(f.Cost), float64(f.Bytes)), 0.1)
			assert.Empty(t, read(t, subscriber.Selection{}, "testdata/"+trace+"-fixed.weft").Findings)
		})
	}
}
