package symbols

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
)

// position is a line of source. It has no file if it is unknown.
type position struct {
	file string
	line int
}

// lineTable gives the positions of a unit's instructions.
type lineTable struct {
	rows      []row    // by address
	paths     []string // of the rows' files; the first is empty
	callFiles []string // by the number that an inlined call gives
}

// row covers the addresses up to the next one. A row with no file covers none.
type row struct {
	address uint64
	file    uint32 // an index in paths
	line    int32
}

func readLineTable(u *unit) lineTable {
	t := lineTable{paths: []string{""}}
	folder := field[string](u.top, dwarf.AttrCompDir)
	lines := u.lineReader(folder)
	if lines == nil {
		return t
	}
	t.callFiles = make([]string, len(lines.Files()))
	for i, file := range lines.Files() {
		if file != nil {
			t.callFiles[i] = fullPath(folder, file.Name)
		}
	}
	indexes := make(map[*dwarf.LineFile]uint32)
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
		if e.File != nil && indexes[e.File] == 0 {
			indexes[e.File] = uint32(len(t.paths))
			t.paths = append(t.paths, fullPath(folder, e.File.Name))
		}
		sequence = append(sequence, row{e.Address, indexes[e.File], int32(e.Line)})
	}
	slices.SortFunc(sequences, func(a, b []row) int { return cmp.Compare(a[0].address, b[0].address) })
	t.rows = slices.Concat(sequences...)
	return t
}

func fullPath(folder, name string) string {
	if !path.IsAbs(name) && path.IsAbs(folder) {
		return path.Join(folder, name)
	}
	return path.Clean(name)
}

// lineReader has package dwarf decode the unit's line table, by giving it debug
// information that consists of that table and an empty unit. It returns nil if it cannot.
func (u *unit) lineReader(folder string) *dwarf.LineReader {
	start, ok := u.top.Val(dwarf.AttrStmtList).(int64)
	if !ok {
		return nil
	}
	table, _ := u.debug.line.piece(uint64(start), maxPiece)
	data := u.debug.decoder(emptyUnit, table)
	if data == nil || !hasSaneCounts(table) {
		return nil
	}
	lines, _ := data.LineReader(&dwarf.Entry{ // nil after an error
		Offset: dwarf.Offset(len(emptyUnit) - 1),
		Field:  []dwarf.Field{{Attr: dwarf.AttrStmtList, Val: int64(0)}, {Attr: dwarf.AttrCompDir, Val: folder}},
	})
	return lines
}

// from returns the index of the first row at or after pc.
func (t *lineTable) from(pc uint64) int {
	i, _ := slices.BinarySearchFunc(t.rows, pc, func(r row, pc uint64) int { return cmp.Compare(r.address, pc) })
	return i
}

func (t *lineTable) position(r row) position { return position{t.paths[r.file], int(r.line)} }

// at returns the position of the instruction at pc.
func (t *lineTable) at(pc uint64) position {
	if i := t.from(pc + 1); i > 0 {
		return t.position(t.rows[i-1])
	}
	return position{}
}

// opening returns the position of the function that starts at pc. Later rows at
// the same address belong to its first statements.
func (t *lineTable) opening(pc uint64) position {
	for _, r := range t.rows[t.from(pc):] {
		if r.address != pc {
			break
		}
		if r.file != 0 {
			return t.position(r)
		}
	}
	return position{}
}
