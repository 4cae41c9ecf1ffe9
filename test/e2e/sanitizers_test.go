//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// A sanitizer's report goes to standard error and changes the status, so each outcome is compared whole.
func TestTheProbesAndTheDispatcherUnderSanitizers(t *testing.T) {
	t.Parallel()
	for sanitizer, symbol := range map[string]string{"address,undefined": "__asan_report_store8", "thread": "__tsan_write8"} {
		t.Run(strings.ReplaceAll(sanitizer, ",", " and "), func(t *testing.T) {
			// libomp is not instrumented, so its own synchronisation cannot be seen.
			s := newShell(t, "TSAN_OPTIONS=ignore_noninstrumented_modules=1:atexit_sleep_ms=0")
			native.RequireKokkos(t)
			flags := []string{"-fsanitize=" + sanitizer, "-fno-sanitize-recover=all"}
			require.Equal(t, outcome{}, s.run("env", "WEFT_CFLAGS=-O1 -g1 "+flags[0]+" "+flags[1], weftPath, "probes", "probes"))
			require.Contains(t, string(s.read("probes/libweft.so")), symbol)
			require.Contains(t, string(s.read("probes/libxptifw.so")), symbol)
			s.env = append(s.env, "WEFT_PROBES=probes")

			crowd := s.faulty("gcc", "crowd", flags...)
			for how, spans := range map[string]int{"at_once": 40 * 200, "in_turn": 40} {
				require.Equal(t, well, s.record("--buffer", "4KiB", crowd, how, "40"), how)
				assert.Equal(t, map[string]int{"work": spans}, s.work(), how)
			}
			out := s.record(crowd, "forks", "5")
			require.Empty(t, out.stderr)
			assert.Equal(t, s.raised(out), s.marks())
			out = s.record("--on-full=drop", "--buffer", "4KiB", crowd, "handlers", "5000")
			require.NotContains(t, out.stderr, "Sanitizer")
			assert.Equal(t, s.raised(out), s.marks()+int(s.report().Lost))

			// gcc's code runs on LLVM's runtime if it is linked against that first.
			withOpenMP := slices.Concat(flags, []string{"-Wl,--as-needed", "/usr/lib/llvm-19/lib/libomp.so.5", "-fopenmp"})
			out = s.record(s.faulty("gcc", "reloads", withOpenMP...), "8",
				s.everyProbe("gcc", "first", 100, withOpenMP...), s.everyProbe("gcc", "other", 200, withOpenMP...))
			require.Equal(t, outcome{stdout: out.stdout, status: well.status}, out)
			s.assertEveryProbe(8, map[string]int{"first": 100, "other": 200})

			kokkos := native.Build(t, "gcc", "driver", append(flags, native.KokkosHeaders, "testdata/kokkos/driver.c", "-ldl")...)
			s.env = append(s.env, "KOKKOS_TOOLS_LIBS="+s.kokkosTool(flags...), "LSAN_OPTIONS=detect_leaks=0") // the driver frees nothing
			for mode, kind := range map[string]string{"device": "parallel_for", "tuning": "candidate"} {
				out = s.record(kokkos, newInterface, mode)
				require.Equal(t, outcome{stdout: out.stdout}, out, mode)
				assert.NotEmpty(t, begins(s.dump(), kind))
			}

			require.Equal(t, outcome{}, s.record(s.compile("gcc", "fake_device.c",
				append(flags, "-fno-openmp", "-O0", "-idirafter", "/usr/lib/llvm-19/lib/clang/19/include")...)))
			assert.NotEmpty(t, s.wholeReport().Spans)

			t.Run("SYCL", func(t *testing.T) { assertSYCLIsClean(t, sanitizer, s.path("probes")) })

			if sanitizer == "thread" {
				return // teams would need the tool that tells it of OpenMP's barriers, in weft's place
			}
			require.Equal(t, outcome{stdout: "2\n"}, s.record(s.compile("gcc", "constructs.c", append(withOpenMP, "-latomic")...)))
			assert.Positive(t, s.wholeReport().count("task"))
			for source, compiler := range map[string]string{"loops.c": "gcc", "tasks.cpp": "g++"} {
				require.Zero(t, s.recordUnchanged(s.gomp(compiler, source, flags[0], "-O1")).status, source)
				assert.Equal(t, onLibgomp, s.runtimes())
			}
		})
	}
}

// The program is not instrumented, so it gets the sanitizer's library by LD_PRELOAD.
func assertSYCLIsClean(t *testing.T, sanitizer, probes string) {
	s, program := newSYCLShell(t)
	library := s.run("gcc", "-print-file-name=lib"+sanitizer[:1]+"san.so").stdout
	s.env = append(s.env, "WEFT_PROBES="+probes, "TSAN_OPTIONS=ignore_noninstrumented_modules=1:atexit_sleep_ms=0",
		"ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0") // Intel's runtime has both
	out := s.record("--ur-calls", "env", "LD_PRELOAD="+strings.TrimSpace(library)+":libstdc++.so.6", program, "ticks", "100")
	require.Equal(t, outcome{stdout: "100\n"}, out)
	assert.Equal(t, 100, s.wholeReport().count("kernel"))
}
