package span_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
	"github.com/weft/weft/xpti"
)

func TestSamplesChangeNoSpan(t *testing.T) {
	spansOf := func(selection subscriber.Selection, path string) (spans []string) {
		f := xpti.New()
		f.Subscribe(span.OnEnd(selection, func(s *span.Span) {
			spans = append(spans, fmt.Sprint(s.Name(), s.Track.ID, s.Begin, s.End, s.Self, s.Depth, s.Truncated))
		}), subscriber.Options{})
		_, err := recording.ReplayWith(f, recording.ReplayOptions{To: selection.To}, path)
		require.NoError(t, err)
		require.NotEmpty(t, spans)
		return spans
	}
	const path = "../../adapter/ompt/testdata/fake_device.weft"
	sampled := sampletest.Everywhere(t, path)[0]
	for _, selection := range []subscriber.Selection{{}, {From: 15 * time.Millisecond, To: 40 * time.Millisecond}} {
		assert.Equal(t, spansOf(selection, path), spansOf(selection, sampled))
	}
}
