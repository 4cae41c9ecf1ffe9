package unwind

// A Go program has no .eh_frame, and a stripped one no .debug_frame. But the table that its runtime
// walks stacks with gives the size of a frame at every instruction. The layout is that of Go 1.20 and
// later; package gosym does not give these sizes.

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
)

// goTable is empty for a file that is not Go's. Its fields are addresses.
type goTable struct {
	image                    *image
	index                    *pairIndex
	text, end, names, values uint64
	quantum                  uint64 // the unit of offsets in code
}

const (
	goMagic      = 0xfffffff1
	goHeaderSize = 72

	// Offsets in a function's entry.
	goName, goFrameSizes, goFlags, goEntrySize = 4, 16, 41, 44

	goTopFrame, goWritesSP = 1, 2 // flags
)

func newGoTable(img *image) *goTable {
	t := &goTable{image: img}
	section := cmp.Or(img.elf.Section(".gopclntab"), img.elf.Section(".data.rel.ro.gopclntab"))
	if section == nil {
		return t
	}
	header := img.load(section.Addr, goHeaderSize)
	if len(header) < goHeaderSize || binary.LittleEndian.Uint32(header) != goMagic {
		return t
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(header[i*wordSize:]) }
	t.quantum = uint64(header[6])
	t.text = cmp.Or(word(3), img.goTextStart())
	t.names = section.Addr + word(4)
	t.values = section.Addr + word(7)
	pairs := section.Addr + word(8)
	count := min(word(1), uint64(img.info.Size())/pairSize)
	if end := img.load(pairs+count*pairSize, 4); len(end) == 4 && t.text != 0 {
		t.end = t.text + signed32(end)
		t.index = &pairIndex{image: img, base: t.text, start: pairs, count: int(count)}
	}
	return t
}

// goTextStart reads what Go 1.26 moved from the table's header to the runtime's moduledata.
func (img *image) goTextStart() uint64 {
	const textField = 22 * wordSize
	section := img.elf.Section(".go.module")
	if section == nil || section.Type != elf.SHT_PROGBITS {
		return 0
	}
	if field := img.load(section.Addr+textField, wordSize); len(field) == wordSize {
		return binary.LittleEndian.Uint64(field)
	}
	return 0
}

func (t *goTable) ruleAt(pc uint64) (*rule, error) {
	if t.index == nil || pc >= t.end {
		return nil, nil
	}
	found, ok, err := t.index.atOrBefore(pc)
	if !ok {
		return nil, err
	}
	entry := t.image.load(t.index.start+found.position-t.text, goEntrySize)
	if len(entry) < goEntrySize || t.text+signed32(entry) != found.function {
		return nil, errDamaged
	}
	sizes := binary.LittleEndian.Uint32(entry[goFrameSizes:])
	if sizes == 0 { // it is C that Go's linker has linked
		return nil, nil
	}
	size, ok, err := t.valueAt(t.values+uint64(sizes), pc-found.function)
	if !ok {
		return nil, err
	}
	r := t.image.machine.goRule(size)
	r.function = found.function
	t.image.machine.classifyGo(r, t.name(entry), entry[goFlags], pc)
	return r, nil
}

// valueAt reads a list of changes to a value, each with the length of the code for which it then holds.
func (t *goTable) valueAt(list, offset uint64) (value int32, ok bool, err error) {
	code := codeReader{image: t.image}
	value = -1
	for end := uint64(0); end <= offset; {
		pair := code.at(list)
		change, n := binary.Varint(pair)
		if n > 0 && change == 0 {
			return 0, false, nil
		}
		length, m := binary.Uvarint(pair[max(n, 0):])
		if n <= 0 || m <= 0 {
			return 0, false, errDamaged
		}
		list += uint64(n + m)
		value += int32(change)
		end += length * t.quantum
	}
	if value < 0 {
		return 0, false, errDamaged
	}
	return value, true, nil
}

// name truncates those that are too long to matter.
func (t *goTable) name(entry []byte) string {
	const longest = 32
	name, _, _ := bytes.Cut(t.image.load(t.names+signed32(entry[goName:]), longest), []byte{0})
	return string(name)
}

func (m *machine) goRule(size int32) *rule {
	r := &rule{kind: golang, cfaRegister: m.sp, cfaOffset: size + m.pushed, linkSlot: -m.pushed}
	if m == &arm64 {
		r.linkSlot = -size
	} else if size > 0 {
		r.slots[0] = -2 * wordSize // the frame pointer
	}
	return r
}

func (m *machine) classifyGo(r *rule, name string, flags byte, pc uint64) {
	isEntry := pc == r.function
	switch {
	case name == "runtime.asyncPreempt" && m == &amd64: // a signal's handler makes it look like a call
		r.interrupts = true
	case name == "runtime.asyncPreempt": // and on arm64 hides the link register
		r.kind = unknown
	case name == "runtime.sigtramp": // the runtime stops there, but it has a caller
	case flags&goTopFrame != 0, name == "runtime.mcall" && !isEntry: // mcall leaves the goroutine for the scheduler
		r.kind = root
	case flags&goWritesSP != 0 && !isEntry:
		r.kind = goSwitch
	}
}
