package tracefile

import (
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/format/record"
)

// maxRun is how many records are decoded at a time: enough to keep the decoder's
// state in registers, and few enough to stay in the first cache.
const maxRun = 64

const (
	usualArgs    = 4
	maxVarint    = binary.MaxVarintLen64
	maxPlainSize = 1 + usualArgs*(maxVarint+1)

	maxPlainShapes = 0x7f
)

type shape struct {
	header   record.Header
	previous []uint64
}

// plainShape is what readPlain keeps of a shape. Arguments mostly move by the same step as the last
// time, so it remembers how that was stored: one comparison then stands for parsing all of them.
type plainShape struct {
	header   record.Header
	previous *[usualArgs]uint64 // the shape's, and 0 for those that it lacks
	step     [usualArgs]uint64
	// A record has that step if its first 8 bytes, under mask, are stored. It then has size bytes.
	mask, stored uint64
	size, args   int
	isPlain      bool // or else no record has its step
}

// noRecord is what none is under an empty mask.
const noRecord = 1

// readStep takes a record of s, at the start of at least maxPlainSize bytes.
func (s *plainShape) readStep(data []byte) {
	at := 1
	for i := range s.step[:s.args] {
		zigzag := uint64(data[at])
		at++
		if zigzag >= 0x80 {
			zigzag, at = uvarint(data[:at+maxVarint-1], at-1)
		}
		s.step[i] = zigzag>>1 ^ -(zigzag & 1)
	}
	s.size = at
	if at > 8 {
		s.mask, s.stored = 0, noRecord
		return
	}
	s.mask = math.MaxUint64 >> (64 - 8*uint(at))
	s.stored = le.Uint64(data) & s.mask
}

// takeStep returns the next arguments. The compiler would not unroll a loop.
func (s *plainShape) takeStep() (a, b, c, d uint64) {
	p := s.previous
	a, b, c, d = p[0]+s.step[0], p[1]+s.step[1], p[2]+s.step[2], p[3]+s.step[3]
	p[0], p[1], p[2], p[3] = a, b, c, d
	return a, b, c, d
}

// decoder undoes Encoder.
type decoder struct {
	times, rest []byte // what is left of each column
	now, last   int64
	bad         bool // the block has turned out not to be well formed

	unpacked []byte
	shapes   []shape
	plain    []plainShape    // of the first shapes, whose numbers take one byte
	previous []uint64        // what the shapes' are cut from
	records  []record.Record // each keeps its room for arguments
}

func (d *decoder) reset(b *Block) {
	d.shapes, d.plain, d.previous = d.shapes[:0], d.plain[:0], d.previous[:0]
	d.now, d.last, d.bad = b.First, b.Last, true
	body := record.Cursor{Data: b.Body}
	d.times = body.Bytes()
	if size, err := s2.DecodedLen(body.Data); err != nil || size > maxBlockSize || b.First < 0 || b.First > b.Last {
		return
	}
	if unpacked, err := s2.Decode(d.unpacked[:cap(d.unpacked)], body.Data); err == nil {
		d.unpacked, d.rest, d.bad = unpacked, unpacked, false
	}
	if most := min(len(d.times), maxRun); len(d.records) < most {
		d.records = make([]record.Record, most)
		room := make([]uint64, usualArgs*most)
		for i := range d.records {
			d.records[i].Args = room[usualArgs*i:][:0:usualArgs]
		}
	}
}

// uvarint reads the number at data[at]. If it is cut, next is past the end. Unlike
// those of package binary, it is inlined.
func uvarint(data []byte, at int) (value uint64, next int) {
	for shift := uint(0); uint(at) < uint(len(data)); shift += 7 {
		b := uint64(data[at])
		if at++; b < 0x80 {
			return value | b<<(shift&63), at
		}
		value |= (b - 0x80) << (shift & 63)
	}
	return 0, len(data) + 1
}

