package unwind

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
	"sort"
)

// index finds a function's entry in a table of call frame information.
type index interface {
	// atOrBefore returns the last function that starts no later than pc.
	atOrBefore(pc uint64) (found indexed, ok bool, err error)
}

type indexed struct{ function, position uint64 }

// The start of .eh_frame_hdr as every linker writes it: the version, and the encodings of the
// table's address, of the count and of the pairs that follow those, each number in four bytes.
var searchHeader = []byte{1, 0x1b, 0x03, 0x3b}

const (
	searchHeaderSize = 12
	pairSize         = 8
)

func newEHFrame(img *image) *cfi {
	t := &cfi{image: img, read: img.load, isEH: true}
	for _, p := range img.elf.Progs {
		if p.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		header := img.load(p.Vaddr, searchHeaderSize)
		if len(header) < searchHeaderSize || !bytes.HasPrefix(header, searchHeader) {
			break
		}
		count := uint64(binary.LittleEndian.Uint32(header[8:]))
		if searchHeaderSize+count*pairSize > p.Filesz {
			break
		}
		t.index = &pairIndex{image: img, base: p.Vaddr, start: p.Vaddr + searchHeaderSize, count: int(count)}
		return t
	}
	// gcc links a static program with no index.
	if section := img.elf.Section(".eh_frame"); section != nil && section.Type != elf.SHT_NOBITS {
		t.index = &scannedIndex{table: t, start: section.Addr, end: section.Addr + section.Size}
	}
	return t
}

// maxCompressedTable is the largest .debug_frame that is kept in memory.
const maxCompressedTable = 8 << 20

func newDebugFrame(img *image) *cfi {
	t := &cfi{image: img}
	section := img.elf.Section(".debug_frame")
	if section == nil || section.Type == elf.SHT_NOBITS {
		return t
	}
	t.index = &scannedIndex{table: t, end: section.Size}
	var whole []byte
	t.read = func(position, size uint64) []byte {
		if section.Flags&elf.SHF_COMPRESSED == 0 {
			return img.read(section.Offset+position, size)
		}
		if whole == nil {
			whole, _ = io.ReadAll(io.LimitReader(section.Open(), maxCompressedTable)) // what comes before any damage serves
		}
		rest := whole[min(position, uint64(len(whole))):]
		return rest[:min(size, uint64(len(rest)))]
	}
	return t
}

// pairIndex is a sorted array in a file, of a function and its entry as offsets of four bytes. Both
// .eh_frame_hdr and Go's table have one. A block of it is read at a time, and the last is kept.
type pairIndex struct {
	image       *image
	base, start uint64 // the addresses that the offsets are from, and of the array
	count       int

	firsts  map[int]uint64 // the first function of each block that a search has tried
	block   []byte
	blockAt int
}

const pairsPerBlock = 128

func (x *pairIndex) atOrBefore(pc uint64) (found indexed, ok bool, err error) {
	blocks := (x.count + pairsPerBlock - 1) / pairsPerBlock
	at := sort.Search(blocks, func(i int) bool { return x.first(i) > pc }) - 1
	if at < 0 {
		return indexed{}, false, nil
	}
	count := min(pairsPerBlock, x.count-at*pairsPerBlock)
	if x.block == nil || x.blockAt != at {
		x.block = x.pairs(at, count)
		x.blockAt = at
	}
	if len(x.block) < count*pairSize {
		return indexed{}, false, errDamaged
	}
	i := sort.Search(count, func(i int) bool { return x.decode(x.block[i*pairSize:]).function > pc }) - 1
	if i < 0 {
		return indexed{}, false, errDamaged
	}
	return x.decode(x.block[i*pairSize:]), true, nil
}

// first returns 0 for a block that cannot be read, which leads a search to one.
func (x *pairIndex) first(block int) uint64 {
	function, ok := x.firsts[block]
	if ok {
		return function
	}
	if pair := x.pairs(block, 1); len(pair) == pairSize {
		function = x.decode(pair).function
	}
	if x.firsts == nil {
		x.firsts = make(map[int]uint64)
	}
	x.firsts[block] = function
	return function
}

func (x *pairIndex) pairs(block, count int) []byte {
	return x.image.load(x.start+uint64(block)*pairsPerBlock*pairSize, uint64(count)*pairSize)
}

func (x *pairIndex) decode(pair []byte) indexed {
	return indexed{x.base + signed32(pair), x.base + signed32(pair[4:])}
}

func signed32(data []byte) uint64 { return uint64(int32(binary.LittleEndian.Uint32(data))) }

// scannedIndex is made when it is first needed, from the start of every entry of a table.
type scannedIndex struct {
	table      *cfi
	start, end uint64

	scanned bool
	sorted  []indexed
	err     error
}

func (x *scannedIndex) atOrBefore(pc uint64) (found indexed, ok bool, err error) {
	if !x.scanned {
		x.scanned = true
		x.err = x.scan()
		slices.SortFunc(x.sorted, func(a, b indexed) int { return cmp.Compare(a.function, b.function) })
	}
	i := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].function > pc }) - 1
	if i < 0 || x.err != nil {
		return indexed{}, false, x.err
	}
	return x.sorted[i], true, nil
}

func (x *scannedIndex) scan() error {
	const (
		chunkSize = 64 << 10
		needed    = entryHeader + wordSize
	)
	var chunk []byte
	for position := x.start; position+needed <= x.end; {
		if len(chunk) < needed {
			chunk = x.table.read(position, chunkSize)
		}
		if len(chunk) < needed {
			return errDamaged
		}
		size := 4 + uint64(binary.LittleEndian.Uint32(chunk))
		if size > x.end-position {
			return errDamaged
		}
		if size >= needed {
			x.add(position, chunk)
		}
		position += size
		chunk = chunk[min(size, uint64(len(chunk))):]
	}
	return nil
}

// add takes an address in .eh_frame to be relative and of four bytes, as compilers write it. If it
// is not, the entry will disagree with the index once it is parsed.
func (x *scannedIndex) add(position uint64, entry []byte) {
	const commonInEH, commonInDebug = 0, 0xffffffff
	var function uint64
	switch id := binary.LittleEndian.Uint32(entry[4:]); {
	case x.table.isEH && id != commonInEH:
		function = position + entryHeader + signed32(entry[entryHeader:])
	case !x.table.isEH && id != commonInDebug:
		function = binary.LittleEndian.Uint64(entry[entryHeader:])
	}
	if function != 0 { // which is also where code that the linker discarded is
		x.sorted = append(x.sorted, indexed{function, position})
	}
}
