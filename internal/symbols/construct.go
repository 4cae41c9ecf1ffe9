package symbols

import (
	"debug/elf"
	"slices"
	"strings"
)

// construct names what made the call that returns to ret. Two habits of
// compilers make the plain answer wrong, and are undone here.
func (img *image) construct(ret uint64) Place {
	// A function that ends in a construct jumps to the runtime, which then sees
	// the return address of that function's caller.
	callee := img.callee(ret)
	if callee.Name == "" || isRuntimeEntry(callee.Name) {
		return img.call(ret)
	}
	var places []Place
	for _, end := range img.tailCalls(callee, 3) {
		places = append(places, img.call(end))
	}
	switch {
	case len(places) > 0 && !slices.ContainsFunc(places, func(p Place) bool { return p.Line != places[0].Line }):
		return places[0]
	case callee.Section != elf.SHN_UNDEF:
		return img.opening(callee)
	default: // the function is in another module, so the call is the nearest line
		place := img.call(ret)
		place.Function = sourceName(callee.Name)
		return place
	}
}

func isRuntimeEntry(symbol string) bool {
	return strings.HasPrefix(symbol, "GOMP_") || strings.HasPrefix(symbol, "__kmp") || strings.HasPrefix(symbol, "omp_")
}

// call describes the call or jump that ends just before ret.
func (img *image) call(ret uint64) Place {
	pc := ret - 1
	unit := img.debug.unit(pc)

	// gcc gives the call that starts a region the line of whatever came before.
	// The body that it passes does start at the directive.
	argument, known := unit.firstArg[ret]
	if !known {
		argument = img.firstArgument(ret)
	}
	if body, ok := img.function(argument); ok && body.Value == argument && strings.Contains(body.Name, "._omp_fn.") {
		return img.opening(body)
	}

	name := img.debug.functionName(pc)
	if symbol, ok := img.function(pc); ok && name == "" {
		name = symbol.Name
	}
	return place(name, unit.rowAt(pc), ret)
}

func (img *image) opening(function elf.Symbol) Place {
	return place(function.Name, img.debug.unit(function.Value).openingRow(function.Value), function.Value)
}

func place(symbol string, r row, offset uint64) Place {
	if r.line == 0 { // the compiler merged code from several lines
		r.file = ""
	}
	return Place{Function: sourceName(symbol), File: r.file, Line: r.line, Offset: offset}
}

// tailCalls returns the ends of the jumps by which function leaves for the
// runtime, through at most depth other functions.
func (img *image) tailCalls(function elf.Symbol, depth int) (ends []uint64) {
	for end, target := range img.jumps(function) {
		if isRuntimeEntry(target.Name) {
			ends = append(ends, end)
		} else if depth > 0 && target.Value != function.Value {
			ends = append(ends, img.tailCalls(target, depth-1)...)
		}
	}
	return ends
}
