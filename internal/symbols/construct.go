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
		return img.call(ret, callee.Name)
	}
	switch places := img.tailCalls(callee, 3); {
	case len(places) > 0 && !slices.ContainsFunc(places, func(p Place) bool { return p.Line != places[0].Line }):
		return places[0]
	case callee.Section != elf.SHN_UNDEF:
		return img.opening(callee)
	default: // the function is in another module, so the call is the nearest line
		place := img.call(ret, callee.Name)
		place.Function = sourceName(callee.Name)
		return place
	}
}

func isRuntimeEntry(symbol string) bool {
	return strings.HasPrefix(symbol, "GOMP_") || strings.HasPrefix(symbol, "__kmp") || strings.HasPrefix(symbol, "omp_")
}

// call describes the call or jump to callee that ends just before ret.
func (img *image) call(ret uint64, callee string) Place {
	pc := ret - 1
	unit := img.debug.unit(pc)

	// gcc gives the call that starts a region the line of whatever came before.
	// The body that it passes does start at the directive.
	argument, known := unit.firstArg[ret]
	if !known && (strings.HasPrefix(callee, "GOMP_parallel") || callee == "GOMP_teams_reg") {
		argument = img.outlinedBody(ret)
	}
	if img.isOutlined(argument) {
		body, _ := img.function(argument)
		return img.opening(body)
	}

	name := img.debug.functionName(pc)
	if symbol, ok := img.function(pc); ok && name == "" {
		name = symbol.Name
	}
	return place(name, unit.rowAt(pc), ret)
}

// isOutlined reports whether the body of a region that gcc compiled starts at address.
func (img *image) isOutlined(address uint64) bool {
	body, ok := img.function(address)
	return ok && body.Value == address && strings.Contains(body.Name, "._omp_fn.")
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

// tailCalls describes the jumps by which function leaves for the
// runtime, through at most depth other functions.
func (img *image) tailCalls(function elf.Symbol, depth int) (places []Place) {
	for end, target := range img.jumps(function) {
		if isRuntimeEntry(target.Name) {
			places = append(places, img.call(end, target.Name))
		} else if depth > 0 && target.Value != function.Value {
			places = append(places, img.tailCalls(target, depth-1)...)
		}
	}
	return places
}
