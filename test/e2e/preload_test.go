//go:build linux

// These tests are of the library that is preloaded: each call reaches its own runtime, and nothing else changes.
package e2e

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// renameLibgomp copies a file with libgomp's name changed in it, as is done for Python's wheels.
func (s *shell) renameLibgomp(from, to, letter string) {
	content, err := os.ReadFile(from)
	require.NoError(s, err)
	s.write(to, bytes.ReplaceAll(content, []byte("libgomp.so.1"), []byte("libgomp-"+letter+".so")))
}

// libraries builds library.c as a.so and b.so, each with a copy of libgomp of its own,
// and as llvm.so, whose libgomp is a link to libomp.
func (s *shell) libraries(flags ...string) {
	library := s.gomp("gcc", "library.c", append(flags, "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN")...)
	for _, letter := range []string{"a", "b"} {
		s.renameLibgomp(library, letter+".so", letter)
		s.renameLibgomp(s.libgomp(), "libgomp-"+letter+".so", letter)
	}
	s.renameLibgomp(library, "llvm.so", "l")
	require.NoError(s, os.Symlink(native.Libomp(s), s.path("libgomp-l.so")))
}

func (s *shell) opener() string { return s.gomp("gcc", "opener.c", "-fno-openmp") }

func TestEachLibraryReachesItsOwnRuntime(t *testing.T) {
	s := newShell(t)
	s.libraries()
	opener := s.opener()
	// It has no calls of its own, and so stands for a Python module with a library beside it.
	root := native.Build(t, "gcc", "root.so", "-shared", "-xc", "/dev/null", "-xnone", "-Wl,--no-as-needed", s.path("libgomp-b.so"), s.path("a.so"), "-Wl,-rpath,"+s.dir)
	for _, test := range []struct {
		steps    []string
		nested   bool // the two have different runtimes, and so can be in a critical section at once
		runtimes []string
	}{
		{[]string{"n./a.so", "n./b.so"}, true, []string{"GNU"}},
		{[]string{"l./a.so", "l./b.so"}, true, []string{"GNU"}},
		{[]string{"n./a.so", "g./b.so"}, true, []string{"GNU"}},
		{[]string{"l./a.so", "g./b.so"}, false, []string{"GNU"}},
		{[]string{"g./a.so", "n./b.so"}, false, []string{"GNU"}},
		{[]string{"l" + root, "l./b.so"}, false, []string{"GNU"}},
		{[]string{"n./a.so", "n./llvm.so"}, true, []string{"GNU", "LLVM"}},
		{[]string{"l./llvm.so", "l./a.so"}, true, []string{"LLVM", "GNU"}},
		{[]string{"g./llvm.so", "n./a.so"}, false, []string{"LLVM"}},
		{[]string{"n./libgomp-a.so", "n./libgomp-b.so", "t./a.so", "t./b.so"}, false, []string{"GNU"}},
	} {
		command, want := append([]string{opener}, test.steps...), map[string]int{"parallel": 2, "implicit_task": 4, "barrier": 8, "initial_task": 1}
		if test.nested {
			command, want["critical"] = append([]string{"env", "NEST=1"}, command...), 8
		}
		require.Equal(t, outcome{stdout: "33\n"}, s.recordUnchanged(command...), test.steps)
		s.assertCounts(want)
		assert.Equal(t, test.runtimes, s.runtimes(), test.steps)
		assert.Equal(t, map[int]int{s.lineOf("gomp/library.c", "region"): 2}, counts(s.wholeReport(), "parallel", line), test.steps)
	}
}

func TestALoopEndsOnItsOwnRuntimeAfterCallsToAnother(t *testing.T) {
	s := newShell(t, "EACH=1")
	s.libraries("-DEACH")
	require.Equal(t, outcome{stdout: "33\n"}, s.recordUnchanged(s.opener(), "n./a.so", "n./b.so"))
	s.assertCounts(map[string]int{"parallel": 3, "loop": 2, "critical": 2})
}

