package symbols

// A Go program has a table from which its runtime prints stack traces, so stripping leaves it.
// Package gosym reads that too, but knows nothing of inlining, and first makes a list of all
// functions. The layout is that of Go 1.20 and later, as in the runtime's symtab.go.

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"sort"
	"strings"
)

const goMagic = 0xfffffff1

// goTable holds offsets in its section.
type goTable struct {
	section                                *section
	quantum, count                         uint64 // the size of an instruction, and the number of functions
	names, units, files, values, functions uint64
	text                                   uint64 // the address that functions count from

	data       *section // has the lists of inlined calls
	dataOffset uint64
}

// Words of the runtime's moduledata, the first of which is the table's address.
const (
	goModuleText = 22
	goModuleData = 40
)

// openGoTable returns nil if f has none that it can read.
func openGoTable(f *object) *goTable {
	header := cmp.Or(f.elf.Section(".gopclntab"), f.elf.Section(".data.rel.ro.gopclntab"))
	t := &goTable{section: f.section(header)}
	table := t.section.whole()
	if numberAt(table, 0, 4) != goMagic {
		return nil
	}
	word := func(i uint64) uint64 { return numberAt(table, 8*i, 8) }
	t.quantum = numberAt(table, 6, 1)
	t.count = min(word(1), uint64(len(table)))
	t.names, t.units, t.files = word(4), word(5), word(6)
	t.values, t.functions = word(7), word(8)

	module := findGoModule(f, header.Addr, header.Addr+t.names)
	t.text = numberAt(module, 8*goModuleText, 8)
	if t.text == 0 {
		return nil
	}
	t.data, t.dataOffset = sectionAt(f, numberAt(module, 8*goModuleData, 8))
	return t
}

// findGoModule returns the runtime's moduledata, which starts with the two addresses, and what follows it.
func findGoModule(f *object, table, names uint64) []byte {
	start := binary.LittleEndian.AppendUint64(nil, table)
	start = binary.LittleEndian.AppendUint64(start, names)
	data := f.section(cmp.Or(f.elf.Section(".go.module"), f.elf.Section(".noptrdata"))).whole()
	if i := bytes.Index(data, start); i >= 0 {
		return data[i:]
	}
	return nil
}

// sectionAt returns an empty section if none is loaded at address.
func sectionAt(f *object, address uint64) (s *section, offset uint64) {
	for _, header := range f.elf.Sections {
		if header.Flags&elf.SHF_ALLOC != 0 && header.Type == elf.SHT_PROGBITS && address-header.Addr < header.Size {
			return f.section(header), address - header.Addr
		}
	}
	return new(section), 0
}

// word returns the 32 bits at an offset in the table.
func (t *goTable) word(offset uint64) uint64 { return numberAt(t.section.whole(), offset, 4) }

// Offsets in the runtime's _func. Its tables follow the fixed fields, and then its data.
const (
	goName       = 4
	goFiles      = 20
	goLines      = 24
	goTableCount = 28
	goUnit       = 32
	goDataCount  = 43
	goTables     = 44

	goInlineTable = 2 // among the tables
	goInlineData  = 3 // among the data
)

// The size of the runtime's inlinedCall, and offsets in it.
const (
	goCallSize   = 16
	goCallName   = 4
	goCallParent = 8
)

// frames returns none unless pc is in a Go function. t may be nil.
func (t *goTable) frames(pc uint64) (frames []Frame) {
	if t == nil || pc < t.text {
		return nil
	}
	start := func(i int) uint64 { return t.text + t.word(t.functions+8*uint64(i)) }
	i := sort.Search(int(t.count), func(i int) bool { return start(i) > pc }) - 1
	if i < 0 {
		return nil
	}
	function := t.functions + t.word(t.functions+8*uint64(i)+4)
	offset := pc - start(i)
	if t.value(t.word(function+goLines), offset) < 0 { // it is after the function's end
		return nil
	}
	for len(frames) < maxInlined {
		call := t.inlinedCall(function, offset)
		if call == nil {
			break
		}
		frames = append(frames, t.frame(numberAt(call, goCallName, 4), function, offset))
		offset = numberAt(call, goCallParent, 4)
	}
	return append(frames, t.frame(t.word(function+goName), function, offset))
}

// inlinedCall returns the innermost one at an offset in a function's code, or nil.
func (t *goTable) inlinedCall(function, offset uint64) []byte {
	tables := t.word(function + goTableCount)
	if tables <= goInlineTable || numberAt(t.section.whole(), function+goDataCount, 1) <= goInlineData {
		return nil
	}
	index := t.value(t.word(function+goTables+4*goInlineTable), offset)
	if index < 0 {
		return nil
	}
	calls := t.dataOffset + t.word(function+goTables+4*(tables+goInlineData))
	c := cursor{t.data.whole(), calls + goCallSize*uint64(index)}
	return c.take(goCallSize)
}

func (t *goTable) frame(name, function, offset uint64) Frame {
	table := t.section.whole()
	var at position
	if file := t.value(t.word(function+goFiles), offset); file >= 0 {
		path := t.word(t.units + 4*(t.word(function+goUnit)+uint64(file)))
		at = position{textAt(table, t.files+path), max(t.value(t.word(function+goLines), offset), 0)}
	}
	return newFrame(goFunctionName(textAt(table, t.names+name)), at)
}

// goFunctionName leaves out the shapes of a generic function's arguments, as Go's stack traces do.
func goFunctionName(name string) string {
	if open, end := strings.Index(name, "["), strings.LastIndex(name, "]"); 0 <= open && open < end {
		return name[:open+1] + "..." + name[end:]
	}
	return name
}

// value returns what one of a function's tables says of an offset in its code, or -1.
// A table is pairs of a change in the value and the length of code that has the new one.
func (t *goTable) value(table, offset uint64) int {
	if table == 0 {
		return -1
	}
	c := cursor{t.section.whole(), t.values + table}
	value, end := -1, uint64(0)
	for c.more() {
		change := c.unsigned()
		if change == 0 && end > 0 {
			break
		}
		value += int(change>>1) ^ -int(change&1)
		end += c.unsigned() * t.quantum
		if offset < end {
			return value
		}
	}
	return -1
}
