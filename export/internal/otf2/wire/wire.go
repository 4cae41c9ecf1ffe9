// Package wire encodes the files of an OTF2 3.0 archive: the anchor, the definitions, and the events of
// each location. It has only the records that weft writes. The layout is that of the files which
// the OTF2 library writes, and the tests have that library read it.
package wire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Undefined stands for no definition, and for no number of 32 bits.
const Undefined = math.MaxUint32

// File is where a writer's bytes go. It keeps its own errors.
type File interface {
	// Append returns where in the file the data starts.
	Append(data []byte) (at int64)
	// Patch overwrites a part of what one call of Append added.
	Patch(at int64, data []byte)
}

var order = binary.LittleEndian

// fields is the content of a record.
type fields []byte

// allOnes takes the place of a length: of a number that is undefined, or of a long record.
const allOnes = 0xff

func (f fields) u8(n uint8) fields { return append(f, n) }

func (f fields) u32(n uint32) fields {
	if n == Undefined {
		return append(f, allOnes)
	}
	return f.digits(uint64(n))
}

func (f fields) u64(n uint64) fields {
	if n == math.MaxUint64 {
		return append(f, allOnes)
	}
	return f.digits(n)
}

// digits adds how many bytes a number needs, and then those.
func (f fields) digits(n uint64) fields {
	length := (bits.Len64(n) + 7) / 8
	f = order.AppendUint64(append(f, byte(length)), n)
	return f[:len(f)-8+length]
}

func (f fields) fixed32(n uint32) fields { return order.AppendUint32(f, n) }

func (f fields) fixed64(n uint64) fields { return order.AppendUint64(f, n) }

// text takes a string that has no zero byte.
func (f fields) text(s string) fields { return append(append(f, s...), 0) }

// length adds that of a record's content, which lets a reader skip the record.
func (f fields) length(n int) fields {
	if n < allOnes {
		return append(f, byte(n))
	}
	return f.u8(allOnes).fixed64(uint64(n))
}