func TestALibraryKeepsItsRuntimeWhenAnotherBecomesGlobal(t *testing.T) {
	s := newShell(t, "OMP_NUM_THREADS=2")
	s.libraries()
	s.renameLibgomp(s.gomp("gcc", "plain.c", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN"), "plain.so", "a")
	opener := s.opener()
	assert.Equal(t, outcome{stdout: "3\n"}, s.recordUnchanged(opener, "n./plain.so", "g./libgomp-b.so"))
	assert.Equal(t, outcome{stdout: "2\n"}, s.recordUnchanged(opener, "l./plain.so", "g./libgomp-b.so"))
	assert.Equal(t, outcome{stdout: "2\n"}, s.recordUnchanged(opener, "g./libgomp-b.so", "n./plain.so"))
}

func TestAStubForTheRuntimeGetsItsCalls(t *testing.T) {
	s := newShell(t)
	object := s.compile("gcc", "plugin.c", "-c", "-fPIC", "-DNAME=serial")
	library := native.Build(t, "gcc", "stubbed.so", "-shared", "-fPIC", object, "testdata/gomp/stub.c")
	out := s.record(s.compile("gcc", "print_run.c", "-fno-openmp", library))
	assert.Equal(t, outcome{stdout: "0\n", stderr: out.stderr}, out)
	assert.Empty(t, s.wholeReport().Spans)
}

func TestALibraryThatWasNotLinkedWithItsRuntime(t *testing.T) {
	s := newShell(t)
	unlinked := native.Build(t, "gcc", "unlinked.so", "-shared", s.gomp("gcc", "library.c", "-c", "-fPIC"))
	require.Equal(t, outcome{stdout: "3\n"}, s.recordUnchanged(s.opener(), "g"+s.libgomp(), "n"+unlinked))
	s.assertCounts(map[string]int{"parallel": 1, "barrier": 4})
}

func TestARegionInAConstructorWhoseWorkerCallsAnotherLibrary(t *testing.T) {
	s := newShell(t)
	s.libraries() // for a second runtime
	other := s.gomp("gcc", "library.c", "-shared", "-fPIC", "-Dleaf=elsewhere")
	early := s.gomp("gcc", "library.c", "-shared", "-fPIC", "-DEARLY", other)
	require.Equal(t, outcome{stdout: "3\n"}, s.recordUnchanged(s.opener(), "n./libgomp-a.so", "n"+early))
	s.assertCounts(map[string]int{"parallel": 2, "critical": 1})
}

func TestAProgramWithBothRuntimesIsCountedOnce(t *testing.T) {
	s := newShell(t)
	program := s.compile(native.Clang, "print_run.c", "-Wl,--no-as-needed", s.plugin("gcc", "mixed"))
	require.Equal(t, outcome{stdout: "0\n"}, s.recordUnchanged(program))
	assert.Equal(t, map[string]int{"mixed": 1}, counts(s.wholeReport(), "parallel", name))
}

func TestLibrariesThatBringOpenMPInLater(t *testing.T) {
	s := newShell(t)
	require.Equal(t, outcome{stdout: "100\n0\n"}, s.record(s.compile("gcc", "host.c", "-fno-openmp"), s.unsafeLibrary(), s.plugin("gcc", "late")))
	assert.Equal(t, map[string]int{"run": 1, "late": 1}, counts(s.wholeReport(), "parallel", name))
}

func TestARuntimeThatDoesNotReadTheListOfTools(t *testing.T) {
	s := newShell(t)
	program := s.compile(native.Clang, "regions.c")
	s.recordUnchanged("env", "-u", "OMP_TOOL_LIBRARIES", program)
	assert.Equal(t, 10, s.wholeReport().count("parallel"))

	tool := native.Build(t, native.Clang, "tool.so", "-shared", "-fPIC", "testdata/counting_tool.c")
	assert.Regexp(t, "^10\n", s.record("env", "OMP_TOOL_LIBRARIES="+tool, program).stderr, "a script's own choice runs")
}

func TestTheUsersPreloadStays(t *testing.T) {
	s := newShell(t)
	s.env = append(s.env, "LD_PRELOAD="+s.gomp("gcc", "wrapper.c", "-shared", "-fPIC", "-fno-openmp"))
	require.Equal(t, outcome{stdout: "+++6\n"}, s.recordUnchanged(s.compile("gcc", "regions.c"), "3"))
	s.assertCounts(map[string]int{"parallel": 3, "barrier": 12})
}

func TestDescendantsWithoutOpenMPSeeNoChange(t *testing.T) {
	s := newShell(t)
	native.RequireOpenMP(t)
	native.Require(t, "python3")
	require.NoError(t, os.Mkdir(s.path("near"), 0o777))
	require.NoError(t, os.Rename(s.compileText("int near;", "-shared"), s.path("near/libnear.so")))
	require.NoError(t, os.Rename(s.gomp("gcc", "curious.c", "-fno-openmp", "-Wl,-rpath,$ORIGIN/near"), s.path("curious")))
	static, regions := s.compileText(`int puts(const char *); int main(void) { return puts("static") < 0; }`, "-static"), s.compile("gcc", "regions.c")
	const script = `./curious; "$0"; gcc -S -o - text.c | tail -1; python3 -c 'import ctypes; print(1)'; "$1"`
	plain := s.recordUnchanged("sh", "-c", script, static, regions)
	assert.Regexp(t, "^0 0 0 1 1 libabsent.so: cannot open.*\nstatic\n", plain.stdout)
	assert.Equal(t, []int{10}, s.regionsByProcess())

	swapped := s.record("--libomp", native.Libomp(s), "sh", "-c", script, static, regions)
	assert.Equal(t, plain.stdout, swapped.stdout)
}

// A version that an older C library lacks would keep every program that has one from starting.
func TestThePreloadedLibrariesNeedNoVersionOfTheCLibrary(t *testing.T) {
	s := newShell(t)
	for _, name := range []string{"libweft-preload.so", "libweft-swap.so", "libweft-mpi.so"} {
		library, err := elf.Open(filepath.Join(s.builtProbes(), name))
		require.NoError(t, err)
		imports, err := library.ImportedSymbols()
		require.NoError(t, err)
		require.NoError(t, library.Close())
		require.NotEmpty(t, imports)
		for _, symbol := range imports {
			assert.NotEqual(t, "libc.so.6", symbol.Library, symbol.Name)
		}
	}
}

func TestMuchStaticTLSStillLoads(t *testing.T) {
	s := newShell(t)
	library := native.Build(t, "gcc", "libbig.so", "-shared", "-fPIC", "testdata/big_tls.c")
	require.Equal(t, outcome{stdout: "20\n"}, s.record(s.compile("gcc", "regions.c", "-Wl,--no-as-needed", library)))
	assert.Equal(t, 10, s.wholeReport().count("parallel"))
}

func TestSanitizedProgramsAreTraced(t *testing.T) {
	s := newShell(t)
	s.write("options.c", []byte(`const char *__asan_default_options(void) { return "exitcode=7"; }`))
	address := s.compile("gcc", "regions.c", "-fsanitize=address")
	for _, command := range [][]string{
		{address},
		{"env", "ASAN_OPTIONS=exitcode=7", address},
		{s.compile("gcc", "regions.c", "-fsanitize=address", s.path("options.c"))},
		{s.compile("gcc", "regions.c", "-fsanitize=undefined,leak")},
		{"env", "TSAN_OPTIONS=report_bugs=0:atexit_sleep_ms=0", s.compile("gcc", "regions.c", "-fsanitize=thread")}, // it cannot see libgomp's barriers
	} {
		require.Equal(t, outcome{stdout: "20\n"}, s.recordUnchanged(command...))
		assert.Equal(t, 10, s.wholeReport().count("parallel"), command)
	}
	out := s.record(s.gomp("gcc", "leaks.c", "-fsanitize=address"), "overflow")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stderr, "heap-buffer-overflow")
}

func TestValgrindSeesWhatItSeesUntraced(t *testing.T) {
	s := newShell(t)
	native.Require(t, "valgrind")
	out := s.record("valgrind", "--leak-check=full", "--show-leak-kinds=definite", "--errors-for-leak-kinds=none", s.gomp("gcc", "leaks.c"))
	assert.Contains(t, out.stderr, "definitely lost: 2,000 bytes in 2 blocks")
	assert.Contains(t, out.stderr, "ERROR SUMMARY: 0 errors")
	s.assertCounts(map[string]int{"parallel": 1, "critical": 2})
}

func TestAProbeThatCannotLoadIsNamedAndTheProgramRuns(t *testing.T) {
	s := newShell(t)
	out := s.record("env", "WEFT_OMPT_PROBE=/absent/libweft.so", s.compile("gcc", "regions.c"))
	assert.Equal(t, outcome{stdout: "20\n", stderr: out.stderr}, out)
	assert.Regexp(t, "^\\S+regions: weft cannot trace this program's OpenMP: /absent/libweft.so: cannot open[^\n]*\nweft: no events", out.stderr)
}
