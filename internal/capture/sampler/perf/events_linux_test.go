package perf

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/unwind"
)

const (
	starterTID       = 1
	somePID, someTID = 20, 21
	clockID, faultID = 5, 6
	testBuffer       = 4 << 10
)

func longs(values ...uint64) (data []byte) {
	for _, v := range values {
		data = binary.NativeEndian.AppendUint64(data, v)
	}
	return data
}

func ints(a, b uint32) []byte {
	return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, a), b)
}

func padded(text string) []byte { return append([]byte(text), make([]byte, 8-len(text)%8)...) }

func framed(kind uint32, misc uint16, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	data := binary.NativeEndian.AppendUint32(nil, kind)
	data = binary.NativeEndian.AppendUint16(data, misc)
	data = binary.NativeEndian.AppendUint16(data, uint16(headerSize+len(body)))
	return append(data, body...)
}

func sideband(kind uint32, misc uint16, at uint64, body ...[]byte) []byte {
	return framed(kind, misc, slices.Concat(body...), ints(somePID, someTID), longs(at, clockID))
}

var someRegisters = bytes.Repeat([]byte{9}, int(registerBytes))

// sampleRecord has a copy of 16 bytes, of which 8 are valid.
func sampleRecord(tid uint32, at, id, abi uint64) []byte {
	return framed(unix.PERF_RECORD_SAMPLE, 0, ints(somePID, tid), longs(at, id), longs(1, 77), longs(abi), someRegisters, longs(16, at, 0, 8))
}

func cpuSample(at uint64) []byte {
	return sampleRecord(someTID, at, clockID, unix.PERF_SAMPLE_REGS_ABI_64)
}

func testEvents(cpus int) *Events {
	e := &Events{starter: starterTID, period: int64(time.Millisecond)}
	for range cpus {
		b := newBuffer(make([]byte, os.Getpagesize()+testBuffer), testBuffer, largestSideband)
		b.clockID, b.faultID = clockID, faultID
		e.samples = append(e.samples, b)
	}
	return e
}

// put writes as the kernel does.
func (b *buffer) put(records ...[]byte) {
	for _, c := range slices.Concat(records...) {
		b.data[b.control.Data_head%testBuffer] = c
		b.control.Data_head++
	}
}

func readAll(e *Events, before int64) (all []Event) {
	e.Read(before, func(event *Event) {
		kept := *event
		kept.Sample.Stack = bytes.Clone(kept.Sample.Stack)
		all = append(all, kept)
	})
	return all
}

