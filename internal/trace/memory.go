package trace

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Block is an allocation that is live, with what the reader keeps of it.
type Block[T any] struct {
	Bytes uint64
	Data  T
}

// Space follows the live blocks of one memory space of one process. A block is live from
// the end of its allocation until the begin of its release. The zero value is empty.
type Space[T any] struct {
	// Live adds up the blocks.
	Live   uint64
	blocks map[uint64]Block[T]
}

// Add takes an allocation. An address is given out again only after a release, so a
// block that was still live there is dropped; call Release first to learn of it.
func (s *Space[T]) Add(address uint64, b Block[T]) {
	if s.blocks == nil {
		s.blocks = make(map[uint64]Block[T])
	}
	s.Live += b.Bytes - s.blocks[address].Bytes
	s.blocks[address] = b
}

// Release returns the block at an address, unless its allocation was not seen.
func (s *Space[T]) Release(address uint64) (b Block[T], wasLive bool) {
	b, wasLive = s.blocks[address]
	delete(s.blocks, address)
	s.Live -= b.Bytes
	return b, wasLive
}

// Extent is the memory that an allocation or a release is about. An Address of 0 is none.
type Extent struct {
	Space          string
	Address, Bytes uint64
}

// ExtentOf reads an extent from the attributes of a span.
func ExtentOf(attrs metadata.Set) Extent {
	return Extent{
		Space:   attrs.Get(stream.KeySpace).String(),
		Address: attrs.Get(stream.KeyAddress).Unsigned(),
		Bytes:   attrs.Get(stream.KeyBytes).Unsigned(),
	}
}
