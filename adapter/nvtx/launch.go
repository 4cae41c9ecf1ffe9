package nvtx

import (
	"debug/elf"
	"embed"
	"path/filepath"
	"strconv"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

//go:embed probe
var probeFiles embed.FS

func init() {
	adapter.Register(adapter.Adapter{
		Name:           "NVTX",
		Source:         record.NVTX,
		Native:         probe.Part{Files: probeFiles, Folder: "nvtx", Probe: []string{"nvtx/probe/*.c"}},
		Groups:         []*adapter.Groups{groups},
		Prepare:        prepare,
		Explain:        explain,
		NewDecoder:     newDecoder,
		ExamineMachine: examineMachine,
		ExamineProgram: examineProgram,
	})
}

// groups are in the order of their bits in probe/inject.c.
var groups = &adapter.Groups{Stream: Stream, Frame: "threads", Origins: origins[:], Optional: []adapter.Group{
	{Name: "ranges", Kinds: []stream.Kind{Range, AsyncRange}},
	{Name: "marks", Kinds: []stream.Kind{Mark}},
}}

const (
	// injectionVariable names the one tool that NVTX loads.
	injectionVariable = "NVTX_INJECTION64_PATH"
	// excludeVariable has the bits of the groups that are left out. If it is empty, the probe declines.
	excludeVariable = "WEFT_NVTX_EXCLUDE"
)

func prepare(l *adapter.Launch) error {
	l.Setenv(excludeVariable, "") // a recording that encloses this one may have set it
	excluded, wanted := groups.Excluded(l.Only, l.Exclude)
	if !wanted {
		return nil
	}
	if reason := obstacle(l); reason != "" {
		l.Note(reason)
		return nil
	}
	l.Setenv(excludeVariable, strconv.Itoa(excluded))
	l.Setenv(injectionVariable, filepath.Join(l.Probes, probe.Name))
	return nil
}

// obstacle says why NVTX is not to load the probe, or returns "".
func obstacle(l *adapter.Launch) string {
	if reason := namedTool(l); reason != "" {
		return reason
	}
	if !hasNVTX(l.Program) {
		return ""
	}
	program, err := elf.Open(l.Program)
	if err != nil {
		return ""
	}
	defer program.Close()
	name := filepath.Base(l.Program)
	switch {
	case hasStaticTool(program):
		return oneToolOnly + "the one that is linked into " + name + " runs in place of weft; link the program without it to record NVTX"
	case isStatic(program): // it would load a second C library, which may not be the version that it was built with
		return name + " is linked statically, so its NVTX cannot load a probe safely; link it dynamically"
	default:
		return ""
	}
}

const oneToolOnly = "NVTX runs one tool at a time, so "

// namedTool says so if the user has named a tool. That of a recording which encloses this one does not count.
func namedTool(l *adapter.Launch) string {
	tool := l.Getenv(injectionVariable)
	if tool == "" || filepath.Base(tool) == probe.Name {
		return ""
	}
	return oneToolOnly + tool + " runs in place of weft; unset " + injectionVariable + " to record NVTX"
}

func explain(l *adapter.Launch) string {
	if !hasNVTX(l.Program) {
		return ""
	}
	name := filepath.Base(l.Program)
	if obstacle(l) != "" {
		return "the NVTX annotations of " + name + " did not reach weft"
	}
	return name + " reached no NVTX range or mark; `weft doctor` looks for other causes"
}
