package sampler

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler/perf"
	"github.com/weft/weft/internal/capture/unwind"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
)

// These are beyond any that Linux gives, so /proc says nothing of them.
const parentPID, childPID, otherTID = 1<<23 + 1, 1<<23 + 2, 1<<23 + 3

// testSampler has a program that began at time 1.
func testSampler(t *testing.T) *Sampler {
	s := newSampler(Config{Hz: 1000})
	t.Cleanup(s.Close)
	s.tell(perf.Exec, 1, parentPID, parentPID)
	return s
}

// tell takes the first thread of parentPID for the parent.
func (s *Sampler) tell(kind perf.Kind, at int64, pid, tid int) {
	s.take(&perf.Event{Kind: kind, Time: at, PID: pid, TID: tid, ParentPID: parentPID, ParentTID: parentPID, Name: fmt.Sprint("at ", at), Count: 5})
}

// written is what a file has.
type written struct {
	definitions map[record.Kind]int
	records     []string // as "time kind thread track", and the first argument of its own
}

func (w *written) Define(_ uint32, r *record.Record) { w.definitions[r.Kind()]++ }

func (w *written) Records(_, _ uint32, run []record.Record) {
	for _, r := range run {
		kind := map[record.Kind]string{sampled.Sample: "sample", sampled.Faults: "faults", sampled.Missed: "missed"}[r.Kind()]
		w.records = append(w.records, fmt.Sprint(r.Time, " ", kind, " ", r.Arg(sampled.ArgThread)-1<<23, r.Arg(sampled.ArgTrack), r.Arg(sampled.ArgOwn)))
	}
}

func encode(t *testing.T, e *Encoder, chunks ...*Chunk) written {
	definitions, records := e.Encode(chunks)
	blocks := slices.Concat(definitions, records)
	file := tracefile.AppendHeader(nil, time.Unix(1, 0))
	for _, b := range append(blocks, tracefile.Block{Type: tracefile.FinalSeal, Sequence: uint32(len(blocks)), Last: 1 << 20}) {
		file = b.Append(file)
	}
	reader, err := tracefile.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	w := written{definitions: make(map[record.Kind]int)}
	require.NoError(t, reader.Read(&w))
	return w
}

func recordsOf(t *testing.T, s *Sampler, p *Process) []string {
	s.Collect(p, NewTrack(1))
	c := s.Cut()
	<-c.Ready()
	return encode(t, new(Encoder), c).records
}

func TestAProcessIsOneProgram(t *testing.T) {
	s := testSampler(t)
	s.tell(perf.Fork, 10, childPID, childPID)
	s.tell(perf.Exec, 20, childPID, childPID)
	s.tell(perf.Exit, 30, childPID, childPID)
	s.tell(perf.Fork, 40, childPID, childPID) // the PID is used again
	var got []string
	for _, p := range s.Processes() {
		got = append(got, fmt.Sprint(p.Name, " ", p.HasEnded, p.IsExeced))
	}
	assert.Equal(t, []string{"at 1 false false", "at 1 true true", "at 20 true false", "at 1 false false"}, got)
	for at, index := range map[int64]int{15: 1, 25: 2, 45: 3} {
		assert.Same(t, s.Processes()[index], s.Find(childPID, at))
	}
	assert.Nil(t, s.Find(childPID, 35))

	s.Advance(50)
	assert.Len(t, s.Processes(), 2)
}

func TestAProcessOutlivesItsFirstThread(t *testing.T) {
	s := testSampler(t)
	p := s.Processes()[0]
	s.tell(perf.Fork, 10, parentPID, otherTID)
	s.tell(perf.Exit, 20, parentPID, parentPID)
	assert.False(t, p.HasEnded)
	s.tell(perf.Exit, 30, parentPID, otherTID)
	assert.True(t, p.HasEnded)
	assert.Equal(t, int64(30), p.Last())
}

