package symbols

import (
	"cmp"
	"debug/dwarf"
	"iter"
	"slices"
	"sort"
)

// function is a stretch of a function's code.
type function struct {
	span
	entry uint64
}

// search is how much of a unit has been searched for functions.
type search uint8

const (
	searchedNothing search = iota
	// Most of a unit is within types and functions, where few functions are defined.
	searchedOutside
	// Lambdas, gcc's OpenMP bodies and Fortran's contained procedures may be.
	searchedAll
)

// functionAt returns the entry of the function whose code holds pc.
func (u *unit) functionAt(pc uint64) (entry uint64, found bool) {
	for {
		i := sort.Search(len(u.functions), func(i int) bool { return u.functions[i].low > pc })
		if i > 0 && u.functions[i-1].covers(pc) {
			return u.functions[i-1].entry, true
		}
		switch u.searched {
		case searchedNothing:
			u.searched = searchedOutside
		case searchedOutside:
			u.searched = searchedAll
		case searchedAll:
			return 0, false
		}
		u.findFunctions()
	}
}

func (u *unit) findFunctions() {
	var found []function
	var spans []span
	u.walk(u.top.offset, func(e *entry) step {
		if e.tag == dwarf.TagSubprogram {
			spans = u.appendSpans(spans[:0], e)
			for _, s := range spans {
				found = append(found, function{s, e.offset})
			}
		}
		if u.searched == searchedAll || e.depth == 0 || e.tag == dwarf.TagNamespace || e.tag == dwarf.TagModule {
			return stepInto
		}
		return stepOver
	})
	slices.SortFunc(found, func(a, b function) int { return cmp.Or(cmp.Compare(a.low, b.low), cmp.Compare(a.entry, b.entry)) })
	const functionSize = 24
	u.debug.held += functionSize * (len(found) - len(u.functions))
	u.functions = slices.Clone(found)
}

// scope is a stretch of a function, or of an inlined copy of one.
type scope struct {
	span
	function           reference
	depth              uint32 // 0 for the function itself
	callFile, callLine uint32
}

func (s scope) isInlined() bool { return s.depth > 0 }

// scopesOf returns those of the function at an entry, parents first.
func (u *unit) scopesOf(function uint64) []scope {
	if scopes, isKnown := u.scopes[function]; isKnown {
		return scopes
	}
	var scopes []scope
	var spans []span
	u.walk(function, func(e *entry) step {
		if e.depth > 0 && e.tag != dwarf.TagInlinedSubroutine {
			if e.tag == dwarf.TagLexDwarfBlock || e.tag == dwarf.TagTryDwarfBlock || e.tag == dwarf.TagCatchDwarfBlock {
				return stepInto
			}
			return stepOver
		}
		spans = u.appendSpans(spans[:0], e)
		function := reference{formRefUdata, e.offset}
		if e.depth > 0 && e.has(fieldOrigin) {
			function = e.value(fieldOrigin)
		}
		for _, s := range spans {
			scopes = append(scopes, scope{s, function, uint32(e.depth), uint32(e.number(fieldCallFile)), uint32(e.number(fieldCallLine))})
		}
		return stepInto
	})
	if u.scopes == nil {
		u.scopes = make(map[uint64][]scope)
	}
	u.scopes[function] = slices.Clone(scopes)
	const scopeSize = 48
	u.debug.held += scopeSize*len(scopes) + mapItemSize
	return scopes
}

// mapItemSize is about what a map takes for a key and a small value.
const mapItemSize = 64

// scopesAt yields the functions at pc, the innermost first. u may be nil.
func (u *unit) scopesAt(pc uint64) iter.Seq[scope] {
	return func(yield func(scope) bool) {
		if u == nil {
			return
		}
		function, found := u.functionAt(pc)
		if !found {
			return
		}
		scopes := u.scopesOf(function)
		inner := ^uint32(0)
		for i := len(scopes) - 1; i >= 0; i-- {
			if s := &scopes[i]; s.covers(pc) && s.depth < inner {
				if !yield(*s) {
					return
				}
				inner = s.depth
			}
		}
	}
}

// callOf returns where an inlined function was called.
func (u *unit) callOf(s scope) position { return u.lineTable().position(s.callFile, s.callLine) }
