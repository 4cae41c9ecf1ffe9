package recording_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// forcedCollections records three and a mark. It returns how many the trace has, and checks that they disturb nobody.
func forcedCollections(t *testing.T, f *xpti.Framework, options recording.Options) (forced float64) {
	heard := 0
	count := subscriber.Func(func(stream.Notification) { heard++ })
	defer f.Subscribe(count, subscriber.Options{}).Detach()
	var trace bytes.Buffer
	stop, err := recording.Self(f, &trace, options)
	require.NoError(t, err)
	f.NewStream("app", "1").Tracepoint(stream.Signal, "mark").Notify()
	for range 3 {
		runtime.GC()
	}
	require.NoError(t, stop())
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, trace.Bytes(), 0o644))

	reader := xpti.New()
	reader.Subscribe(count, subscriber.Options{})
	reader.Subscribe(subscriber.Func(func(n stream.Notification) {
		value, _ := n.Attrs().Get(stream.KeyValue).Float()
		forced += value
	}), subscriber.Options{Streams: []string{goruntime.Stream}, Types: []stream.Type{stream.Counter}, Names: []string{goruntime.Forced}})
	summary, err := recording.Replay(reader, path)
	require.NoError(t, err)
	assert.Equal(t, 2, heard, "the mark, live and replayed")
	assert.EqualValues(t, 1, summary.Notifications)
	return forced
}

func TestTheRuntimeIsHeardOnlyByThoseWhoAsk(t *testing.T) {
	named := recording.Options{Only: []string{"app", goruntime.Stream}}
	assert.InDelta(t, 3, forcedCollections(t, xpti.Default(), recording.Options{}), 0)
	assert.InDelta(t, 3, forcedCollections(t, xpti.New(), named), 0)
	assert.Zero(t, forcedCollections(t, xpti.New(), recording.Options{}))
	assert.Zero(t, forcedCollections(t, xpti.Default(), recording.Options{Exclude: []string{goruntime.Stream}}))
	synctest.Test(t, func(t *testing.T) { assert.InDelta(t, 3, forcedCollections(t, xpti.New(), named), 0) })
}
