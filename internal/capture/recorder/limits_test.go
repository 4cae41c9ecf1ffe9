package recorder

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	_ "github.com/weft/weft/internal/seeded"
)

// drawRun returns generations of one event each, a millisecond long, and their bytes. The
// blocks are of a type that readers skip.
func drawRun(t *rapid.T) (run []*generation, data [][]byte) {
	sizes := rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 600), rapid.IntRange(0, 5000)), 1, 60).Draw(t, "sizes")
	for i, size := range sizes {
		g := &generation{number: uint32(i), first: int64(i) * 1e6, last: int64(i+1) * 1e6, seal: tracefile.Seal, events: 1}
		if g.blocks = []tracefile.Block{{Type: 99, Last: g.last, Body: bytes.Repeat([]byte{byte(i)}, size)}}; i == len(sizes)-1 {
			g.seal = tracefile.FinalSeal
		}
		run, data = append(run, g), append(data, g.append(nil))
	}
	return run, data
}

// joinSome makes instalments of some generations.
func joinSome(t *rapid.T, run []*generation, data [][]byte) {
	for i, g := range run {
		if g.seal == tracefile.Seal && rapid.Bool().Draw(t, "is an instalment") {
			g.seal = noSeal
		}
		if i > 0 {
			if before := run[i-1]; before.seal == noSeal {
				g.number, g.first, g.earlier = before.number, before.first, before.unsealed
			} else {
				g.number = before.number + 1
			}
		}
		data[i] = g.append(nil)
	}
}

func readBack(t require.TestingT, file []byte) *tracefile.Reader {
	reader, err := tracefile.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	require.NoError(t, reader.Read(make(kindsByTrack)))
	return reader
}

func TestAFullFileKeepsTheStartAndCountsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, data := drawRun(t)
		joinSome(t, run, data)
		file, said := bytes.NewBuffer(tracefile.AppendHeader(nil, time.Unix(1, 0))), 0
		h := &head{out: file, size: tracefile.HeaderSize, limits: Limits{Size: rapid.Int64Range(MinSize, 30_000).Draw(t, "limit"), Full: func() { said++ }}}
		for i, g := range run {
			require.NoError(t, h.add(g, data[i]))
		}
		kept := len(run) - int(h.missed)
		require.LessOrEqual(t, int64(file.Len()), h.limits.Size)
		require.True(t, bytes.HasPrefix(file.Bytes()[tracefile.HeaderSize:], slices.Concat(data[:kept]...)))
		require.Equal(t, min(int(h.missed), 1), said)
		if kept < len(run) {
			require.Greater(t, int64(file.Len()+len(data[kept])), h.limits.Size-h.limits.Size/sizeParts-endRoom, "it stopped early")
		}
		reader := readBack(t, file.Bytes())
		require.Empty(t, reader.Damage())
		require.Equal(t, int64(kept)*1e6, reader.End())
	})
}

func TestATailIsTheNewestThatFitsAndAlwaysATrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	rapid.Check(t, func(t *rapid.T) {
		run, data := drawRun(t)
		limits := Limits{
			Size: rapid.OneOf(rapid.Just[int64](0), rapid.Int64Range(MinSize, 30_000)).Draw(t, "size"),
			Last: time.Duration(rapid.IntRange(1, 70).Draw(t, "last")) * time.Millisecond,
		}
		header := tracefile.AppendHeader(nil, time.Unix(1, 0))
		file, err := os.Create(path)
		require.NoError(t, err)
		defer file.Close()
		_, err = file.Write(header)
		require.NoError(t, err)
		pipe := bytes.NewBuffer(slices.Clone(header))
		inFile, inMemory := newTail(&output{to: file}, limits), newTail(&output{to: pipe}, limits)
		var content []byte
		killedAt := rapid.IntRange(0, len(run)-1).Draw(t, "killed at")
		for i, g := range run {
			require.NoError(t, inFile.add(g, data[i]))
			require.NoError(t, inMemory.add(g, data[i]))
			content, err = os.ReadFile(path)
			require.NoError(t, err)
			require.LessOrEqual(t, int64(len(content)), min(inFile.room, 2*(inFile.onDisk+inFile.held))+prefixSize)
			if i != killedAt && i != len(run)-1 {
				continue
			}
			reader := readBack(t, content)
			require.NotContains(t, reader.Damage(), "damaged")
			require.Equal(t, g.last, int64(reader.Skipped)+reader.End())
			require.Equal(t, time.Duration(reader.Discarded)*time.Millisecond, reader.Skipped)
		}
		require.Equal(t, pipe.Bytes(), content)
		reader := readBack(t, content)
		require.Empty(t, reader.Damage())
		first := int(reader.Discarded)
		require.True(t, bytes.HasSuffix(content, slices.Concat(data[first:]...)))
		require.LessOrEqual(t, time.Duration(reader.End()), limits.Last)
		if first > 0 && time.Duration(reader.End()) < limits.Last {
			require.Greater(t, int64(len(content)+len(data[first-1])), limits.Size, "more would have fitted")
			require.NotZero(t, limits.Size)
		}
	})
}

