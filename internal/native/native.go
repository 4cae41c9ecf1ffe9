// Package native helps tests to build and find real programs, and sorts the tests into two sizes.
package native

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Build runs a compiler, and returns the path of its output, which has the given name.
func Build(t testing.TB, compiler, name string, args ...string) string {
	t.Helper()
	if strings.HasPrefix(compiler, "clang") {
		RequireOpenMP(t)
	}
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
	DependOnCheckout()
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

// DependOnCheckout keeps `go test` from reusing a result after any file of the checkout has
// changed. Go does not see the sources of a program that a test builds, but it does note each
// folder that a test opens. A call from TestMain would come too early for that.
func DependOnCheckout() { openFolders() }

var openFolders = sync.OnceFunc(func() {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return // the build will fail too, and say why
	}
	_ = filepath.WalkDir(filepath.Dir(string(module)), func(_ string, entry fs.DirEntry, err error) error { // it returns no error
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
})
