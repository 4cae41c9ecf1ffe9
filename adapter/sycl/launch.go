package sycl

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
)

//go:embed probe
var probeFiles embed.FS

func init() {
	forward.Register(adapter.Adapter{
		Name:           "SYCL",
		Native:         probe.Part{Files: probeFiles, Folder: "sycl", Probe: []string{"sycl/probe/*.c"}},
		Groups:         []*adapter.Groups{groups, callGroups},
		Options:        []*adapter.Option{callsOption},
		Prepare:        prepare,
		Explain:        explain,
		ExamineMachine: examineMachine,
		ExamineProgram: examineProgram,
		NeedLines:      "unnamed SYCL kernels",
	}, forward.Extension{IsRuntime: isRuntime, NewHandler: newHandler})
}

var callsOption = &adapter.Option{Name: "ur-calls", Usage: "also record SYCL's calls of the Unified Runtime", Switch: true}

// The bits of the variable WEFT_SYCL, as in probe/sycl.h.
const (
	hostBit = 1 << iota
	deviceBit
	callsBit
)

func recorded(l *adapter.Launch) (bits int) {
	if excluded, wanted := groups.Excluded(l.Only, l.Exclude); wanted && excluded == 0 {
		bits = hostBit | deviceBit
	} else if wanted {
		bits = hostBit
	}
	askedForCalls := l.Options.IsOn(callsOption) || slices.Contains(l.Only, CallStream)
	if askedForCalls && !slices.Contains(l.Exclude, CallStream) {
		bits |= callsBit
	}
	return bits
}

func prepare(l *adapter.Launch) error {
	bits := recorded(l)
	l.Setenv("WEFT_SYCL", strconv.Itoa(bits))
	const variable, layer = "UR_ENABLE_LAYERS", "UR_LAYER_TRACING"
	layers := strings.FieldsFunc(l.Getenv(variable), func(r rune) bool { return r == ',' })
	if bits&(deviceBit|callsBit) != 0 && !slices.Contains(layers, layer) {
		l.Setenv(variable, strings.Join(append(layers, layer), ","))
	}
	return nil
}

func explain(l *adapter.Launch) string {
	if !l.Links("libsycl") {
		return ""
	}
	if off := forward.SwitchedOff(l); off != "" {
		return off
	}
	return fmt.Sprintf("%s did not get as far as using SYCL, or its runtime could not use the dispatcher %s",
		filepath.Base(l.Program), l.Getenv("XPTI_FRAMEWORK_DISPATCHER"))
}
