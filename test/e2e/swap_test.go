//go:build linux

// These tests are of --libomp.
package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) unsafeLibrary() string {
	return s.compile("gcc", "unsafe.c", "-DTARGET", "-shared", "-fPIC")
}

// assertSwap records a command with --libomp, and checks what it prints, what it runs on and what the user is told.
func (s *shell) assertSwap(command []string, stdout string, runtimes []string, note string) {
	s.Helper()
	out := s.record(append([]string{"--libomp", native.Libomp(s)}, command...)...)
	require.Equal(s, outcome{stdout: stdout, stderr: out.stderr}, out)
	assert.Regexp(s, note, out.stderr)
	assert.Regexp(s, "(?m)^note: .*"+note, s.weft("report", trace).stdout)
	assert.Equal(s, runtimes, s.runtimes())
}

const moved, kept = "ran on another OpenMP runtime.*/usr/lib/llvm-19/lib/libomp.so.5", "is traced on its own libgomp: .*"

var onLibomp, onLibgomp = []string{"LLVM"}, []string{"GNU"}

func TestTheSwapIsMadeOnlyOnRequest(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	s.assertSwap([]string{program}, "20\n", onLibomp, moved)
	region, barrier := s.lineOf("regions.c", "region"), s.lineOf("regions.c", "barrier")
	assert.Equal(t, map[int]int{region: 20, barrier: 20}, counts(s.wholeReport(), "barrier", line))

	for _, flags := range [][]string{nil, {"--no-swap"}, {"--no-swap", "--libomp", native.Libomp(s)}} {
		require.Equal(t, outcome{stdout: "20\n"}, s.record(append(flags, program)...))
		assert.Equal(t, onLibgomp, s.runtimes())
		assert.Empty(t, s.wholeReport().Notes)
	}
}

func TestUnsafeProgramsKeepTheirRuntime(t *testing.T) {
	for construct, function := range map[string]string{
		"TARGET": "(GOMP_target_ext|GOMP_teams4|omp_get_team_num|omp_get_num_teams)", "DETACH": "omp_fulfill_event", "SCAN": "GOMP_loop_start", "TASKLOOP": "GOMP_taskloop",
	} {
		t.Run(construct, func(t *testing.T) {
			s := newShell(t)
			s.assertSwap([]string{s.compile("gcc", "unsafe.c", "-D"+construct, "testdata/print_run.c")}, "100\n", onLibgomp, kept+function)
		})
	}
}

func TestUnsignedLoopsThatCountDownRunWhole(t *testing.T) {
	s := newShell(t)
	const want = "26932\n" // 4 schedules of (1 + ... + 100) + (0 + 3 + ... + 99)
	s.assertSwap([]string{s.compile("gcc", "countdown.c", "testdata/print_run.c")}, want, onLibgomp, kept+"GOMP_loop_ull")
}

func TestEachDescendantIsJudgedAlone(t *testing.T) {
	s := newShell(t)
	unsafe, safe := s.compile("gcc", "print_run.c", "-Wl,--no-as-needed", "-lgomp", s.unsafeLibrary()), s.compile("gcc", "regions.c")
	s.assertSwap([]string{"sh", "-c", `"$0"; "$1"`, unsafe, safe}, "100\n20\n", []string{"GNU", "LLVM"}, kept+"unsafe calls ")
}

func TestAnUnsafeLibraryThatComesLaterKeepsItsRuntime(t *testing.T) {
	s := newShell(t)
	s.assertSwap([]string{s.compile("gcc", "host.c"), s.unsafeLibrary()}, "100\n", []string{"LLVM", "GNU"}, "keeps libgomp .*unsafe calls ")
}

func TestTheSwapServesTwoCopiesOfLibgomp(t *testing.T) {
	s := newShell(t)
	s.libraries()
	s.assertSwap([]string{s.opener(), "n./a.so", "l./b.so"}, "33\n", onLibomp, moved)
	s.assertSwap([]string{s.opener(), "n./a.so", "n./llvm.so"}, "33\n", []string{"GNU", "LLVM"}, kept+"LLVM runtime of its own")
}

func TestTheSwapKeepsWhatLibgompPromises(t *testing.T) {
	s := newShell(t, "OMP_NUM_THREADS=3")
	program := s.compile("gcc", "as_on_libgomp.c", "-lm")
	require.Equal(t, outcome{stdout: "2 3 1\n"}, s.recordUnchanged(program))
	s.assertSwap([]string{program}, "2 3 1\n", onLibomp, moved)
	s.assertSwap([]string{"sh", "-c", `ulimit -s 262144; "$0"`, s.gomp("gcc", "demanding.c")}, "2 1\n", onLibomp, moved)
	s.assertSwap([]string{s.compile("gfortran", "constructs.f90")}, "107\n", onLibomp, moved)
	s.assertSwap([]string{s.compile("gcc", "regions.c", "-fsanitize=address")}, "20\n", onLibgomp, kept+"sanitizer")
}

func TestAProgramWhoseThreadsAreBoundKeepsItsRuntime(t *testing.T) {
	s := newShell(t, "OMP_PROC_BIND=true")
	s.assertSwap([]string{s.compile("gcc", "regions.c")}, "20\n", onLibgomp, kept+"bound to places")
}

func TestAFIFOIsNoLibomp(t *testing.T) {
	s := newShell(t)
	require.NoError(t, syscall.Mkfifo(s.path("fifo"), 0o600))
	out := s.record("--libomp", "fifo", "true")
	assert.Equal(t, statusCannotRecord, out.status)
	assert.Contains(t, out.stderr, "cannot use fifo as libomp: it is not a regular file")
}

func TestThereIsNoSwapWithoutARecorder(t *testing.T) {
	s := newShell(t)
	out := s.record("--libomp", native.Libomp(s), "env", "-u", "WEFT_RECORDER", "LD_DEBUG=files", s.compile("gcc", "regions.c"))
	assert.Equal(t, "20\n", out.stdout)
	assert.Contains(t, out.stderr, "file=libgomp.so.1")
	assert.NotContains(t, out.stderr, "libomp.so")
}
