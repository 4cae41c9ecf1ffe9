package symbols

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// declaration is what all copies of a function lead back to.
type declaration struct {
	symbol, name string // either may be empty
	isExternal   bool
	unit         *unit
	entry        uint64
}

// declarationOf returns an empty one if u is nil.
func (u *unit) declarationOf(offset uint64) (d declaration) {
	const maxSteps = 8 // a copy refers to its origin, and that to its declaration
	for steps := 0; u != nil && steps < maxSteps; steps++ {
		e := u.entryAt(offset)
		d.symbol = u.textOf(&e, fieldLinkageName)
		if d.symbol != "" {
			break
		}
		d.name = cmp.Or(d.name, u.textOf(&e, fieldName))
		d.isExternal = d.isExternal || e.number(fieldExternal) != 0
		d.unit, d.entry = u, offset
		u, offset = u.follow(e.value(fieldOrigin))
	}
	return d
}

func (u *unit) declarationOfScope(s scope) declaration {
	owner, offset := u.follow(s.function)
	return owner.declarationOf(offset)
}

// functionName returns the symbol, or failing that the plain name, of the
// innermost function at pc. Every inlined copy gives the same.
func (d *debugInfo) functionName(pc uint64) string {
	u := d.unit(pc)
	for s := range u.scopesAt(pc) {
		declared := u.declarationOfScope(s)
		return cmp.Or(declared.symbol, declared.name)
	}
	return ""
}

// nameOf returns what a sample calls the function of a scope, or "".
func (u *unit) nameOf(s scope) string {
	name, isKnown := u.names[s.function]
	if !isKnown {
		name = u.declarationOfScope(s).readable(0)
		if u.names == nil {
			u.names = make(map[reference]string)
		}
		u.names[s.function] = name
		u.debug.held += len(name) + mapItemSize
	}
	return name
}

// readable returns the name that the function's symbol would give. gcc leaves out the symbol of
// one that is private to its unit, so that is named after what it is declared in.
// nesting is how many functions are being named that were declared in this one.
func (d declaration) readable(nesting int) string {
	const maxNesting = 8
	switch {
	case d.symbol != "" || d.name == "":
		return readableName(d.symbol)
	case isOutlined(d.name) || d.unit.isC() || nesting > maxNesting:
		return readableName(d.name)
	default:
		return tidy(strings.Join(append(d.qualifiers(nesting), d.name), "::"))
	}
}

func (u *unit) isC() bool {
	const c89, c, c99, c11, c17 = 0x01, 0x02, 0x0c, 0x1d, 0x2c
	return slices.Contains([]uint64{c89, c, c99, c11, c17}, u.top.number(fieldLanguage))
}

// lambdaPrefix starts the part of a name that stands for the type of a lambda.
const lambdaPrefix = "{lambda"

// qualifiers returns the names of what d is declared in, the outermost first.
func (d declaration) qualifiers(nesting int) (names []string) {
	u := d.unit
	parents := u.parentsOf(d.entry)
	for i, offset := range parents {
		e := u.entryAt(offset)
		name := u.textOf(&e, fieldName)
		isInnermost := i == len(parents)-1
		switch e.tag {
		case dwarf.TagNamespace:
			if isInnermost && d.isExternal { // and yet it has no symbol of its own, so it is extern "C"
				return nil
			}
			names = append(names, name)
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
			if name == "" || strings.HasPrefix(name, "<lambda") {
				name = lambdaName(e.number(fieldDeclLine))
			}
			names = append(names, name)
		case dwarf.TagModule:
			names = []string{name}
		case dwarf.TagSubprogram:
			if isInnermost { // the symbol of a contained procedure has only its own name
				return nil
			}
			names = []string{u.declarationOf(offset).readable(nesting + 1)}
		default:
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func lambdaName(line uint64) string {
	if line == 0 {
		return lambdaPrefix + "}"
	}
	return fmt.Sprintf("%s:%d}", lambdaPrefix, line)
}

// parentsOf returns the entries that the one at offset is below, the outermost first.
func (u *unit) parentsOf(offset uint64) (parents []uint64) {
	found := false
	u.walk(u.top.offset, func(e *entry) step {
		parents = parents[:min(e.depth, len(parents))]
		if e.offset >= offset {
			found = e.offset == offset
			return stop
		}
		if e.has(fieldSibling) && e.number(fieldSibling) <= offset {
			return stepOver
		}
		parents = append(parents, e.offset)
		return stepInto
	})
	if !found {
		return nil
	}
	return parents
}
