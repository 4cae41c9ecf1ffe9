package tracefile

import (
	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/record"
)

type shape struct {
	header   record.Header
	previous int
}

// decoder undoes Encoder.
type decoder struct {
	record      record.Record // valid until the next call of next
	times, rest record.Cursor
	unpacked    []byte
	shapes      []shape
	previous    []uint64
	last        int64
}

func (d *decoder) reset(b *Block) {
	d.shapes, d.previous = d.shapes[:0], d.previous[:0]
	d.record.Time, d.last = b.First, b.Last
	body := record.Cursor{Data: b.Body}
	d.times, d.rest = record.Cursor{Data: body.Bytes()}, record.Cursor{Bad: true}
	if size, err := s2.DecodedLen(body.Data); err != nil || size > maxBlockSize || b.First < 0 || b.First > b.Last {
		return
	}
	if unpacked, err := s2.Decode(d.unpacked[:cap(d.unpacked)], body.Data); err == nil {
		d.unpacked, d.rest = unpacked, record.Cursor{Data: unpacked}
	}
}

// bad reports whether the block has turned out not to be well formed.
func (d *decoder) bad() bool { return d.times.Bad || d.rest.Bad }

// next decodes a record. It returns false at the end, or where the block is bad.
func (d *decoder) next() bool {
	if len(d.times.Data) == 0 || d.bad() {
		return false
	}
	r := &d.record
	delta, ok := d.times.Small()
	if !ok {
		delta = d.times.Uvarint()
	}
	index, ok := d.rest.Small()
	if !ok {
		index = d.rest.Uvarint()
	}
	if index == 0 && len(d.shapes) < maxShapes {
		header := record.Header(d.rest.Uvarint())
		d.shapes = append(d.shapes, shape{header, len(d.previous)})
		d.previous = append(d.previous, make([]uint64, header.Args())...)
		index = uint64(len(d.shapes))
	}
	if index-1 >= uint64(len(d.shapes)) || delta > uint64(d.last-r.Time) {
		d.rest.Bad = true
		return false
	}
	s := d.shapes[index-1]
	r.Header, r.Time = s.header, r.Time+int64(delta)
	r.Args, r.Blob = d.previous[s.previous:][:s.header.Args()], nil
	// Most arguments take one byte, and moving the cursor costs more than reading that.
	args, data, small := r.Args, d.rest.Data, 0
	for ; small < len(args) && small < len(data) && data[small] < 0x80; small++ {
		zigzag := uint64(data[small])
		args[small] += zigzag>>1 ^ -(zigzag & 1)
	}
	if small > 0 {
		d.rest.Data = data[small:]
	}
	for i := small; i < len(args); i++ {
		args[i] += uint64(d.rest.Varint())
	}
	if s.header&record.HasBlob != 0 {
		r.Blob = d.rest.Bytes()
	}
	return !d.bad()
}
