// Package payload says where events come from, and gives each such place a
// universal ID that is the same in every run and every process.
package payload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"path"

	"github.com/cespare/xxhash/v2"
)

// Payload describes a place in a program. Any mix of fields may be set.
//
// To keep IDs stable between builds and runs, give File relative to its
// package, and give Address as an offset into Module.
type Payload struct {
	Name    string
	File    string
	Line    int
	Column  int
	Module  string // the executable or library that holds Address
	Address uint64
	Stack   string // a stack trace, in any form
}

// Location returns "file:line", else "module+0xaddress", else whichever part
// of those p has. Folders are left out.
func (p Payload) Location() string {
	switch {
	case p.File != "" && p.Line != 0:
		return fmt.Sprintf("%s:%d", path.Base(p.File), p.Line)
	case p.Module != "":
		return fmt.Sprintf("%s+%#x", path.Base(p.Module), p.Address)
	case p.File != "":
		return path.Base(p.File)
	case p.Address != 0:
		return fmt.Sprintf("%#x", p.Address)
	default:
		return ""
	}
}

// ID is a 128-bit universal ID: a hash of a payload's content. IDs can be map
// keys. The zero ID stands for none.
type ID struct{ Hi, Lo uint64 }

// ID returns the universal ID of p. The hash is part of weft's interface: it
// does not change between releases.
func (p Payload) ID() ID {
	content := make([]byte, 0, 256)
	for _, s := range [...]string{p.Name, p.File, p.Module, p.Stack} {
		content = append(binary.AppendUvarint(content, uint64(len(s))), s...)
	}
	for _, n := range [...]uint64{uint64(p.Line), uint64(p.Column), p.Address} {
		content = binary.LittleEndian.AppendUint64(content, n)
	}
	var second xxhash.Digest
	second.ResetWithSeed(1)
	_, _ = second.Write(content) // never fails
	return ID{Hi: second.Sum64(), Lo: xxhash.Sum64(content)}
}

// Uint64 returns the 64-bit form of id, which is a full hash of its own.
func (id ID) Uint64() uint64 { return id.Lo }

// Compare orders IDs, returning -1, 0 or +1.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Hi, other.Hi), cmp.Compare(id.Lo, other.Lo))
}

// String returns id as 32 hexadecimal digits.
func (id ID) String() string { return fmt.Sprintf("%016x%016x", id.Hi, id.Lo) }
