//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

const dispatcher2026 = "xpti-2026/lib/libxptifw.so.1"

// The program is linked against libxptifw.so.1, and LD_LIBRARY_PATH chooses whose that is.
func TestOneAPI2026(t *testing.T) {
	s := newShell(t)
	intels := native.Tool(t, dispatcher2026)
	program := native.Build(t, "gcc", "runtime2026", "testdata/sycl/runtime2026.c", intels)
	subscriber := func(suffix string) string {
		return native.Build(t, "gcc", "basic.so", "-shared", "-fPIC", `-DSUFFIX="`+suffix+`"`, "testdata/sycl/basic.c", intels)
	}
	basic, debug := subscriber(""), subscriber(".debug")
	const kernel = "sycl node_create kernel demo::fill_in device=0"
	calls := []string{"ur.call function_with_args_begin call urQueueFlush", "ur.call function_with_args_end call urQueueFlush"}
	everything := append([]string{kernel + " work_items=128"}, calls...)
	hostAndCalls := []string{"--ur-calls", "--exclude", "sycl.device", program}
	cases := []struct {
		name, subscriber string
		args             []string
		stdout           string
		events           []string
	}{
		{"weft alone", "", hostAndCalls, "level 3, diverted 0\n", everything},
		{"beside one that wants less", basic, hostAndCalls, "level 3, diverted 0\nheard a node\n", everything},
		{"beside one of the debug streams", debug, hostAndCalls, "level 3, diverted 1\nheard a node\n", everything},
		{"a stream that is left out", basic, []string{"--only", "ur.call", program}, "level 1, diverted 0\nheard a node\n", calls},
		{"a runtime that has no levels", "", []string{"--exclude", "sycl.device", program, "normal"}, "level 3, diverted 0\n", []string{kernel}},
	}
	for owner, folder := range map[string]string{"Intel's": filepath.Dir(intels), "weft's": s.builtProbes()} {
		for _, c := range cases {
			t.Run(owner+"/"+c.name, func(t *testing.T) {
				s := newShell(t, "LD_LIBRARY_PATH="+folder, "XPTI_SUBSCRIBERS="+c.subscriber)
				require.Equal(t, outcome{stdout: c.stdout}, s.record(c.args...))
				assert.Equal(t, c.events, outline(s.dump(), "device", "work_items"))
			})
		}
	}
}

func TestOneAPI2024sCallsAreRecordedOnlyOnRequest(t *testing.T) {
	runtime := native.Tool(t, "sycl-2024/lib/libsycl.so.7")
	libraries := filepath.Dir(runtime) + ":" + native.Intel(t, "lib") // the second has what the runtime depends on
	s := newShell(t, "LD_LIBRARY_PATH="+libraries)
	program := native.Build(t, "g++", "platforms", "testdata/sycl/platforms.cpp", runtime, "-Wl,-rpath-link,"+libraries)
	record := func(flags ...string) (streams []string, stderr string) {
		out := s.record(append(flags, program)...)
		require.Zero(t, out.status, out.stderr)
		for _, e := range s.dump() {
			streams = append(streams, e.Stream)
		}
		slices.Sort(streams)
		return slices.Compact(streams), out.stderr
	}

	streams, stderr := record()
	assert.Equal(t, []string{"sycl"}, streams)
	assert.Contains(t, stderr, "no device times: those need oneAPI 2025 or later")

	streams, stderr = record("--ur-calls", "--exclude", "sycl.device")
	assert.Equal(t, []string{"sycl", "sycl.pi"}, streams)
	assert.NotContains(t, stderr, "weft:")
	assert.Positive(t, counts(s.wholeReport(), "call", name)["piPlatformsGet"])

	streams, _ = record("--only", "ur.call")
	assert.Equal(t, []string{"sycl.pi"}, streams)
}
