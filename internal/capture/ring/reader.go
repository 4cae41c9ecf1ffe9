package ring

import (
	"time"
	"unsafe"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/record"
)

// Memory is where a ring lies. It is aligned to 8 bytes, and holds a header and
// then a power of two of bytes.
type Memory struct {
	Size    int
	Bytes   []byte // all of it, or if there is Visit, at least the header
	Release func()

	// Visit, for a ring that there is no room to keep mapped, returns all of it until
	// leave is called. It returns nil if it cannot.
	Visit func() (bytes []byte, leave func())
}

// Reader consumes a ring.
type Reader struct {
	memory Memory
	shared *header
	words  []uint64 // nil between visits
	leave  func()

	size, head, tail, published uint64

	lost, falseLost uint64 // the header holds their sum
	astray          bool   // head was out of reach at the last snapshot
	damaged         bool
}

// NewReader reads a ring in zeroed memory. Close calls release.
func NewReader(bytes []byte, release func()) (*Reader, error) {
	r, err := Open(Memory{Size: len(bytes), Bytes: bytes, Release: release})
	if err == nil {
		Stamp(bytes)
	}
	return r, err
}

// Open reads a ring that its producer has stamped.
func Open(m Memory) (*Reader, error) {
	if err := checkSize(m.Size); err != nil {
		return nil, err
	}
	r := &Reader{memory: m, shared: headerOf(m.Bytes), size: uint64(m.Size-HeaderSize) / 8}
	if m.Visit == nil {
		r.words = wordsOf(m.Bytes)
	}
	return r, nil
}

// Close gives up the memory.
func (r *Reader) Close() { r.memory.Release() }

// Beat shows the producer that the recorder is alive, if beat keeps changing.
func (r *Reader) Beat(beat uint64) { r.shared.heartbeat.Store(beat) }

// Damaged reports whether the ring has been found overwritten since the last call.
func (r *Reader) Damaged() (damaged bool) {
	damaged, r.damaged = r.damaged, false
	return damaged
}

// checkHeader repairs what it can of an overwritten header, and takes in new losses.
func (r *Reader) checkHeader() {
	counted := r.shared.lost.Load() * oneLossInverse
	more := counted - r.falseLost - r.lost
	// Nothing drops a record a nanosecond.
	if r.shared.canary.Load() == canary && (more == 0 || more < uint64(clock.Now())+uint64(time.Second)) {
		r.lost += more
	} else {
		r.shared.canary.Store(canary)
		r.falseLost, r.damaged = counted-r.lost, true
	}
	if r.shared.tail.Load() != r.published {
		r.shared.tail.Store(r.published)
		r.damaged = true
	}
}

// Lost returns how many records the producer has dropped in all.
func (r *Reader) Lost() uint64 {
	r.checkHeader()
	return r.lost
}

// LostBy turns the argument of a Lost record into such a total.
func (r *Reader) LostBy(mark uint64) uint64 { return min(r.Lost(), mark*oneLossInverse-r.falseLost) }

// Snapshot fixes how far Peek reads. It returns false if head was overwritten, and
// then there is nothing to read or to publish.
func (r *Reader) Snapshot() bool {
	r.checkHeader()
	head := r.shared.head.Load()
	if head-r.tail <= r.size {
		r.head, r.astray = head, false
		return true
	}
	r.damaged, r.astray = r.damaged || !r.astray, true
	if r.shared.vouched.Load() == head^canary {
		r.head, r.tail = head, head
		r.Publish()
	}
	return false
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
	if r.words == nil && !r.visit() {
		return nil
	}
	words := r.words[r.tail&(r.size-1):]
	return words[:min(uint64(len(words)), r.head-r.tail)]
}

func (r *Reader) visit() bool {
	if r.tail == r.head {
		return false
	}
	bytes, leave := r.memory.Visit()
	if bytes == nil {
		r.Skip()
		return false
	}
	r.words, r.leave = wordsOf(bytes), leave
	return true
}

// Peek points rec at the next record, and returns its time in ticks and its
// size, for Consume.
func (r *Reader) Peek(rec *record.Record) (ticks uint64, size int, status Status) {
	for words := r.Run(); len(words) > 0; words = r.Run() {
		rec.Header = record.Header(words[0])
		if rec.Kind() == record.Wrap && (r.tail+uint64(len(words)))%r.size == 0 {
			r.tail += uint64(len(words))
			continue
		}
		size = 2 + rec.Header.Args()
		if size > len(words) || rec.Kind() == 0 {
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

// Skip moves past the rest of the snapshot, where a record is known to begin. If
// there is any, that counts as damage.
func (r *Reader) Skip() { r.damaged, r.tail = r.damaged || r.tail != r.head, r.head }

// Publish hands the space of what was consumed back to the producer. What Peek and
// Run returned is not to be used after it.
func (r *Reader) Publish() {
	// A tail that was overwritten since checkHeader would otherwise be repaired unseen.
	r.damaged = r.shared.tail.Swap(r.tail) != r.published || r.damaged
	r.published = r.tail
	if r.leave != nil {
		r.leave()
		r.words, r.leave = nil, nil
	}
}

// HalfFull reports whether what is left of the snapshot takes half the ring.
func (r *Reader) HalfFull() bool { return r.head-r.tail >= r.size/2 }
