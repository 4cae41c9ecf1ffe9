package ompt

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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
	libraries    = []probe.Library{
		{Name: preloadLibrary, Sources: []string{preloadSources}, Flags: preloadFlags, Preloaded: true},
		{Name: swapLibrary, Sources: []string{preloadSources, "ompt/probe/swap/*.c"}, Flags: preloadFlags, Preloaded: true},
	}
)

// userPreloads returns the entries of LD_PRELOAD, less those of a recording that encloses this one.
func userPreloads(l *adapter.Launch) []string {
	entries := strings.FieldsFunc(l.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' })
	return slices.DeleteFunc(entries, adapter.Called("libweft"))
}

// preload puts weft's library before the user's, so that it also sees the calls that one of those takes.
func preload(l *adapter.Launch) error {
	library := preloadLibrary
	if swaps(l) {
		library = swapLibrary
		if err := prepareSwap(l); err != nil {
			return err
		}
	}
	path, err := probe.ForPreloading(l.Probes, library)
	if err != nil {
		return err
	}
	l.Setenv("LD_PRELOAD", strings.Join(slices.Insert(userPreloads(l), 0, path), ":"))
	// The library asks for the same, but a program with default options of its own does not hear it.
	l.Setenv("ASAN_OPTIONS", strings.TrimSuffix("verify_asan_link_order=0:"+l.Getenv("ASAN_OPTIONS"), ":"))
	return nil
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
