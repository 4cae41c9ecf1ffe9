package ring

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/capture/race"
	"github.com/weft/weft/internal/format/record"
)

// Writer produces into a ring, as internal/capture/probe/runtime/ring.c does in C.
//
// Its owner sees to it that one goroutine at a time calls it, by pinning. The
// race detector cannot see that, so the methods are hidden from it, as package race says.
type Writer struct {
	shared  *header
	words   []uint64
	head    uint64
	limit   uint64 // head may reach this without a look at tail
	wokenAt uint64 // 1 + tail when the recorder was last to be woken
}

// NewWriter writes the ring in the given memory, which is laid out as [Memory] says.
func NewWriter(bytes []byte) (Writer, error) {
	if err := checkSize(len(bytes)); err != nil {
		return Writer{}, err
	}
	return Writer{shared: headerOf(bytes), words: wordsOf(bytes)}, nil
}

// Words returns the size of a record. blob is nil if it has none.
func Words(args int, blob []byte) int {
	if blob == nil {
		return 2 + args
	}
	return 3 + args + (len(blob)+7)/8
}

// Heartbeat returns what the recorder last wrote.
//
//go:norace
func (w *Writer) Heartbeat() uint64 { return w.shared.heartbeat.Load() }

// LossMark returns the argument for a Lost record, which changes with every loss.
//
//go:norace
func (w *Writer) LossMark() uint64 { return w.shared.lost.Load() }

// Lose counts a dropped record. Any goroutine may call it.
func (w *Writer) Lose() { w.LoseMany(1) }

// LoseMany is Lose for so many records.
//
//go:norace
func (w *Writer) LoseMany(count uint64) {
	race.Hide()
	w.shared.lost.Add(count * oneLoss)
	race.Show()
}

// Fits reports whether so many words can be put with no more ado.
//
//go:norace
func (w *Writer) Fits(words int) bool { return w.head+uint64(words) <= w.limit }

// MakeRoom reports whether so many words can now be put, and whether the ring is
// so full that the recorder should be woken. It never waits. words must not be
// over half the ring.
//
//go:norace
func (w *Writer) MakeRoom(words int) (ok, wake bool) {
	size, tail, need := uint64(len(w.words)), w.shared.tail.Load(), uint64(words)
	skipped := size - w.head&(size-1)
	if need <= skipped {
		skipped = 0
	}
	used := min(w.head-tail, size) + skipped + need
	if used > size/2 && w.wokenAt != tail+1 {
		w.wokenAt, wake = tail+1, true
	}
	if used > size {
		w.limit = 0
		race.Hide()
		w.shared.head.Store(w.head)
		w.shared.vouched.Store(w.head ^ canary)
		race.Show()
		return false, wake
	}
	if skipped > 0 {
		w.words[w.head&(size-1)] = uint64(record.Wrap)
		w.head += skipped
	}
	nextLook := tail + size/2
	if used > size/2 {
		nextLook = w.head + size/8
	}
	w.limit = min(nextLook, tail+size, w.head|(size-1)+1)
	return true, wake
}

// Put writes a record into room that is known to be there.
//
//go:norace
func (w *Writer) Put(h record.Header, ticks uint64, args []uint64, blob []byte) {
	at := w.words[w.head&uint64(len(w.words)-1):]
	at[0], at[1] = uint64(h), ticks
	for i, arg := range args {
		at[2+i] = arg
	}
	if blob != nil {
		at = at[2+len(args) : Words(len(args), blob)]
		at[0] = uint64(len(blob))
		copyHidden(unsafe.Slice((*byte)(unsafe.Pointer(&at[0])), 8*len(at))[8:], blob)
	}
	w.advance(uint64(Words(len(args), blob)))
}

//go:norace
func copyHidden(to, from []byte) {
	if !race.Enabled {
		copy(to, from)
		return
	}
	for i, b := range from { //nolint:staticcheck // the detector sees copy even here
		to[i] = b
	}
}

// Ahead returns an address that will soon be written, and is worth prefetching: the recorder's core still
// holds the lines that it has read, and a store waits while one is taken back. It may be past the ring's end.
//
//go:norace
func (w *Writer) Ahead() uintptr {
	const bytesAhead = 1024
	return uintptr(unsafe.Pointer(unsafe.SliceData(w.words))) + 8*uintptr(w.head&uint64(len(w.words)-1)) + bytesAhead
}

// PutTwo is Put for two arguments and no blob. It is small enough to be inlined.
//
//go:norace
func (w *Writer) PutTwo(h record.Header, ticks, first, second uint64) {
	at := (*[4]uint64)(unsafe.Pointer(&w.words[w.head&uint64(len(w.words)-1)])) // the limit is never past the end
	at[0], at[1], at[2], at[3] = uint64(h), ticks, first, second
	w.advance(4)
}

//go:norace
func (w *Writer) advance(words uint64) {
	w.head += words
	if runtime.GOARCH == "amd64" {
		// Stores are seen in order here, and Go's atomic store is a full fence.
		*(*uint64)(unsafe.Pointer(&w.shared.head)) = w.head
	} else {
		race.Hide()
		w.shared.head.Store(w.head)
		race.Show()
	}
}
