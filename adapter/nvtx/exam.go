package nvtx

import "github.com/weft/weft/internal/source/adapter"

// examineMachine has nothing to try, since NVTX comes with each program.
func examineMachine(e *adapter.Exam) {
	if reason := namedTool(e.Launch); reason != "" {
		e.Find(adapter.Limited, "NVTX", "%s", reason)
	}
}

func examineProgram(e *adapter.Exam) {
	annotated := adapter.First(e.Objects, hasNVTX)
	if annotated == "" {
		return
	}
	if reason := obstacle(e.Launch); reason != "" {
		e.Find(adapter.Broken, "NVTX", "%s", reason)
	} else {
		e.Find(adapter.Fine, "NVTX", "%s has it", annotated)
	}
}
