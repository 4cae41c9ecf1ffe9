package ompt

import (
	"path/filepath"

	"github.com/weft/weft/internal/source/adapter"
)

const trialSource = `int main(void) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    return !threads;
}
`

var (
	isGCCs    = adapter.Called("libgomp")
	isLLVMs   = adapter.Called("libomp", "libiomp5")
	isNVIDIAs = adapter.Called("libnvomp")
)

// nvidiasFlag is advice and no verdict, since weft knows no sign of the flag in a program.
const nvidiasFlag = "NVIDIA's runtime has the tool interface only in a program that is linked with -mp=ompt"

func examineMachine(e *adapter.Exam) {
	if swaps(e.Launch) {
		libomp, err := checkLibomp(e.Options.Of(libompOption))
		if err != nil {
			e.Find(adapter.Broken, "libomp", "%v", err)
			return
		}
		e.Find(adapter.Fine, "libomp", "%s", libomp)
	}
	e.Try("OpenMP", trialSource, "-fopenmp")
}

func examineProgram(e *adapter.Exam) {
	runtimes := runtimesAmong(e.Objects)
	gccs, llvms, nvidias := adapter.First(runtimes, isGCCs), adapter.First(runtimes, isLLVMs), adapter.First(runtimes, isNVIDIAs)
	linkedIn := adapter.FileDefines(e.Program, "gomp_team_start") || adapter.FileDefines(e.Program, "GOMP_parallel")
	switch {
	case adapter.FileDefines(e.Program, "__kmpc_fork_call"): // as with Intel's -qopenmp-link=static
		e.Find(adapter.Undecided, "OpenMP", "its runtime is linked in, and is traced if it has the tool interface; try `weft run` (%s)", nvidiasFlag)
	case linkedIn || toolsAreOff(e.Launch) && gccs+llvms+nvidias != "":
		e.Find(adapter.Broken, "OpenMP", "%s", explain(e.Launch))
	case nvidias != "":
		e.Find(adapter.Undecided, "OpenMP", "runs on %s, and %s; link it so, and try `weft run`", nvidias, nvidiasFlag)
	case llvms != "":
		examineTools(e, llvms)
	case gccs != "" && swaps(e.Launch):
		e.Find(adapter.Limited, "OpenMP", "built for %s; --libomp moves it to another runtime, which can change its speed and behaviour", gccs)
	case gccs != "":
		e.Find(adapter.Fine, "OpenMP", "runs on %s", gccs)
	}
}

// runtimesAmong follows a link that gives one runtime the name of another,
// as conda's libgomp does for libomp, and NVIDIA's for libnvomp.
func runtimesAmong(objects []string) (runtimes []string) {
	for _, path := range objects {
		if !isRuntime(path) {
			continue
		}
		target, _ := filepath.EvalSymlinks(path) // if that fails, it keeps its name
		if isGCCs(path) && isLLVMs(target) || !isNVIDIAs(path) && isNVIDIAs(target) {
			path = target
		}
		runtimes = append(runtimes, path)
	}
	return runtimes
}

// examineTools looks for what would keep a runtime from taking weft as its one tool.
func examineTools(e *adapter.Exam, libomp string) {
	if adapter.FileDefines(e.Program, "ompt_start_tool") {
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
	examineLLVMs(e, libomp)
}

func examineLLVMs(e *adapter.Exam, libomp string) {
	if adapter.Mentions("OMP_TOOL_LIBRARIES")(libomp) {
		e.Find(adapter.Fine, "OpenMP", "runs on %s", libomp)
	} else {
		e.Find(adapter.Broken, "OpenMP", "%s was built without the tool interface; link the program with another libomp", libomp)
	}
}

func isTool(path string) bool {
	return !isRuntime(path) && adapter.FileDefines(path, "ompt_start_tool")
}
