package recording_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// replayPaired requires that every begin gets its end, unless the file is refused.
func replayPaired(t *testing.T, options recording.ReplayOptions, file []byte) error {
	pairs := &pairing{open: make(map[pairKey]int)}
	f := xpti.New()
	f.Subscribe(pairs, subscriber.Options{})
	_, err := recording.ReplayWith(f, options, writeFiles(t, file)...)
	if err == nil {
		require.Empty(t, pairs.open)
		require.Zero(t, pairs.strays)
	}
	return err
}

// FuzzParts takes a window, a rank and a cut of any file.
func FuzzParts(f *testing.F) {
	paths, err := filepath.Glob("../adapter/*/testdata/*.weft")
	require.NoError(f, err)
	for _, path := range paths {
		f.Add(stream.Must(os.ReadFile(path)), uint32(1))
	}
	f.Add(longRun(), uint32(25_000))
	f.Fuzz(func(t *testing.T, file []byte, at uint32) {
		file = bytes.Clone(file)
		mendChecksums(file)
		to := time.Duration(at) + 1
		if replayPaired(t, recording.ReplayOptions{}, file) != nil {
			return
		}
		require.NoError(t, replayPaired(t, recording.ReplayOptions{To: to}, file))
		_ = replayPaired(t, only(1), file) // the file need not have that rank

		reader, err := tracefile.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		var cut bytes.Buffer
		_, err = reader.Cut(&cut, to/2, to)
		if _, isOutside := errors.AsType[*tracefile.OutsideError](err); !isOutside {
			require.NoError(t, err)
			require.NoError(t, replayPaired(t, recording.ReplayOptions{}, cut.Bytes()))
		}
	})
}
