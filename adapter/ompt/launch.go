package ompt

import (
	"debug/elf"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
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
	excluded, wanted, err := excludedGroups(l)
	if err != nil || !wanted {
		// A recording that encloses this one may have set these.
		l.Setenv("WEFT_OMPT_EXCLUDE", "")
		l.Setenv("WEFT_SWAP", "off")
		return err
	}
	l.Setenv("WEFT_OMPT_EXCLUDE", strconv.Itoa(excluded))
	others := l.Without("OMP_TOOL_LIBRARIES", probe.Name)
	if preloaded := preloadedTool(l); preloaded != "" {
		l.Note("OpenMP runs one tool at a time, so the preloaded " + preloaded + " runs in place of weft, unless it declines")
	}
	if len(others) > 0 {
		l.Note("OpenMP runs one tool at a time, so weft runs in place of " + strings.Join(others, ", "))
	}
	l.Setenv("OMP_TOOL_LIBRARIES", strings.Join(slices.Insert(others, 0, filepath.Join(l.Probes, probe.Name)), ":"))
	return prepareSwap(l)
}

// preloadedTool returns a tool in LD_PRELOAD, which the runtime asks before any other.
func preloadedTool(l *adapter.Launch) string {
	for _, path := range strings.FieldsFunc(l.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' }) {
		if library, err := elf.Open(path); err == nil {
			isTool := !isRuntime(path) && defines(library, "ompt_start_tool")
			if library.Close(); isTool {
				return path
			}
		}
	}
	return ""
}

func defines(file *elf.File, name string) bool {
	// A table that is absent tells nothing.
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	return slices.ContainsFunc(slices.Concat(static, dynamic), func(s elf.Symbol) bool {
		return s.Name == name && s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK
	})
}

func explain(l *adapter.Launch) string {
	if tool := l.Getenv("OMP_TOOL"); tool != "" && !strings.EqualFold(tool, "enabled") {
		return fmt.Sprintf("OMP_TOOL=%s keeps OpenMP from loading tools; unset it", tool)
	}
	general := "the program reached no OpenMP, Kokkos, SYCL or instrumented code, as when it was built without -fopenmp," +
		" or a script cleared the environment or set a tool's variables in it"
	if l.NoSwap {
		general = "the program runs on GCC's OpenMP runtime, which cannot be traced; leave out --no-swap"
	}
	program, err := elf.Open(l.Program)
	if err != nil {
		return general
	}
	defer program.Close()
	libraries, _ := program.ImportedLibraries() // a static program has none
	name := filepath.Base(l.Program)
	switch {
	case defines(program, "ompt_start_tool"):
		return name + " has an OpenMP tool of its own, and only one can run; build it without"
	case defines(program, "gomp_team_start") || defines(program, "GOMP_parallel"):
		return name + " has GCC's OpenMP runtime linked in statically, which cannot be traced; link it dynamically"
	case len(libraries) == 0:
		return name + " is linked statically, so it cannot load a probe; link it dynamically"
	case slices.ContainsFunc(libraries, isRuntime) && !l.NoSwap:
		return name + " reached no OpenMP construct, or had no descriptor free to reach weft with; `weft doctor` looks for other causes"
	default:
		return general
	}
}
