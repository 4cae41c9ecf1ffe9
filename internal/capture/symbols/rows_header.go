package symbols

// Since DWARF 5, the header of a line table says how many folders and files it lists.
// Package dwarf allocates for that many unchecked, and running out of memory is no panic
// that can be recovered. This file reads just enough of the header to check the two counts.

import (
	"bytes"
	"encoding/binary"
)

// The forms in which a folder's path can be given.
const (
	formString   = 0x08
	formStrp     = 0x0e
	formLineStrp = 0x1f
)

// hasSaneCounts reports whether a line table lists no more folders or files than it has bytes.
func hasSaneCounts(table []byte) bool {
	h := headerReader{bytes.NewBuffer(table)}
	offsetSize := 4
	if bytes.Equal(h.Next(4), binary.LittleEndian.AppendUint32(nil, dwarf64)) {
		offsetSize = 8
		h.Next(8)
	}
	if version := h.Next(2); !bytes.Equal(version, []byte{5, 0}) {
		return true // there are no counts, or package dwarf refuses the table
	}
	const fixedFields = 7 // two sizes before the header's length, and five parameters after it
	h.Next(fixedFields + offsetSize)
	opcodes := int(h.byte())
	h.Next(max(opcodes-1, 0))

	forms := h.forms()
	folders := h.number()
	if folders > uint64(h.Len()) {
		return false
	}
	for range folders {
		for _, form := range forms {
			switch form {
			case formString:
				_, _ = h.ReadBytes(0) // at the end, the count of files is too large
			case formStrp, formLineStrp:
				h.Next(offsetSize)
			default:
				return false
			}
		}
	}
	h.forms()
	return h.number() <= uint64(h.Len())
}

type headerReader struct{ *bytes.Buffer }

func (h headerReader) byte() byte {
	b, _ := h.ReadByte() // 0 at the end
	return b
}

// number returns the greatest there is if it cannot read one, and leaves nothing to read.
func (h headerReader) number() uint64 {
	n, err := binary.ReadUvarint(h)
	if err != nil {
		h.Reset()
		return ^uint64(0)
	}
	return n
}

// forms reads the layout of a folder or a file.
func (h headerReader) forms() (forms []uint64) {
	for range h.byte() {
		h.number() // what the field means
		forms = append(forms, h.number())
	}
	return forms
}