func TestRecordsAreParsed(t *testing.T) {
	addresses := slices.Concat(ints(somePID, someTID), longs(0x1000, 0x2000, 0x3000))
	mapping := func(m unwind.Mapping) unwind.Mapping {
		m.Start, m.Length, m.Offset, m.Path = 0x1000, 0x2000, 0x3000, "/lib/a.so"
		return m
	}
	buildID := append([]byte{3, 0, 0, 0, 1, 2, 3}, make([]byte, 17)...)
	family := slices.Concat(ints(somePID, 10), ints(someTID, 11), longs(3))
	whole := unwind.Sample{Chain: longs(77), Registers: someRegisters, Stack: longs(3)}
	for name, c := range map[string]struct {
		record []byte
		want   Event
	}{
		"sample": {cpuSample(3), Event{Kind: Sample, Sample: whole}},
		"fault":  {sampleRecord(someTID, 3, faultID, unix.PERF_SAMPLE_REGS_ABI_64), Event{Kind: FaultSample, Sample: whole}},
		"32 bits": {
			sampleRecord(someTID, 3, clockID, unix.PERF_SAMPLE_REGS_ABI_32),
			Event{Kind: Sample, Sample: unwind.Sample{Chain: longs(77), Registers: someRegisters}},
		},
		"mapping by inode": {
			sideband(unix.PERF_RECORD_MMAP2, 0, 3, addresses, ints(8, 1), longs(44, 2, 0), padded("/lib/a.so")),
			Event{Kind: Map, Mapping: mapping(unwind.Mapping{Device: unix.Mkdev(8, 1), Inode: 44, Generation: 2})},
		},
		"mapping by build ID": {
			sideband(unix.PERF_RECORD_MMAP2, unix.PERF_RECORD_MISC_MMAP_BUILD_ID, 3, addresses, buildID, longs(0), padded("/lib/a.so")),
			Event{Kind: Map, Mapping: mapping(unwind.Mapping{BuildID: []byte{1, 2, 3}})},
		},
		"rename": {sideband(unix.PERF_RECORD_COMM, 0, 3, ints(somePID, someTID), padded("worker")), Event{Kind: Rename, Name: "worker"}},
		"exec": {
			sideband(unix.PERF_RECORD_COMM, unix.PERF_RECORD_MISC_COMM_EXEC, 3, ints(somePID, someTID), padded("app")),
			Event{Kind: Exec, Name: "app"},
		},
		"fork":    {sideband(unix.PERF_RECORD_FORK, 0, 3, family), Event{Kind: Fork, ParentPID: 10, ParentTID: 11}},
		"exit":    {sideband(unix.PERF_RECORD_EXIT, 0, 3, family), Event{Kind: Exit, ParentPID: 10, ParentTID: 11}},
		"in":      {sideband(unix.PERF_RECORD_SWITCH, 0, 3), Event{Kind: SwitchIn}},
		"blocked": {sideband(unix.PERF_RECORD_SWITCH, unix.PERF_RECORD_MISC_SWITCH_OUT, 3), Event{Kind: SwitchOut}},
		"preempted": {
			sideband(unix.PERF_RECORD_SWITCH, unix.PERF_RECORD_MISC_SWITCH_OUT|unix.PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 3),
			Event{Kind: SwitchOut, Preempted: true},
		},
	} {
		e := testEvents(1)
		e.samples[0].put(c.record)
		c.want.Time, c.want.PID, c.want.TID = 3, somePID, someTID
		assert.Equal(t, []Event{c.want}, readAll(e, 4), name)
	}
}

func TestBuffersAreMergedInOrderOfTime(t *testing.T) {
	const cpus, perRead, reads = 5, 12, 100 // which wraps each buffer many times
	e := testEvents(cpus)
	random := rand.New(rand.NewPCG(1, 2))
	next := int64(1)
	for read := range uint64(reads) {
		for i := range uint64(perRead) {
			e.samples[random.IntN(cpus)].put(cpuSample(1 + read*perRead + i))
		}
		before := int64(read+1)*perRead - 1 // two are left for the next
		for _, event := range readAll(e, before) {
			require.Equal(t, next, event.Time)
			require.Equal(t, longs(uint64(next)), event.Sample.Stack)
			next++
		}
		require.Equal(t, before, next)
	}
}

func TestALateRecordDoesNotTurnTimeBack(t *testing.T) {
	e := testEvents(1)
	readAll(e, 100)
	e.samples[0].put(cpuSample(90))
	assert.Equal(t, int64(100), readAll(e, 200)[0].Time)
}

func TestTheStarterIsNotReported(t *testing.T) {
	e := testEvents(1)
	e.samples[0].put(sampleRecord(starterTID, 1, faultID, unix.PERF_SAMPLE_REGS_ABI_64))
	assert.Empty(t, readAll(e, 2))
}

