//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// cachedLibraries returns the names of the libraries in a cache.
func (s *shell) cachedLibraries(cache string) (names []string) {
	for _, path := range s.files(cache + "/probes-*/lib*") {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestAFirstRecordingBuildsOnlyTheOpenMPProbeThatIsLinked(t *testing.T) {
	native.RequireOpenMP(t)
	for _, compiler := range []string{"gcc", native.Clang} {
		t.Run(compiler, func(t *testing.T) {
			s := newShell(t)
			program := s.compile(compiler, "regions.c")
			spans := func() map[string]uint64 {
				require.Equal(t, outcome{stdout: "20\n"}, s.record("--sample=off", program))
				counts := make(map[string]uint64)
				for _, span := range s.wholeReport().Spans {
					counts[fmt.Sprint(span.Kind, " ", span.Name, ":", span.Line)] += span.Count
				}
				return counts
			}
			pausing := s.compile(compiler, "hard_pause.c")
			notesOfAPause := func() int {
				require.Equal(t, outcome{}, s.record("--sample=off", pausing))
				return len(s.wholeReport().Notes)
			}
			withEveryProbe, notesWithEveryProbe := spans(), notesOfAPause()
			s.env = append(s.env, "WEFT_CACHE=cold")
			assert.Equal(t, withEveryProbe, spans())
			assert.Equal(t, 10, s.wholeReport().count("parallel"))
			assert.Equal(t, notesWithEveryProbe, notesOfAPause(), "a hard pause ends tracing on libomp, which has to be said")
			assert.Equal(t, []string{"libweft-preload.so", "libweft.so"}, s.cachedLibraries("cold"))

			s.env = append(s.env, "CC=no-such-cc")
			assert.Equal(t, withEveryProbe, spans(), "the second time")
			assert.Equal(t, statusCannotRecord, s.record("env", program).status, "it needs the rest")
		})
	}
}

// With no compiler and an empty cache, a recording fails if it wants a probe.
func TestOnlyAProgramThatCanReachARuntimeNeedsProbes(t *testing.T) {
	s := newShell(t, "CC=no-such-cc", "WEFT_CACHE=cold")
	build := func(name, text string, flags ...string) string {
		s.write(name+".c", []byte("#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"+text))
		return native.Build(s, "gcc", name, append([]string{s.path(name + ".c"), "-Wl,--no-as-needed"}, flags...)...)
	}
	running := func(call string) string { return "int main(int n, char **a) { return n > 9 && " + call + "; }" }
	library := func(name, text string) string { return build(name+".so", text, "-shared", "-fPIC") }
	const idle = "int main(void) { return 0; }"
	plain, loading := build("plain", idle, "-lm"), library("loading", `void *load(char *name) { return dlopen(name, 1); }`)

	assert.Equal(t, outcome{}, s.record(plain))
	assert.Equal(t, outcome{}, s.record(build("linked", idle, library("quiet", "int one(void) { return 1; }"))))
	assert.Empty(t, s.files("cold/*"))

	s.write("script", []byte("#!/bin/sh\n"))
	require.NoError(t, os.Chmod(s.path("script"), 0o755))
	for why, args := range map[string][]string{
		"a script":           {"./script"},
		"static":             {build("static", idle, "-static")},
		"dlopen":             {build("opens", running("dlopen(a[1], 1)"), "-ldl")},
		"dlsym":              {build("looks", running("dlsym(0, a[1])"), "-ldl")},
		"exec":               {build("execs", running("execvp(a[1], a)"))},
		"system":             {build("shells", running("system(a[1])"))},
		"popen":              {build("pipes", running(`popen(a[1], "r")`))},
		"syscall":            {build("calls", running("syscall(n, a)"))},
		"a library's dlopen": {build("indirect", idle, loading)},
		"an MPI":             {build("passes", idle, library("mpi", "int PMPI_Init(void) { return 0; }"))},
		"a renamed libgomp":  {build("renamed", idle, library("gomp", "void GOMP_barrier(void) {}"))},
		"an option":          {"--kokkos-fence=never", plain},
	} {
		out := s.record(args...)
		assert.Equal(t, statusCannotRecord, out.status, why)
		assert.Contains(t, out.stderr, "no-such-cc", why)
	}
	s.env = append(s.env, "LD_PRELOAD="+loading)
	assert.Equal(t, statusCannotRecord, s.record(plain).status, "a preloaded library's dlopen")
}
