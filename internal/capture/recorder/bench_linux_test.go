package recorder

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
)

// thread writes what a probe would, with stamps as far apart as a program that does little else gives them.
type thread struct {
	ring    ring.Writer
	random  *rand.PCG
	ticks   uint64
	lastID  uint64
	records int
	words   int
}

func (t *thread) write(h record.Header, blob []byte, args []uint64) {
	const leastGap, jitter = 20, 16 // nanoseconds
	words := ring.Words(len(args), blob)
	if ok, _ := t.ring.MakeRoom(words); !ok {
		panic("the ring is full")
	}
	t.work(leastGap + t.random.Uint64()%jitter)
	t.ring.Put(h, t.ticks, args, blob)
	t.records++
	t.words += words
}

func (t *thread) emit(kind record.Kind, site uint32, args ...uint64) {
	t.write(record.NewHeader(kind, len(args), site), nil, args)
}

// emitRefs is for a record whose first arguments are IDs of definitions.
func (t *thread) emitRefs(kind record.Kind, site uint32, refs int, args ...uint64) {
	t.write(record.NewHeader(kind, len(args), site)|record.Header(refs)<<24, nil, args)
}

func (t *thread) work(nanoseconds uint64) { t.ticks += nanoseconds }

func (t *thread) newID() uint64 {
	t.lastID++
	return 1<<16 + t.lastID
}

// split is that of bench/native/tasks.c.
func (t *thread) split(self uint64, depth int) {
	const create, schedule, complete, switched = 0x113, 0x115, 1, 7
	if depth == 0 {
		t.work(2000)
		return
	}
	left, right := t.newID(), t.newID()
	t.emit(create, 1, left, 4, 0)
	t.emit(create, 2, right, 4, 0)
	t.sync(3, 5, func() {
		for _, task := range []uint64{right, left} {
			t.work(t.random.Uint64() % 150)
			t.emit(schedule, 0, self, switched, task)
			t.split(task, depth-1)
			t.emit(schedule, 0, task, complete, self)
		}
	})
}

func (t *thread) sync(site uint32, kind uint64, wait func()) {
	t.emit(0x107, site, kind)
	t.emit(0x109, 0)
	wait()
	t.emit(0x10a, 0)
	t.emit(0x108, 0, kind)
}

// mixedRegion is that of bench/native/regions.c.
func (t *thread) mixedRegion() {
	const lock = 0x7f12_3456_7890
	region, task := t.newID(), t.newID()
	t.work(100)
	t.emit(0x103, 1, region, 1, 1<<31|2)
	t.emit(0x105, 0, region, 1, 0, 2)
	t.emit(0x10e, 2, 11, 2)
	t.emit(0x110, 0, 3, 0, 2)
	t.emit(0x10f, 0, 11)
	t.sync(3, 8, func() {})
	t.emit(0x119, 4, 5, lock, 0, 2)
	t.emit(0x11a, 0, 5, lock)
	t.emit(0x11b, 0, 5, lock)
	t.emit(0x113, 5, task, 1<<27|4, 0)
	t.emit(0x115, 0, 0, 7, task)
	t.emit(0x115, 0, task, 1, 0)
	t.sync(6, 5, func() {})
	t.emit(0x106, 0, 2)
	t.emit(0x104, 0, region)
}

func (t *thread) goSpan() {
	id := t.newID()
	t.emit(0x200, 1, 7, id)
	t.emit(0x200, 2, 7, id)
}

var attributes = []byte("\x05route\x01\x09/checkout\x05items\x02\x06")

func (t *thread) goSpanWithAttributes() {
	id := t.newID()
	t.write(record.NewHeader(0x200, 3, 1)|record.HasBlob, attributes, []uint64{7, id, id - t.lastID%10})
	t.emit(0x200, 2, 7, id)
}

// xptiScopes have a name each, out of a few.
func (t *thread) xptiScopes() {
	for name := range uint64(4) {
		id := t.newID()
		t.emitRefs(0x400, 1, 4, 2+name, 6, 0, 0, 12, 40+name, id)
		t.emitRefs(0x400, 1, 4, 2+name, 6, 0, 0, 13, 40+name, id)
	}
}

func (t *thread) kernels() {
	for name := range uint32(16) {
		id := t.newID()
		t.emit(0x307, 1+name, id, 1<<34)
		t.emit(0x30b, 0, id, 0x307)
	}
}

func (t *thread) message() {
	const comm = 7
	request := t.newID()
	t.work(t.random.Uint64() % 150)
	t.emitRefs(0x602, 1, 2, 4, comm, 2, request, 0, 7)
	t.emit(0x608, 0)
	t.emitRefs(0x601, 2, 2, 5, comm, 1, 0, 0, 7, 8, t.lastID)
	t.emit(0x608, 0)
	t.emitRefs(0x604, 3, 2, 6, 0, 3, request)
	t.emitRefs(0x609, 0, 1, comm, 1, request, 0, 7, 8, t.lastID)
}

// BenchmarkRecording takes records from a ring to a file, half a ring at a time, as when a
// probe wakes the recorder. Its figure is the CPU time of all but the filling of the ring.
func BenchmarkRecording(b *testing.B) {
	for _, program := range []struct {
		name string
		step func(*thread)
	}{
		{"tasks", func(t *thread) { t.split(0, 8) }},
		{"mixed", (*thread).mixedRegion},
		{"go", (*thread).goSpan},
		{"attributes", (*thread).goSpanWithAttributes},
		{"xpti", (*thread).xptiScopes},
		{"kokkos", (*thread).kernels},
		{"mpi", (*thread).message},
	} {
		b.Run(program.name, func(b *testing.B) { benchmarkRecording(b, program.step) })
	}
}

func benchmarkRecording(b *testing.B, step func(*thread)) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	file, err := os.Create(filepath.Join(b.TempDir(), "trace"))
	require.NoError(b, err)
	defer file.Close()
	r := New(file, clock.System, clock.System.Sample())
	control, _ := newRingOf(b, 4096)
	events, writer := newRingOf(b, ring.DefaultBytes)
	r.AddProcess(1, "bench", control).AddRing(events)
	t := &thread{ring: *writer, random: rand.NewPCG(1, 1), ticks: clock.System.Ticks()}
	t.emit(record.TrackStart, 0)

	var filling time.Duration
	start := cpuTime(b, unix.CLOCK_PROCESS_CPUTIME_ID)
	for b.Loop() {
		before := cpuTime(b, unix.CLOCK_THREAD_CPUTIME_ID)
		t.ticks = clock.System.Ticks()
		for t.words = 0; 8*t.words < ring.DefaultBytes/2; {
			step(t)
		}
		time.Sleep(time.Duration(t.ticks - clock.System.Ticks()))
		filling += cpuTime(b, unix.CLOCK_THREAD_CPUTIME_ID) - before
		r.Pass(func() {})
	}
	require.NoError(b, r.Close())
	took := cpuTime(b, unix.CLOCK_PROCESS_CPUTIME_ID) - start - filling

	require.EqualValues(b, t.records-1, r.Totals().Events)
	info, err := file.Stat()
	require.NoError(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took)/float64(t.records), "ns/record")
	b.ReportMetric(float64(info.Size())/float64(t.records), "B/record")
}

func cpuTime(b *testing.B, clockID int32) time.Duration {
	var now unix.Timespec
	require.NoError(b, unix.ClockGettime(clockID, &now))
	return time.Duration(now.Nano())
}
