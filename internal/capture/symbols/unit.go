package symbols

import (
	"debug/dwarf"
	"iter"
	"slices"
)

// unit is what naming code takes from a compilation unit. The zero value has no code.
// Offsets of its entries count from its own start.
type unit struct {
	debug *debugInfo
	start uint64 // in .debug_info
	bytes []byte
	data  *dwarf.Data
	moved *dwarf.Data // see origin; nil until that needs it
	top   *dwarf.Entry
	code  []span

	// Damage to a shared section can give each of many entries a string or a list of
	// ranges that runs on for megabytes. Decoding stops when it has used these up.
	textLeft, spansLeft int

	hasContents bool // the fields below have been read
	lines       lineTable
	scopes      []scope // parents before children
}

// What a unit may refer to, for each of its bytes and in any case. Compilers stay far below.
const (
	textPerByte, spareText   = 1000, 1 << 20
	spansPerByte, spareSpans = 1, 1 << 16
)

// scope is a stretch of a function, or of an inlined copy of one.
type scope struct {
	span
	entry dwarf.Offset
}

// decodeUnit decodes the top entry, or returns nil.
func (d *debugInfo) decodeUnit(at extent, bytes []byte) *unit {
	size := int(min(at.end-at.start, maxPiece))
	u := &unit{
		debug: d, start: at.start, bytes: bytes, data: d.decoder(bytes, nil),
		textLeft: textPerByte*size + spareText, spansLeft: spansPerByte*size + spareSpans,
	}
	if u.top = entryAt(u.data, 0); u.top == nil {
		return nil
	}
	u.countText(u.top)
	// What the linker discarded is still listed, at address 0, and may be long enough to reach real code.
	u.code = slices.DeleteFunc(u.spans(u.top), func(s span) bool { return s.low == 0 })
	if u.isExhausted() {
		return nil
	}
	return u
}

// entryAt returns nil if there is no entry, or no data. Offset 0 gives the top entry.
func entryAt(data *dwarf.Data, offset dwarf.Offset) *dwarf.Entry {
	if data == nil {
		return nil
	}
	entries := data.Reader()
	entries.Seek(offset)
	e, _ := entries.Next() // nil after an error
	return e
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

func (u *unit) isExhausted() bool { return u.textLeft < 0 || u.spansLeft < 0 }

func (u *unit) countText(e *dwarf.Entry) {
	for _, f := range e.Field {
		text, _ := f.Val.(string)
		u.textLeft -= len(text)
	}
}

// spans returns where the code of e is.
func (u *unit) spans(e *dwarf.Entry) []span {
	ranges, _ := u.data.Ranges(e) // a damaged list counts as empty
	if u.spansLeft -= len(ranges); u.isExhausted() {
		return nil
	}
	spans := make([]span, len(ranges))
	for i, r := range ranges {
		spans[i] = span{r[0], r[1]}
	}
	return spans
}

// readContents leaves out what cannot be parsed, and the symbol table then names the address.
func (u *unit) readContents() {
	if u.hasContents {
		return
	}
	u.hasContents = true
	u.lines = readLineTable(u)
	for entries := u.data.Reader(); !u.isExhausted(); {
		e, err := entries.Next()
		if err != nil || e == nil {
			return
		}
		u.countText(e)
		if e.Tag == dwarf.TagSubprogram || e.Tag == dwarf.TagInlinedSubroutine {
			u.addScopes(e)
		}
	}
}

func (u *unit) addScopes(function *dwarf.Entry) {
	spans := u.spans(function)
	if len(spans) == 0 || spans[0].low == 0 { // abstract, or discarded by the linker
		return
	}
	for _, s := range spans {
		u.scopes = append(u.scopes, scope{s, function.Offset})
	}
}

// functionsAt yields the offsets of the entries of the functions at pc, the innermost first.
func (u *unit) functionsAt(pc uint64) iter.Seq[dwarf.Offset] {
	return func(yield func(dwarf.Offset) bool) {
		var last dwarf.Offset
		for _, s := range slices.Backward(u.scopes) {
			if !s.covers(pc) || s.entry == last {
				continue
			}
			if !yield(s.entry) {
				return
			}
			last = s.entry
		}
	}
}

// emptyUnit has a length, a version, an offset of abbreviations, a size of addresses and a null entry.
var emptyUnit = []byte{8, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 0}

// origin returns the offset in .debug_info of what e is a copy or the definition of, or 0.
//
// A reference counts from the start of its unit or, as after link-time optimisation, from
// that of the section. Package dwarf does not say which. So e is decoded again with another
// unit in front of its own, which changes only a reference of the first kind.
func (u *unit) origin(e *dwarf.Entry) uint64 {
	reference := func(e *dwarf.Entry) uint64 {
		return uint64(field[dwarf.Offset](e, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification))
	}
	offset := reference(e)
	if offset == 0 || offset >= uint64(len(u.bytes)) {
		return offset
	}
	if u.moved == nil {
		u.moved = u.debug.decoder(slices.Concat(emptyUnit, u.bytes), nil)
	}
	again := entryAt(u.moved, e.Offset+dwarf.Offset(len(emptyUnit)))
	switch {
	case again == nil:
		return 0
	case reference(again) == offset:
		return offset
	default:
		return u.start + offset
	}
}

// size is roughly how many bytes u holds.
func (u *unit) size() int {
	const copies, rowSize, scopeSize, rest = 2, 16, 24, 128 << 10
	return copies*len(u.bytes) + rowSize*len(u.lines.rows) + scopeSize*len(u.scopes) + rest
}
