package symbols

import (
	"debug/elf"
	"slices"
	"strings"
)

// construct names what made the call that returns to ret. A region that gcc
// built is given as the address after the first byte of its body.
func (img *image) construct(ret uint64) Place {
	if body, ok := img.function(ret - 1); ok && body.Value == ret-1 {
		return img.opening(body)
	}
	// A function that ends in a construct jumps to the runtime, which then sees
	// the return address of that function's caller.
	callee := img.callee(ret)
	if callee.Name == "" || isRuntimeEntry(callee) {
		return img.call(ret)
	}
	switch places, certain := img.tailCalls(callee, 3); {
	case certain && len(places) > 0 && !slices.ContainsFunc(places, func(p Place) bool { return p.Line != places[0].Line }):
		return places[0]
	case callee.Section != elf.SHN_UNDEF:
		return img.opening(callee)
	default: // the function is in another module, so the call is the nearest line
		place := img.call(ret)
		place.Function = sourceName(callee.Name)
		return place
	}
}

var (
	entryPrefixes = []string{"GOMP_", "__kmp", "omp_", "__tgt_"}
	// Programs give such names to functions of their own too, so these count only where they are imported.
	importedEntryPrefixes = []string{"MPI_", "PMPI_", "mpi_", "pmpi_"}
)

func isRuntimeEntry(symbol elf.Symbol) bool {
	startsWith := func(prefix string) bool { return strings.HasPrefix(symbol.Name, prefix) }
	isImported := symbol.Section == elf.SHN_UNDEF
	return slices.ContainsFunc(entryPrefixes, startsWith) || isImported && slices.ContainsFunc(importedEntryPrefixes, startsWith)
}

// call describes the call or jump that ends just before ret.
func (img *image) call(ret uint64) Place {
	pc := ret - 1
	name := img.debug.functionName(pc)
	if symbol, ok := img.function(pc); ok && name == "" {
		name = symbol.Name
	}
	return place(name, img.debug.unit(pc).lineTable().at(pc), ret)
}

func (img *image) opening(function elf.Symbol) Place {
	return place(function.Name, img.debug.unit(function.Value).lineTable().opening(function.Value), function.Value)
}

func place(symbol string, at position, offset uint64) Place {
	if at.line == 0 { // the compiler merged code from several lines
		at.file = ""
	}
	return Place{Function: sourceName(symbol), File: at.file, Line: at.line, Offset: offset}
}

// tailCalls describes the jumps by which function leaves for the runtime, through
// at most depth other functions. It is not certain that those are all if one jump
// leads out of sight.
func (img *image) tailCalls(function elf.Symbol, depth int) (places []Place, certain bool) {
	certain = true
	for end, target := range img.jumps(function) {
		switch {
		case isRuntimeEntry(target):
			places = append(places, img.call(end))
		case target.Section == elf.SHN_UNDEF || depth == 0:
			certain = false
		case target.Value != function.Value:
			further, alsoCertain := img.tailCalls(target, depth-1)
			places, certain = append(places, further...), certain && alsoCertain
		}
	}
	return places, certain
}
