package sycl

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/dispatcher"
	"github.com/weft/weft/internal/source/forward"
)

func init() {
	adapter.Examiners[record.XPTI] = adapter.Examiner{Machine: examineMachine, Program: examineProgram}
}

// testedRuntime is the library of oneAPI 2025.
const testedRuntime = "libsycl.so.8"

var loadsDispatcher = adapter.Mentions("XPTI_FRAMEWORK_DISPATCHER")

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
	case !loadsDispatcher(runtime):
		e.Find(untraced, "SYCL", "%s was built without XPTI; use oneAPI's, or build it with SYCL_ENABLE_XPTI_TRACING", runtime)
	case filepath.Base(runtime) != testedRuntime:
		e.Find(adapter.Limited, "SYCL", "%s has XPTI, but weft is tested only with oneAPI 2025.3's %s", runtime, testedRuntime)
	default:
		e.Find(adapter.Fine, "SYCL", "%s has XPTI", runtime)
	}
}

func examineProgram(e *adapter.Exam) {
	switch runtime := adapter.First(e.Objects, adapter.Called("libsycl")); {
	case runtime != "":
		examineRuntime(e, runtime, adapter.Broken)
	case slices.ContainsFunc(e.Objects, adapter.Called("libacpp", "libhipSYCL")):
		e.Find(adapter.Broken, "SYCL", "AdaptiveCpp has no XPTI; build the program with Intel's icpx")
	case !forward.Links(e.Launch, dispatcher.Name) && !slices.ContainsFunc(e.Objects, loadsDispatcher):
	case forward.SwitchedOff(e.Launch) != "":
		e.Find(adapter.Broken, "XPTI", "%s", forward.SwitchedOff(e.Launch))
	default:
		e.Find(adapter.Fine, "XPTI", "the streams that it announces are recorded")
	}
	if user := adapter.First(e.Objects, adapter.Mentions("WEFT_PROBE\x00")); user != "" {
		e.Find(adapter.Fine, "weft.h", "%s includes it", user)
	}
}
