package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
)

// table is a symbol table as it lies in the file. Package elf would make every name a
// string, which for a large library takes a tenth of a second from the traced program's cores.
type table struct{ entries, names *section }

// openTable returns an empty table if f has no readable one of that type.
func openTable(f *object, of elf.SectionType) table {
	header := f.elf.SectionByType(of)
	if header == nil || int(header.Link) >= len(f.elf.Sections) {
		return table{new(section), new(section)}
	}
	return table{f.section(header), f.section(f.elf.Sections[header.Link])}
}

func (t table) len() int { return len(t.entries.whole()) / elf.Sym64Size }

func (t table) entry(i int) []byte { return t.entries.whole()[i*elf.Sym64Size:][:elf.Sym64Size] }

func (t table) unnamed(i int) elf.Symbol {
	entry, le := t.entry(i), binary.LittleEndian
	return elf.Symbol{Info: entry[4], Section: elf.SectionIndex(le.Uint16(entry[6:])), Value: le.Uint64(entry[8:]), Size: le.Uint64(entry[16:])}
}

// symbol returns entry i, or the zero Symbol if there is none.
func (t table) symbol(i int) (s elf.Symbol) {
	if i < t.len() {
		names := t.names.whole()
		at := min(int(binary.LittleEndian.Uint32(t.entry(i))), len(names))
		name, _, _ := bytes.Cut(names[at:], []byte{0})
		s = t.unnamed(i)
		s.Name = string(name)
	}
	return s
}

// functions finds the defined functions of some tables by address.
type functions struct {
	tables []table
	starts []start // nil until one is asked for
}

type start struct {
	address uint64
	entry   uint64 // the table's index in the high half, and the symbol's in the low
}

// sortStarts returns nil if there is no room for them.
func sortStarts(tables []table) []start {
	const startSize = 16
	count := 0
	for _, t := range tables {
		count += t.len()
	}
	if !hasRoom(uint64(count) * startSize) {
		return nil
	}
	starts := make([]start, 0, count)
	for n, t := range tables {
		for i := range t.len() {
			if s := t.unnamed(i); elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && s.Size > 0 {
				starts = append(starts, start{s.Value, uint64(n)<<32 | uint64(i)})
			}
		}
		t.entries.evict()
	}
	slices.SortFunc(starts, func(a, b start) int {
		if a.address != b.address {
			return cmp.Compare(a.address, b.address)
		}
		return cmp.Compare(a.entry, b.entry)
	})
	return starts
}

// function returns the symbol whose code holds pc. Of aliases, the last one counts.
func (f *functions) function(pc uint64) (elf.Symbol, bool) {
	if f.starts == nil {
		f.starts = sortStarts(f.tables)
	}
	i, _ := slices.BinarySearchFunc(f.starts, pc+1, func(s start, pc uint64) int { return cmp.Compare(s.address, pc) })
	if i > 0 {
		entry := f.starts[i-1].entry
		if s := f.tables[entry>>32].symbol(int(uint32(entry))); pc-s.Value < s.Size {
			return s, true
		}
	}
	return elf.Symbol{}, false
}
