//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

const allRegions = "50001 regions\n" // of goprogram

func profilerAndProgram(t *testing.T) (profiler, program string) {
	return native.BuildGo(t, "profiler", "./testdata/profiler"), native.BuildGo(t, "goprogram", "./testdata/goprogram")
}

func TestAProfilerHearsAllOfARunAndOfItsTrace(t *testing.T) {
	s := newShell(t)
	profiler, program := profilerAndProgram(t)
	for _, flags := range [][]string{nil, {"--last", "1h"}} { // the second run finds the first's trace in its file
		out := s.weft(append(append([]string{"run", "-o", "t.weft", "--with", profiler, "--with", profiler}, flags...), "--", program, "exit")...)
		assert.Equal(t, 7, out.status, out.stderr)
		assert.True(t, strings.HasPrefix(out.stdout, allRegions+allRegions), out.stdout)
		assert.Contains(t, out.stdout, "wall time")
	}

	out := s.weft("report", "--with", profiler, "t.weft")
	assert.Equal(t, outcome{stdout: s.weft("report", "t.weft").stdout + allRegions}, out)
	out = s.weft("report", "--json", "--with", profiler, "t.weft")
	assert.True(t, json.Valid([]byte(out.stdout)))
	assert.Equal(t, allRegions, out.stderr)
	assert.Equal(t, allRegions, s.run(profiler, "t.weft").stdout)
	assert.Contains(t, s.run(profiler).stderr, "this is a profiler")
}

func TestAProfilerHearsARunWhileItGoesOn(t *testing.T) {
	s := newShell(t, "PROFILER=speaks")
	profiler, program := profilerAndProgram(t)
	weft := s.command(weftPath, "run", "-o", "t.weft", "--with", profiler, "--", "sh", "-c", `"$0" return; read line`, program)
	weft.Stdin, weft.Stdout = nil, nil
	stdin, err := weft.StdinPipe()
	require.NoError(t, err)
	stdout, err := weft.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, weft.Start())
	lines := bufio.NewReader(stdout)
	s.expectLine(lines, "first")
	fmt.Fprintln(stdin)
	s.expectLine(lines, strings.TrimSpace(allRegions))
	require.NoError(t, weft.Wait())
}

func TestAProfilerThatFailsHarmsNeitherTheProgramNorTheTrace(t *testing.T) {
	for how, message := range map[string]string{"panics": "failed: exit status 1", "exits": "ended before the trace did", "stalls": "got no further for 10s"} {
		t.Run(how, func(t *testing.T) {
			s := newShell(t, "PROFILER="+how)
			profiler, program := profilerAndProgram(t)
			out := s.weft("run", "-o", "t.weft", "--buffer", "16KiB", "--with", profiler, "--", program, "exit")
			assert.Equal(t, 7, out.status)
			assert.Contains(t, out.stderr, message)
			assert.Contains(t, out.stdout, " 0 lost")
			assert.Equal(t, 50_001, s.reportOf("t.weft").count("algorithm"))
			if how != "stalls" {
				assert.Equal(t, 2, s.weft("report", "--with", profiler, "t.weft").status)
			}
		})
	}
}

func TestAProfilerThatCannotStartIsAnErrorBeforeTheProgramRuns(t *testing.T) {
	s := newShell(t)
	require.NoError(t, os.Mkdir(s.path("broken"), 0o777))
	require.NoError(t, os.WriteFile(s.path("broken/go.mod"), []byte("module broken\n"), 0o666))
	require.NoError(t, os.WriteFile(s.path("broken/main.go"), []byte("package main\nfunc main() { missing() }\n"), 0o666))
	for with, message := range map[string]string{"nothing": "is neither a program nor a folder", "broken/main.go": "permission denied", "broken": "undefined: missing"} {
		out := s.weft("run", "--with", with, "--", "touch", "ran")
		assert.NotZero(t, out.status)
		assert.Contains(t, out.stderr, message)
		assert.NoFileExists(t, s.path("ran"))
	}
}

func TestTheExampleFindsLocksThatAreTakenInACycle(t *testing.T) {
	s := newShell(t)
	folder, err := filepath.Abs("../../examples/lockorder")
	require.NoError(t, err)
	program := s.compile("gcc", "lock_order.c")
	out := s.weft("run", "--with", folder, "--", program, "cycle")
	order := fmt.Sprintf("  \"main\" at \"lock_order.c:%d\" was taken while holding \"main\" at \"lock_order.c:%d\"\n",
		s.lineOf("lock_order.c", "inner"), s.lineOf("lock_order.c", "outer"))
	assert.Contains(t, out.stdout, "possible deadlock among 3 locks:\n"+strings.Repeat(order, 3), out.stderr)
	assert.Contains(t, s.weft("run", "--with", folder, "--", program).stdout, "locks were always taken in one order\n")
}

func TestThePortableBuildUsesNoInternalsAndLosesNothing(t *testing.T) {
	s := newShell(t)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	const ours = `{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}} {{end}}{{range .SFiles}}{{$.Dir}}/{{.}} {{end}}{{end}}`
	usesInternals := func(tags string) (files []string) {
		for _, path := range strings.Fields(s.run("go", "-C", root, "list", "-tags", tags, "-deps", "-f", ours, "./xpti").stdout) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			if strings.HasPrefix(path, root) && (strings.Contains(string(text), "go:linkname") || strings.Contains(string(text), "loadFromG(SB)")) {
				files = append(files, path)
			}
		}
		return files
	}
	assert.NotEmpty(t, usesInternals(""))
	assert.Empty(t, usesInternals("weft_portable"))

	require.Equal(t, outcome{}, s.run("go", "-C", root, "build", "-tags", "weft_portable", "-o", s.path("portable"), "./test/e2e/testdata/goprogram"))
	require.Zero(t, s.record("--buffer", "16KiB", s.path("portable"), "return").status)
	assert.Equal(t, map[string]int{"outer": 1, "inner": 50_000}, counts(s.wholeReport(), "algorithm", name))
}
