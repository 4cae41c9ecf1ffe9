package record

import "encoding/binary"

// Cursor reads varints from bytes that may be anything. After an overrun it is
// empty and Bad, and gives zeros.
type Cursor struct {
	Data []byte
	Bad  bool
}

// Uvarint reads an unsigned number.
func (c *Cursor) Uvarint() uint64 {
	if data := c.Data; len(data) > 0 && data[0] < 0x80 {
		c.Data = data[1:]
		return uint64(data[0])
	}
	value, n := binary.Uvarint(c.Data)
	if n <= 0 {
		*c = Cursor{Bad: true}
		return 0
	}
	c.Data = c.Data[n:]
	return value
}

// Varint reads a signed number.
func (c *Cursor) Varint() int64 {
	zigzag := c.Uvarint()
	return int64(zigzag>>1 ^ -(zigzag & 1))
}

// Bytes reads a length and then that many bytes.
func (c *Cursor) Bytes() []byte {
	n := c.Uvarint()
	if n > uint64(len(c.Data)) {
		*c = Cursor{Bad: true}
		return nil
	}
	taken := c.Data[:n]
	c.Data = c.Data[n:]
	return taken
}