func TestLossesAreToldOnce(t *testing.T) {
	e := testEvents(1)
	b := e.samples[0]
	counter, kernel, err := os.Pipe()
	require.NoError(t, err)
	defer counter.Close()
	defer kernel.Close()
	b.losses.counter = int(counter.Fd())
	_, err = kernel.Write(longs(0, 7))
	require.NoError(t, err)

	for b.used() < testBuffer-largestSideband {
		b.put(sampleRecord(33, 1, clockID, unix.PERF_SAMPLE_REGS_ABI_64))
	}
	events := readAll(e, 2)
	lost, overflowed := events[len(events)-2], events[len(events)-1]
	assert.Equal(t, []Kind{Lost, Overflowed}, []Kind{lost.Kind, overflowed.Kind})
	assert.Equal(t, []int{7, 33}, []int{int(lost.Count), lost.TID}, "though no record has told of them")

	b.put(sideband(unix.PERF_RECORD_LOST, 0, 3, longs(clockID, 7)), sideband(unix.PERF_RECORD_LOST, 0, 4, longs(clockID, 2)))
	events = readAll(e, 5)
	require.Len(t, events, 1)
	assert.Equal(t, uint64(2), events[0].Count)
}

func TestAThrottleCountsTheSamplesThatItCost(t *testing.T) {
	e := testEvents(1)
	const ms = uint64(time.Millisecond)
	for _, times := range [][2]uint64{{1 * ms, 4 * ms}, {10 * ms, 900 * ms}} {
		e.samples[0].put(sideband(unix.PERF_RECORD_THROTTLE, 0, times[0]), sideband(unix.PERF_RECORD_UNTHROTTLE, 0, times[1]))
	}
	events := readAll(e, int64(time.Second))
	require.Len(t, events, 2)
	assert.Equal(t, []uint64{3, 10}, []uint64{events[0].Count, events[1].Count}, "no more than a tick's")
}

func TestSwitchesAreOffDuringAFlood(t *testing.T) {
	e := testEvents(1)
	b := testEvents(1).samples[0]
	b.isOfSwitches = true
	e.switches.add(b, -1)
	kindsAt := func(at time.Duration, switches int) (kinds []Kind) {
		for range switches {
			b.put(sideband(unix.PERF_RECORD_SWITCH, 0, uint64(at-1)))
		}
		for _, event := range readAll(e, int64(at)) {
			kinds = append(kinds, event.Kind)
		}
		return kinds
	}
	assert.Equal(t, []Kind{SwitchIn}, kindsAt(1000, 1))
	assert.Equal(t, []Kind{SwitchesOff}, kindsAt(2000, testBuffer/switchSize))
	assert.Empty(t, kindsAt(3000, 1))
	assert.Empty(t, kindsAt(2000+shortestPause, 0), "here they are tried again")
	assert.Equal(t, []Kind{SwitchesOn, SwitchIn}, kindsAt(time.Duration(e.switches.onSince+10), 1))
}

func FuzzBuffer(f *testing.F) {
	f.Add(slices.Concat(cpuSample(1), sideband(unix.PERF_RECORD_MMAP2, unix.PERF_RECORD_MISC_MMAP_BUILD_ID, 2, longs(1, 2, 3, 4, 255))), uint16(4000))
	f.Add(framed(unix.PERF_RECORD_SAMPLE, 0, longs(0, 0, 0, 1<<61, 2)), uint16(0))
	f.Add(framed(unix.PERF_RECORD_COMM, 0), uint16(4088))
	f.Fuzz(func(t *testing.T, data []byte, start uint16) {
		e := testEvents(1)
		b := e.samples[0]
		b.tail = uint64(start) &^ 7
		b.control.Data_head = b.tail
		b.put(data[:min(len(data), testBuffer)&^7])
		var last int64
		for _, event := range readAll(e, 1<<62) {
			require.GreaterOrEqual(t, event.Time, last)
			last = event.Time
		}
	})
}

func TestCPUsAreSplitByAffinity(t *testing.T) {
	own, spare := splitCPUs(parseCPUs("0-3,8\n"), parseCPUs("\t2,8-9"))
	assert.Equal(t, [][]int{{2, 8}, {0, 1, 3}}, [][]int{own, spare})
	own, spare = splitCPUs(parseCPUs("0-1"), parseCPUs("6-7"))
	assert.Equal(t, [][]int{{6, 7}, nil}, [][]int{own, spare}, "as in a container that makes up its list")
	assert.Empty(t, parseCPUs("0-x"))
}
