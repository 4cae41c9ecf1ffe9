package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTwoRunsShareTheTests(t *testing.T) {
	t.Chdir("testdata/sample")
	list := filepath.Join(t.TempDir(), "list")
	runOnce := func(o options) (ran []string, said string) {
		path := filepath.Join(t.TempDir(), "ran")
		t.Setenv("RAN", path)
		var out strings.Builder
		require.NoError(t, run(o, &out))
		names, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.Fields(string(names)), out.String()
	}

	first, said := runOnce(options{small: true, skipped: list})
	assert.ElementsMatch(t, []string{
		"TestLargeOnlyByName", "TestSharedName", "TestMixed/gcc", "TestMixed/g++_-O2", "TestMixed/a|b", "TestMixed/in/folder",
	}, first)
	_, summary, _ := strings.Cut(said, "\n\n")
	assert.Equal(t, "Tests and subtests: 7 passed, 0 failed, 6 skipped\n"+
		"    4 skipped: need clang\n"+
		"    1 skipped: no reason given\n"+
		"    1 skipped: slow\n"+
		"`make test-all` installs what these need, and runs every test.\n", summary)

	second, said := runOnce(options{only: list})
	assert.ElementsMatch(t, []string{
		"TestLarge", "TestMixed/clang++_-O2", "TestMixed/gcc|x", "TestMixed/in/[other", "TestMixed/(gcc",
	}, second)
	assert.Contains(t, said, "6 passed, 0 failed, 1 skipped\n")

	all, _ := runOnce(options{})
	assert.ElementsMatch(t, append(first, second...), all)
}

func TestABadListIsAnError(t *testing.T) {
	t.Chdir("testdata/sample")
	list := filepath.Join(t.TempDir(), "list")
	require.ErrorIs(t, run(options{only: list}, t.Output()), os.ErrNotExist)
	for text, want := range map[string]string{
		"sample/b TestRenamed\n": "sample/b TestRenamed is listed in " + list + ", but did not run",
		"TestSharedName\n":       "is not a package and a test",
	} {
		require.NoError(t, os.WriteFile(list, []byte(text), 0o666))
		assert.ErrorContains(t, run(options{only: list}, t.Output()), want)
	}
}

func TestEveryKindOfFailureIsShown(t *testing.T) {
	t.Chdir("testdata/faulty")
	var out strings.Builder
	err := run(options{skipped: filepath.Join(t.TempDir(), "list")}, &out)
	require.ErrorContains(t, err, "go test: exit status 1")
	require.ErrorContains(t, err, "faulty/late TestLateGate was skipped after it had started subtests")
	for _, want := range []string{"the sum is wrong", "--- FAIL: TestFails", "last words", "FAIL\tfaulty/exits", "undefined: undeclared"} {
		assert.Contains(t, out.String(), want)
	}
	assert.NotContains(t, out.String(), "of no interest")
}

// A test that a build constraint leaves out is not skipped, so no list would have it.
func TestTheRaceDetectorHidesNoTest(t *testing.T) {
	testFiles := func(race string) string {
		files, err := exec.Command("go", "list", "-race="+race, "-f", "{{.Dir}} {{.TestGoFiles}} {{.XTestGoFiles}}", "../../...").Output()
		require.NoError(t, err)
		return string(files)
	}
	assert.Equal(t, testFiles("false"), testFiles("true"), "call native.WithoutRace in place of the constraint")
}
