package recording_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

const unranked = -1

// member is the file of one process of a job of eight.
type member struct {
	rank, startsAt int
	host           string
	pid            int
}

func (m member) file() []byte {
	file := craft(func(c *crafted) {
		c.seal(tracefile.Seal, 0) // the process is not in the first generation
		c.define(record.Process, "app\x00"+m.host, uint64(m.pid), uint64(m.rank+1), 8)
		c.define(record.Note, fmt.Sprint("a note of ", m), 0)
		c.define(record.Only, fmt.Sprint("stream", m.pid%3), 0)
		c.define(record.Exit, []string{"", "SIGTERM", "SIGSEGV"}[m.pid%3], uint64(m.pid%3*m.pid))
		times(m.pid, func(c *crafted, _ int) { c.notify(appStream, stream.Signal) })(c)
		c.put(1, 1, record.Lost, 0, 2)
	})
	return startingAt(time.Unix(1, int64(m.startsAt)), file)
}

func startingAt(start time.Time, file []byte) []byte {
	return append(tracefile.AppendHeader(nil, start), file[tracefile.HeaderSize:]...)
}

// inCanonicalOrder has each part of the order decide once, against all the later ones.
var inCanonicalOrder = []member{
	{0, 90, "z", 19}, {1, 80, "z", 18}, {1, 85, "a", 17}, {1, 85, "b", 10}, {1, 85, "b", 11}, {7, 0, "a", 5}, {unranked, 0, "a", 4},
}

// writeFiles gives them names that sort the other way round.
func writeFiles(t *testing.T, files ...[]byte) (paths []string) {
	folder := t.TempDir()
	for i, file := range files {
		paths = append(paths, filepath.Join(folder, fmt.Sprintf("%04d.weft", len(files)-i)))
		require.NoError(t, os.WriteFile(paths[i], file, 0o644))
	}
	return paths
}

func writeJob(t *testing.T) []string {
	var files [][]byte
	for _, m := range inCanonicalOrder {
		files = append(files, m.file())
	}
	return writeFiles(t, files...)
}

func replayUnheard(file *recording.File) (func() error, error) { return nil, file.Replay(xpti.New()) }

func describeAll(heard []stream.Notification) (lines []string) {
	for _, n := range heard {
		lines = append(lines, fmt.Sprint(n.Track().Process.PID, n.Time(), n.Type(), n.Truncated()))
	}
	return lines
}

func TestReplayEachGivesWhatReplayDoesInTheCanonicalOrder(t *testing.T) {
	paths := writeJob(t)
	f := xpti.New()
	heard := collect(f)
	want, err := recording.Replay(f, paths...)
	require.NoError(t, err)
	require.Equal(t, uint64(14), want.Lost)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := rand.New(rand.NewPCG(1, 2))
	for _, cores := range []int{1, 2, 3, 16} {
		runtime.GOMAXPROCS(cores)
		shuffled := slices.Clone(paths)
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		var merged []string
		var all []stream.Notification
		got, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
			f := xpti.New()
			heard := collect(f)
			return func() error {
				assert.Len(t, merged, file.Index)
				assert.Equal(t, want.Start, file.Start)
				merged = append(merged, file.Path)
				all = append(all, *heard...)
				return nil
			}, file.Replay(f)
		}, shuffled...)
		require.NoError(t, err)
		assert.Equal(t, paths, merged)
		assert.Equal(t, want, got)
		assert.Equal(t, describeAll(*heard), describeAll(all))
	}
}

func TestReplayEachReturnsTheFirstErrorInItsOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var merges int
	var running atomic.Int64
	laterFailed := make(chan struct{})
	_, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		running.Add(1)
		defer running.Add(-1)
		switch file.Index {
		case 2:
			<-laterFailed
			return nil, errors.New("earlier")
		case 3:
			defer close(laterFailed)
			return nil, errors.New("later")
		}
		return func() error { merges++; return nil }, file.Replay(xpti.New())
	}, writeJob(t)...)
	require.EqualError(t, err, "earlier")
	assert.Equal(t, 2, merges)
	assert.Zero(t, running.Load())

	_, err = recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		return func() error { return fmt.Errorf("merge %d", file.Index) }, nil
	}, writeJob(t)...)
	require.EqualError(t, err, "merge 0")
}

func TestReplayEachPanicsOnTheCallingGoroutine(t *testing.T) {
	paths, cause := writeJob(t), errors.New("a subscriber's mistake")
	defer func() {
		err, _ := recover().(error)
		require.ErrorIs(t, err, cause)
		assert.Contains(t, err.Error(), "each_test.go", "it has the worker's stack")
	}()
	_, _ = recording.ReplayEach(recording.ReplayOptions{}, func(*recording.File) (func() error, error) { panic(cause) }, paths...)
}

func TestAFileIsReplayedOnce(t *testing.T) {
	summary, err := recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		err := file.Replay(xpti.New())
		assert.ErrorContains(t, file.Replay(xpti.New()), "replayed already")
		return nil, err
	}, writeJob(t)[0])
	require.NoError(t, err)
	assert.Equal(t, uint64(2), summary.Lost)
}

func TestReplayEachTellsItsProgress(t *testing.T) {
	paths := writeJob(t)
	var want int64
	for _, m := range inCanonicalOrder {
		want += int64(len(m.file()))
	}
	var reads []int64
	_, err := recording.ReplayEach(recording.ReplayOptions{Progress: func(read, size int64) {
		assert.Equal(t, want, size)
		reads = append(reads, read)
	}}, replayUnheard, paths...)
	require.NoError(t, err)
	assert.IsNonDecreasing(t, reads)
	assert.Equal(t, want, reads[len(reads)-1])
}

func TestNoLimitAddsUpOverFiles(t *testing.T) {
	var files [][]byte
	for file := range 2 {
		files = append(files, craft(times(adapter.Streams.Most, func(c *crafted, i int) {
			name := fmt.Sprint(file, "-", i)
			c.define(record.String, name, uint64(i))
			c.define(record.Only, name, 0)
			c.notify(i, stream.Signal)
		})))
	}
	summary, _, err := replayCrafted(t, xpti.New(), files...)
	require.NoError(t, err)
	assert.Len(t, summary.Only, 2*adapter.Streams.Most)

	tooMany := craft(times(adapter.Filters.Most+1, func(c *crafted, i int) { c.define(record.Only, fmt.Sprint(i), 0) }))
	_, err = recording.ReplayEach(recording.ReplayOptions{}, func(file *recording.File) (func() error, error) {
		_ = file.Replay(xpti.New()) // to ignore the error does not hide it
		return nil, nil
	}, writeFiles(t, files[0], tooMany)...)
	require.ErrorIs(t, err, &adapter.Filters)
}

func TestASmallFileTakesLittleMemory(t *testing.T) {
	const files = 256
	paths := writeFiles(t, slices.Repeat([][]byte{inCanonicalOrder[0].file()}, files)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := recording.ReplayEach(recording.ReplayOptions{}, replayUnheard, paths...)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, (after.TotalAlloc-before.TotalAlloc)/files, uint64(200<<10))
}
