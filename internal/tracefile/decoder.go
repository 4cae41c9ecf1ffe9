package tracefile

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/internal/record"
)

// column reads varints. After an overrun it is empty and bad.
type column struct {
	data []byte
	bad  bool
}

func (c *column) uvarint() uint64 {
	if len(c.data) > 0 && c.data[0] < 0x80 {
		value := c.data[0]
		c.data = c.data[1:]
		return uint64(value)
	}
	value, n := binary.Uvarint(c.data)
	if n <= 0 {
		*c = column{bad: true}
		return 0
	}
	c.data = c.data[n:]
	return value
}

// bytes reads a length and then that many bytes.
func (c *column) bytes() []byte {
	n := c.uvarint()
	if n > uint64(len(c.data)) {
		*c = column{bad: true}
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

type shape struct {
	header   record.Header
	previous int
}

// decoder undoes Encoder.
type decoder struct {
	record      record.Record // valid until the next call of next
	times, rest column
	unpacked    []byte
	shapes      []shape
	previous    []uint64
	last        int64
}

func (d *decoder) reset(b *Block) {
	d.shapes, d.previous = d.shapes[:0], d.previous[:0]
	d.record.Time, d.last = b.First, b.Last
	body := column{data: b.Body}
	d.times, d.rest = column{data: body.bytes()}, column{bad: true}
	if size, err := s2.DecodedLen(body.data); err != nil || size > maxBlockSize || b.First < 0 || b.First > b.Last {
		return
	}
	if unpacked, err := s2.Decode(d.unpacked[:cap(d.unpacked)], body.data); err == nil {
		d.unpacked, d.rest = unpacked, column{data: unpacked}
	}
}

// bad reports whether the block has turned out not to be well formed.
func (d *decoder) bad() bool { return d.times.bad || d.rest.bad }

// next decodes a record. It returns false at the end, or where the block is bad.
func (d *decoder) next() bool {
	if len(d.times.data) == 0 || d.bad() {
		return false
	}
	r := &d.record
	delta := d.times.uvarint()
	index := d.rest.uvarint()
	if index == 0 && len(d.shapes) < maxShapes {
		header := record.Header(d.rest.uvarint())
		d.shapes = append(d.shapes, shape{header, len(d.previous)})
		d.previous = append(d.previous, make([]uint64, header.Args())...)
		index = uint64(len(d.shapes))
	}
	if index-1 >= uint64(len(d.shapes)) || delta > uint64(d.last-r.Time) {
		d.rest.bad = true
		return false
	}
	s := d.shapes[index-1]
	r.Header, r.Time = s.header, r.Time+int64(delta)
	r.Args, r.Blob = d.previous[s.previous:][:s.header.Args()], nil
	for i := range r.Args {
		zigzag := d.rest.uvarint()
		r.Args[i] += zigzag>>1 ^ -(zigzag & 1)
	}
	if s.header&record.HasBlob != 0 {
		r.Blob = d.rest.bytes()
	}
	return !d.bad()
}
