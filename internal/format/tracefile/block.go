// Package tracefile writes and reads .weft files, which docs/format.md
// describes: a header, then generations of checksummed blocks of records.
package tracefile

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/internal/format/record"
)

// Version is the newest format that this package reads, and the one it writes.
const Version = 1

// HeaderSize is the number of bytes before a file's first block.
const HeaderSize = 24

// Patience is how long to wait for the recorder of a killed job to finish its file.
const Patience = 10 * time.Second

const (
	magic = "\x89WEFT\r\n\x1a"

	syncMarker      = "\xf7WFB"
	blockHeaderSize = 52

	// Limits that keep a reader's memory bounded whatever a file claims.
	maxBlockSize      = 1 << 20 // stored, and again unpacked
	maxGenerationSize = 1 << 30
	maxRatio          = 64 // of a body's unpacked size to its stored one
)

// MaxTime is the latest time in a file, over two years. Sums of times are then far from overflowing.
const MaxTime = 1 << 56

var le = binary.LittleEndian

func checksum(b []byte) uint32 { return uint32(xxhash.Sum64(b)) }

// AppendHeader appends the header of a file whose times count from start.
func AppendHeader(out []byte, start time.Time) []byte {
	at := len(out)
	out = le.AppendUint32(append(out, magic...), Version)
	out = le.AppendUint64(out, uint64(start.UnixNano()))
	return le.AppendUint32(out, checksum(out[at:]))
}

// BlockType says what a block is for. Readers skip types that they do not know.
type BlockType uint32

// The block types.
const (
	Definitions BlockType = iota + 1 // what one process's records in this generation refer to
	Records                          // consecutive records of one track
	Seal                             // ends a generation; Sequence counts its other blocks
	FinalSeal                        // a Seal that also ends the file
	resumption                       // see [Resumption]
)

// Block is the unit of checksumming.
type Block struct {
	Type        BlockType
	Generation  uint32
	Process     uint32 // from 1; 0 is the recorder itself
	Track       uint32 // from 1 in each process; 0 is the process itself
	Sequence    uint32 // counts the blocks of a track from 0
	First, Last int64  // the time range
	Body        []byte

	Additions record.Additions // that its records use. An Encoder sets it; it is not stored
}

func (b *Block) isSeal() bool { return b.Type == Seal || b.Type == FinalSeal }

func (b *Block) isWithinLimits() bool {
	if b.First < 0 || b.First > b.Last || b.Last > MaxTime {
		return false
	}
	if b.Type != Definitions && b.Type != Records {
		return true
	}
	body := record.Cursor{Data: b.Body}
	body.Bytes() // the times
	unpackedSize := body.Uvarint()
	return unpackedSize <= maxRatio*uint64(len(b.Body))
}

// Append appends b as it is stored.
func (b *Block) Append(out []byte) []byte {
	at := len(out)
	out = append(out, syncMarker...)
	for _, field := range [...]uint32{uint32(b.Type), b.Generation, b.Process, b.Track, b.Sequence} {
		out = le.AppendUint32(out, field)
	}
	out = le.AppendUint64(le.AppendUint64(out, uint64(b.First)), uint64(b.Last))
	out = le.AppendUint32(le.AppendUint32(out, uint32(len(b.Body))), checksum(b.Body))
	out = le.AppendUint32(out, checksum(out[at:]))
	return append(out, b.Body...)
}

// parseBlockHeader returns a block with no body, and the size and checksum of
// the body. The header's own checksum keeps a damaged size from being trusted.
func parseBlockHeader(h []byte) (b Block, size int, sum uint32, ok bool) {
	if string(h[:4]) != syncMarker || le.Uint32(h[48:]) != checksum(h[:48]) || le.Uint32(h[40:]) > maxBlockSize {
		return Block{}, 0, 0, false
	}
	b = Block{
		Type: BlockType(le.Uint32(h[4:])), Generation: le.Uint32(h[8:]),
		Process: le.Uint32(h[12:]), Track: le.Uint32(h[16:]), Sequence: le.Uint32(h[20:]),
		First: int64(le.Uint64(h[24:])), Last: int64(le.Uint64(h[32:])),
	}
	return b, int(le.Uint32(h[40:])), le.Uint32(h[44:]), true
}