func newRing(t *testing.T) (*ring.Reader, *ring.Writer) { return newRingOf(t, 64<<10) }

func newRingOf(t testing.TB, bytes int) (*ring.Reader, *ring.Writer) {
	size := ring.HeaderSize + bytes
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, size/8)[0])), size)
	reader, err := ring.NewReader(memory, func() {})
	require.NoError(t, err)
	writer, err := ring.NewWriter(memory)
	require.NoError(t, err)
	return reader, &writer
}

func put(w *ring.Writer, h record.Header, blob []byte, args ...uint64) {
	if ok, _ := w.MakeRoom(ring.Words(len(args), blob)); !ok {
		panic("the ring is full")
	}
	w.Put(h, clock.System.Ticks(), args, blob)
}

// Each round has a process come and go, with its strings and modules, and threads of one that stays.
func TestMemoryFollowsOnlyWhatIsAlive(t *testing.T) {
	for _, limits := range []Limits{{}, {Size: 64 << 10, Full: func() {}}, {Size: 64 << 10, Last: time.Hour}, {Last: time.Millisecond}} {
		r := New(io.Discard, clock.System, clock.System.Sample())
		r.Limit(limits)
		control, _ := newRing(t)
		events, lasting := newRing(t)
		r.AddProcess(1, "stays", control).AddRing(events)
		heapAfter := func(rounds int) int64 {
			for range rounds {
				control, definitions := newRing(t)
				events, brief := newRing(t)
				p := r.AddProcess(2, "goes", control)
				p.AddRing(events)
				put(brief, record.NewHeader(record.TrackStart, 0, 0), nil)
				for id := uint32(1); id <= 50; id++ {
					put(definitions, record.NewHeader(record.String, 1, 0)|record.HasBlob, fmt.Append(nil, "name ", id), uint64(id))
					put(definitions, record.NewHeader(record.Module, 1, 0)|record.HasBlob, []byte("module"), uint64(id))
					put(brief, record.NewHeader(0x100, 0, id), nil)
					put(lasting, record.NewHeader(record.TrackStart, 0, 0), nil)
					for range 10 {
						put(lasting, record.NewHeader(0x100, 1, 0), nil, uint64(id))
					}
					put(lasting, record.NewHeader(record.TrackEnd, 0, 0), nil)
				}
				p.Exited()
				for r.Flush(); r.Pass(func() {}) || len(r.queue) > 0; {
					runtime.Gosched()
				}
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // a pool outlasts one
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		early, late := heapAfter(50), heapAfter(500)
		require.NoError(t, r.Close())
		assert.Equal(t, Totals{Events: 550 * 550}, r.Totals())
		assert.Less(t, late-early, int64(256<<10), "that is a byte for each event, or 10 for each thread; %+v", limits)
	}
}

func TestAProcessHoldsOnlySoManyFilesOfModules(t *testing.T) {
	r := New(io.Discard, clock.System, clock.System.Sample())
	control, _ := newRing(t)
	p := r.AddProcess(1, "loads", control)
	var files []*os.File
	for id := range uint32(maxModuleFiles + 10) {
		file, err := os.Open(os.DevNull)
		require.NoError(t, err)
		p.AddModuleFile(id, file)
		files = append(files, file)
	}
	r.Note("so that there is a generation")
	r.Flush()
	for r.Pass(func() {}) {
		continue
	}
	closed := func(i int) bool { _, err := files[i].Stat(); return err != nil }
	assert.Eventually(t, func() bool { return closed(9) }, time.Minute, time.Millisecond)
	assert.False(t, closed(10))
	require.NoError(t, r.Close())
}
