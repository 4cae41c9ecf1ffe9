package perf

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// buffer is a ring that the kernel writes records to. They are multiples of 8 bytes, and may wrap.
type buffer struct {
	memory  []byte
	control *unix.PerfEventMmapPage
	data    []byte
	largest int // of its records

	head, tail uint64 // as last read, and as consumed
	next       int64  // the time of the record at the tail
	nextSize   int

	isOfSwitches   bool
	losses         losses
	clockID        uint64
	faultID        uint64
	throttledSince int64
	switches       allowance
}

func mapBuffer(fd, size, largest int) (*buffer, error) {
	memory, err := unix.Mmap(fd, 0, os.Getpagesize()+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return newBuffer(memory, size, largest), nil
}

func newBuffer(memory []byte, size, largest int) *buffer {
	control := (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0]))
	return &buffer{memory: memory, control: control, data: memory[len(memory)-size:], largest: largest, losses: losses{counter: noCounter}}
}

// snapshot returns how many bytes have come since the last.
func (b *buffer) snapshot() int {
	before := b.head
	b.head = atomic.LoadUint64(&b.control.Data_head)
	return int(b.head - before)
}

func (b *buffer) used() int { return int(atomic.LoadUint64(&b.control.Data_head) - b.tail) }

// isFull reports whether the kernel may have had to drop a record.
func (b *buffer) isFull() bool { return len(b.data)-int(b.head-b.tail) <= b.largest }

// word reads at an offset from the tail.
func (b *buffer) word(offset int) uint64 {
	return binary.NativeEndian.Uint64(b.data[(b.tail+uint64(offset))&uint64(len(b.data)-1):])
}

// peek reports whether the snapshot has another record, from before a time.
func (b *buffer) peek(before int64) bool {
	if b.tail == b.head {
		return false
	}
	h := readHeader(b.data[b.tail&uint64(len(b.data)-1):])
	if h.size < headerSize+trailerSize || h.size%8 != 0 || uint64(h.size) > b.head-b.tail {
		b.discard() // no kernel writes that
		return false
	}
	b.next = int64(b.word(h.timeOffset()))
	b.nextSize = h.size
	return b.next < before
}

// record returns the one that peek found. If it wraps, it is copied to spare.
func (b *buffer) record(spare *[]byte) []byte {
	rest := b.data[b.tail&uint64(len(b.data)-1):]
	if b.nextSize <= len(rest) {
		return rest[:b.nextSize]
	}
	*spare = append((*spare)[:0], rest...)
	*spare = append(*spare, b.data[:b.nextSize-len(rest)]...)
	return *spare
}

func (b *buffer) consume() { b.tail += uint64(b.nextSize) }

func (b *buffer) discard() {
	b.tail = b.head
	b.publish()
}

// publish lets the kernel reuse what has been consumed.
func (b *buffer) publish() { atomic.StoreUint64(&b.control.Data_tail, b.tail) }

func (b *buffer) unmap() {
	_ = unix.Munmap(b.memory) // it fails only for what is not mapped
}

// byNext is a heap of buffers, with the one whose record comes first on top.
type byNext []*buffer

func (h byNext) sink(i int) {
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].next < h[child].next {
			child++
		}
		if h[i].next <= h[child].next {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
