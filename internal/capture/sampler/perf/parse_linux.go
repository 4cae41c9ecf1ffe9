package perf

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/unwind"
)

// Every record has these fields: a sample at its start, and any other as a trailer.
const (
	commonFields = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_ID
	stackFields  = unix.PERF_SAMPLE_CALLCHAIN | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER

	headerSize, trailerSize = 8, 24
	switchSize              = headerSize + trailerSize
)

type header struct {
	kind uint32
	misc uint16
	size int
}

func readHeader(data []byte) header {
	return header{binary.NativeEndian.Uint32(data), binary.NativeEndian.Uint16(data[4:]), int(binary.NativeEndian.Uint16(data[6:]))}
}

func (h header) commonOffset() int {
	if h.kind == unix.PERF_RECORD_SAMPLE {
		return headerSize
	}
	return h.size - trailerSize
}

func (h header) timeOffset() int { return h.commonOffset() + 8 }

// fields reads a record from its start. Past the end, there are zeros and empty slices.
type fields []byte

func (f *fields) bytes(n uint64) []byte {
	taken := (*f)[:min(n, uint64(len(*f)))]
	*f = (*f)[len(taken):]
	return taken
}

func (f *fields) long() uint64 {
	if data := f.bytes(8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

func (f *fields) int() int {
	if data := f.bytes(4); len(data) == 4 {
		return int(int32(binary.NativeEndian.Uint32(data)))
	}
	return 0
}

func (f *fields) text() string {
	text, _, _ := bytes.Cut(*f, []byte{0})
	return string(text)
}

// parse fills in e from a record of b's. It returns false for one that tells nothing yet.
func (b *buffer) parse(record []byte, period int64, e *Event) bool {
	h := readHeader(record)
	common := fields(record[h.commonOffset():])
	e.PID = common.int()
	e.TID = common.int()
	e.Time = int64(common.long())
	id := common.long()
	body := fields(record[headerSize:max(h.commonOffset(), headerSize)])
	switch h.kind {
	case unix.PERF_RECORD_SAMPLE:
		e.Kind = Sample
		if id == b.faultID {
			e.Kind = FaultSample
		}
		e.Sample = parseSample(common)
		b.losses.pid, b.losses.tid = e.PID, e.TID
	case unix.PERF_RECORD_SWITCH:
		e.Kind = SwitchIn
		if h.misc&unix.PERF_RECORD_MISC_SWITCH_OUT != 0 {
			e.Kind = SwitchOut
		}
		e.Preempted = h.misc&unix.PERF_RECORD_MISC_SWITCH_OUT_PREEMPT != 0
	case unix.PERF_RECORD_MMAP2:
		e.Kind = Map
		e.Mapping = parseMapping(body, h.misc&unix.PERF_RECORD_MISC_MMAP_BUILD_ID != 0)
	case unix.PERF_RECORD_COMM:
		e.Kind = Rename
		if h.misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
			e.Kind = Exec
		}
		e.PID = body.int()
		e.TID = body.int()
		e.Name = body.text()
	case unix.PERF_RECORD_FORK, unix.PERF_RECORD_EXIT:
		e.Kind = Fork
		if h.kind == unix.PERF_RECORD_EXIT {
			e.Kind = Exit
		}
		e.PID = body.int()
		e.ParentPID = body.int()
		e.TID = body.int()
		e.ParentTID = body.int()
	case unix.PERF_RECORD_LOST:
		if b.isOfSwitches {
			e.Kind = SwitchesLost
			return true
		}
		body.long() // the event's ID
		b.losses.recorded += body.long()
		return b.losses.raise(b.losses.recorded, e)
	case unix.PERF_RECORD_THROTTLE, unix.PERF_RECORD_UNTHROTTLE:
		return id == b.clockID && b.throttle(h.kind == unix.PERF_RECORD_THROTTLE, period, e)
	default:
		return false
	}
	return true
}

// longestThrottle is the slowest kernel's tick, which ends it. A thread that took longer was not running.
const longestThrottle = 10e6

func (b *buffer) throttle(begins bool, period int64, e *Event) bool {
	since := b.throttledSince
	b.throttledSince = 0
	if begins {
		b.throttledSince = e.Time
	}
	if begins || since == 0 || period == 0 {
		return false
	}
	e.Kind = Throttled
	e.Count = uint64(max(min(e.Time-since, longestThrottle)/period, 0))
	return e.Count > 0
}

var registerBytes = uint64(8 * bits.OnesCount64(unwind.RegisterMask()))

func parseSample(f fields) (s unwind.Sample) {
	s.Chain = f.bytes(8 * f.long())
	abi := f.long()
	if abi != unix.PERF_SAMPLE_REGS_ABI_NONE {
		s.Registers = f.bytes(registerBytes)
	}
	copied := f.bytes(f.long())
	if abi == unix.PERF_SAMPLE_REGS_ABI_64 { // a 32-bit program's frames cannot be followed
		s.Stack = copied[:min(f.long(), uint64(len(copied)))]
	}
	return s
}

func parseMapping(f fields, hasBuildID bool) (m unwind.Mapping) {
	f.long() // PID and TID
	m.Start = f.long()
	m.Length = f.long()
	m.Offset = f.long()
	file := fields(f.bytes(24))
	if sizeField := file; hasBuildID && len(sizeField) > 0 {
		file.bytes(4)
		m.BuildID = bytes.Clone(file.bytes(uint64(sizeField[0])))
	} else {
		m.Device = unix.Mkdev(uint32(file.int()), uint32(file.int()))
		m.Inode = file.long()
		m.Generation = file.long()
	}
	f.long() // protection and flags
	m.Path = f.text()
	return m
}
