package native

// The gates decide which of the two sizes a test belongs to. A test is small until it
// calls one that asks for more than Go and gcc. In the small size such a gate skips
// without looking at the machine, so what is installed never changes a test's size.
// A test calls its gates before it does any work, and before it starts subtests.

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// SizeVariable is the environment variable that selects the small size, when it is "small".
const SizeVariable = "WEFT_TEST_SIZE"

// Clang is the compiler that tests build programs for LLVM's runtime with.
const Clang = "clang-19"

// llvm is the folder of Debian's LLVM.
const llvm = "/usr/lib/llvm-19"

// gccTools are the programs that a small test may use: gcc, and the binutils that come with it.
var gccTools = []string{"cc", "gcc", "g++", "nm", "objcopy", "strip"}

// large skips a test in the small size. The summary has a line for each distinct reason.
func large(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv(SizeVariable) == "small" {
		t.Skip(reason)
	}
}

// missing ends a test that lacks something: CI fails, and anyone else is told what to install.
func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI must have it", what)
	}
	t.Skipf("%s is missing", what)
}

// Slow makes a test large because it takes several seconds.
func Slow(t testing.TB) {
	t.Helper()
	large(t, "slow")
}

// WithoutRace skips a test that cannot pass under the race detector. CI has the
// detector only in the small size, and runs whatever that skips in the large one.
func WithoutRace(t testing.TB) {
	t.Helper()
	if Race() {
		t.Skip("cannot run under the race detector")
	}
}

// Race reports whether the race detector is on.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Require ends the test unless the programs are on PATH.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if !slices.Contains(gccTools, program) {
			large(t, needsDebian)
		}
		if _, err := exec.LookPath(program); err != nil {
			missing(t, program)
		}
	}
}

const needsDebian = "need other Debian packages, such as Kokkos, Python or a browser"

// RequireFile ends the test unless a file of a Debian package is installed.
func RequireFile(t testing.TB, path, debianPackage string) {
	t.Helper()
	large(t, needsDebian)
	if _, err := os.Stat(path); err != nil {
		missing(t, debianPackage)
	}
}

// RequireOpenMP ends the test unless clang and LLVM's OpenMP runtime are installed.
func RequireOpenMP(t testing.TB) {
	t.Helper()
	large(t, "need clang and LLVM's OpenMP runtime")
	Require(t, Clang)
	RequireFile(t, llvm+"/lib/libomp.so.5", "libomp-19-dev")
}

// Libomp returns the path of LLVM's OpenMP runtime.
func Libomp(t testing.TB) string {
	t.Helper()
	RequireOpenMP(t)
	return llvm + "/lib/libomp.so.5"
}

// RequireOffloading ends the test unless clang can build for OpenMP's devices.
func RequireOffloading(t testing.TB) {
	t.Helper()
	RequireOpenMP(t)
	RequireFile(t, llvm+"/bin/clang-linker-wrapper", "clang-tools-19")
}

// Tool returns the path of a file that scripts/install-deps installs from conda-forge.
func Tool(t testing.TB, name string) string {
	t.Helper()
	large(t, "need packages of conda-forge, such as SYCL, MPI or DuckDB")
	root := os.Getenv("WEFT_TOOLS")
	if root == "" {
		cache, _ := os.UserCacheDir() // without one, the tool is missing
		root = filepath.Join(cache, "weft-tools")
	}
	path := filepath.Join(root, name)
	if _, err := os.Stat(path); err != nil {
		missing(t, name)
	}
	return path
}

// Intel returns the path of a file of Intel's SYCL toolchain, which has XPTI's headers
// and dispatcher too.
func Intel(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(filepath.Dir(Tool(t, "sycl/.installed")), name)
}

// RequireRoot ends a test that mounts file systems or gives files away, unless it can.
func RequireRoot(t testing.TB) {
	t.Helper()
	large(t, "need root")
	Require(t, "unshare", "mount")
	if os.Geteuid() != 0 || exec.Command("unshare", "--mount", "--net", "true").Run() != nil {
		missing(t, "root's right to make namespaces")
	}
}

// RequireCommit ends the test unless the checkout's history has a commit. A source archive has no history.
func RequireCommit(t testing.TB, commit string) {
	t.Helper()
	Require(t, "git")
	if exec.Command("git", "cat-file", "-e", commit+"^{commit}").Run() != nil {
		missing(t, "git's history, with commit "+commit)
	}
}
