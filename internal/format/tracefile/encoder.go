package tracefile

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/capture/clock"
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
)

// slot holds a shape: a distinct header within a block. Each argument is stored
// as its difference from the same argument of the shape's previous record.
type slot struct {
	header   record.Header
	previous uint32 // where those arguments are kept
	number   uint16 // 1 + its index in the block; 0 if the slot is empty
	plain    bool   // AddRun may take it
}

// Encoder builds the bodies of blocks. The zero value is ready to use.
type Encoder struct {
	// Uses, if set, is told of the definitions that a block's records refer to.
	Uses func(id uint32)

	slots       *[1 << slotBits]slot
	shapes      int
	additions   record.Additions
	previous    []uint64
	times, rest []byte
	packed      []byte
	count       int
	first, last int64
	ticks       [runWords / 2]uint64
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

	if e.slots == nil {
		e.slots = new([1 << slotBits]slot)
	}
	s := find(e.slots, r.Header)
	e.rest = binary.AppendUvarint(e.rest, uint64(s.number))
	if s.number == 0 {
		e.addShape(s, r.Header)
	}
	previous := e.previous[s.previous:][:len(r.Args)]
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

func find(slots *[1 << slotBits]slot, h record.Header) *slot {
	for i := uint64(h) * 0x9e3779b97f4a7c15 >> (64 - slotBits); ; i++ {
		if s := &slots[i%(1<<slotBits)]; s.header == h || s.number == 0 {
			return s
		}
	}
}

func (e *Encoder) addShape(s *slot, h record.Header) {
	e.shapes++
	*s = slot{
		header: h, number: uint16(e.shapes), previous: uint32(len(e.previous)),
		plain: h.Kind().Source() != record.Transport && h&record.HasBlob == 0,
	}
	e.previous = append(e.previous, make([]uint64, h.Args())...)
	e.rest = binary.AppendUvarint(e.rest, uint64(h))
	e.use(h.Site())
	e.additions |= h.Kind().Additions()
}

// runWords bounds a run, so that room for the worst case can be made beforehand.
const runWords = 1024

// AddRun is a shortcut for Add that takes records as they lie in a ring, and
// costs a fraction as much. It takes those at the start of words that are
// stamped before cut, while the block has fewer than limit records, and stops at
// the first that needs any decision. It returns how many words it took.
func (e *Encoder) AddRun(words []uint64, scale clock.Scale, cut uint64, limit int) int {
	if e.count == 0 {
		return 0
	}
	// Two loops, each of which fits the registers, are faster than one.
	taken, count := e.addRunRest(words[:min(len(words), runWords)], cut, min(limit, maxRecords)-e.count)
	e.addRunTimes(e.ticks[:count], scale)
	e.count += count
	return taken
}

// addRunRest leaves the stamps of the records in e.ticks.
func (e *Encoder) addRunRest(words []uint64, cut uint64, limit int) (taken, count int) {
	end := len(e.rest)
	e.rest = slices.Grow(e.rest, runWords*binary.MaxVarintLen64)
	out := e.rest[:cap(e.rest)]
	for ; count < limit && taken+1 < len(words); count++ {
		h, ticks := record.Header(words[taken]), words[taken+1]
		s, next := find(e.slots, h), taken+2+h.Args()
		// A reference that is as before has been reported to Uses.
		if !s.plain || next > len(words) || ticks >= cut || h&record.RefBits != 0 && !e.hasSameRefs(s, words[taken+2:next]) {
			break
		}
		e.ticks[count] = ticks
		end = putUvarint(out, end, uint64(s.number))
		taken += 2
		for at := int(s.previous); taken < next; at, taken = at+1, taken+1 {
			if arg := words[taken]; arg == e.previous[at] {
				out[end] = 0
				end++
			} else {
				delta := int64(arg - e.previous[at])
				e.previous[at] = arg
				end = putUvarint(out, end, uint64(delta<<1^delta>>63))
			}
		}
	}
	e.rest = out[:end]
	return taken, count
}

func (e *Encoder) hasSameRefs(s *slot, args []uint64) bool {
	refs := s.header.Refs()
	return slices.Equal(args[:refs], e.previous[s.previous:][:refs])
}

func (e *Encoder) addRunTimes(stamps []uint64, scale clock.Scale) {
	times, last := e.times, e.last
	for _, ticks := range stamps {
		now := max(scale.Nanos(ticks), last)
		times, last = binary.AppendUvarint(times, uint64(now-last)), now
	}
	e.times, e.last = times, last
}

func putUvarint(out []byte, at int, value uint64) int {
	for ; value >= 0x80; value >>= 7 {
		out[at] = byte(value) | 0x80
		at++
	}
	out[at] = byte(value)
	return at + 1
}

func (e *Encoder) use(id uint32) {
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
	b.Body = slices.Concat(binary.AppendUvarint(nil, uint64(len(e.times))), e.times, e.packed)
	clear(e.slots[:])
	e.shapes, e.previous, e.times, e.rest, e.count = 0, e.previous[:0], e.times[:0], e.rest[:0], 0
	return b
}

// packLoosely returns an S2 block in which the first n bytes of data are stored as they are.
func packLoosely(data []byte, n int) []byte {
	const literalTag = 62 << 2 // its length, less 1, follows in three bytes
	rest := s2.Encode(nil, data[n:])
	_, lengthSize := binary.Uvarint(rest)
	start := append(binary.AppendUvarint(nil, uint64(len(data))), literalTag, byte(n-1), byte((n-1)>>8), byte((n-1)>>16))
	return slices.Concat(start, data[:n], rest[lengthSize:])
}
