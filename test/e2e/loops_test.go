//go:build linux

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report/model"
)

func TestEachLoopOfARegionHasItsWork(t *testing.T) {
	const source = "shared_loops.c"
	forCompilers(t, func(s *shell, compiler string) {
		require.Equal(s, outcome{}, s.record(s.compile(compiler, source)))
		r := s.wholeReport()
		loops := slices.Concat(r.rows("loop"), r.rows("before_barrier"))
		require.Len(s, loops, 3)
		for comment, each := range map[string]time.Duration{"static": 30, "dynamic": 20, "last": 10} {
			body := s.lineOf(source, comment)
			i := slices.IndexFunc(loops, func(row model.Span) bool { return row.Line == body || row.Line == body-1 })
			require.GreaterOrEqual(s, i, 0, comment)
			assert.Equal(s, compiler == "gcc" && comment != "dynamic", loops[i].Kind == "before_barrier", comment)
			assert.Equal(s, uint64(2), loops[i].Count, comment)
			assert.GreaterOrEqual(s, loops[i].Self, 2*each*time.Millisecond, comment)
		}
	})
}
