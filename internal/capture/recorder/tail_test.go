package recorder

import (
	"bytes"
	"io"
	"math"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/format/tracefile"
)

// disk holds one file, which cannot grow past its room.
type disk struct {
	io.Seeker
	content []byte
	room    int
	changed func() // also in the middle of a write
}

func tailOnDisk(limits Limits) (*tail, *disk) {
	d := &disk{Seeker: new(bytes.Reader), content: tracefile.AppendHeader(nil, time.Unix(1, 0)), room: math.MaxInt, changed: func() {}}
	t := newTail(nil, limits)
	t.started, t.file = true, d
	return t, d
}

func (d *disk) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(d.content).ReadAt(p, at)
}

func (d *disk) WriteAt(p []byte, at int64) (n int, err error) {
	if fits := max(d.room-int(at), 0); fits < len(p) {
		p, err = p[:fits], syscall.ENOSPC
	}
	for part := range slices.Chunk(p, len(p)/2+1) {
		d.content = append(d.content, make([]byte, max(int(at)+n+len(part)-len(d.content), 0))...)
		n += copy(d.content[int(at)+n:], part)
		d.changed()
	}
	return n, err
}

func (d *disk) Truncate(size int64) error {
	d.content = d.content[:size]
	d.changed()
	return nil
}

func TestATailIsATraceInTheMiddleOfAnyWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, data := drawRun(t)
		limits := Limits{Size: rapid.Int64Range(MinSize, 30_000).Draw(t, "size"), Last: time.Hour}
		store, d := tailOnDisk(limits)
		killedAt := rapid.IntRange(0, len(run)-1).Draw(t, "killed at")
		for i, g := range run {
			d.changed = func() {
				require.LessOrEqual(t, int64(len(d.content)), limits.Size)
				if i != killedAt && i != len(run)-1 {
					return
				}
				if reader := readBack(t, d.content); reader.Damage() == "" {
					require.Equal(t, run[len(run)-1].last, int64(reader.Skipped)+reader.End())
					require.Equal(t, time.Duration(reader.Discarded)*time.Millisecond, reader.Skipped)
				}
			}
			require.NoError(t, store.add(g, data[i]))
		}
	})
}

// evenRun returns generations of a millisecond, each with an event at its start.
func evenRun(n int) (run []*generation) {
	for i := range int64(n) {
		g := &generation{number: uint32(i), first: i * 1e6, last: (i + 1) * 1e6, seal: tracefile.Seal, events: 1}
		g.blocks = []tracefile.Block{{Type: 99, First: g.first + 1, Last: g.first + 1, Body: make([]byte, 400)}}
		run = append(run, g)
	}
	run[n-1].seal = tracefile.FinalSeal
	return run
}

func TestALongTailSharesItsEntries(t *testing.T) {
	const last, generations = 20 * time.Second, 50_000
	store, d := tailOnDisk(Limits{Last: last})
	d.content = slices.Grow(d.content, 64<<20)
	for _, g := range evenRun(generations) {
		require.NoError(t, store.add(g, g.append(nil)))
		require.Less(t, len(store.kept), manyKept+100)
	}
	reader := readBack(t, d.content)
	assert.Empty(t, reader.Damage())
	assert.Equal(t, generations*time.Millisecond, reader.Skipped+time.Duration(reader.End()))
	assert.Equal(t, time.Duration(reader.Discarded)*time.Millisecond, reader.Skipped)
	assert.GreaterOrEqual(t, time.Duration(reader.End()), last)
	assert.LessOrEqual(t, time.Duration(reader.End()), last+generationAge)
}

func TestATailStaysWholeIfTheDiskHasNoRoomForWhatWaitsInMemory(t *testing.T) {
	store, d := tailOnDisk(Limits{Size: 10_000, Last: time.Hour})
	for _, g := range evenRun(21) {
		data := g.append(nil)
		if g.seal == tracefile.FinalSeal {
			require.Greater(t, store.inMemory, 2)
			d.room = len(d.content) + len(data) + 100
		}
		require.NoError(t, store.add(g, data))
	}
	reader := readBack(t, d.content)
	assert.Empty(t, reader.Damage())
	assert.Equal(t, int64(21e6), int64(reader.Skipped)+reader.End())
	assert.Equal(t, uint64(6), reader.Discarded)
}

func TestATailCountsBackFromTheLastEvent(t *testing.T) {
	store, d := tailOnDisk(Limits{Last: 8 * time.Millisecond})
	for _, g := range evenRun(21) {
		require.NoError(t, store.add(g, g.append(nil)))
	}
	assert.Equal(t, 12*time.Millisecond, readBack(t, d.content).Skipped)
}
