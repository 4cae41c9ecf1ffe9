//go:build linux

package recording_test

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// The program goes on only once the subscriber has heard its first region.
func TestLiveNotifiesWhileTheProgramRuns(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), native.Build(t, "gcc", "paced", "-fopenmp", "../test/e2e/testdata/paced.c"))
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	f, regions, proceed := xpti.New(), 0, sync.OnceValue(input.Close)
	f.Subscribe(subscriber.Func(func(stream.Notification) {
		regions++
		assert.NoError(t, proceed())
	}), subscriber.Options{Types: []stream.Type{stream.RegionEnd}, Kinds: []stream.Kind{ompt.Parallel}})

	path := filepath.Join(t.TempDir(), "trace")
	live, err := recording.Live(t.Context(), f, cmd, recording.Options{Output: path})
	require.NoError(t, err)
	assert.Equal(t, 20001, regions)
	assert.True(t, live.Complete)
	stored, err := recording.Replay(xpti.New(), path)
	require.NoError(t, err)
	assert.Equal(t, live, stored)
}
