package unwind

// Delve parses and runs call frame information. Given a whole table it would parse and keep all
// of it, so it is given one function's entry at a time, with the common entry that that refers to.

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// cfi is .eh_frame or .debug_frame. Positions in the first are addresses, and in the second offsets.
type cfi struct {
	image *image
	read  func(position, size uint64) []byte
	isEH  bool
	index index // nil if there is no such table
}

type entryKey struct {
	table    *cfi
	position uint64
}

const (
	entryHeader = 8       // a length, and the position of the common entry
	maxEntry    = 1 << 20 // the longest that is believed
	entryBytes  = 256     // about what a parsed entry takes, besides its instructions
)

func (t *cfi) ruleAt(pc uint64) (*rule, error) {
	if t.index == nil {
		return nil, nil
	}
	found, ok, err := t.index.atOrBefore(pc)
	if !ok {
		return nil, err
	}
	entry, err := t.entry(found.position)
	switch {
	case err != nil:
		return nil, err
	case entry.Begin() != found.function:
		return nil, errDamaged
	case !entry.Cover(pc):
		return nil, nil
	}
	return t.image.machine.ruleFrom(entry, pc)
}

func (t *cfi) entry(position uint64) (*frame.FrameDescriptionEntry, error) {
	img, key := t.image, entryKey{t, position}
	if entry := img.entries[key]; entry != nil {
		return entry, nil
	}
	entry, err := t.parse(position)
	if err != nil {
		return nil, err
	}
	remember(img, &img.entries, key, entry, entryBytes+len(entry.Instructions))
	return entry, nil
}

func (t *cfi) parse(position uint64) (*frame.FrameDescriptionEntry, error) {
	own := t.record(position)
	if own == nil {
		return nil, errDamaged
	}
	commonAt := uint64(binary.LittleEndian.Uint32(own[4:]))
	if t.isEH {
		commonAt = position + 4 - commonAt
	}
	common := t.record(commonAt)
	if common == nil {
		return nil, errDamaged
	}
	// The two become a table of their own, placed so that the function's entry keeps its address.
	var pointer uint32
	var address uint64
	if t.isEH {
		pointer = uint32(len(common) + 4)
		address = position - uint64(len(common))
	} else {
		common = withoutSizes(common)
	}
	pair := slices.Concat(common, own)
	binary.LittleEndian.PutUint32(pair[len(common)+4:], pointer)
	entries, err := frame.Parse(pair, binary.LittleEndian, 0, wordSize, address)
	if err != nil || len(entries) != 1 {
		return nil, errDamaged
	}
	if t.image.machine == &arm64 {
		removeSigning(entries[0])
	}
	return entries[0], nil
}

// record returns the entry at a position, from its length on, or nil.
func (t *cfi) record(position uint64) []byte {
	const usual = 256
	data := t.read(position, usual)
	if len(data) < entryHeader {
		return nil
	}
	size := 4 + uint64(binary.LittleEndian.Uint32(data))
	if size < entryHeader || size > maxEntry {
		return nil
	}
	if size > usual {
		data = t.read(position, size)
	}
	if size > uint64(len(data)) {
		return nil
	}
	return data[:size]
}

// withoutSizes removes from a common entry of .debug_frame the two bytes that
// version 4, which clang writes, has after the augmentation. Delve does not expect them.
func withoutSizes(common []byte) []byte {
	const sizes = entryHeader + 2
	if len(common) < sizes+2 || !bytes.HasPrefix(common[entryHeader:], []byte{4, 0}) {
		return common
	}
	return slices.Concat(common[:sizes], common[sizes+2:], []byte{frame.DW_CFA_nop, frame.DW_CFA_nop})
}

// removeSigning blanks the instructions that say where arm64 signs a return address, which Delve
// refuses. A byte with that value is such an instruction if a run that ends with it fails.
func removeSigning(entry *frame.FrameDescriptionEntry) {
	const negateRAState = 0x2d
	var operands [8]byte // for an instruction that is cut short
	for i, b := range entry.Instructions {
		if b != negateRAState {
			continue
		}
		trial := *entry
		trial.Instructions = slices.Concat(entry.Instructions[:i+1], operands[:])
		if _, err := trial.EstablishFrame(entry.End()); err != nil {
			entry.Instructions[i] = frame.DW_CFA_nop
		}
	}
}