func TestALinkHoldsFromTheTracksStartToTheThreadsEnd(t *testing.T) {
	s := testSampler(t)
	p := s.Processes()[0]
	p.Link(otherTID, 4, 15)
	for i, kind := range []perf.Kind{perf.Fork, perf.Sample, perf.Sample, perf.FaultSample, perf.Exit, perf.Fork, perf.Sample} {
		s.tell(kind, max(int64(10*i), 1), parentPID, otherTID)
	}
	assert.Equal(t, []string{"10 sample 3 0 0", "20 sample 3 4 0", "30 faults 3 4 0", "60 sample 3 0 0"}, recordsOf(t, s, p))
}

func TestLossesOfAnUnknownThreadGoToTheBusiestProcess(t *testing.T) {
	s := testSampler(t)
	s.tell(perf.Fork, 10, childPID, childPID)
	s.tell(perf.Sample, 20, childPID, childPID)
	s.tell(perf.Lost, 30, 0, 0)
	assert.Equal(t, []string{"20 sample 2 0 0", "30 missed 2 0 5"}, recordsOf(t, s, s.Processes()[1]))
}

func TestAStalledWorkerCostsSamplesAndNoTime(t *testing.T) {
	s := testSampler(t)
	s.stacks.isStarted = true // so none does start
	const perBatch, more = 4, 3
	for range mostCopies*perBatch + more {
		s.take(&perf.Event{Kind: perf.Sample, Time: 5, PID: parentPID, TID: parentPID, Sample: unwind.Sample{Stack: make([]byte, copiesSize/perBatch)}})
	}
	p := s.Processes()[0]
	assert.Len(t, slices.DeleteFunc(slices.Clone(p.records.entries), func(e entry) bool { return e.kind != sampled.Missed }), more)

	s.Collect(p, NewTrack(1))
	c := s.Cut()
	assert.False(t, c.IsReady())
	assert.Equal(t, slices.Repeat([]string{"5 missed 1 0 1"}, mostCopies*perBatch+more), encode(t, new(Encoder), c).records)
}

// The worker can take seconds over a large program's debug information, while each pass submits a few samples.
func TestSmallBatchesWaitLongForAStalledWorker(t *testing.T) {
	s := testSampler(t)
	s.stacks.isStarted = true // so none does start
	const passes, stackSize = 10 * mostCopies, copiesSize / 10
	var in space
	for pass := range passes {
		require.NotNil(t, s.stacks.sample(&in, unwind.Sample{Stack: slices.Repeat([]byte{byte(pass)}, stackSize)}), pass)
		s.stacks.submit()
	}
	var kept int
	for _, b := range s.stacks.queue.takeAll() {
		for _, task := range b.tasks {
			if task.kind == sampleTask {
				require.Equal(t, stackSize, bytes.Count(task.sample.Stack, []byte{byte(kept)}))
				kept++
			}
		}
	}
	assert.Equal(t, passes, kept)
}

func TestTrimKeepsTheLatest(t *testing.T) {
	s := testSampler(t)
	for at := int64(10); at <= 60; at += 10 {
		s.tell(perf.Lost, at, parentPID, parentPID)
	}
	assert.Zero(t, s.Trim(5, 100))
	assert.Equal(t, int64(20), s.Trim(30, 100))
	assert.Equal(t, int64(40), s.Trim(30, 2))
	assert.Equal(t, []string{"50 missed 1 0 5", "60 missed 1 0 5"}, recordsOf(t, s, s.Processes()[0]))
}

// chunkOf has a sample of each stack. A letter is a function, and the first is innermost.
func chunkOf(track *Track, stacks ...string) *Chunk {
	var r records
	for _, letters := range stacks {
		s := new(stack)
		for _, letter := range letters {
			s.calls = append(s.calls, &location{places: []place{{function: string(letter), module: "app"}}})
		}
		e := entry{kind: sampled.Sample, time: 1, tid: parentPID, stack: new(atomic.Pointer[stack])}
		e.stack.Store(s)
		r.add(e, []uint64{1})
	}
	return &Chunk{parts: []part{{track, r}}}
}

