package ompt

import (
	"cmp"
	"debug/elf"
	"path/filepath"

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
	if swaps(e.Launch) {
		libomp, err := checkLibomp(e.Libomp)
		if err != nil {
			e.Find(adapter.Broken, "libomp", "%v", err)
			return
		}
		e.Find(adapter.Fine, "libomp", "%s", libomp)
	}
	e.Try("OpenMP", trialSource, "-fopenmp")
}

func examineProgram(e *adapter.Exam) {
	gccs, llvms := adapter.First(e.Objects, isGCCs), adapter.First(e.Objects, isLLVMs)
	if target, _ := filepath.EvalSymlinks(gccs); isLLVMs(target) { // conda's libgomp may be a link to libomp
		gccs, llvms = "", cmp.Or(llvms, target)
	}
	linkedIn := fileDefines(e.Program, "gomp_team_start") || fileDefines(e.Program, "GOMP_parallel")
	switch {
	case fileDefines(e.Program, "__kmpc_fork_call"): // as with Intel's -qopenmp-link=static
		e.Find(adapter.Undecided, "OpenMP", "its runtime is linked in, and is traced if it has the tool interface; try `weft run`")
	case linkedIn || toolsAreOff(e.Launch) && gccs+llvms != "":
		e.Find(adapter.Broken, "OpenMP", "%s", explain(e.Launch))
	case llvms != "":
		examineTools(e, llvms)
	case gccs != "" && swaps(e.Launch):
		e.Find(adapter.Limited, "OpenMP", "built for %s; --libomp moves it to another runtime, which can change its speed and behaviour", gccs)
	case gccs != "":
		e.Find(adapter.Fine, "OpenMP", "runs on %s", gccs)
	}
}

// examineTools looks for what would keep a runtime from taking weft as its one tool.
func examineTools(e *adapter.Exam, libomp string) {
	if fileDefines(e.Program, "ompt_start_tool") {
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

func isTool(path string) bool { return !isRuntime(path) && fileDefines(path, "ompt_start_tool") }

func fileDefines(path, name string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return defines(file, name)
}
