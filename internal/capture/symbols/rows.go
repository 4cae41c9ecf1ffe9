package symbols

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// position is a line of source. It has no file if it is unknown.
type position struct {
	file string
	line int
}

// lineTable gives the positions of a unit's instructions. The table is a program that puts out
// rows. It is run once, and its state is kept every so often, so that a part can be run again.
type lineTable struct {
	unit   *unit
	offset uint64 // in .debug_line
	lineHeader
	blocks []block           // by address
	paths  map[uint32]string // by the file's number
}

// row covers the addresses up to the next one.
type row struct {
	address    uint64
	file, line uint32
}

// block is some rows of one sequence. All rows of one address are in one block.
type block struct {
	first row
	high  uint64 // the address after the last row's code
	next  uint32 // where the program goes on after first
}

// rowsPerBlock trades the time of a look-up, about a microsecond, against 32 bytes a block.
const rowsPerBlock = 128

// lineTable returns an empty one if u is nil, or has none that can be read.
func (u *unit) lineTable() *lineTable {
	if u == nil {
		return new(lineTable)
	}
	if u.lines == nil {
		u.lines = &lineTable{unit: u, offset: u.top.number(fieldLines), paths: make(map[uint32]string)}
		if u.top.has(fieldLines) && u.lines.decodeHeader() {
			u.lines.findBlocks()
		}
	}
	return u.lines
}

func (t *lineTable) bytes() []byte { return t.unit.debug.line.piece(t.offset) }

func (t *lineTable) findBlocks() {
	var blocks []block
	m := lineMachine{cursor: cursor{t.bytes(), t.program}, lineHeader: &t.lineHeader}
	pages := pager{section: t.unit.debug.line}
	for m.more() {
		m.row = row{file: 1, line: 1}
		start := len(blocks)
		for more := m.nextRow(); more; more = m.run(rowsPerBlock) && m.nextAddress() {
			blocks = append(blocks, block{first: m.row, next: uint32(m.at)})
			pages.reach(m.at)
		}
		sequence := blocks[start:]
		// Code that the linker discarded keeps its rows, at address 0.
		if len(sequence) == 0 || m.failed() || sequence[0].first.address == 0 {
			blocks = blocks[:start]
			continue
		}
		high := m.address
		for i, b := range slices.Backward(sequence) {
			sequence[i].high = high
			high = b.first.address
		}
	}
	blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.high <= b.first.address })
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.first.address, b.first.address) })
	t.blocks = slices.Clone(blocks)
	const blockSize = 32
	t.unit.debug.held += blockSize * len(blocks)
}

// rowsUpTo yields the rows of the block that holds pc, as far as those at pc.
func (t *lineTable) rowsUpTo(pc uint64) iter.Seq[row] {
	return func(yield func(row) bool) {
		i := sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].first.address > pc })
		if i == 0 || pc >= t.blocks[i-1].high {
			return
		}
		b := t.blocks[i-1]
		m := lineMachine{cursor{t.bytes(), uint64(b.next)}, &t.lineHeader, b.first}
		for more := true; more && m.address <= pc; more = m.nextRow() {
			if !yield(m.row) {
				return
			}
		}
	}
}

// at returns the position of the instruction at pc.
func (t *lineTable) at(pc uint64) position {
	var last row
	for r := range t.rowsUpTo(pc) {
		last = r
	}
	if last.address == 0 {
		return position{}
	}
	return t.position(last.file, last.line)
}

// opening returns the position of the function that starts at pc. Later rows at
// the same address belong to its first statements.
func (t *lineTable) opening(pc uint64) position {
	for r := range t.rowsUpTo(pc) {
		if r.address == pc {
			return t.position(r.file, r.line)
		}
	}
	return position{}
}

func (t *lineTable) position(file, line uint32) position {
	if len(t.blocks) == 0 {
		return position{}
	}
	path, isKnown := t.paths[file]
	if !isKnown {
		path = t.pathOf(uint64(file))
		t.paths[file] = path
		t.unit.debug.held += len(path) + mapItemSize
	}
	if path == "" {
		return position{}
	}
	return position{path, int(line)}
}
