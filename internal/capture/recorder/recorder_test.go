package recorder

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

// What a killed recorder loses is what its writer had yet to get.
func TestAnIdleWriterWaitsLessThanAFifthOfASecond(t *testing.T) {
	const promised = 200 * time.Millisecond
	r := &Recorder{queue: make(chan *generation, 1)}
	isAwaitedAt := func(age time.Duration) bool {
		r.cut.Nanos = int64(age)
		return r.isAwaited()
	}
	assert.False(t, isAwaitedAt(IdlePoll))
	assert.True(t, isAwaitedAt(promised-2*IdlePoll), "that leaves one pass to notice, and as long to write")

	r.queue <- new(generation)
	assert.False(t, isAwaitedAt(promised), "instalments would only fill the queue of a slow disk")
}

// writes hands each write to the test.
type writes chan []byte

func (w writes) Write(data []byte) (int, error) {
	w <- bytes.Clone(data)
	return len(data), nil
}

// census counts the strings and events of a file.
type census struct{ strings, events int }

const anEvent record.Kind = 0x100

func (c *census) Define(_ uint32, r *record.Record) {
	if r.Kind() == record.String {
		c.strings++
	}
}

func (c *census) Records(_, _ uint32, run []record.Record) {
	for _, r := range run {
		if r.Kind() == anEvent {
			c.events++
		}
	}
}

func TestAFlightRecorderWritesAsPromptly(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "trace"))
	require.NoError(t, err)
	defer file.Close()
	r := New(file, clock.System, clock.System.Sample())
	r.Limit(Limits{Last: time.Hour})
	r.sealAge = time.Hour
	r.Note("so that there is a generation")
	time.Sleep(promptAge)
	r.Pass(func() {})
	assert.Equal(t, uint32(1), r.current.number, "and whole generations")
	require.NoError(t, r.Close())
}

func TestInstalmentsCanBeReadAtOnceAndRepeatNoName(t *testing.T) {
	out := make(writes)
	r := New(out, clock.System, clock.System.Sample())
	r.sealAge = time.Hour
	control, definitions := newRing(t)
	events, thread := newRing(t)
	r.AddProcess(1, "slow", control).AddRing(events)
	put(definitions, record.NewHeader(record.String, 1, 0)|record.HasBlob, []byte("name"), 1)
	put(thread, record.NewHeader(record.TrackStart, 0, 0), nil)

	file := <-out
	readOn := func() (c census, damage string) {
		file = append(file, <-out...)
		reader, err := tracefile.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		require.NoError(t, reader.Read(&c))
		return c, reader.Damage()
	}
	raise := func() census {
		put(thread, record.NewHeader(anEvent, 0, 1), nil)
		time.Sleep(promptAge)
		r.Pass(func() {})
		c, _ := readOn()
		return c
	}
	assert.Equal(t, census{strings: 1, events: 1}, raise())
	assert.Equal(t, census{strings: 1, events: 2}, raise())
	r.sealAge = 0
	assert.Equal(t, census{strings: 1, events: 3}, raise())
	r.sealAge = time.Hour
	assert.Equal(t, census{strings: 2, events: 4}, raise(), "the next generation has its own")

	closed := make(chan error)
	go func() { closed <- r.Close() }()
	all, damage := readOn()
	require.NoError(t, <-closed)
	assert.Equal(t, census{strings: 2, events: 4}, all)
	assert.Empty(t, damage)
}
