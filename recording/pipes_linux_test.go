package recording_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/xpti"
)

// pipe returns the path of one, and its other end.
func pipe(t *testing.T) (string, *os.File) {
	from, to, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { from.Close(); to.Close() })
	return fmt.Sprint("/proc/self/fd/", from.Fd()), to
}

func pipeOf(t *testing.T, file []byte) string {
	path, to := pipe(t)
	go func() {
		_, _ = to.Write(file) // a failure shows as a cut trace
		to.Close()
	}()
	return path
}

func TestAPipeHasItsPlaceInTheOrder(t *testing.T) {
	paths := writeJob(t)
	want, err := recording.Replay(xpti.New(), paths...)
	require.NoError(t, err)
	paths[0] = pipeOf(t, inCanonicalOrder[0].file())
	got, err := recording.ReplayEach(recording.ReplayOptions{}, replayUnheard, paths...)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAWindowOfAPipeIsThatOfTheFile(t *testing.T) {
	file, options := longRun(), recording.ReplayOptions{To: 1000}
	want, err := recording.ReplayWith(xpti.New(), options, writeFiles(t, file)...)
	require.NoError(t, err)
	got, err := recording.ReplayWith(xpti.New(), options, pipeOf(t, file))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAnErrorEndsAWorkerThatWaitsForAPipe(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	path, to := pipe(t)
	file := inCanonicalOrder[1].file()
	_, err := to.Write(file[:len(file)-tracefile.HeaderSize]) // and the rest never comes
	require.NoError(t, err)
	reading := make(chan struct{})
	_, err = recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		if file.Path == path {
			close(reading)
			return replayUnheard(file)
		}
		<-reading
		return nil, errors.New("failed")
	}, path, writeJob(t)[0])
	require.EqualError(t, err, "failed")
}
