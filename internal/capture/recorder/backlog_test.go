package recorder

import (
	"bytes"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/metadata"
)

// gate is a writer that blocks until it is opened.
type gate struct {
	opened chan struct{}
	calls  atomic.Int32
	delay  time.Duration
	file   bytes.Buffer
}

func (g *gate) Write(data []byte) (int, error) {
	g.calls.Add(1)
	<-g.opened
	time.Sleep(g.delay)
	return g.file.Write(data)
}

const testBacklog = 256 << 10

// startImpatient returns a recorder with small limits, and a function that raises events of 1 KiB on four goroutines.
func startImpatient(out io.Writer, patience time.Duration) (l *Local, raise func(each int)) {
	r := New(out, clock.System, clock.System.Sample())
	r.backlog, r.sealBytes = backlog{limit: testBacklog, patience: patience}, testBacklog/4
	l = StartLocal(r)
	site := goprobe.New(ring.Settings{Bytes: 16 << 10}, l).Site(goprobe.Point{Stream: "s"})
	return l, func(each int) {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				random, noise := rand.NewChaCha8([32]byte{byte(i)}), make([]byte, 1024)
				for range each {
					_, _ = random.Read(noise)
					site.Write(0, 0, []metadata.Attr{metadata.NewKey("noise").Bytes(noise)})
				}
			})
		}
		group.Wait()
	}
}

// fates counts the events of a file, and those that it says were lost.
type fates struct{ written, lost, notes int }

func (f *fates) Define(_ uint32, r *record.Record) {
	if r.Kind() == record.Note {
		f.notes++
	}
}

func (f *fates) Records(_, _ uint32, run []record.Record) {
	for _, r := range run {
		switch r.Kind() {
		case goprobe.Notification:
			f.written++
		case record.Lost:
			f.lost += int(r.Arg(0))
		}
	}
}

func readFates(t *testing.T, file io.Reader) (f fates) {
	reader, err := tracefile.NewReader(file)
	require.NoError(t, err)
	require.NoError(t, reader.Read(&f))
	require.Empty(t, reader.Damage())
	return f
}

func TestAProgramRunsOnPastABlockedWriterAndItsLossesAreCounted(t *testing.T) {
	out := &gate{opened: make(chan struct{})}
	l, raise := startImpatient(out, 20*time.Millisecond)
	raise(2000)
	close(out.opened)
	require.NoError(t, l.Close())

	got := readFates(t, &out.file)
	assert.Equal(t, 8000, got.written+got.lost)
	assert.Greater(t, got.written, testBacklog>>10/2)
	assert.Less(t, got.written, 4000, "memory is bounded")
	assert.Equal(t, 1, got.notes)
}

func TestAProgramWaitsAgainOnceTheWriterIsBack(t *testing.T) {
	r := &Recorder{queue: make(chan *generation, 1), backlog: backlog{patience: time.Second}, writer: &writer{out: new(output)}}
	isBlockedAt := func(now time.Duration) bool {
		r.checkBacklog(int64(now))
		return r.backlog.isBlocked
	}
	r.queue <- nil
	assert.False(t, isBlockedAt(10*time.Second))
	assert.True(t, isBlockedAt(12*time.Second))
	<-r.queue
	assert.False(t, isBlockedAt(13*time.Second))
	r.queue <- nil
	assert.False(t, isBlockedAt(14*time.Second))
	r.writer.out.busySince.Store(clock.Monotonic() - int64(time.Second))
	assert.True(t, isBlockedAt(14*time.Second), "the writer has long been in one call")
}

func TestASlowWriterLosesNothing(t *testing.T) {
	out := &gate{opened: make(chan struct{}), delay: 5 * time.Millisecond}
	close(out.opened)
	l, raise := startImpatient(out, time.Minute)
	raise(250)
	require.NoError(t, l.Close())
	assert.Equal(t, fates{written: 1000}, readFates(t, &out.file))
}

func TestClosingGivesUpOnAStuckWriter(t *testing.T) {
	out := &gate{opened: make(chan struct{})}
	l, raise := startImpatient(out, 20*time.Millisecond)
	l.closePatience = 20 * time.Millisecond
	raise(500)
	err := l.Close()
	require.ErrorIs(t, err, ErrStuck)
	assert.Contains(t, err.Error(), "lacks up to 2000 events")
	assert.Zero(t, l.recorder.writer.unwritten.bytes.Load())

	close(out.opened)
	require.Eventually(t, func() bool { return l.recorder.writer.out.stuckFor() == 0 }, time.Minute, time.Millisecond)
	assert.Equal(t, int32(1), out.calls.Load())
}

func TestEachPieceOfALongWriteIsProgress(t *testing.T) {
	w := make(writes, 3)
	out := &output{to: w}
	n, err := out.Write(make([]byte, 2*outputPiece+1))
	require.NoError(t, err)
	assert.Equal(t, 2*outputPiece+1, n)
	assert.Equal(t, []int{outputPiece, outputPiece, 1}, []int{len(<-w), len(<-w), len(<-w)})
}
