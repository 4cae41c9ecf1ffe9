package symbols

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
)

// debugInfo reads a compilation unit the first time that an address in it is
// asked for, since a program has constructs in few of its units.
type debugInfo struct {
	data  *dwarf.Data
	units []*unit
}

type unit struct {
	ranges [][2]uint64
	rows   []row   // by address
	scopes []scope // parents before children
}

// row covers the addresses up to the next one. A row with no file covers none.
type row struct {
	address uint64
	file    string
	line    int
}

// scope is a function or an inlined copy of one.
type scope struct {
	entry  dwarf.Offset
	ranges [][2]uint64
}

func covers(ranges [][2]uint64, pc uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] })
}

// unit returns the unit that holds pc, or an empty one. What cannot be parsed
// is left out, and the symbol table then names the address.
func (d *debugInfo) unit(pc uint64) *unit {
	if d == nil {
		return new(unit)
	}
	if i := slices.IndexFunc(d.units, func(u *unit) bool { return covers(u.ranges, pc) }); i >= 0 {
		return d.units[i]
	}
	entries := d.data.Reader()
	top, err := entries.SeekPC(pc)
	if err != nil {
		return new(unit)
	}
	u := new(unit)
	u.ranges, _ = d.data.Ranges(top)
	u.readRows(d.data, top)
	if top.Children {
		u.readEntries(d.data, entries)
	}
	d.units = append(d.units, u)
	return u
}

func (u *unit) readRows(data *dwarf.Data, top *dwarf.Entry) {
	lines, err := data.LineReader(top)
	if err != nil || lines == nil {
		return
	}
	folder, _ := top.Val(dwarf.AttrCompDir).(string)
	paths := make(map[*dwarf.LineFile]string)
	var sequences [][]row
	var sequence []row
	for e := new(dwarf.LineEntry); lines.Next(e) == nil; {
		if e.EndSequence {
			// Code that the linker discarded keeps its rows, at address 0.
			if len(sequence) > 0 && sequence[0].address != 0 {
				sequences = append(sequences, append(sequence, row{address: e.Address}))
			}
			sequence = nil
			continue
		}
		if e.File != nil && paths[e.File] == "" {
			if paths[e.File] = path.Clean(e.File.Name); !path.IsAbs(e.File.Name) && path.IsAbs(folder) {
				paths[e.File] = path.Join(folder, e.File.Name)
			}
		}
		sequence = append(sequence, row{e.Address, paths[e.File], e.Line})
	}
	slices.SortFunc(sequences, func(a, b []row) int { return cmp.Compare(a[0].address, b[0].address) })
	u.rows = slices.Concat(sequences...)
}

// attrMIPSLinkageName is the linkage name as it was before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

func (u *unit) readEntries(data *dwarf.Data, entries *dwarf.Reader) {
	for depth := 1; depth > 0; {
		e, err := entries.Next()
		if err != nil || e == nil {
			return
		}
		if e.Children {
			depth++
		}
		switch e.Tag {
		case 0:
			depth--
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			if ranges, _ := data.Ranges(e); len(ranges) > 0 && ranges[0][0] != 0 {
				u.scopes = append(u.scopes, scope{e.Offset, ranges})
			}
		}
	}
}

// field returns the first of the attributes that e has with the given type.
func field[T any](e *dwarf.Entry, attrs ...dwarf.Attr) (value T) {
	for _, attr := range attrs {
		if value, ok := e.Val(attr).(T); ok {
			return value
		}
	}
	return value
}

// rowsFrom returns the index of the first row at or after pc.
func (u *unit) rowsFrom(pc uint64) int {
	i, _ := slices.BinarySearchFunc(u.rows, pc, func(r row, pc uint64) int { return cmp.Compare(r.address, pc) })
	return i
}

// rowAt returns the row of the instruction at pc.
func (u *unit) rowAt(pc uint64) row {
	if i := u.rowsFrom(pc + 1); i > 0 {
		return u.rows[i-1]
	}
	return row{}
}

// openingRow returns the row of the function that starts at pc. Later rows at
// the same address belong to its first statements.
func (u *unit) openingRow(pc uint64) row {
	for _, r := range u.rows[u.rowsFrom(pc):] {
		if r.address != pc {
			break
		}
		if r.file != "" {
			return r
		}
	}
	return row{}
}

// functionName returns the symbol, or failing that the plain name, of the
// innermost function at pc. Every inlined copy gives the same.
func (d *debugInfo) functionName(pc uint64) string {
	for _, s := range slices.Backward(d.unit(pc).scopes) {
		if covers(s.ranges, pc) {
			return d.nameOf(s.entry)
		}
	}
	return ""
}

func (d *debugInfo) nameOf(offset dwarf.Offset) (name string) {
	entries := d.data.Reader()
	for range 8 { // a copy refers to its origin, and that to its declaration
		entries.Seek(offset)
		e, err := entries.Next()
		if err != nil || e == nil {
			break
		}
		if symbol := field[string](e, dwarf.AttrLinkageName, attrMIPSLinkageName); symbol != "" {
			return symbol
		}
		name = cmp.Or(name, field[string](e, dwarf.AttrName))
		if offset = field[dwarf.Offset](e, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification); offset == 0 {
			break
		}
	}
	return name
}