// next decodes some records, which are valid until the next call. Only the last can be
// one of the transport's. It returns none at the end, or where the block is bad.
func (d *decoder) next() []record.Record {
	if d.bad {
		return nil
	}
	records := d.records[:d.readShapes()]
	return records[:d.readTimes(records)]
}

// readShapes fills in all but the times, of as many records as it returns.
func (d *decoder) readShapes() (count int) {
	for count < len(d.records) && len(d.rest) > 0 {
		count += d.readPlain(d.records[count:])
		if count == len(d.records) || len(d.rest) == 0 {
			break
		}
		r := &d.records[count]
		if d.bad = !d.readAny(r); d.bad {
			break
		}
		if count++; r.Kind().Source() == record.Transport {
			break
		}
	}
	return count
}

// readPlain is readAny for as long as the records are of the usual sort, and returns how many
// were. It stores no pointer and seldom parses a number, so it takes a third of the time.
func (d *decoder) readPlain(records []record.Record) (count int) {
	rest := d.rest
	for ; count < len(records) && len(rest) > maxPlainSize; count++ {
		first := le.Uint64(rest)
		index := uint(uint8(first)) - 1
		if index >= uint(len(d.plain)) {
			break
		}
		s := &d.plain[index]
		if first&s.mask != s.stored {
			if !s.isPlain {
				break
			}
			s.readStep(rest)
		}
		rest = rest[min(uint(s.size), maxPlainSize):] // it is no more, and the compiler then checks nothing
		r := &records[count]
		args := (*[usualArgs]uint64)(r.Args[:usualArgs])
		r.Args = r.Args[:s.args]
		r.Header = s.header
		r.Blob = r.Blob[:0]
		args[0], args[1], args[2], args[3] = s.takeStep()
	}
	d.rest = rest
	return count
}

func (d *decoder) readAny(r *record.Record) (ok bool) {
	rest := record.Cursor{Data: d.rest}
	index := rest.Uvarint()
	if index == 0 && len(d.shapes) < maxShapes {
		d.addShape(record.Header(rest.Uvarint()))
		index = uint64(len(d.shapes))
	}
	if index-1 >= uint64(len(d.shapes)) {
		return false
	}
	s := &d.shapes[index-1]
	for i := range s.previous {
		s.previous[i] += uint64(rest.Varint())
	}
	r.Header, r.Args, r.Blob = s.header, append(r.Args[:0], s.previous...), nil
	if s.header&record.HasBlob != 0 {
		r.Blob = rest.Bytes()
	}
	d.rest = rest.Data
	return !rest.Bad
}

func (d *decoder) addShape(h record.Header) {
	at := len(d.previous)
	d.previous = append(d.previous, make([]uint64, max(h.Args(), usualArgs))...)
	previous := d.previous[at:]
	d.shapes = append(d.shapes, shape{header: h, previous: previous[:h.Args()]})
	if len(d.plain) == maxPlainShapes {
		return
	}
	d.plain = append(d.plain, plainShape{
		header: h, previous: (*[usualArgs]uint64)(previous), args: h.Args(), stored: noRecord,
		isPlain: h.Args() <= usualArgs && h&record.HasBlob == 0 && h.Kind().Source() != record.Transport,
	})
}

// readTimes returns how many of the records it could give a time.
func (d *decoder) readTimes(records []record.Record) (count int) {
	times, at, now, last := d.times, 0, d.now, d.last
	for i := range records {
		var delta uint64
		if uint(at) < uint(len(times)) && times[at] < 0x80 {
			delta, at = uint64(times[at]), at+1
		} else if delta, at = uvarint(times, at); at > len(times) {
			delta = math.MaxUint64
		}
		if delta > uint64(last-now) {
			d.bad = true
			return i
		}
		now += int64(delta)
		records[i].Time = now
	}
	d.times, d.now = times[at:], now
	d.bad = d.bad || len(records) == 0 && len(d.times)+len(d.rest) > 0
	return len(records)
}
