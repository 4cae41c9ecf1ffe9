package ompt

import (
	"debug/elf"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/probe"
	"github.com/weft/weft/internal/record"
)

//go:embed probe
var probeFiles embed.FS

func init() {
	adapter.All[record.OMPT] = adapter.Adapter{
		Native: probe.Part{
			Files: probeFiles, Folder: "ompt", Probe: []string{"ompt/probe/*.c"}, Libraries: swapLibraries,
		},
		Prepare:    prepare,
		Explain:    explain,
		NewDecoder: newDecoder,
	}
}

func prepare(l *adapter.Launch) error {
	others := l.Without("OMP_TOOL_LIBRARIES", probe.Name)
	if len(others) > 0 {
		l.Note("OpenMP runs one tool at a time, so weft runs in place of " + strings.Join(others, ", "))
	}
	l.Setenv("OMP_TOOL_LIBRARIES", strings.Join(slices.Insert(others, 0, filepath.Join(l.Probes, probe.Name)), ":"))
	return prepareSwap(l)
}

func explain(l *adapter.Launch) string {
	if tool := l.Getenv("OMP_TOOL"); tool != "" && !strings.EqualFold(tool, "enabled") {
		return fmt.Sprintf("OMP_TOOL=%s keeps OpenMP from loading tools; unset it", tool)
	}
	general := "the program was built without -fopenmp, or something cleared the environment before starting it"
	if l.NoSwap {
		general = "the program runs on GCC's OpenMP runtime, which cannot be traced; leave out --no-swap"
	}
	program, err := elf.Open(l.Program)
	if err != nil {
		return general
	}
	defer program.Close()
	// A table that is absent tells nothing.
	static, _ := program.Symbols()
	dynamic, _ := program.DynamicSymbols()
	libraries, _ := program.ImportedLibraries()
	defines := func(name string) bool {
		return slices.ContainsFunc(slices.Concat(static, dynamic), func(s elf.Symbol) bool {
			return s.Name == name && s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK
		})
	}
	name := filepath.Base(l.Program)
	switch {
	case defines("ompt_start_tool"):
		return name + " has an OpenMP tool of its own, and only one can run; build it without"
	case defines("gomp_team_start") || defines("GOMP_parallel"):
		return name + " has GCC's OpenMP runtime linked in statically, which cannot be traced; link it dynamically"
	case len(libraries) == 0:
		return name + " is linked statically, so it cannot load a probe; link it dynamically"
	case slices.ContainsFunc(libraries, isRuntime) && !l.NoSwap:
		return name + " reached no OpenMP construct, or had no descriptor free to reach weft with"
	default:
		return general
	}
}
