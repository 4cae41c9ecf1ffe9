package ompt

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
)

// One of these is preloaded into every descendant. probe/preload/preload.h says what the
// first does. The second does the same, and also moves programs to the user's libomp.
const (
	preloadLibrary = "libweft-preload.so"
	swapLibrary    = "libweft-swap.so"
)

const preloadSources = "ompt/probe/preload/*.c"

var (
	preloadFlags = []string{"-Wl,--version-script=ompt/probe/preload/versions.map"}
	preloaded    = probe.Library{Name: preloadLibrary, Sources: []string{probe.PreloadSources, preloadSources}, Flags: preloadFlags, Preloaded: true}
	swapping     = probe.Library{Name: swapLibrary, Sources: []string{probe.PreloadSources, preloadSources, "ompt/probe/swap/*.c"}, Flags: preloadFlags, Preloaded: true}
)

func preload(l *adapter.Launch) error {
	if !swaps(l) {
		return l.Preload(preloadLibrary)
	}
	if err := prepareSwap(l); err != nil {
		return err
	}
	return l.Preload(swapLibrary)
}

func swaps(l *adapter.Launch) bool {
	return l.Options.Of(libompOption) != "" && !l.Options.IsOn(noSwapOption)
}

// swapSettings make libomp more like libgomp, unless the user has set them.
var swapSettings = [][2]string{
	{"KMP_INHERIT_FP_CONTROL", "false"}, // it would undo what a region did to rounding and to denormals
	{"KMP_DUPLICATE_LIB_OK", "true"},    // it would abort if a library brought in another libomp
}

func prepareSwap(l *adapter.Launch) error {
	libomp, err := checkLibomp(l.Options.Of(libompOption))
	if err != nil {
		return err
	}
	l.Setenv("WEFT_LIBOMP", libomp)
	for _, setting := range swapSettings {
		if l.Getenv(setting[0]) == "" {
			l.Setenv(setting[0], setting[1])
		}
	}
	return nil
}

// checkLibomp returns the absolute path of a runtime that programs can be moved to.
func checkLibomp(path string) (string, error) {
	if err := checkRuntime(path); err != nil {
		return "", fmt.Errorf("cannot use %s as libomp: %w; name LLVM's libomp.so, or leave out --libomp", path, err)
	}
	return filepath.Abs(path)
}

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func checkRuntime(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // opening a FIFO would never end
		return errors.New("it is not a regular file")
	}
	file, err := elf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	exports := func(name string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF })
	}
	if file.Machine != machines[runtime.GOARCH] || !exports("ompt_start_tool") || !exports("GOMP_parallel") {
		return errors.New("it is no OpenMP runtime for this machine with both a tool interface and GCC's entry points")
	}
	return nil
}
