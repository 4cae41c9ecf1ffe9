package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/metadata"
)

func TestTheRemedyForImbalanceFitsTheEvidence(t *testing.T) {
	static := func(iterations int64) []metadata.Attr {
		return []metadata.Attr{ompt.KeyWork.String("loop_static"), ompt.KeyCount.Int(iterations)}
	}
	for title, test := range map[string]struct {
		long, short time.Duration
		inTurn      bool
		attrs       []metadata.Attr
		want        string
	}{
		"long iterations":       {10 * ms, 2 * ms, false, static(100), "try schedule(dynamic)"},
		"tiny iterations":       {10 * ms, 2 * ms, false, static(1_000_000), "try schedule(dynamic, 4096)"},
		"of unknown size":       {10 * ms, 2 * ms, false, nil, "schedule(dynamic, N), where N iterations take about 50 us"},
		"too few":               {10 * ms, 2 * ms, false, static(3), "the loop has only 3 iterations for 2 threads"},
		"already dynamic":       {10 * ms, 2 * ms, false, []metadata.Attr{ompt.KeyWork.String("loop_dynamic"), ompt.KeyCount.Int(100)}, "smaller chunks"},
		"short runs":            {100 * us, 20 * us, false, static(100), "too short to hand work out on demand"},
		"uniform, slow in turn": {10 * ms, 6 * ms, true, static(100), "bind the threads"},
		"work that moves":       {10 * ms, 2 * ms, true, static(100), "try schedule(dynamic)"},
	} {
		r := repeat(400, func(s *script, i int, at time.Duration) time.Duration {
			first, second := test.long, test.short
			if test.inTurn && i%2 == 0 {
				first, second = second, first
			}
			return s.team("x", at, func() time.Duration {
				s.span(loop, "x", 1, at, at+first, test.attrs...)
				s.span(loop, "x", 2, at, at+second, test.attrs...)
				return s.meet("x", at+first, at+second)
			})
		}).result()
		require.Equal(t, []found{{"imbalance", "x", 400 * (test.long - test.short) / 2}}, findingsOf(r), title)
		remedy := r.Findings[0].Remedy
		assert.Contains(t, remedy, test.want, title)
		assert.Equal(t, strings.Contains(test.want, "schedule("), strings.Contains(remedy, "dynamic"), title)
	}
}
