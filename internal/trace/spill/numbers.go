package spill

import (
	"encoding/binary"
	"math/bits"
)

// MaxNumber is the most bytes that a number takes, and the room that [PutNumber] and [Number] need.
const MaxNumber = 9

// The low bits of a number's first byte count its other bytes, or say that a whole word follows.
const (
	lengthBits = 3
	wholeWord  = 1<<lengthBits - 1
)

// PutNumber writes a number, and returns its length. Unlike a varint it takes no loop to write or to read.
func PutNumber(to []byte, n uint64) int {
	more := (bits.Len64(n) + lengthBits - 1) / 8
	if more >= wholeWord {
		to[0] = wholeWord
		binary.LittleEndian.PutUint64(to[1:], n)
		return MaxNumber
	}
	binary.LittleEndian.PutUint64(to, n<<lengthBits|uint64(more))
	return 1 + more
}

// Number reads what PutNumber wrote.
func Number(from []byte) (n uint64, length int) {
	word := binary.LittleEndian.Uint64(from)
	more := word & wholeWord
	if more == wholeWord {
		return binary.LittleEndian.Uint64(from[1:]), MaxNumber
	}
	return word & (1<<(8*more+8) - 1) >> lengthBits, int(1 + more)
}
