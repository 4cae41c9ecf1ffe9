//go:build linux

package dispatcher

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/native"
)

var folder string

func TestMain(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "weft-test-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

var build = sync.OnceValue(func() error { return probe.Build(folder, []probe.Part{Native}) })

// library returns the path of the dispatcher as users get it.
func library(t *testing.T) string {
	native.Require(t, "cc")
	require.NoError(t, build())
	return filepath.Join(folder, Name)
}

func run(program string, env []string, args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

func buildCases(t *testing.T, flags ...string) (program string, names []string) {
	program = native.Build(t, "g++", "cases", append([]string{
		"-std=c++17", "-pthread", "-isystem", native.Intel(t, "include"), "testdata/cases.cpp",
	}, flags...)...)
	listed, _, err := run(program, []string{"LD_LIBRARY_PATH=" + folder})
	require.NoError(t, err)
	require.Greater(t, len(strings.Fields(listed)), 30)
	return program, strings.Fields(listed)
}

// One program runs on both dispatchers, which the loader picks by their common SONAME.
func TestCasesOnBothDispatchers(t *testing.T) {
	t.Parallel()
	program, names := buildCases(t, library(t))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			_, stderr, err := run(program, []string{"LD_LIBRARY_PATH=" + folder}, name)
			require.NoError(t, err, stderr)
			if strings.HasPrefix(name, "weft_") {
				return
			}
			_, stderr, err = run(program, []string{"LD_LIBRARY_PATH=" + native.Intel(t, "lib")}, name)
			if strings.HasPrefix(name, "both_") {
				assert.NoError(t, err, "on Intel's: %s", stderr)
				_, stderr, err = run(program, []string{"LD_LIBRARY_PATH=" + filepath.Dir(intel2026(t))}, name)
				assert.NoError(t, err, "on Intel's of 2026: %s", stderr)
			} else {
				assert.Contains(t, stderr, "not so", "Intel's does not have this defect")
			}
		})
	}
}

func TestCasesUnderSanitizers(t *testing.T) {
	t.Parallel()
	for _, sanitizer := range []string{"thread", "address,undefined"} {
		t.Run(sanitizer, func(t *testing.T) {
			t.Parallel()
			sources, err := filepath.Glob("native/*.c")
			require.NoError(t, err)
			// The interfaces have no type information to check.
			flags := []string{"-fsanitize=" + sanitizer, "-fno-sanitize=vptr", "-fno-sanitize-recover=all"}
			sanitized := native.Build(t, "gcc", Name, append(append(sources, flags...),
				"../../capture/probe/runtime/recorder.c", "-I../../capture/probe/runtime", "-D_GNU_SOURCE", "-O1", "-g", "-shared", "-fPIC", "-fvisibility=hidden")...)
			program, names := buildCases(t, append(flags, sanitized)...)
			for _, name := range names {
				// libstdc++ frees with operator delete what the dispatcher has from malloc, and the reverse.
				options := "ASAN_OPTIONS=alloc_dealloc_mismatch=" + map[bool]string{true: "0", false: "1"}[strings.Contains(name, "change_metadata")]
				_, stderr, err := run(program, []string{options}, name)
				require.NoError(t, err, "%s: %s", name, stderr)
				assert.Empty(t, stderr, name)
			}
		})
	}
}

func TestItExportsWhatIntelsDoes(t *testing.T) {
	t.Parallel()
	native.Require(t, "nm")
	exports := func(path string) (names []string) {
		listed, _, err := run("nm", nil, "-D", "--defined-only", "--format=just-symbols", path)
		require.NoError(t, err)
		for name := range strings.FieldsSeq(listed) {
			if strings.HasPrefix(name, "xpti") {
				names = append(names, name)
			}
		}
		return names
	}
	ours := exports(library(t))
	assert.Len(t, ours, 50)
	assert.Equal(t, exports(intel2026(t)), ours)
	assert.Subset(t, ours, exports(native.Intel(t, "lib/"+Name)))
}

func buildRuntime(t *testing.T, flags ...string) string {
	return native.Build(t, "g++", "runtime", append(flags, "-std=c++17", "-isystem", native.Intel(t, "include"), "-DXPTI_STATIC_LIBRARY",
		"testdata/runtime.cpp", native.Intel(t, "lib/libxpti.a"), "-ldl")...)
}

func TestLoading(t *testing.T) {
	t.Parallel()
	runtime := buildRuntime(t)
	subscriber := func(name string, flags ...string) string {
		return native.Build(t, "gcc", name+".so", append(flags, "-shared", "-fPIC", `-DNAME="`+name+`"`, "testdata/subscriber.c", library(t))...)
	}
	a, b := subscriber("a"), subscriber("b")
	under := func(program string, env ...string) (stdout, stderr string) {
		stdout, stderr, err := run(program, append(env, "XPTI_FRAMEWORK_DISPATCHER="+library(t)))
		require.NoError(t, err, stderr)
		return stdout, stderr
	}

	t.Run("subscribers are told in order, once each", func(t *testing.T) {
		stdout, stderr := under(runtime, "XPTI_SUBSCRIBERS="+a+",,"+b+","+a)
		assert.Equal(t, "enabled 1\n"+
			"a init xpti.framework 1.0 1.0.0\nb init xpti.framework 1.0 1.0.0\na init solver 2.1 two\nb init solver 2.1 two\n"+
			"a finish xpti.framework\nb finish xpti.framework\na finish solver\nb finish solver\n", stdout)
		assert.Empty(t, stderr)
	})
	t.Run("the switch", func(t *testing.T) {
		for value, on := range map[string]bool{"": true, "1": true, "true": true, "0": false, "false": false, "yes": false} {
			stdout, _ := under(runtime, "XPTI_SUBSCRIBERS="+a, "XPTI_TRACE_ENABLE="+value)
			assert.Equal(t, on, stdout != "enabled 0\n", value)
		}
		stdout, stderr := under(runtime, "XPTI_SUBSCRIBERS=")
		assert.Equal(t, "enabled 0\n", stdout+stderr)
	})
	t.Run("one that cannot load is named", func(t *testing.T) {
		incomplete := subscriber("c", "-DINCOMPLETE")
		stdout, stderr := under(runtime, "XPTI_SUBSCRIBERS=/no/such\x1b.so,"+incomplete+","+b)
		assert.Contains(t, stderr, "weft: the XPTI subscriber /no/such?.so is left out: ")
		assert.Contains(t, stderr, incomplete+" is left out: it must export xptiTraceInit and xptiTraceFinish\n")
		assert.Contains(t, stdout, "b init solver")
		assert.NotContains(t, stdout, "c init")
	})
	t.Run("a runtime that wants a newer call", func(t *testing.T) {
		program, err := os.ReadFile(runtime)
		require.NoError(t, err)
		newer := filepath.Join(t.TempDir(), "newer")
		require.NoError(t, os.WriteFile(newer, bytes.ReplaceAll(program, []byte("\x00xptiReleaseEvent\x00"), []byte("\x00xptiFutureCall01\x00")), 0o755))
		stdout, stderr := under(newer, "XPTI_SUBSCRIBERS="+a)
		assert.Equal(t, "enabled 0\n", stdout)
		assert.Equal(t, "weft: newer was not traced: it needs xptiFutureCall01, which weft's XPTI dispatcher lacks; "+
			"set XPTI_FRAMEWORK_DISPATCHER to the libxptifw.so that came with it\n", stderr)
	})
}
