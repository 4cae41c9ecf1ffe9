package symbols

// Package dwarf is not used to decode. It allocates for every entry, attribute and row, and
// so takes half a second for CPython, which has one unit. What is read here is only the
// function that holds an address, and what is kept is offsets. The tests compare the two.

import (
	"cmp"
	"slices"
	"sort"
)

// debugInfo reads a compilation unit only when an address in it is asked for.
//
// It finds the unit by the ranges in each one's top entry. .debug_aranges cannot be
// relied on: clang writes none, so it may cover only some units.
type debugInfo struct {
	file                                 *object
	info, line, abbrev, ranges, rnglists *section
	addr, str, lineStr, strOffsets       *section
	common                               *debugInfo // what dwz has moved to another file, or nil

	index   []extent // in the file's order
	indexed bool
	units   map[uint64]*unit // by their start; nil for one that cannot be decoded
	held    int              // about how many bytes those take
}

// extent says where a unit is in .debug_info, and roughly where its code is.
type extent struct {
	start, end uint64
	outline    []span
}

const (
	// A unit can have a range for each of thousands of functions, so the index only outlines
	// them: with a few spans, and another for so many bytes of the unit.
	outlineSpans, bytesPerSpan = 16, 2 << 10

	// topBytes holds a unit's header and top entry, unless that has very long strings in place.
	topBytes = 256

	// maxDamagedUnits is how many the index passes over. Each can take long to find out.
	maxDamagedUnits = 16
)

func newDebugInfo(f *object) *debugInfo {
	section := func(name string) *section {
		return f.section(cmp.Or(f.elf.Section(".debug_"+name), f.elf.Section(oldCompressedPrefix+name)))
	}
	return &debugInfo{
		file: f, info: section("info"), line: section("line"), abbrev: section("abbrev"),
		ranges: section("ranges"), rnglists: section("rnglists"), addr: section("addr"),
		str: section("str"), lineStr: section("line_str"), strOffsets: section("str_offsets"),
	}
}

// openDebugInfo returns nil if f has none.
func openDebugInfo(f *object) *debugInfo {
	if d := newDebugInfo(f); d.info.size > 0 {
		return d
	}
	return nil
}

// sections returns all that d may read.
func (d *debugInfo) sections() []*section {
	if d == nil {
		return nil
	}
	return append(d.common.sections(), d.info, d.line, d.abbrev, d.ranges, d.rnglists, d.addr, d.str, d.lineStr, d.strOffsets)
}

// fits reports whether there is room for the sections that units share. With only some of
// them, names would be missing here and there.
func (d *debugInfo) fits() bool {
	for _, s := range [...]*section{d.abbrev, d.ranges, d.rnglists, d.addr, d.str, d.lineStr, d.strOffsets} {
		if !s.fits() {
			return false
		}
	}
	return true
}

// size is about how many bytes release would free.
func (d *debugInfo) size() int {
	if d == nil {
		return 0
	}
	return d.held + d.common.size()
}

// release frees all but the index.
func (d *debugInfo) release() {
	if d != nil {
		d.units = nil
		d.held = 0
		d.common.release()
	}
}

func (d *debugInfo) buildIndex() {
	if d.indexed {
		return
	}
	d.indexed = true
	var u unit
	pages := pager{section: d.abbrev}
	for start, damaged := uint64(0), 0; damaged < maxDamagedUnits; {
		top, end := d.info.head(start, topBytes)
		if top == nil {
			return
		}
		const padding = 4 // a length of zero, which linkers leave between units
		switch at := (extent{start: start, end: end}); {
		case end-start <= padding:
		case u.decodeTop(d, at, top) || u.decodeTop(d, at, d.info.piece(start)):
			at.outline = outline(u.code, outlineSpans+int(end-start)/bytesPerSpan)
			d.index = append(d.index, at)
			pages.reach(u.abbreviations.next)
		default:
			damaged++
		}
		start = end
	}
}

// unit returns the first unit that holds pc, or nil.
func (d *debugInfo) unit(pc uint64) *unit {
	if d == nil || !d.fits() {
		return nil
	}
	d.buildIndex()
	for _, at := range d.index {
		if !covers(at.outline, pc) {
			continue
		}
		if u := d.read(at); u != nil && covers(u.code, pc) {
			return u
		}
	}
	return nil
}

// read returns nil for a unit that cannot be decoded.
func (d *debugInfo) read(at extent) *unit {
	u, isKnown := d.units[at.start]
	if isKnown {
		return u
	}
	u = new(unit)
	if u.decodeTop(d, at, d.info.piece(at.start)) {
		const usualAbbreviations, spanSize = 8 << 10, 16
		u.code = slices.Clip(u.code)
		d.held += usualAbbreviations + spanSize*len(u.code)
	} else {
		u = nil
	}
	if d.units == nil {
		d.units = make(map[uint64]*unit)
	}
	d.units[at.start] = u
	return u
}

// locate returns the unit, or nil, that has the entry at an offset in .debug_info, and the offset in that.
func (d *debugInfo) locate(offset uint64) (*unit, uint64) {
	if d == nil {
		return nil, 0
	}
	d.buildIndex()
	i := sort.Search(len(d.index), func(i int) bool { return d.index[i].end > offset })
	if i == len(d.index) || offset <= d.index[i].start {
		return nil, 0
	}
	return d.read(d.index[i]), offset - d.index[i].start
}
