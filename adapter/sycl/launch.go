package sycl

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/forward"
)

//go:embed probe
var probeFiles embed.FS

func init() {
	adapter.All[record.XPTI] = adapter.Adapter{
		Native: probe.Part{
			Files: probeFiles, Folder: "sycl", Probe: []string{"sycl/probe/*.c"}, Needs: []probe.Part{forward.Native},
		},
		Prepare:    prepare,
		Explain:    explain,
		NewDecoder: newDecoder,
	}
}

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
	if (l.URCalls || slices.Contains(l.Only, CallStream)) && !slices.Contains(l.Exclude, CallStream) {
		bits |= callsBit
	}
	return bits
}

func prepare(l *adapter.Launch) error {
	if err := groups.Check(l.Only, l.Exclude); err != nil {
		return err
	}
	forward.Prepare(l)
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
	if off := forward.SwitchedOff(l); off != "" {
		return off
	}
	if forward.Links(l, "libsycl") {
		return fmt.Sprintf("%s did not get as far as using SYCL, or its runtime could not use the dispatcher %s",
			filepath.Base(l.Program), l.Getenv("XPTI_FRAMEWORK_DISPATCHER"))
	}
	return ""
}
