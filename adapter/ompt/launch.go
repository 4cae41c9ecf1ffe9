package ompt

import (
	"debug/elf"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

//go:embed probe
var probeFiles embed.FS

const toolSources, gompSources = "ompt/probe/*.c", "ompt/probe/gomp/*.c"

func part(sources []string, libraries []probe.Library) probe.Part {
	return probe.Part{Files: probeFiles, Folder: "ompt", Probe: sources, Libraries: libraries}
}

// LLVM's runtime needs the preloaded library too: only that sees a hard pause, and the body of a region that gcc built.
var linked = adapter.Linked{
	Symbols: []string{"GOMP_", "__kmpc_"},
	Shares: map[string]probe.Part{
		"libgomp.so.1": part([]string{toolSources, gompSources}, []probe.Library{preloaded}),
		"libomp.so":    part([]string{toolSources}, []probe.Library{preloaded}),
		"libomp.so.5":  part([]string{toolSources}, []probe.Library{preloaded}),
	},
}

func init() {
	adapter.Register(adapter.Adapter{
		Name:           "OpenMP",
		Source:         record.OMPT,
		Native:         part([]string{toolSources, gompSources}, []probe.Library{preloaded, swapping}),
		Linked:         linked,
		Groups:         []*adapter.Groups{groups},
		Options:        []*adapter.Option{libompOption, noSwapOption},
		Prepare:        prepare,
		Explain:        explain,
		NewDecoder:     newDecoder,
		ExamineMachine: examineMachine,
		ExamineProgram: examineProgram,
		NeedLines:      "OpenMP's constructs",
	})
}

var (
	libompOption = &adapter.Option{
		Name:        "libomp",
		Usage:       "run programs that gcc built on this `FILE` of LLVM's OpenMP runtime, in place of their own",
		DoctorUsage: "also check this `FILE` of LLVM's OpenMP runtime, as record would use it",
		IsFile:      true,
	}
	noSwapOption = &adapter.Option{Name: "no-swap", Usage: "ignore --libomp", Switch: true}
)

func prepare(l *adapter.Launch) error {
	excluded, wanted := groups.Excluded(l.Only, l.Exclude)
	if !wanted {
		// A recording that encloses this one may have set these.
		l.Setenv("WEFT_OMPT_EXCLUDE", "")
		l.Setenv("WEFT_OMPT_PROBE", "")
		return nil
	}
	l.Setenv("WEFT_OMPT_EXCLUDE", strconv.Itoa(excluded))
	others := l.Without("OMP_TOOL_LIBRARIES", probe.Name)
	if rival := preloadedTool(l); rival != "" {
		l.Note("OpenMP runs one tool at a time, so the preloaded " + rival + " runs in place of weft, unless it declines")
	}
	if len(others) > 0 {
		l.Note("OpenMP runs one tool at a time, so weft runs in place of " + strings.Join(others, ", "))
	}
	tool := filepath.Join(l.Probes, probe.Name)
	l.Setenv("WEFT_OMPT_PROBE", tool)
	l.Setenv("OMP_TOOL_LIBRARIES", strings.Join(slices.Insert(others, 0, tool), ":"))
	return preload(l)
}

// preloadedTool returns a tool in LD_PRELOAD, which the runtime asks before any other.
func preloadedTool(l *adapter.Launch) string {
	return adapter.First(l.UserPreloads(), isTool)
}

func toolsAreOff(l *adapter.Launch) bool {
	setting := l.Getenv("OMP_TOOL")
	return setting != "" && !strings.EqualFold(setting, "enabled")
}

func explain(l *adapter.Launch) string {
	reason := reasonInFiles(l)
	switch {
	case reason == "" && l.WasSampled():
		return ""
	case toolsAreOff(l):
		return fmt.Sprintf("OMP_TOOL=%s keeps OpenMP from loading tools; unset it", l.Getenv("OMP_TOOL"))
	case reason != "":
		return reason
	default:
		return "the program reached no " + strings.Join(adapter.Runtimes(), ", ") + " or instrumented code, as when it was built without -fopenmp," +
			" or " + adapter.ClearedEnvironment
	}
}

// reasonInFiles returns "" if neither the program nor the libraries show one.
func reasonInFiles(l *adapter.Launch) string {
	isOpenMP := func(path string) bool { return isRuntime(path) && !adapter.Called("libweft")(path) }
	if library := adapter.First(l.Libraries, isOpenMP); library != "" {
		return filepath.Base(library) + " was loaded, but no OpenMP construct was reached, or " + adapter.ClearedEnvironment
	}
	program, err := elf.Open(l.Program)
	if err != nil {
		return ""
	}
	defer program.Close()
	libraries, _ := program.ImportedLibraries() // a static program has none
	name := filepath.Base(l.Program)
	switch {
	case adapter.Defines(program, "__kmpc_fork_call"):
		return name + " reached no OpenMP construct, or the runtime that is linked into it has no tool interface"
	case adapter.Defines(program, "ompt_start_tool"):
		return name + " has an OpenMP tool of its own, and only one can run; build it without"
	case adapter.Defines(program, "gomp_team_start") || adapter.Defines(program, "GOMP_parallel"):
		return name + " has GCC's OpenMP runtime linked in statically, which cannot be traced; link it dynamically"
	case len(libraries) == 0 && !l.WasSampled():
		return name + " is linked statically, so it cannot load a probe; link it dynamically"
	case slices.ContainsFunc(libraries, isNVIDIAs):
		return name + " reached no OpenMP construct, or lacks a flag: " + nvidiasFlag
	case slices.ContainsFunc(libraries, isRuntime):
		return name + " reached no OpenMP construct, or had no descriptor free to reach weft with; `weft doctor` looks for other causes"
	default:
		return ""
	}
}
