package nvtx

// What the file of a program or a library shows of NVTX.

import (
	"debug/elf"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/godecode"
)

var looksForTool = adapter.Mentions(injectionVariable + "\x00")

// hasNVTX reports whether NVTX is compiled into a file. Go programs do not count, since any that has weft has the same text.
func hasNVTX(path string) bool { return looksForTool(path) && !godecode.IsGoProgram(path) }

// hasStaticTool reports whether a program has a tool linked in, which NVTX would pass over for weft.
// NVTX defines the pointer to such a tool weakly, as zero, and the tool gives it a value in the file.
func hasStaticTool(program *elf.File) bool {
	symbols, _ := program.Symbols() // a stripped program shows none
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		isDefined := s.Section != elf.SHN_UNDEF && int(s.Section) < len(program.Sections)
		return s.Name == "InitializeInjectionNvtx2_fnptr" && isDefined && program.Sections[s.Section].Type != elf.SHT_NOBITS
	})
}

func isStatic(program *elf.File) bool {
	return !slices.ContainsFunc(program.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
}
