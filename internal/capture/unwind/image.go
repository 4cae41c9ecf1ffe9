package unwind

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// image is an open ELF file.
type image struct {
	machine  *machine
	file     *os.File
	info     fs.FileInfo // as it was when it was opened
	elf      *elf.File
	buildID  []byte
	isLoader bool

	tables   []table // nil until a rule is asked for
	entries  map[entryKey]*frame.FrameDescriptionEntry
	inferred map[uint64]*rule // by the first instruction that matters
	calls    map[uint64]callKind
	added    int // about how many bytes those three have gained since the unwinder last counted
}

func remember[K comparable, V any](img *image, cache *map[K]V, key K, value V, size int) {
	if *cache == nil {
		*cache = make(map[K]V)
	}
	(*cache)[key] = value
	img.added += size
}

// table is a source of rules.
type table interface {
	// ruleAt returns nil if the table has nothing on pc.
	ruleAt(pc uint64) (*rule, error)
}

var errDamaged = errors.New("damaged unwind table")

// newImage returns nil unless file is ELF.
func newImage(file *os.File, path string, m *machine) (img *image) {
	defer func() { _ = recover() }() // debug/elf may panic on a malformed file
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	parsed, err := elf.NewFile(file)
	if err != nil {
		return nil
	}
	img = &image{machine: m, file: file, info: info, elf: parsed}
	img.isLoader = strings.HasPrefix(filepath.Base(path), "ld-") && parsed.Entry != 0
	img.buildID = img.readBuildID()
	return img
}

func (img *image) readBuildID() []byte {
	const (
		maxNotes    = 4 << 10
		noteHeader  = 12
		typeBuildID = 3
		owner       = "GNU\x00"
	)
	padded := func(size uint32) int { return (int(size) + 3) &^ 3 }
	for _, p := range img.elf.Progs {
		if p.Type != elf.PT_NOTE {
			continue
		}
		for notes := img.read(p.Off, min(p.Filesz, maxNotes)); len(notes) >= noteHeader; {
			idSize := binary.LittleEndian.Uint32(notes[4:])
			id := noteHeader + padded(binary.LittleEndian.Uint32(notes))
			next := id + padded(idSize)
			if next > len(notes) {
				break
			}
			if binary.LittleEndian.Uint32(notes[8:]) == typeBuildID && string(notes[noteHeader:id]) == owner {
				return bytes.Clone(notes[id:][:idSize])
			}
			notes = notes[next:]
		}
	}
	return nil
}

// read returns less than size at the end of the file, or if it cannot be read.
func (img *image) read(offset, size uint64) []byte {
	fileSize := uint64(img.info.Size())
	if offset >= fileSize {
		return nil
	}
	data := make([]byte, min(size, fileSize-offset))
	n, _ := img.file.ReadAt(data, int64(offset))
	return data[:n]
}

// load reads what is loaded at an address. It returns less than size at the end of a segment.
func (img *image) load(address, size uint64) []byte {
	for _, p := range img.elf.Progs {
		if within := address - p.Vaddr; p.Type == elf.PT_LOAD && within < p.Filesz {
			return img.read(p.Off+within, min(size, p.Filesz-within))
		}
	}
	return nil
}

// addressOf returns the address in the file of a mapping's start. With lld, the first page
// of the code also has the end of the segment before, at another address.
func (img *image) addressOf(offset, length uint64) uint64 {
	for _, flags := range []elf.ProgFlag{elf.PF_X, 0} {
		for _, p := range img.elf.Progs {
			overlaps := p.Off < offset+length && offset < p.Off+p.Filesz
			if p.Type == elf.PT_LOAD && p.Flags&flags == flags && overlaps {
				return p.Vaddr - p.Off + offset
			}
		}
	}
	return offset
}

// changed reports whether the file has been written to since it was opened.
func (img *image) changed() bool {
	now, err := img.file.Stat()
	return err != nil || now.Size() != img.info.Size() || !now.ModTime().Equal(img.info.ModTime())
}

func (img *image) dropCaches() {
	img.entries = nil
	img.inferred = nil
	img.calls = nil
}

// ruleAt takes the address that is looked up, and that of the next instruction to run.
func (img *image) ruleAt(pc, next uint64) (*rule, error) {
	if img.elf.Class != elf.ELFCLASS64 || img.elf.Machine != img.machine.elf {
		return &deadEnd, nil
	}
	r, err := img.ruleFromTables(pc)
	if mayBeSignal := r == nil || r.kind == golang || r.isSignal(); mayBeSignal {
		r = cmp.Or(img.signalRule(next), r)
	}
	if r == nil && err == nil {
		r = img.ruleWithoutTable(pc, next)
	}
	if img.changed() {
		return nil, errDamaged
	}
	return r, err
}

// ruleFromTables returns nil if none has anything on pc.
func (img *image) ruleFromTables(pc uint64) (r *rule, err error) {
	defer func() {
		if recover() != nil { // Delve panics on some malformed tables
			r, err = nil, errDamaged
		}
	}()
	if img.tables == nil {
		img.tables = []table{newEHFrame(img), newGoTable(img), newDebugFrame(img)}
	}
	for _, t := range img.tables {
		if r, err := t.ruleAt(pc); r != nil || err != nil {
			return r, err
		}
	}
	return nil, nil
}
