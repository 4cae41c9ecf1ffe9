//go:build linux

package recording_test

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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

// drive returns how many events the driver raised, and how many of them were replayed.
func drive(t *testing.T, mode string) (raised, replayed uint64, summary recording.Summary) {
	sources, err := filepath.Glob("../internal/capture/probe/runtime/*.c")
	require.NoError(t, err)
	driver := native.Build(t, "gcc", "driver",
		append(sources, "-O1", "-D_GNU_SOURCE", "-pthread", "-I../internal/capture/probe/runtime", "testdata/driver.c")...)
	var stdout strings.Builder
	cmd := exec.Command(driver, mode)
	cmd.Stdout = &stdout
	command, err := recording.Start(cmd, recording.Options{Output: filepath.Join(t.TempDir(), "trace"), BufferSize: 64 << 10})
	require.NoError(t, err)
	require.NoError(t, command.Wait(t.Context()))
	require.Zero(t, cmd.ProcessState.ExitCode())
	raised, err = strconv.ParseUint(stdout.String(), 10, 64)
	require.NoError(t, err)

	f, madeUp := xpti.New(), uint64(0)
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		// An end whose begin was made up is real; any other truncated one is not.
		if n.Truncated() && n.Type().IsBegin() {
			madeUp = n.ID()
		} else if !n.Truncated() || n.ID() == madeUp {
			replayed++
		}
	}), subscriber.Options{Streams: []string{ompt.Stream}})
	summary, err = recording.Replay(f, command.Path())
	require.NoError(t, err)
	return raised, replayed, summary
}

func TestEventsFromSignalHandlersAreWrittenOrCounted(t *testing.T) {
	raised, replayed, summary := drive(t, "handlers")
	assert.True(t, summary.Complete)
	assert.Positive(t, summary.Lost)
	assert.Equal(t, raised, replayed+summary.Lost)
}

func TestTheFirstSightOfAModuleNeedsNoMalloc(t *testing.T) {
	raised, replayed, summary := drive(t, "site")
	assert.True(t, summary.Complete)
	assert.Equal(t, raised, replayed)
}

func TestALockThatIsNeverReleasedHoldsNobodyForEver(t *testing.T) {
	t.Parallel()
	raised, replayed, summary := drive(t, "abandon")
	assert.Equal(t, []uint64{6, 4, 2}, []uint64{raised, replayed, summary.Lost})
}

func TestStringsAreInternedByContent(t *testing.T) {
	raised, replayed, summary := drive(t, "strings")
	assert.True(t, summary.Complete)
	assert.Equal(t, raised, replayed)
}

func TestAnOverwrittenRingIsReportedAndRecordingGoesOn(t *testing.T) {
	raised, replayed, summary := drive(t, "scribble")
	assert.False(t, summary.Complete)
	assert.Contains(t, summary.Notes[0], "overwrote a buffer")
	assert.Equal(t, raised, replayed)
}
