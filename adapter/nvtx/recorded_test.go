package nvtx_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/nvtx"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// The trace is of test/e2e/testdata/nvtx/phases.py, with Python 3.11 and nvtx 0.2.15.
func TestRecordedTrace(t *testing.T) {
	f, got := xpti.New(), make(map[string]int)
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		assert.Equal(t, nvtx.Stream, n.Stream().Name())
		assert.False(t, n.Inferred(), n.Name())
		if n.Type().IsEnd() {
			got["ends"]++
			return
		}
		text := fmt.Sprint(n.Kind(), " ", n.Name())
		for _, attr := range n.Attrs() {
			text += fmt.Sprintf(" %s=%v", attr.Key.Name(), attr.Value)
		}
		got[text]++
	}), subscriber.Options{})
	summary, err := recording.Replay(f, "testdata/phases.weft")
	require.NoError(t, err)
	assert.True(t, summary.Complete)
	assert.Equal(t, map[string]int{
		"range träin category=phase payload=3": 1,
		"range step domain=model":              4,
		"mark loss domain=model payload=0.5":   4,
		"range fails":                          1,
		"async_range request":                  1,
		"ends":                                 7,
	}, got)
}
