package perf

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// losses are those of a buffer of samples. The kernel tells of them in a record, but only once it has another
// to write there, which may be never. So from Linux 6.0, its counter is also read after a buffer was full.
type losses struct {
	counter  int // the clock's descriptor
	isDue    bool
	recorded uint64 // the sum of the kernel's records
	told     uint64
	pid, tid int // of the last sample
}

const noCounter = -1

// count returns the total that the kernel has now, or 0 if it does not say.
func (l *losses) count() uint64 {
	var values [16]byte // the time that was counted, and the losses
	_, _ = unix.Read(l.counter, values[:])
	return binary.NativeEndian.Uint64(values[8:])
}

// raise makes e a [Lost], if that total is more than has been told.
func (l *losses) raise(total uint64, e *Event) (isNews bool) {
	if total <= l.told {
		return false
	}
	e.Kind = Lost
	e.PID, e.TID = l.pid, l.tid
	e.Count = total - l.told
	l.told = total
	return true
}
