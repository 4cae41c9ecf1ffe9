package forward

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/dispatcher"
)

// LoadsDispatcher reports whether the program or library at path is instrumented with XPTI's stub.
var LoadsDispatcher = adapter.Mentions(dispatcherVariable)

var includesHeader = adapter.Mentions(probeVariable + "\x00")

func examineProgram(e *adapter.Exam) {
	if usesXPTI(e) && !slices.ContainsFunc(e.Objects, isExtendingRuntime) {
		examineXPTI(e)
	}
	if user := adapter.First(e.Objects, includesHeader); user != "" {
		e.Find(adapter.Fine, "weft.h", "%s includes it", user)
	}
}

func usesXPTI(e *adapter.Exam) bool {
	return e.Links(dispatcher.Name) || slices.ContainsFunc(e.Objects, LoadsDispatcher)
}

func isExtendingRuntime(path string) bool {
	return slices.ContainsFunc(extensions, func(extension Extension) bool { return extension.IsRuntime(path) })
}

func examineXPTI(e *adapter.Exam) {
	if off := SwitchedOff(e.Launch); off != "" {
		e.Find(adapter.Broken, "XPTI", "%s", off)
	} else {
		e.Find(adapter.Fine, "XPTI", "the streams that it announces are recorded")
	}
}
