package symbols

import (
	"bytes"
	"encoding/binary"
)

// cursor reads the numbers and strings that debug information is made of. One that has
// run off the end has failed for good, and gives only zeros.
type cursor struct {
	data []byte
	at   uint64
}

func (c *cursor) fail()        { c.at = uint64(len(c.data)) + 1 }
func (c *cursor) failed() bool { return c.at > uint64(len(c.data)) }
func (c *cursor) more() bool   { return c.at < uint64(len(c.data)) }

// take returns nil if there are not so many bytes.
func (c *cursor) take(size uint64) []byte {
	if c.failed() || size > uint64(len(c.data))-c.at {
		c.fail()
		return nil
	}
	c.at += size
	return c.data[c.at-size : c.at]
}

func (c *cursor) byte() byte {
	if !c.more() {
		c.fail()
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

// fixed reads a number of at most eight bytes.
func (c *cursor) fixed(size uint64) (n uint64) {
	data := c.take(size)
	if len(data) == 4 {
		return uint64(binary.LittleEndian.Uint32(data))
	}
	for i, b := range data {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// unsigned reads a number in LEB128.
func (c *cursor) unsigned() (n uint64) {
	for shift := uint(0); ; shift += 7 {
		b := c.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

// signed reads a number in signed LEB128.
func (c *cursor) signed() int64 {
	start := c.at
	n := c.unsigned()
	spare := 64 - min(7*(c.at-start), 64)
	return int64(n<<spare) >> spare
}

// maxText is the longest string that is believed. Damage can make one run on for megabytes.
const maxText = 1 << 20

// text reads a string that ends in a zero.
func (c *cursor) text() []byte {
	rest := c.data[min(c.at, uint64(len(c.data))):]
	end := bytes.IndexByte(rest[:min(len(rest), maxText)], 0)
	if end < 0 {
		c.fail()
		return nil
	}
	c.at += uint64(end) + 1
	return rest[:end]
}

// dwarf64 in place of a length says that the length follows, in eight bytes.
const dwarf64 = 0xffffffff

// length reads what a unit or a line table starts with. It implies the size of their offsets.
func (c *cursor) length() (length, offsetSize uint64) {
	if length = c.fixed(4); length == dwarf64 {
		return c.fixed(8), 8
	}
	return length, 4
}

// numberAt returns 0 if the number is not within data.
func numberAt(data []byte, offset, size uint64) uint64 {
	c := cursor{data, offset}
	return c.fixed(size)
}

// textAt returns "" if the string is not within data.
func textAt(data []byte, offset uint64) string {
	c := cursor{data, offset}
	return string(c.text())
}
