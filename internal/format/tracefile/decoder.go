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
)

type shape struct {
	header   record.Header
	previous []uint64
	plain    bool // readPlain may take it
}

// decoder undoes Encoder.
type decoder struct {
	times, rest []byte // what is left of each column
	now, last   int64
	bad         bool // the block has turned out not to be well formed

	unpacked []byte
	shapes   []shape
	previous []uint64        // what the shapes' are cut from
	records  []record.Record // each keeps its room for arguments
}

func (d *decoder) reset(b *Block) {
	d.shapes, d.previous = d.shapes[:0], d.previous[:0]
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
		if count = d.readPlain(count); count == len(d.records) || len(d.rest) == 0 {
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

// readPlain is readAny for as long as the records are of the usual sort. It makes no
// call and stores no pointer, so it takes less than half the time.
func (d *decoder) readPlain(count int) int {
	rest, at := d.rest, 0
	for ; uint(count) < uint(len(d.records)) && uint(at) < uint(len(rest)); count++ {
		index := uint(rest[at]) - 1
		if index >= uint(len(d.shapes)) || len(rest)-at <= maxPlainSize {
			break
		}
		s, r := &d.shapes[index], &d.records[count]
		if !s.plain {
			break
		}
		at++
		r.Header = s.header
		r.Blob = r.Blob[:0]
		r.Args = r.Args[:len(s.previous)]
		for i, args := 0, r.Args; i < len(args); i++ {
			zigzag := uint64(rest[at])
			if at++; zigzag >= 0x80 {
				zigzag, at = uvarint(rest[:at+maxVarint-1], at-1)
			}
			arg := s.previous[i] + (zigzag>>1 ^ -(zigzag & 1))
			args[i], s.previous[i] = arg, arg
		}
	}
	d.rest = rest[at:]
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
	d.previous = append(d.previous, make([]uint64, h.Args())...)
	d.shapes = append(d.shapes, shape{
		header: h, previous: d.previous[len(d.previous)-h.Args():],
		plain: len(d.shapes) < 0x7f && h.Args() <= usualArgs && h&record.HasBlob == 0 && h.Kind().Source() != record.Transport,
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
