// Package native helps tests to build and find real programs.
package native

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// Clang is the compiler that tests build programs for LLVM's runtime with.
const Clang = "clang-19"

// Missing ends a test that lacks something: CI fails, and anyone else is told
// what to install.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI must have it", what)
	}
	t.Skipf("%s is missing; `make test` installs it", what)
}

// Require ends the test unless the programs are on PATH.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
}

// RequireOpenMP ends the test unless clang and LLVM's OpenMP runtime are installed.
func RequireOpenMP(t testing.TB) {
	t.Helper()
	Require(t, Clang)
	if _, err := os.Stat("/usr/lib/llvm-19/lib/libomp.so.5"); err != nil {
		Missing(t, "libomp-19-dev")
	}
}

// Tool returns the path of a file that scripts/install-deps installs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("WEFT_TOOLS")
	if root == "" {
		cache, _ := os.UserCacheDir() // without one, the tool is missing
		root = filepath.Join(cache, "weft-tools")
	}
	path := filepath.Join(root, name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, name)
	}
	return path
}

// Intel returns the path of a file of Intel's SYCL toolchain, which has XPTI's headers
// and dispatcher too.
func Intel(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(filepath.Dir(Tool(t, "sycl/.installed")), name)
}

// Build runs a compiler, and returns the path of its output, which has the given name.
func Build(t testing.TB, compiler, name string, args ...string) string {
	t.Helper()
	Require(t, compiler)
	output := filepath.Join(t.TempDir(), name)
	args = append([]string{"-Wall", "-Wextra", "-Werror", "-o", output}, args...)
	if text, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", compiler, args, err, text)
	}
	return output
}

// BuildGo runs `go build`, and returns the path of its output, which has the given
// name. Under the race detector, what it builds has that too.
func BuildGo(t testing.TB, name string, args ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), name)
	if text, err := GoBuild(output, args...).CombinedOutput(); err != nil {
		t.Fatalf("go build %v: %v\n%s", args, err, text)
	}
	return output
}

// GoBuild returns the command that BuildGo runs.
func GoBuild(output string, args ...string) *exec.Cmd {
	build := exec.Command("go", "build", "-o", output)
	if Race() {
		build.Args = append(build.Args, "-race")
	}
	build.Args = append(build.Args, args...)
	return build
}

// Race reports whether the race detector is on.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// RequireRoot ends a test that mounts file systems or gives files away, unless it can.
func RequireRoot(t testing.TB) {
	t.Helper()
	Require(t, "unshare", "mount")
	if os.Geteuid() == 0 && exec.Command("unshare", "--mount", "--net", "true").Run() == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI must run as root, with the right to make namespaces")
	}
	t.Skip("this needs root, with the right to make namespaces")
}
