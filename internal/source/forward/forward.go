// Package forward is the source of C and C++ programs' own streams: those that are
// instrumented with XPTI, and those that include weft.h. It knows no runtime. The
// adapter of one that speaks XPTI adds an [Extension] to it.
package forward

import (
	"cmp"
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/weft/weft/include" // probe/header.c includes weft.h
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/dispatcher"
	"github.com/weft/weft/internal/source/godecode"
)

//go:embed probe
var files embed.FS

func init() {
	adapter.Register(adapter.Adapter{
		Source:         record.XPTI,
		Native:         probe.Part{Files: files, Folder: "forward", Probe: []string{"forward/probe/*.c"}, Needs: []probe.Part{dispatcher.Native}},
		Prepare:        prepare,
		Explain:        explain,
		NewDecoder:     newDecoder,
		ExamineProgram: examineProgram,
	})
}

const (
	dispatcherVariable  = "XPTI_FRAMEWORK_DISPATCHER"
	subscribersVariable = "XPTI_SUBSCRIBERS"
	probeVariable       = "WEFT_PROBE" // weft.h and weft's dispatcher load what it names
)

// prepare has the program load the probe. A dispatcher that the user named stays, as
// does one that the program is linked against.
func prepare(l *adapter.Launch) error {
	hasOwnDispatcher := namesDispatcher(l)
	library := filepath.Join(l.Probes, probe.Name)
	l.Setenv(probeVariable, library)
	if !hasOwnDispatcher {
		l.Setenv(dispatcherVariable, filepath.Join(l.Probes, dispatcher.Name))
	}
	if hasOwnDispatcher || l.Links(dispatcher.Name) {
		subscribe(l, library)
	}
	return nil
}

// namesDispatcher reports whether the user chose one that can be used.
func namesDispatcher(l *adapter.Launch) bool {
	chosen := l.Getenv(dispatcherVariable)
	enclosing := l.Getenv(probeVariable) // set by a recording that encloses this one
	if enclosing != "" && chosen == filepath.Join(filepath.Dir(enclosing), dispatcher.Name) {
		return false
	}
	if !filepath.IsAbs(chosen) {
		return chosen != ""
	}
	if _, err := os.Stat(chosen); err != nil {
		l.Note(dispatcherVariable + " names " + chosen + ", which cannot be found, so weft's dispatcher runs in its place")
		return false
	}
	return true
}

// subscribe has any dispatcher load the probe, after the subscribers that the user named.
func subscribe(l *adapter.Launch, library string) {
	if strings.Contains(library, ",") {
		l.Note(subscribersVariable + " cannot take the ',' in " + library + "; set WEFT_CACHE to another folder to trace XPTI streams")
		return
	}
	others := slices.DeleteFunc(strings.Split(l.Getenv(subscribersVariable), ","), func(path string) bool {
		return path == "" || filepath.Base(path) == probe.Name
	})
	l.Setenv(subscribersVariable, strings.Join(append(others, library), ","))
}

func explain(l *adapter.Launch) string {
	if !l.WasSampled() {
		return SwitchedOff(l)
	}
	isInstrumented := l.Links(dispatcher.Name) || LoadsDispatcher(l.Program) || includesHeader(l.Program)
	if !isInstrumented || godecode.IsGoProgram(l.Program) { // one that records others has those names too
		return ""
	}
	return cmp.Or(SwitchedOff(l), filepath.Base(l.Program)+" reached none of its tracepoints, or could not reach weft")
}

// SwitchedOff says so if the environment keeps any dispatcher from loading subscribers.
func SwitchedOff(l *adapter.Launch) string {
	if value := l.Getenv("XPTI_TRACE_ENABLE"); value != "" && value != "1" && value != "true" {
		return "XPTI_TRACE_ENABLE=" + value + " switches XPTI off; unset it"
	}
	return ""
}
