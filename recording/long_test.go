package recording_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

func TestThisProcessKeepsToItsLimits(t *testing.T) {
	const events, limit = 50_000, 32 << 10
	number := metadata.NewKey("number")
	for _, last := range []time.Duration{0, time.Hour} {
		for _, mode := range []int{os.O_RDWR, os.O_WRONLY | os.O_APPEND} {
			path := filepath.Join(t.TempDir(), "trace")
			file := stream.Must(os.OpenFile(path, mode|os.O_CREATE, 0o644))
			f, said := xpti.New(), []string{}
			stop, err := recording.Self(f, file, recording.Options{MaxSize: limit, Last: last, Log: func(text string) { said = append(said, text) }})
			require.NoError(t, err)
			tick := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick")
			for i := range int64(events) {
				tick.Notify(number.Int(i))
			}
			require.NoError(t, stop())
			size := stream.Must(file.Seek(0, io.SeekCurrent))
			require.NoError(t, file.Close())
			assert.Len(t, stream.Must(os.ReadFile(path)), int(size))
			assert.True(t, limit/2 < size && size <= limit, size)

			reader := xpti.New()
			replayed := collect(reader)
			summary, err := recording.Replay(reader, path)
			require.NoError(t, err)
			assert.True(t, summary.Complete, summary.Notes)
			assert.Nil(t, summary.Exit)
			require.Len(t, *replayed, events-int(summary.Discarded))
			first := int64(summary.Discarded)
			if last == 0 {
				first = 0
				require.Len(t, said, 2)
				assert.Contains(t, said[1], fmt.Sprint(summary.Discarded))
			}
			assert.Equal(t, []bool{last == 0, last > 0}, []bool{summary.Unfinished, summary.Skipped > 0})
			for i, n := range *replayed {
				require.Equal(t, metadata.IntValue(first+int64(i)), n.Attrs().Get(number))
			}
		}
	}
}

func TestWhatPacksVeryWellIsStillRead(t *testing.T) {
	f, text := xpti.New(), metadata.NewKey("text").String(string(bytes.Repeat([]byte("x"), 100_000)))
	tick := f.NewStream("app", "1").Tracepoint(stream.Signal, "tick")
	replayed, _ := roundTrip(t, f, recording.Options{}, func() {
		for range 20 {
			tick.Notify(text)
		}
	})
	require.Len(t, replayed, 20)
	assert.Equal(t, metadata.Set{text}, replayed[19].Attrs())
}

func TestRealTracesSurviveACutOrAChangeAnywhere(t *testing.T) {
	paths, err := filepath.Glob("../adapter/*/testdata/*.weft")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		whole := stream.Must(os.ReadFile(path))
		for at := len(whole) - 1; at > 12; at -= 51 + len(whole)/40 {
			changed := bytes.Clone(whole)
			changed[at] ^= 0x40
			for _, content := range [][]byte{whole[:at], changed} {
				summary, err := readEveryWay(t, content, at%8 == 0)
				require.NoError(t, err)
				require.False(t, summary.Complete)
				require.Regexp(t, "truncated|damaged", fmt.Sprint(summary.Notes))
			}
		}
	}
}
