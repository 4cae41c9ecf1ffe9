package export_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestMetricsAreCounterTracks(t *testing.T) {
	t.Parallel()
	path := traceOf(t, "metrics.weft", func(s *xpti.Stream) {
		defer s.Tracepoint(stream.Region, "run").Begin().End()
		depth := s.Gauge("depth")
		for _, value := range []float64{1.5, math.Inf(1), -2, 4} {
			s.Counter("sent").Add(value)
			depth.Set(value)
		}
	})
	for name, f := range timelines {
		trace, _ := exported(t, f.read, f.format, subscriber.Selection{}, path)
		const values = `select cast(10 * value as int) from counter join counter_track on counter_track.id = track_id where name like `
		got := perfetto.Ask(t, trace, errorsQuery, values+`'app: sent%' order by ts`, values+`'app: depth%' order by ts`)
		assert.Empty(t, got[0], name)
		assert.Equal(t, [][]string{{"15", "-5", "35"}, {"15", "-20", "40"}}, got[1:], name)
	}
}
