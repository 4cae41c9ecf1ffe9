// Package forward carries the streams of C and C++ programs to Go: those that are
// instrumented with XPTI, and those that include weft.h. It knows no runtime.
// Package sycl builds on it, and registers the two as one adapter.
package forward

import (
	"debug/elf"
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/dispatcher"
)

//go:embed probe
var files embed.FS

// Native is the subscriber, and weft.h with its probe.
var Native = probe.Part{
	Files: files, Folder: "forward", Probe: []string{"forward/probe/*.c"}, Headers: []string{"forward/probe/weft.h"},
	Needs: []probe.Part{dispatcher.Native},
}

const (
	dispatcherVariable  = "XPTI_FRAMEWORK_DISPATCHER"
	subscribersVariable = "XPTI_SUBSCRIBERS"
	probeVariable       = "WEFT_PROBE" // weft.h and weft's dispatcher load what it names
)

// Prepare has the program load the probe, after any subscribers that the user named.
// A dispatcher that the user named stays, as does one that the program is linked against.
func Prepare(l *adapter.Launch) {
	library, chosen := filepath.Join(l.Probes, probe.Name), l.Getenv(dispatcherVariable)
	if enclosing := l.Getenv(probeVariable); enclosing != "" && chosen == filepath.Join(filepath.Dir(enclosing), dispatcher.Name) {
		chosen = ""
	}
	if filepath.IsAbs(chosen) {
		if _, err := os.Stat(chosen); err != nil {
			l.Note(dispatcherVariable + " names " + chosen + ", which cannot be found, so weft's dispatcher runs in its place")
			chosen = ""
		}
	}
	l.Setenv(probeVariable, library)
	if chosen == "" {
		l.Setenv(dispatcherVariable, filepath.Join(l.Probes, dispatcher.Name))
	}
	switch {
	case chosen == "" && !Links(l, dispatcher.Name):
	case strings.Contains(library, ","):
		l.Note(subscribersVariable + " cannot take the ',' in " + library + "; set WEFT_CACHE to another folder to trace XPTI streams")
	default:
		others := slices.DeleteFunc(strings.Split(l.Getenv(subscribersVariable), ","), func(path string) bool {
			return path == "" || filepath.Base(path) == probe.Name
		})
		l.Setenv(subscribersVariable, strings.Join(append(others, library), ","))
	}
}

// Links reports whether the program names a library whose name starts with prefix.
func Links(l *adapter.Launch, prefix string) bool {
	program, err := elf.Open(l.Program)
	if err != nil {
		return false
	}
	defer program.Close()
	libraries, _ := program.ImportedLibraries() // a static program has none
	return slices.ContainsFunc(libraries, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

// SwitchedOff says so if the environment keeps any dispatcher from loading subscribers.
func SwitchedOff(l *adapter.Launch) string {
	if value := l.Getenv("XPTI_TRACE_ENABLE"); value != "" && value != "1" && value != "true" {
		return "XPTI_TRACE_ENABLE=" + value + " switches XPTI off; unset it"
	}
	return ""
}
