package symbols

// Package dwarf decodes everything here, but is given one unit at a time. Given the whole
// of .debug_info, it would parse and keep the abbreviations of every unit.

import (
	"cmp"
	"debug/dwarf"
	"slices"
)

// debugInfo reads a compilation unit only when an address in it is asked for,
// since a program has constructs in few of its units.
//
// It finds the unit by the ranges in each one's top entry. .debug_aranges cannot be
// relied on: clang writes none, so it may cover only some units.
type debugInfo struct {
	file       *object
	info, line *section

	index   []extent // in the file's order
	indexed bool
	units   []*unit // the most recently used last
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
	topBytes = 4 << 10

	// maxDamagedUnits is how many the index passes over. Each can take long to find out.
	maxDamagedUnits = 16

	// keptUnitBytes bounds the units that are kept, apart from the last two.
	keptUnitBytes = 4 << 20
)

// openDebugInfo returns nil if f has none.
func openDebugInfo(f *object) *debugInfo {
	d := &debugInfo{file: f}
	d.info = d.section("info")
	d.line = d.section("line")
	if first, _ := d.info.piece(0, topBytes); first == nil {
		return nil
	}
	return d
}

func (d *debugInfo) section(name string) *section {
	return d.file.section(cmp.Or(d.file.elf.Section(".debug_"+name), d.file.elf.Section(oldCompressedPrefix+name)))
}

// The sections that units share, and refer to anywhere.
var (
	sharedSections      = []string{"abbrev", "ranges", "str"}
	addedSharedSections = []string{"addr", "line_str", "rnglists", "str_offsets"} // by DWARF 5
)

// mapShared reports whether there is room for them all.
func (d *debugInfo) mapShared() bool {
	for _, name := range slices.Concat(sharedSections, addedSharedSections) {
		if s := d.section(name); s.size > 0 && s.whole() == nil {
			return false
		}
	}
	return true
}

// decoder returns nil unless info is well-formed units.
func (d *debugInfo) decoder(info, line []byte) *dwarf.Data {
	data, err := dwarf.New(d.section("abbrev").whole(), nil, nil, info, line, nil, d.section("ranges").whole(), d.section("str").whole())
	if err != nil {
		return nil
	}
	for _, name := range addedSharedSections {
		_ = data.AddSection(".debug_"+name, d.section(name).whole()) // it only keeps the slice
	}
	return data
}

// release frees all but the index.
func (d *debugInfo) release() { d.units = nil }

func (d *debugInfo) buildIndex() {
	d.indexed = true
	for start, damaged := uint64(0), 0; damaged < maxDamagedUnits; {
		top, end := d.info.piece(start, topBytes)
		if top == nil {
			return
		}
		const padding = 4 // a length of zero, which linkers leave between units
		if end-start > padding {
			if u := d.decodeTop(extent{start: start, end: end}, top); u != nil {
				spans := outlineSpans + int(end-start)/bytesPerSpan
				d.index = append(d.index, extent{start, end, outline(u.code, spans)})
			} else {
				damaged++
			}
			d.file.evict()
		}
		start = end
	}
}

// decodeTop returns a unit of which only the top entry can be relied on, or nil.
func (d *debugInfo) decodeTop(at extent, top []byte) *unit {
	if u := d.decodeUnit(at, top); u != nil {
		return u
	}
	whole, _ := d.info.piece(at.start, maxPiece)
	return d.decodeUnit(at, whole)
}

// unit returns the first unit that holds pc, or an empty one.
func (d *debugInfo) unit(pc uint64) *unit {
	if d == nil || !d.mapShared() {
		return new(unit)
	}
	if !d.indexed {
		d.buildIndex()
	}
	for _, at := range d.index {
		if !covers(at.outline, pc) {
			continue
		}
		if u := d.read(at); u != nil && covers(u.code, pc) {
			d.keep(u)
			u.readContents()
			return u
		}
	}
	return new(unit)
}

// read returns nil for a unit that cannot be decoded.
func (d *debugInfo) read(at extent) *unit {
	if i := slices.IndexFunc(d.units, func(u *unit) bool { return u.start == at.start }); i >= 0 {
		return d.units[i]
	}
	data, _ := d.info.piece(at.start, maxPiece)
	return d.decodeUnit(at, data)
}

// keep makes u the most recently used, and drops the least recently used to make room. The
// one before u always stays, since a function's code and its name can be in two units.
func (d *debugInfo) keep(u *unit) {
	d.units = slices.DeleteFunc(d.units, func(other *unit) bool { return other == u })
	d.units = append(d.units, u)
	size := 0
	for i, older := range slices.Backward(d.units[:max(len(d.units)-2, 0)]) {
		if size += older.size(); size > keptUnitBytes {
			d.units = slices.Delete(d.units, 0, i+1)
			return
		}
	}
}

// functionName returns the symbol, or failing that the plain name, of the
// innermost function at pc. Every inlined copy gives the same.
func (d *debugInfo) functionName(pc uint64) string {
	u := d.unit(pc)
	for entry := range u.functionsAt(pc) {
		return d.nameOf(u, entry)
	}
	return ""
}

// attrMIPSLinkageName is the linkage name as it was before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

func (d *debugInfo) nameOf(u *unit, offset dwarf.Offset) (name string) {
	for range 8 { // a copy refers to its origin, and that to its declaration
		e := entryAt(u.data, offset)
		if e == nil {
			break
		}
		if symbol := field[string](e, dwarf.AttrLinkageName, attrMIPSLinkageName); symbol != "" {
			return symbol
		}
		name = cmp.Or(name, field[string](e, dwarf.AttrName))
		if u, offset = d.locate(u.origin(e)); u == nil {
			break
		}
	}
	return name
}

// locate returns the unit, or nil, that has the entry at an offset in .debug_info, and the offset in that.
func (d *debugInfo) locate(offset uint64) (*unit, dwarf.Offset) {
	i := slices.IndexFunc(d.index, func(at extent) bool { return at.start < offset && offset < at.end })
	if i < 0 {
		return nil, 0
	}
	u := d.read(d.index[i])
	if u == nil {
		return nil, 0
	}
	d.keep(u)
	return u, dwarf.Offset(offset - u.start)
}
