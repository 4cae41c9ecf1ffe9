// Package ring holds the buffers that probes write and the recorder drains.
//
// Invariants, shared with internal/probe/runtime/ring.c:
//
//  1. A ring has one producer at a time and one consumer. Head and tail count
//     words and never wrap; only the producer writes head, only the consumer tail.
//  2. The producer advances head only past whole records, with a release store.
//     So whenever the producer dies, what lies before head is whole.
//  3. A record never straddles the end. A Wrap header skips what is left.
//  4. The memory belongs to a program that may have bugs. The consumer keeps its
//     own tail, reads each size once, and checks it before use.
package ring

import (
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/record"
)

// header is the start of a ring's memory. Each side writes its own cache lines.
type header struct {
	head atomic.Uint64
	lost atomic.Uint64 // records that the producer has dropped
	_    [112]byte

	tail      atomic.Uint64
	heartbeat atomic.Uint64 // kept up only in the ring of a process's definitions
	_         [112]byte
}

// HeaderSize is the number of bytes before the records.
const HeaderSize = int(unsafe.Sizeof(header{}))

// Closed is the heartbeat of a recorder that will not drain again.
const Closed = math.MaxUint64

type memory struct {
	shared *header
	words  []uint64
}

func newMemory(bytes []byte) (memory, error) {
	size := len(bytes) - HeaderSize
	if size < 64 || bits.OnesCount(uint(size)) != 1 {
		return memory{}, fmt.Errorf("a ring cannot be %d bytes long", len(bytes))
	}
	return memory{
		shared: (*header)(unsafe.Pointer(&bytes[0])),
		words:  unsafe.Slice((*uint64)(unsafe.Pointer(&bytes[HeaderSize])), size/8),
	}, nil
}

// Lost returns how many records the producer has dropped in all.
func (m *memory) Lost() uint64 { return m.shared.lost.Load() }

// Reader consumes a ring.
type Reader struct {
	memory
	head, tail uint64
	release    func()
}

// NewReader reads the ring in the given memory, which must be aligned to 8 bytes
// and hold a header and then a power of two of bytes. Close calls release.
func NewReader(bytes []byte, release func()) (*Reader, error) {
	m, err := newMemory(bytes)
	if err != nil {
		return nil, err
	}
	return &Reader{memory: m, release: release}, nil
}

// Close gives up the memory.
func (r *Reader) Close() { r.release() }

// Beat shows the producer that the recorder is alive, if beat keeps changing.
func (r *Reader) Beat(beat uint64) { r.shared.heartbeat.Store(beat) }

// Snapshot fixes how far Peek reads. It returns false if head was overwritten.
func (r *Reader) Snapshot() bool {
	head := r.shared.head.Load()
	if head-r.tail > uint64(len(r.words)) {
		return false
	}
	r.head = head
	return true
}

// Status is the outcome of Peek.
type Status uint8

// The outcomes.
const (
	OK      Status = iota
	Empty          // the snapshot has been read
	Invalid        // the next words are no record
)

// Run returns the next words of the snapshot that lie side by side, unchecked.
func (r *Reader) Run() []uint64 {
	words := r.words[r.tail&uint64(len(r.words)-1):]
	return words[:min(uint64(len(words)), r.head-r.tail)]
}

// Peek points rec at the next record, and returns its time in ticks and its
// size, for Consume.
func (r *Reader) Peek(rec *record.Record) (ticks uint64, size int, status Status) {
	for r.tail != r.head {
		words := r.Run()
		rec.Header = record.Header(words[0])
		if rec.Kind() == record.Wrap && (r.tail+uint64(len(words)))%uint64(len(r.words)) == 0 {
			r.tail += uint64(len(words))
			continue
		}
		size = 2 + rec.Header.Args()
		if size > len(words) {
			return 0, 0, Invalid
		}
		rec.Args, rec.Blob = words[2:size], nil
		if rec.Header&record.HasBlob != 0 {
			if rec.Blob = blob(words[size:]); rec.Blob == nil {
				return 0, 0, Invalid
			}
			size += 1 + (len(rec.Blob)+7)/8
		}
		return words[1], size, OK
	}
	return 0, 0, Empty
}

// blob takes a length and then that many bytes, or returns nil.
func blob(words []uint64) []byte {
	if len(words) == 0 {
		return nil
	}
	length := words[0]
	if length > record.MaxBlob || (length+7)/8 >= uint64(len(words)) {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8+length)[8:]
}

// Consume moves past words that Peek or Run returned.
func (r *Reader) Consume(size int) { r.tail += uint64(size) }

// Skip moves past the rest of the snapshot, where a record is known to begin.
func (r *Reader) Skip() { r.tail = r.head }

// Publish hands the space of what was consumed back to the producer.
func (r *Reader) Publish() { r.shared.tail.Store(r.tail) }

// HalfFull reports whether what is left of the snapshot takes half the ring.
func (r *Reader) HalfFull() bool { return r.head-r.tail >= uint64(len(r.words))/2 }
