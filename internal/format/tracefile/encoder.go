package tracefile

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/format/record"
)

// A body has two columns. Times are noise, and stay as varints. The rest
// repeats with the program's loops, and s2 both shrinks it to almost nothing
// and runs fast on it. Mixing the two would defeat the compressor.

const (
	maxShapes  = 1024
	slotBits   = 11 // twice maxShapes, so that probing stays short
	maxRecords = 8192
	maxColumn  = 256 << 10 // may be passed by one record or run

	slotHash    = 0x9e3779b97f4a7c15 // spreads headers that differ in few bits
	reportedIDs = 1024
	vectorWords = 4 // what run_amd64.s takes at a time
)

// slot holds a shape. Each argument is stored as its difference from the same argument of the shape's previous record.
//
// A header gets a shape for each kind that it comes after in the block, since that tells its uses apart.
// The switch to a task and the switch back have one header, and their arguments in opposite places.
// With a shape each they have small differences that repeat, and tiny tasks take a quarter of the bytes.
type slot struct {
	header   record.Header
	after    record.Kind
	previous uint16 // the vector from which those arguments are kept; a shape has at most 64
	number   uint16 // 1 + its index in the block; 0 if the slot is empty
	refs     uint8  // as in the header
	inRuns   bool   // AddRun may take it
}

func (s *slot) firstWord() int { return vectorWords * int(s.previous) }

// tables are the large parts of an encoder, which one that is never used does without.
type tables struct {
	slots    [1 << slotBits]slot
	reported [reportedIDs]uint32  // by their low bits, IDs that Uses has been told of in this block
	stamps   [runWords / 2]uint64 // of a run
}

// Encoder builds the bodies of blocks. The zero value is ready to use.
type Encoder struct {
	// Uses, if set, is told of the definitions that a block's records refer to.
	Uses func(id uint32)
	// Alloc, if set, supplies the memory for a body: an empty slice with room for size bytes.
	Alloc func(size int) []byte
	// NotInRuns is a kind that AddRun leaves to Add, as it does those of the transport.
	NotInRuns record.Kind

	tables      *tables
	shapes      int
	additions   record.Additions
	previous    []uint64 // whole vectors for each shape, and at least one
	times, rest []byte
	packed      []byte
	count       int
	lastKind    record.Kind // in this block
	first, last int64
}

// Len returns the number of records in the block being built.
func (e *Encoder) Len() int { return e.count }

// Size returns roughly how many bytes that block takes so far.
func (e *Encoder) Size() int { return len(e.times) + len(e.rest)/4 }

// Last returns the time of the last record that was added to any block.
func (e *Encoder) Last() int64 { return e.last }

// Rewind lets the next block start at any time, as that of another track may.
func (e *Encoder) Rewind() { e.last = 0 }

// Full reports whether Finish must be called before the next Add.
func (e *Encoder) Full() bool {
	return e.count >= maxRecords || e.shapes >= maxShapes || len(e.rest) >= maxColumn
}

// Add appends r, which must have the arguments that its header says. A record
// that is earlier than the one before it, even in another block, gets that one's time.
func (e *Encoder) Add(r *record.Record) {
	now := max(r.Time, e.last)
	if e.count == 0 {
		e.first, e.last = now, now
	}
	e.count++
	e.times = binary.AppendUvarint(e.times, uint64(now-e.last))
	e.last = now

	if e.tables == nil {
		e.tables = new(tables)
	}
	s := e.tables.find(r.Header, e.lastKind)
	e.rest = binary.AppendUvarint(e.rest, uint64(s.number))
	if s.number == 0 {
		e.addShape(s, r.Header)
	}
	e.lastKind = r.Kind()
	previous := e.previous[s.firstWord():][:len(r.Args)]
	for i, arg := range r.Args {
		e.rest = binary.AppendVarint(e.rest, int64(arg-previous[i]))
		previous[i] = arg
	}
	for _, id := range previous[:r.Refs()] {
		e.use(uint32(id))
	}
	if r.Header&record.HasBlob != 0 {
		e.rest = append(binary.AppendUvarint(e.rest, uint64(len(r.Blob))), r.Blob...)
	}
}

// find returns the slot of a shape, or the empty one that it would get.
func (t *tables) find(h record.Header, after record.Kind) *slot {
	for i := (uint64(h) + uint64(after)<<16) * slotHash >> (64 - slotBits); ; i++ {
		if s := &t.slots[i%(1<<slotBits)]; s.header == h && s.after == after || s.number == 0 {
			return s
		}
	}
}

func (e *Encoder) addShape(s *slot, h record.Header) {
	e.shapes++
	*s = slot{
		header: h, after: e.lastKind, number: uint16(e.shapes), previous: uint16(len(e.previous) / vectorWords),
		refs: uint8(h.Refs()), inRuns: h.Kind().Source() != record.Transport && h.Kind() != e.NotInRuns,
	}
	vectors := max((h.Args()+vectorWords-1)/vectorWords, 1)
	e.previous = append(e.previous, make([]uint64, vectors*vectorWords)...)
	e.rest = binary.AppendUvarint(e.rest, uint64(h))
	e.use(h.Site())
	e.additions |= h.Kind().Additions()
}

// use spares Uses most repeats, each of which would cost more than its record.
func (e *Encoder) use(id uint32) {
	reported := &e.tables.reported[id%reportedIDs]
	if *reported == id {
		return
	}
	*reported = id
	if id != 0 && e.Uses != nil {
		e.Uses(id)
	}
}

// Finish returns b with the records added so far, and starts a new block.
func (e *Encoder) Finish(b Block) Block {
	e.packed = s2.Encode(e.packed[:cap(e.packed)], e.rest)
	if least := len(e.rest)/maxRatio + 1; len(e.times)+len(e.packed) < least {
		e.packed = packLoosely(e.rest, least)
	}
	b.First, b.Last = e.first, e.last
	b.Additions = e.additions
	e.additions = 0
	b.Body = binary.AppendUvarint(e.alloc(binary.MaxVarintLen32+len(e.times)+len(e.packed)), uint64(len(e.times)))
	b.Body = append(append(b.Body, e.times...), e.packed...)
	clear(e.tables.slots[:])
	clear(e.tables.reported[:])
	e.lastKind = 0
	e.shapes, e.previous, e.times, e.rest, e.count = 0, e.previous[:0], e.times[:0], e.rest[:0], 0
	return b
}

func (e *Encoder) alloc(size int) []byte {
	if e.Alloc == nil {
		return make([]byte, 0, size)
	}
	return e.Alloc(size)
}

// packLoosely returns an S2 block in which the first n bytes of data are stored as they are.
func packLoosely(data []byte, n int) []byte {
	const literalTag = 62 << 2 // its length, less 1, follows in three bytes
	rest := s2.Encode(nil, data[n:])
	_, lengthSize := binary.Uvarint(rest)
	start := append(binary.AppendUvarint(nil, uint64(len(data))), literalTag, byte(n-1), byte((n-1)>>8), byte((n-1)>>16))
	return slices.Concat(start, data[:n], rest[lengthSize:])
}
