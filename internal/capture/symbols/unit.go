package symbols

import "slices"

// unit is an index of a compilation unit, which grows as addresses in it are asked for.
// It holds offsets and no pointer into a mapping. Those of entries count from its own start.
type unit struct {
	debug      *debugInfo
	start, end uint64 // in .debug_info
	encoding
	abbreviations abbreviations
	top           entry
	code          []span

	// Damage can give each of many entries a list of ranges that runs on for megabytes.
	rangesLeft int

	lines     *lineTable // nil until one is asked for
	functions []function // by address
	searched  search     // how far functions goes
	scopes    map[uint64][]scope
	names     map[reference]string // of functions
}

// How many ranges a unit may refer to, for each of its bytes and in any case. Compilers stay far below.
const rangesPerByte, spareRanges = 2, 1 << 16

// Types of unit whose header goes on after the usual fields.
const (
	unitType     = 2
	unitSkeleton = 4
)

// decodeTop reads the header and the top entry from the start of a unit's bytes, and reports
// whether it could. u may be one that was used before, whose memory then serves again.
func (u *unit) decodeTop(d *debugInfo, at extent, data []byte) bool {
	*u = unit{
		debug: d, start: at.start, end: at.end, code: u.code[:0],
		rangesLeft:    rangesPerByte*int(min(at.end-at.start, maxPiece)) + spareRanges,
		abbreviations: abbreviations{d.abbrev, 0, u.abbreviations.layouts[:0], u.abbreviations.attributes[:0]},
	}
	c := cursor{data: data}
	if !u.decodeHeader(&c) {
		return false
	}
	u.decode(&c, &u.top)
	if c.failed() {
		return false
	}
	u.code = u.appendSpans(u.code, &u.top)
	return u.rangesLeft >= 0
}

func (u *unit) decodeHeader(c *cursor) bool {
	_, u.offsetSize = c.length()
	u.version = c.fixed(2)
	if u.version < 5 {
		u.abbreviations.next = c.fixed(u.offsetSize)
		return c.byte() == addressSize && u.version >= 2
	}
	kind, size := c.byte(), c.byte()
	u.abbreviations.next = c.fixed(u.offsetSize)
	switch kind {
	case unitType:
		c.take(8 + u.offsetSize)
	case unitSkeleton:
		c.take(8)
	}
	return size == addressSize && u.version == 5
}

// bytes returns nil if they cannot be had.
func (u *unit) bytes() []byte { return u.debug.info.piece(u.start) }

// text returns "" unless v is a string that can be read. One that is in place is in data.
func (u *unit) text(v value, data []byte) string {
	switch d := u.debug; {
	case v.form == formString:
		return textAt(data, v.number)
	case v.form == formStrp:
		return textAt(d.str.whole(), v.number)
	case v.form == formLineStrp:
		return textAt(d.lineStr.whole(), v.number)
	case v.form == formStrx:
		slot := u.top.number(fieldStrOffsetsBase) + v.number*u.offsetSize
		return textAt(d.str.whole(), numberAt(d.strOffsets.whole(), slot, u.offsetSize))
	case v.form == formStrpAlt && d.common != nil:
		return textAt(d.common.str.whole(), v.number)
	default:
		return ""
	}
}

func (u *unit) textOf(e *entry, f field) string { return u.text(e.value(f), u.bytes()) }

// follow returns the unit, or nil, that has the entry that v refers to, and the offset in that.
func (u *unit) follow(v reference) (*unit, uint64) {
	switch v.form {
	case formRefUdata:
		return u, v.number
	case formRefAddr:
		return u.debug.locate(v.number)
	case formRefAlt:
		return u.debug.common.locate(v.number)
	default:
		return nil, 0
	}
}

func (u *unit) address(v value) uint64 {
	if v.form == formAddrx {
		return u.indexedAddress(v.number)
	}
	return v.number
}

func (u *unit) indexedAddress(index uint64) uint64 {
	return numberAt(u.debug.addr.whole(), u.top.number(fieldAddrBase)+index*addressSize, addressSize)
}

// appendSpans appends where the code of e is.
func (u *unit) appendSpans(spans []span, e *entry) []span {
	before := len(spans)
	switch {
	case e.has(fieldRanges) && u.version < 5:
		spans = u.appendOldRanges(spans, e.number(fieldRanges))
	case e.has(fieldRanges):
		spans = u.appendRanges(spans, e.value(fieldRanges))
	case e.has(fieldLowPC) && e.has(fieldHighPC):
		s := span{u.address(e.value(fieldLowPC)), u.address(e.value(fieldHighPC))}
		if isLength := e.value(fieldHighPC).form == formUdata; isLength {
			s.high += s.low
		}
		spans = append(spans, s)
	}
	// What the linker discarded is still listed, at address 0, and may be long enough to reach real code.
	kept := slices.DeleteFunc(spans[before:], func(s span) bool { return s.low == 0 || s.high <= s.low })
	return spans[:before+len(kept)]
}

// mayReadRange uses up one of rangesLeft.
func (u *unit) mayReadRange() bool {
	u.rangesLeft--
	return u.rangesLeft >= 0
}

// appendOldRanges reads a list in .debug_ranges.
func (u *unit) appendOldRanges(spans []span, offset uint64) []span {
	const newBase = ^uint64(0)
	base := u.address(u.top.value(fieldLowPC))
	for c := (cursor{u.debug.ranges.whole(), offset}); u.mayReadRange(); {
		low, high := c.fixed(addressSize), c.fixed(addressSize)
		switch {
		case c.failed() || low|high == 0:
			return spans
		case low == newBase:
			base = high
		default:
			spans = append(spans, span{base + low, base + high})
		}
	}
	return spans
}

// The kinds of item in .debug_rnglists.
const (
	rangeBaseIndex = 1 + iota
	rangeIndexes
	rangeIndexLength
	rangeOffsets
	rangeBase
	rangeAddresses
	rangeAddressLength
)

// appendRanges reads a list in .debug_rnglists.
func (u *unit) appendRanges(spans []span, list value) []span {
	c := cursor{u.debug.rnglists.whole(), list.number}
	if list.form == formRnglistx {
		table := u.top.number(fieldRnglistsBase)
		c.at = table + numberAt(c.data, table+list.number*u.offsetSize, u.offsetSize)
	}
	base := u.address(u.top.value(fieldLowPC))
	for u.mayReadRange() {
		switch c.byte() {
		case rangeBaseIndex:
			base = u.indexedAddress(c.unsigned())
		case rangeBase:
			base = c.fixed(addressSize)
		case rangeIndexes:
			spans = append(spans, span{u.indexedAddress(c.unsigned()), u.indexedAddress(c.unsigned())})
		case rangeIndexLength:
			low := u.indexedAddress(c.unsigned())
			spans = append(spans, span{low, low + c.unsigned()})
		case rangeOffsets:
			if s := (span{base + c.unsigned(), base + c.unsigned()}); base != 0 { // or it was discarded
				spans = append(spans, s)
			}
		case rangeAddresses:
			spans = append(spans, span{c.fixed(addressSize), c.fixed(addressSize)})
		case rangeAddressLength:
			low := c.fixed(addressSize)
			spans = append(spans, span{low, low + c.unsigned()})
		default:
			return spans
		}
	}
	return spans
}