func TestAGenerationHasEachStackOnce(t *testing.T) {
	var e Encoder
	track := NewTrack(1)
	first := encode(t, &e, chunkOf(track, "bam", "cam", "bam", "am"))
	assert.Equal(t, map[record.Kind]int{sampled.Text: 5, sampled.Place: 4, sampled.Frame: 4}, first.definitions)
	assert.Equal(t, []string{"1 sample 1 0 3", "1 sample 1 0 4", "1 sample 1 0 3", "1 sample 1 0 2"}, first.records)
	assert.Equal(t, map[record.Kind]int{sampled.Frame: 1}, encode(t, &e, chunkOf(track, "cam", "bm")).definitions)

	e.EndGeneration()
	assert.Zero(t, e.Defined())
	assert.Equal(t, map[record.Kind]int{sampled.Text: 3, sampled.Place: 2, sampled.Frame: 2}, encode(t, &e, chunkOf(track, "bm")).definitions)
}

func TestSamplesWithNoRoomForTheirStacksAreMissed(t *testing.T) {
	got := encode(t, &Encoder{Room: 1}, chunkOf(NewTrack(1), "a", "b"))
	assert.Equal(t, []string{"1 sample 1 0 1", "1 missed 1 0 1"}, got.records)
}

func TestInlinedFunctionsCountTowardsTheDepth(t *testing.T) {
	s := stack{calls: slices.Repeat([]*location{{places: make([]place, 2)}}, sampled.MaxDepth/2)}
	s.limitDepth()
	assert.False(t, s.lacksRoot)
	s.calls = append(s.calls, s.calls[0])
	s.limitDepth()
	assert.True(t, s.lacksRoot)
	assert.Len(t, s.calls, sampled.MaxDepth/2)
}

func TestFinishedProcessesLeaveNothing(t *testing.T) {
	s := testSampler(t)
	var e Encoder
	at := int64(1)
	liveAfter := func(processes int) int {
		for range processes {
			at++
			pid := childPID + int(at)
			s.tell(perf.Fork, at, pid, pid)
			s.take(&perf.Event{Kind: perf.Map, PID: pid, TID: pid, Mapping: unwind.Mapping{Start: 1, Length: 1, Path: fmt.Sprint("/none/", pid)}})
			s.tell(perf.Sample, at, pid, pid)
			s.tell(perf.Exit, at, pid, pid)
			s.Collect(s.Processes()[1], NewTrack(uint32(at)))
			c := s.Cut()
			<-c.Ready()
			e.Encode([]*Chunk{c})
			e.EndGeneration()
			s.Advance(at)
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const processes, bytesEach = 10_000, 40
	before := liveAfter(100)
	assert.Less(t, liveAfter(processes)-before, processes*bytesEach)
	runtime.KeepAlive(&e)
}

func TestAnAuditReadsLinesOfMaps(t *testing.T) {
	m, isCode := parseMapsLine("7f00-7f80 r-xp 00002000 fd:01 42       /lib/a b.so\n")
	assert.True(t, isCode)
	assert.Equal(t, unwind.Mapping{Start: 0x7f00, Length: 0x80, Offset: 0x2000, Device: 0xfd01, Inode: 42, Path: "/lib/a b.so"}, m)
	_, isCode = parseMapsLine("7f00-7f80 rw-p 00002000 fd:01 42 /lib/x.so\n")
	assert.False(t, isCode)
}

func TestRanksLeaveEachOtherMemory(t *testing.T) {
	count := func(environment string) int {
		getenv := lookUpIn([]byte(environment))
		return sharers(job.Find(getenv), getenv)
	}
	const rank = "OMPI_COMM_WORLD_RANK=1\x00OMPI_COMM_WORLD_SIZE=64\x00"
	assert.Equal(t, []int{2, 0, 16}, []int{count(""), count(rank), count(rank + "OMPI_COMM_WORLD_LOCAL_SIZE=16\x00")})
}
