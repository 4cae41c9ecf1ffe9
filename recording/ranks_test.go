package recording_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// Damage can take the block that named a process, which the next generation names again.
func TestAProcessIsLeftOutOnceItsRankIsKnown(t *testing.T) {
	const pid, rank, ranks = 7, 1, 2
	path := filepath.Join(t.TempDir(), "late.weft")
	require.NoError(t, os.WriteFile(path, craft(func(c *crafted) {
		c.define(record.String, "app\x001", appStream)
		c.notify(appStream, stream.Signal)
		c.seal(tracefile.Seal, 0)
		c.define(record.Process, "late\x00host", pid, rank+1, ranks)
		c.notify(appStream, stream.Signal)
		c.notify(appStream, stream.Signal)
		c.add(tracefile.Definitions, 2, 0, definition(record.Process, "chosen\x00host", pid+1, 1, ranks))
	}), 0o644))

	summary, err := recording.ReplayWith(xpti.New(), recording.ReplayOptions{Ranks: func(r int) bool { return r != rank }}, path)
	require.NoError(t, err)
	assert.Equal(t, uint64(1), summary.Notifications)
}

func only(rank int) recording.ReplayOptions {
	return recording.ReplayOptions{Ranks: func(r int) bool { return r == rank }}
}

func TestTheFilesOfOtherRanksAreNotReplayed(t *testing.T) {
	paths := writeJob(t)
	var replayed []string
	summary, err := recording.ReplayEach(only(0), func(file *recording.File) (func() error, error) {
		return func() error { replayed = append(replayed, file.Path); return nil }, file.Replay(xpti.New())
	}, paths...)
	require.NoError(t, err)
	assert.Equal(t, paths[:1], replayed)
	assert.Equal(t, time.Unix(1, 0), summary.Start, "times are those of the whole job")
	assert.Equal(t, []string{"a note of {0 90 z 19}", "rank 0 was killed by SIGTERM"}, summary.Notes)

	_, inOrder := hear(t, only(0), paths...)
	assert.Equal(t, summary, inOrder)

	_, err = recording.ReplayEach(only(3), replayUnheard, paths...)
	require.ErrorContains(t, err, "no process in these traces has a rank that was asked for")
}

func TestARankThatStartsLateInASharedFileIsFound(t *testing.T) {
	heard, summary := hear(t, only(1), writeFiles(t, longRun())...)
	assert.Len(t, heard, 5*1000)
	assert.True(t, summary.Complete)
}

func TestTheBlocksOfOtherRanksAreNotDecoded(t *testing.T) {
	paths := writeFiles(t, craft(func(c *crafted) {
		c.startProcess(1, 0)
		c.startProcess(2, 1)
		c.signal(2, 10)
		c.flush()
		c.file = (&tracefile.Block{Type: tracefile.Records, Process: 1, Track: 1, Body: []byte("\x01no records")}).Append(c.file)
		c.blocks++
	}))
	_, summary := hear(t, only(0), paths...)
	assert.False(t, summary.Complete)
	heard, summary := hear(t, only(1), paths...)
	assert.True(t, summary.Complete)
	assert.Len(t, heard, 10)
}

func TestARankThatIsNotFoundMayBeThatOfADamagedFile(t *testing.T) {
	const notFound = "no process in these traces has a rank that was asked for"
	other := member{rank: 0, pid: 1}.file()
	paths := writeFiles(t, other, nil, other[:tracefile.HeaderSize])
	folder := filepath.Dir(paths[0])

	_, err := recording.ReplayEach(only(1), replayUnheard, folder)
	require.ErrorContains(t, err, notFound+", but not all could be read ("+paths[1]+": the file is empty) ("+paths[2]+": the file is truncated")
	_, inOrder := recording.ReplayWith(xpti.New(), only(1), folder)
	assert.Equal(t, err, inOrder)

	many := writeFiles(t, other, nil, nil, nil, nil, nil)
	_, err = recording.ReplayEach(only(1), replayUnheard, filepath.Dir(many[0]))
	require.ErrorContains(t, err, "the file is empty), and 2 more")

	_, err = recording.ReplayEach(only(1), replayUnheard, paths[0])
	require.EqualError(t, err, notFound)
}
