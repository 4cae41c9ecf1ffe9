package tracefile

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/record"
)

// A body has two columns. Times are noise, and stay as varints. The rest
// repeats with the program's loops, and s2 both shrinks it to almost nothing
// and runs fast on it. Mixing the two would defeat the compressor.

const (
	maxShapes  = 1024
	slotBits   = 11 // twice maxShapes, so that probing stays short
	maxRecords = 8192
	maxColumn  = 256 << 10 // may be passed by one record
)

// shape is a distinct header within a block. Each argument is stored as its
// difference from the same argument of the shape's previous record.
type shape struct {
	header   record.Header
	previous int // where those arguments are kept
}

// Encoder builds the bodies of blocks. The zero value is ready to use.
type Encoder struct {
	// Uses, if set, is told of the definitions that a block's records refer to.
	Uses func(id uint32)

	slots       [1 << slotBits]uint16 // 1 + an index into shapes, by hash of the header
	shapes      []shape
	previous    []uint64
	times, rest []byte
	packed      []byte
	count       int
	first, last int64
}

// Len returns the number of records in the block being built.
func (e *Encoder) Len() int { return e.count }

// Full reports whether Finish must be called before the next Add.
func (e *Encoder) Full() bool {
	return e.count >= maxRecords || len(e.shapes) >= maxShapes || len(e.rest) >= maxColumn
}

// Add appends r, which must not be earlier than the record before it, and must
// have the arguments that its header says.
func (e *Encoder) Add(r *record.Record) {
	if e.count == 0 {
		e.first, e.last = r.Time, r.Time
	}
	e.count++
	e.times = binary.AppendUvarint(e.times, uint64(r.Time-e.last))
	e.last = r.Time

	slot := uint64(r.Header) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
	for e.slots[slot] != 0 && e.shapes[e.slots[slot]-1].header != r.Header {
		slot = (slot + 1) % uint64(len(e.slots))
	}
	rest := binary.AppendUvarint(e.rest, uint64(e.slots[slot]))
	if e.slots[slot] == 0 {
		rest = binary.AppendUvarint(rest, uint64(r.Header))
		e.slots[slot] = e.addShape(r.Header)
	}
	previous := e.previous[e.shapes[e.slots[slot]-1].previous:][:len(r.Args)]
	for i, arg := range r.Args {
		rest = binary.AppendVarint(rest, int64(arg-previous[i]))
		previous[i] = arg
	}
	for _, id := range previous[:r.Refs()] {
		e.use(uint32(id))
	}
	if r.Header&record.HasBlob != 0 {
		rest = append(binary.AppendUvarint(rest, uint64(len(r.Blob))), r.Blob...)
	}
	e.rest = rest
}

func (e *Encoder) addShape(h record.Header) uint16 {
	e.shapes = append(e.shapes, shape{h, len(e.previous)})
	e.previous = append(e.previous, make([]uint64, h.Args())...)
	e.use(h.Site())
	return uint16(len(e.shapes))
}

func (e *Encoder) use(id uint32) {
	if id != 0 && e.Uses != nil {
		e.Uses(id)
	}
}

// Finish returns b with the records added so far, and starts a new block.
func (e *Encoder) Finish(b Block) Block {
	e.packed = s2.Encode(e.packed[:cap(e.packed)], e.rest)
	b.First, b.Last = e.first, e.last
	b.Body = slices.Concat(binary.AppendUvarint(nil, uint64(len(e.times))), e.times, e.packed)
	clear(e.slots[:])
	e.shapes, e.previous, e.times, e.rest, e.count = e.shapes[:0], e.previous[:0], e.times[:0], e.rest[:0], 0
	return b
}
