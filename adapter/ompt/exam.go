package ompt

import (
	"bytes"
	"debug/elf"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/record"
)

func init() {
	adapter.Examiners[record.OMPT] = adapter.Examiner{Machine: examineMachine, Program: examineProgram}
}

const trialSource = `int main(void) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    return !threads;
}
`

var isGCCs, isLLVMs = adapter.Called("libgomp"), adapter.Called("libomp", "libiomp5")

func examineMachine(e *adapter.Exam) {
	plan, err := choosePlan(e.Launch)
	switch libomp, _, _ := bytes.Cut(plan, []byte{0}); {
	case err != nil:
		e.Find(adapter.Broken, "libomp", "%v", err)
		return
	case plan == nil:
		e.Find(adapter.Limited, "libomp", "not found, so programs that gcc built cannot be traced; install it (libomp-dev), or name it with --libomp")
		return
	default:
		e.Find(adapter.Fine, "libomp", "%s", libomp)
	}
	e.Try("OpenMP", trialSource, "-fopenmp")
}

func examineProgram(e *adapter.Exam) {
	gccs, llvms := adapter.First(e.Objects, isGCCs), adapter.First(e.Objects, isLLVMs)
	linkedIn := fileDefines(e.Program, "gomp_team_start") || fileDefines(e.Program, "GOMP_parallel")
	if gccs == "" && llvms == "" && !linkedIn {
		return
	}
	if tool := e.Getenv("OMP_TOOL"); tool != "" && !strings.EqualFold(tool, "enabled") || linkedIn || fileDefines(e.Program, "ompt_start_tool") {
		e.Find(adapter.Broken, "OpenMP", "%s", explain(e.Launch))
		return
	}
	if tool := preloadedTool(e.Launch); tool != "" {
		e.Find(adapter.Broken, "OpenMP", "only one tool can run, and %s comes first; take it out of LD_PRELOAD", tool)
		return
	}
	if tool := adapter.First(e.Objects, isTool); tool != "" {
		e.Find(adapter.Undecided, "OpenMP", "only one tool can run, and %s comes first, unless it declines; link the program without it", tool)
	}
	if llvms != "" {
		examineLLVMs(e, llvms)
	}
	if gccs != "" {
		examineSwap(e, llvms != "")
	}
}

func examineLLVMs(e *adapter.Exam, libomp string) {
	if adapter.Mentions("OMP_TOOL_LIBRARIES")(libomp) {
		e.Find(adapter.Fine, "OpenMP", "runs on %s", libomp)
	} else {
		e.Find(adapter.Broken, "OpenMP", "%s was built without the tool interface; link the program with another libomp", libomp)
	}
}

// examineSwap has the swap library itself judge the program.
func examineSwap(e *adapter.Exam, alsoLLVMs bool) {
	libraries, notes, err := e.Rehearse()
	why := strings.Join(notes, "; ")
	if why == "" { // the swap library leaves a sanitized program before it has seen what the libraries need
		why = "a library of it stays on GCC's runtime, as under a sanitizer; build it without one, or link it with LLVM's libomp"
	}
	kept := adapter.First(libraries, isGCCs)
	target, _ := filepath.EvalSymlinks(kept) // conda's libgomp may be a link to libomp
	switch {
	case err != nil:
		e.Find(adapter.Undecided, "OpenMP", "built for GCC's runtime; moving it to LLVM's: %v", err)
	case kept == "":
		e.Find(adapter.Fine, "OpenMP", "built for GCC's runtime; it is safe to run on %s, as it will while it is traced", adapter.First(libraries, isLLVMs))
	case isLLVMs(target):
		examineLLVMs(e, target)
	case alsoLLVMs:
		e.Find(adapter.Limited, "OpenMP", "%s", why)
	case strings.Contains(why, "lacks or gets wrong"):
		e.Find(adapter.Broken, "OpenMP", "%s; build it with clang, or without that construct", why)
	default:
		e.Find(adapter.Broken, "OpenMP", "%s", why)
	}
}

func isTool(path string) bool { return !isRuntime(path) && fileDefines(path, "ompt_start_tool") }

func fileDefines(path, name string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return defines(file, name)
}
