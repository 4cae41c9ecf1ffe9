package symbols

import (
	"debug/dwarf"
	"slices"
)

// field is an attribute that naming code has a use for, as an index in an entry.
type field uint8

const (
	fieldUnused field = iota
	fieldSibling
	fieldName
	fieldLinkageName
	fieldExternal
	fieldDeclLine
	fieldOrigin // what the entry is a copy or the definition of
	fieldLowPC
	fieldHighPC
	fieldRanges
	fieldCallFile
	fieldCallLine
	fieldLanguage
	fieldFolder
	fieldLines
	fieldAddrBase
	fieldStrOffsetsBase
	fieldRnglistsBase
	fieldCount
)

// attrMIPSLinkageName is the linkage name as it was before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

var standardFields = [...]field{
	dwarf.AttrSibling:        fieldSibling,
	dwarf.AttrName:           fieldName,
	dwarf.AttrLinkageName:    fieldLinkageName,
	dwarf.AttrExternal:       fieldExternal,
	dwarf.AttrDeclLine:       fieldDeclLine,
	dwarf.AttrAbstractOrigin: fieldOrigin,
	dwarf.AttrSpecification:  fieldOrigin,
	dwarf.AttrLowpc:          fieldLowPC,
	dwarf.AttrHighpc:         fieldHighPC,
	dwarf.AttrRanges:         fieldRanges,
	dwarf.AttrCallFile:       fieldCallFile,
	dwarf.AttrCallLine:       fieldCallLine,
	dwarf.AttrLanguage:       fieldLanguage,
	dwarf.AttrCompDir:        fieldFolder,
	dwarf.AttrStmtList:       fieldLines,
	dwarf.AttrAddrBase:       fieldAddrBase,
	dwarf.AttrStrOffsetsBase: fieldStrOffsetsBase,
	dwarf.AttrRnglistsBase:   fieldRnglistsBase,
}

func fieldOf(attr uint64) field {
	switch {
	case attr < uint64(len(standardFields)):
		return standardFields[attr]
	case attr == uint64(attrMIPSLinkageName):
		return fieldLinkageName
	default:
		return fieldUnused
	}
}

// abbreviations are the layouts of a unit's entries. They are read as far as they are needed.
type abbreviations struct {
	section    *section
	next       uint64   // in section
	layouts    []layout // by code
	attributes []attribute
}

// layout has no tag if its code has not been seen.
type layout struct {
	tag         dwarf.Tag
	first, end  uint32 // in attributes
	hasChildren bool
}

type attribute struct {
	field    field
	form     form
	constant uint32 // of formImplicitConst
}

// Compilers stay far below these.
const maxCode, maxAttributes = 1 << 16, 128

// layout returns one with no tag if there is none.
func (a *abbreviations) layout(code uint64) layout {
	for code >= uint64(len(a.layouts)) || a.layouts[code].tag == 0 {
		if !a.readNext() {
			return layout{}
		}
	}
	return a.layouts[code]
}

func (a *abbreviations) readNext() bool {
	c := cursor{a.section.whole(), a.next}
	code := c.unsigned()
	if code == 0 || code > maxCode || len(a.attributes) > maxCode*maxAttributes/8 {
		return false
	}
	l := layout{tag: dwarf.Tag(c.unsigned()), hasChildren: c.byte() != 0, first: uint32(len(a.attributes))}
	for count := 0; ; count++ {
		attr, f := c.unsigned(), form(c.unsigned())
		if attr == 0 && f == 0 {
			break
		}
		if count == maxAttributes {
			c.fail()
		}
		next := attribute{field: fieldOf(attr), form: f}
		if f == formImplicitConst {
			next.constant = uint32(c.signed())
		}
		a.attributes = append(a.attributes, next)
	}
	a.next = c.at
	if c.failed() {
		return false
	}
	l.end = uint32(len(a.attributes))
	if missing := int(code) + 1 - len(a.layouts); missing > 0 {
		a.layouts = append(slices.Grow(a.layouts, missing), make([]layout, missing)...)
	}
	a.layouts[code] = l
	return true
}

// entry is one of a unit's debugging information entries.
type entry struct {
	layout
	offset  uint64 // in the unit
	depth   int    // below the entry at which the walk began
	present uint32 // a bit for each field, which saves clearing the values
	values  [fieldCount]value
}

func (e *entry) has(f field) bool { return e.present&(1<<f) != 0 }

func (e *entry) value(f field) value {
	if !e.has(f) {
		return value{}
	}
	return e.values[f]
}

func (e *entry) number(f field) uint64 { return e.value(f).number }

// decode reads the entry at c, which has no tag if it only ends a list of children.
func (u *unit) decode(c *cursor, e *entry) {
	e.offset = c.at
	e.present = 0
	code := c.unsigned()
	if code == 0 {
		e.layout = layout{}
		return
	}
	e.layout = u.abbreviations.layout(code)
	if e.tag == 0 {
		c.fail()
	}
	for _, a := range u.abbreviations.attributes[e.first:e.end] {
		if a.form == formImplicitConst {
			e.values[a.field] = value{formUdata, uint64(a.constant)}
		} else {
			e.values[a.field] = c.value(a.form, u.encoding)
		}
		e.present |= 1 << a.field
	}
}

// entryAt returns one with no tag and no fields if it cannot be read.
func (u *unit) entryAt(offset uint64) (e entry) {
	c := cursor{u.bytes(), offset}
	u.decode(&c, &e)
	if c.failed() {
		return entry{}
	}
	return e
}

// step is where a walk goes after an entry.
type step uint8

const (
	stepInto step = iota
	stepOver
	stop
)

// walk visits the entry at offset and those below it, parents first, up to any damage.
// An entry is valid during its visit.
func (u *unit) walk(offset uint64, visit func(*entry) step) {
	const none = 1 << 30
	c := cursor{u.bytes(), offset}
	pages := pager{section: u.debug.info, evictedAt: offset}
	var e entry
	depth := 0
	hidden := none // entries from this depth down are in one that is being stepped over
	for {
		u.decode(&c, &e)
		if c.failed() {
			return
		}
		pages.reach(c.at)
		e.depth = depth
		next := stepOver
		if e.tag != 0 && depth < hidden {
			hidden = none
			next = visit(&e)
		}
		switch sibling := e.value(fieldSibling); {
		case next == stop:
			return
		case e.tag == 0:
			depth--
		case !e.hasChildren:
		case next == stepInto:
			depth++
		case sibling.form == formRefUdata && sibling.number > c.at:
			c.at = sibling.number
		default:
			depth++
			hidden = min(hidden, depth)
		}
		if depth <= 0 {
			return
		}
	}
}
