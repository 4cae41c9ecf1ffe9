package sycl

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
)

// testedRuntime is the library of oneAPI 2025.
const testedRuntime = "libsycl.so.8"

var (
	isRuntime     = adapter.Called("libsycl")
	isAdaptiveCpp = adapter.Called("libacpp", "libhipSYCL")
)

func examineMachine(e *adapter.Exam) {
	if runtime := cmp.Or(e.Locate(testedRuntime), e.Locate("libsycl.so")); runtime != "" {
		examineRuntime(e, runtime, adapter.Limited)
	} else {
		e.Find(adapter.Limited, "SYCL", "no runtime is on the library path; to trace SYCL, put Intel oneAPI's in LD_LIBRARY_PATH")
	}
}

func examineRuntime(e *adapter.Exam, runtime string, untraced adapter.Grade) {
	switch off := forward.SwitchedOff(e.Launch); {
	case off != "":
		e.Find(untraced, "SYCL", "%s", off)
	case !forward.LoadsDispatcher(runtime):
		e.Find(untraced, "SYCL", "%s was built without XPTI; use oneAPI's, or build it with SYCL_ENABLE_XPTI_TRACING", runtime)
	case filepath.Base(runtime) != testedRuntime:
		e.Find(adapter.Limited, "SYCL", "%s has XPTI, but weft is tested only with oneAPI 2025.3's %s", runtime, testedRuntime)
	default:
		e.Find(adapter.Fine, "SYCL", "%s has XPTI", runtime)
	}
}

func examineProgram(e *adapter.Exam) {
	if runtime := adapter.First(e.Objects, isRuntime); runtime != "" {
		examineRuntime(e, runtime, adapter.Broken)
	} else if slices.ContainsFunc(e.Objects, isAdaptiveCpp) {
		e.Find(adapter.Broken, "SYCL", "AdaptiveCpp has no XPTI; build the program with Intel's icpx")
	}
}
