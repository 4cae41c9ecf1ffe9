//go:build linux

package main

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

func (s *shell) unsafeLibrary() string {
	return s.compile("gcc", "unsafe.c", "-DTARGET", "-shared", "-fPIC")
}

func (s *shell) assertKept(out outcome, stdout, reason string) {
	s.Helper()
	assert.Zero(s, out.status)
	assert.Equal(s, stdout, out.stdout)
	assert.Regexp(s, "stays on GCC's OpenMP runtime, which cannot be traced: .*"+reason, out.stderr)
	assert.Regexp(s, reason, s.wholeReport().Notes[0])
}

func TestUnsafeProgramsKeepTheirRuntime(t *testing.T) {
	for construct, function := range map[string]string{
		"TARGET": "GOMP_(target_ext|teams4)", "DETACH": "omp_fulfill_event", "SCAN": "GOMP_loop_start", "TASKLOOP": "GOMP_taskloop",
	} {
		t.Run(construct, func(t *testing.T) {
			s := newShell(t)
			s.assertKept(s.record(s.compile("gcc", "unsafe.c", "-D"+construct, "testdata/print_run.c")), "100\n", function)
		})
	}
}

func TestAnUnsafeLibraryIsSeenAfterTheSwapWasMade(t *testing.T) {
	s := newShell(t)
	// libgomp comes first, so the loader asks for it before it opens the library.
	program := s.compile("gcc", "print_run.c", "-Wl,--no-as-needed", "-lgomp", s.unsafeLibrary())
	s.assertKept(s.record(program), "100\n", "unsafe calls GOMP_")
}

func TestEachDescendantIsJudgedAlone(t *testing.T) {
	s := newShell(t)
	unsafe, safe := s.compile("gcc", "unsafe.c", "-DTARGET", "testdata/print_run.c"), s.compile("gcc", "regions.c")
	s.assertKept(s.record("sh", "-c", `"$0"; "$1"; "$0"`, unsafe, safe), "100\n20\n100\n", "GOMP_")
	assert.Equal(t, []int{10}, s.regionsByProcess())
}

func TestLibrariesThatBringOpenMPInLater(t *testing.T) {
	s := newShell(t)
	host := s.compile("gcc", "host.c", "-fno-openmp")
	require.Equal(t, outcome{stdout: "0\n"}, s.record(host, s.plugin("gcc", "late")))
	assert.Equal(t, map[string]int{"late": 1}, counts(s.wholeReport(), "parallel", name))
	s.assertKept(s.record(host, s.unsafeLibrary(), s.plugin("gcc", "late")), "100\n0\n", "GOMP_")
}

func TestAnUnsafeLibraryThatComesTooLateStopsTheProgram(t *testing.T) {
	s := newShell(t)
	host, library := s.compile("gcc", "host.c"), s.unsafeLibrary()
	out := s.record(host, library)
	assert.Equal(t, outcome{stderr: out.stderr, status: 125}, out)
	assert.Regexp(t, `^weft: stopped host, .*unsafe calls GOMP_.*--no-swap\n$`, out.stderr)

	out = s.record("--no-swap", host, library)
	assert.Equal(t, outcome{stdout: "100\n", stderr: out.stderr}, out)
	assert.Contains(t, out.stderr, "leave out --no-swap")
}

func TestUnsignedLoopsThatCountDownRunWhole(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "countdown.c", "testdata/print_run.c")
	const want = "26932\n" // 4 schedules of (1 + ... + 100) + (0 + 3 + ... + 99)
	require.Equal(t, outcome{stdout: want}, s.run(program))
	assert.Equal(t, outcome{stdout: want}, s.record(program))
	assert.Equal(t, 1, s.wholeReport().count("parallel"))
}

func TestARuntimeFoundByRPATHIsSwapped(t *testing.T) {
	s := newShell(t)
	libgomp := s.run("gcc", "-print-file-name=libgomp.so.1").stdout
	require.Equal(t, outcome{}, s.run("cp", libgomp[:len(libgomp)-1], "libgomp.so.1"))
	require.Equal(t, outcome{stdout: "20\n"}, s.record(s.compile("gcc", "regions.c", "-Wl,--disable-new-dtags,-rpath,"+s.dir)))
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestMuchStaticTLSStillLoads(t *testing.T) {
	s := newShell(t)
	library := native.Build(t, "gcc", "libbig.so", "-shared", "-fPIC", "testdata/big_tls.c")
	require.Equal(t, outcome{stdout: "20\n"}, s.record(s.compile("gcc", "regions.c", "-Wl,--no-as-needed", library)))
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestSanitizedProgramsRunUndisturbed(t *testing.T) {
	s := newShell(t)
	s.assertKept(s.record(s.compile("gcc", "regions.c", "-fsanitize=address")), "20\n", "sanitizer")
}

func TestAProgramWithBothRuntimesIsLeftAsItIs(t *testing.T) {
	s := newShell(t)
	library := s.plugin("gcc", "mixed")
	program := s.compile(native.Clang, "print_run.c", "-Wl,--no-as-needed", library, "-Wl,-rpath,"+filepath.Dir(library))
	s.assertKept(s.record(program), "0\n", "LLVM runtime of its own")
	assert.Equal(t, map[string]int{"mixed": 1}, counts(s.wholeReport(), "parallel", name))
}

func TestWithoutLibompAProgramRunsAndTheUserIsToldWhy(t *testing.T) {
	s := newShell(t)
	// An empty WEFT_SWAP is what weft passes on when its search finds nothing.
	s.assertKept(s.record("env", "WEFT_SWAP=", s.compile("gcc", "regions.c")), "20\n", "libomp was not found; install")
}

func TestTheSwapKeepsWhatLibgompPromises(t *testing.T) {
	s := newShell(t, "OMP_NUM_THREADS=3")
	program := s.compile("gcc", "as_on_libgomp.c", "-lm")
	require.Equal(t, outcome{stdout: "2 3 1\n"}, s.run(program))
	assert.Equal(t, outcome{stdout: "2 3 1\n"}, s.record(program))
	assert.Equal(t, 2, s.wholeReport().count("parallel"))
}

func TestAFIFOIsNoLibomp(t *testing.T) {
	s := newShell(t)
	require.NoError(t, syscall.Mkfifo(s.path("fifo"), 0o600))
	out := s.record("--libomp", "fifo", "true")
	assert.Equal(t, statusCannotRecord, out.status)
	assert.Contains(t, out.stderr, "cannot use fifo as libomp: it is not a regular file")
}

func TestTheSwapLibraryCanDecline(t *testing.T) {
	s := newShell(t)
	program := s.compile("gcc", "regions.c")
	out := s.record("sh", "-c", `ldd "$0" && env -u WEFT_RECORDER "$0"`, program)
	assert.Zero(t, out.status, out.stderr)
	assert.Regexp(t, `(?s)libgomp.so.1 => .*\n20\n$`, out.stdout)
}
