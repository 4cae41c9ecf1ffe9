package ompt

import (
	"cmp"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/probe"
)

// The libraries that move programs from GCC's runtime to LLVM's.
// probe/swap/swap.c says how; this file decides what is safe.
const (
	swapLibrary        = "libweft-swap.so"
	standInLibrary     = "libweft-gomp.so"
	placeholderLibrary = "libweft-placeholder.so"
)

var swapLibraries = []probe.Library{
	{Name: swapLibrary, Sources: []string{"runtime/recorder.c", "ompt/probe/swap/*.c"}, Audit: true},
	{Name: placeholderLibrary, Sources: []string{"ompt/probe/gomp/placeholder.c"}},
	{
		Name: standInLibrary, Sources: []string{"ompt/probe/gomp/loops.c", "ompt/probe/gomp/stand_in.c"},
		Flags: []string{"-Wl,-soname," + standInLibrary, "-Wl,--version-script=ompt/probe/gomp/versions.map,--no-as-needed", placeholderLibrary},
	},
}

// standInVersions names the symbol versions that the stand-in offers.
//
//go:embed probe/gomp/versions.map
var standInVersions string

// unsound matches the functions that libomp exports for gcc's sake, but that do
// not do what libgomp's do. Those that it lacks need no listing.
var unsound = regexp.MustCompile("^(" + strings.Join([]string{
	`GOMP_target.*|GOMP_teams`,                 // return without running the region or moving the data
	`GOMP_teams_reg`,                           // makes fewer and smaller teams than were asked for
	`GOMP_loop_(ull_)?(ordered_)?start`,        // abort for a scan or a conditional lastprivate
	`GOMP_sections2_start`,                     // likewise
	`GOMP_.*doacross.*`,                        // abort for an empty loop, and for one loop after another
	`GOMP_taskloop.*`,                          // overrun an empty range, and mishandle copy constructors
	`GOMP_cancel`,                              // aborts or hangs
	`omp_fulfill_event_?`,                      // a detached task hangs
	`omp_test_nest_lock_?`,                     // takes the owner to be a thread, not a task
	`omp_get_place_(num_procs|proc_ids)_`,      // misread Fortran's arguments
	`omp_pause_resource.*`,                     // loses threadprivate data
	`omp_.*_affinity_|omp_.*_affinity_format_`, // abort for Fortran's strings
}, "|") + ")$")

func prepareSwap(l *adapter.Launch) error {
	// The library is needed for offloading even without the swap.
	l.Setenv("LD_AUDIT", strings.Join(append(l.Without("LD_AUDIT", swapLibrary), filepath.Join(l.Probes, swapLibrary)), ":"))
	if l.NoSwap {
		l.Setenv("WEFT_SWAP", "off")
		return nil
	}
	plan, err := choosePlan(l)
	if err != nil {
		return err
	}
	planFile := ""
	if plan != nil {
		plan = append([]byte(filepath.Join(l.Probes, standInLibrary)+"\x00"), plan...)
		if planFile, err = probe.Store(l.Probes, "swap", plan); err != nil {
			return err
		}
	}
	l.Setenv("WEFT_SWAP", planFile)
	return nil
}

// choosePlan returns nil if there is no libomp. That is no error yet: only a
// program that gcc built needs one, and the swap library tells the user then.
func choosePlan(l *adapter.Launch) ([]byte, error) {
	if l.Libomp != "" {
		plan, err := planFor(l.Libomp)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s as libomp: %w; name LLVM's libomp.so, or install libomp-dev", l.Libomp, err)
		}
		return plan, nil
	}
	for _, candidate := range libompCandidates(l) {
		if plan, err := planFor(candidate); err == nil {
			return plan, nil
		}
	}
	return nil, nil
}

func libompCandidates(l *adapter.Launch) (candidates []string) {
	versioned, _ := filepath.Glob("/usr/lib/llvm-*/lib") // the pattern is a constant
	slices.SortFunc(versioned, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(b, a)) })
	folders := slices.Concat(filepath.SplitList(l.Getenv("LD_LIBRARY_PATH")), versioned, []string{
		"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib",
	})
	if conda := l.Getenv("CONDA_PREFIX"); conda != "" {
		folders = append(folders, filepath.Join(conda, "lib"))
	}
	for _, folder := range folders {
		candidates = append(candidates, filepath.Join(folder, "libomp.so.5"), filepath.Join(folder, "libomp.so"))
	}
	return candidates
}

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// planFor returns what the swap library reads after the path of the stand-in: the path
// of libomp, a zero byte, and a line for each function and version that may be
// taken from it.
func planFor(libomp string) ([]byte, error) {
	libomp, err := filepath.Abs(libomp)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(libomp); err == nil && !info.Mode().IsRegular() { // opening a FIFO would never end
		return nil, errors.New("it is not a regular file")
	}
	file, err := elf.Open(libomp)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return s.Section == elf.SHN_UNDEF })
	has := func(name, version string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && (version == "" || s.Version == version) })
	}
	if file.Machine != machines[runtime.GOARCH] || !has("ompt_start_tool", "") || !has("GOMP_parallel", "GOMP_4.0") {
		return nil, errors.New("it is no OpenMP runtime for this machine with both a tool interface and GCC's entry points")
	}
	plan := []byte(libomp + "\x00\n")
	for _, s := range symbols {
		if strings.Contains(standInVersions, "\n"+s.Version+" {") && !unsound.MatchString(s.Name) {
			plan = fmt.Appendf(plan, "%s@%s\n", s.Name, s.Version)
		}
	}
	return plan, nil
}
