//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// assertDoctor takes changes to the environment, and a pattern for a line of the answer.
func (s *shell) assertDoctor(env string, args []string, status int, line string) {
	s.Helper()
	out := s.run("env", slices.Concat(strings.Fields(env), []string{weftPath, "doctor"}, args)...)
	assert.Regexp(s, "(?m)^"+line, out.stdout+out.stderr, "%s %v", env, args)
	assert.Equal(s, status, out.status, "%s %v:\n%s", env, args, out.stdout)
}

func (s *shell) compileText(text string, flags ...string) string {
	s.write("text.c", []byte(text))
	return native.Build(s, "gcc", "text", append([]string{s.path("text.c")}, flags...)...)
}

func TestDoctorOnTheMachine(t *testing.T) {
	s := newShell(t)
	s.write("file", nil)
	require.NoError(t, os.Mkdir(s.path("tmp"), 0o777))
	s.assertDoctor("TMPDIR="+s.path("tmp")+" PMI_RANK=1", nil, 0,
		`ok +platform +linux/.*, glibc 2\.\d+\n.*clock.*\nok +compiler.*\nok +probes .*a cache.*\nok +C and C\+\+ .*\nok +Go .*\nok +OpenMP `)
	assert.Equal(t, []string{fmt.Sprint("weft-", os.Geteuid())}, s.files("tmp/*"), "only the cache for LD_PRELOAD, since the tests' has a space")
	assert.Equal(t, []string{"file", "tmp"}, s.files("*"))

	s.assertDoctor("CC=no-such-cc WEFT_CACHE="+t.TempDir(), nil, 1, `FAIL +probes .*install gcc or clang.*\nok +Go `)
	s.assertDoctor("WEFT_PROBES=tmp", nil, 1, "FAIL +probes .*run `weft probes")
	s.assertDoctor("WEFT_CLOCK=system LD_DEBUG=unused", nil, 0, `ok +platform .*\nnote +clock +CLOCK_MONOTONIC`)
	s.assertDoctor("OMP_TOOL=disabled", nil, 1, `FAIL +OpenMP .*OMP_TOOL=disabled.*unset it`)
	s.assertDoctor("", []string{"--libomp", "file"}, 1, `FAIL .*cannot use file as libomp`)

	require.NoError(t, os.CopyFS(s.path("probes"), os.DirFS(s.builtProbes())))
	s.assertDoctor("CC=no-such-cc WEFT_PROBES=probes", nil, 0, `ok +probes .*\nnote +C and C\+\+ +not tried`)
	s.write("probes/libweft.so", []byte("damaged"))
	program := s.compile("gcc", "regions.c")
	s.assertDoctor("WEFT_PROBES=probes", []string{program}, 1, `FAIL +probes .*libweft.so(?s:.*)ok +OpenMP +runs on .*\nFAIL +probes`)
	s.assertDoctor("OMP_TOOL=disabled", []string{program}, 1, `ok +program .*\nFAIL +OpenMP +OMP_TOOL=disabled`)

	assert.Equal(t, s.weft("doctor", program).stdout, s.record(weftPath, "doctor", program).stdout, "inside a recording")
}

func TestDoctorOnTheSwap(t *testing.T) {
	s := newShell(t)
	libomp := native.Libomp(t)
	s.assertDoctor("", []string{"--libomp", libomp}, 0, `ok +libomp +/.*\nok +OpenMP `)
	s.assertDoctor("", []string{"--libomp", libomp, s.compile("gcc", "regions.c")}, 0, `note +OpenMP .*can change its speed`)
}

func TestDoctorAgreesWithARecording(t *testing.T) {
	for name, test := range map[string]struct {
		build  func(s *shell) string
		env    string
		status int
		line   string
	}{
		"clang": {func(s *shell) string { return s.compile(native.Clang, "regions.c") }, "", 0, `ok +OpenMP +runs on /.*libomp.*\nok +lines`},
		"gcc": {func(s *shell) string { return s.compile("gcc", "regions.c", "-g0") }, "", 0,
			`ok +OpenMP +runs on /.*libgomp.*\nnote +lines .*compile with -g`},
		"offloading in a library": {func(s *shell) string {
			return s.compile("gcc", "print_run.c", "-Wl,--no-as-needed", "-lgomp", s.unsafeLibrary())
		}, "", 0, `ok +OpenMP +runs on /.*libgomp`},
		"own tool": {func(s *shell) string { return s.compile(native.Clang, "regions.c", "testdata/counting_tool.c") }, "", 1,
			`FAIL +OpenMP .*OpenMP tool of its own`},
		"tool in a library": {func(s *shell) string {
			return s.compile(native.Clang, "regions.c", "-Wl,--no-as-needed", s.compile(native.Clang, "counting_tool.c", "-shared", "-fPIC", "-fno-openmp"))
		}, "", 2, `UNKNOWN OpenMP .*counting_tool comes first`},
		"libgomp is a link to libomp": {func(s *shell) string {
			require.NoError(s, os.Symlink(native.Tool(s, "libomp/lib/libomp.so"), s.path("libgomp.so.1")))
			return s.compile("gcc", "regions.c", "-Wl,-rpath,"+s.dir)
		}, "", 0, `ok +OpenMP +runs on /.*/libomp.so\n`},
		"sanitizer, and OpenMP in a library": {func(s *shell) string {
			return s.compile("gcc", "print_run.c", "-fno-openmp", "-fsanitize=undefined", "-Wl,--no-as-needed", "-lubsan", s.unsafeLibrary())
		}, "", 0, `ok +OpenMP +runs on /.*libgomp`},
		"static":     {func(s *shell) string { return s.compile("gcc", "regions.c", "-static") }, "", 1, `FAIL +program .*link it dynamically`},
		"static PIE": {func(s *shell) string { return s.compileText(`int main(void) {}`, "-static-pie") }, "", 1, `FAIL +program .*link it dynamically`},
		"static libgomp": {func(s *shell) string {
			return s.compile("gcc", "regions.c", "-Wl,--as-needed,-Bstatic", "-lgomp", "-Wl,-Bdynamic")
		}, "", 1, `FAIL +OpenMP .*linked in statically`},
		"Kokkos": {func(s *shell) string { return native.BuildKokkos(s, "resize", "../../examples/ctest/resize.cpp") }, "", 0,
			`ok +Kokkos .*kokkoscore.* loads tools\n\z`},
		"weft.h": {func(s *shell) string {
			return s.compileText("#include \"weft.h\"\nWEFT_STREAM(s, \"s\", \"1\");\nint main(void) { WEFT_MARK(s, \"m\"); }", "-I../../include")
		}, "", 0, `ok +weft.h `},
		"Go with no compiler": {func(s *shell) string { return native.BuildGo(s, "mydb", "../../examples/mydb") }, "CC=no-such-cc WEFT_CACHE=cold", 0, `ok +Go +built by go.* with weft`},
		"no runtime":          {func(*shell) string { return "true" }, "", 2, `UNKNOWN runtimes`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, strings.Fields(test.env)...)
			program := test.build(s)
			s.assertDoctor("", []string{program}, test.status, test.line)
			require.Zero(t, s.record(program).status)
			assert.Equal(t, test.status == 0, len(s.dump()) > 0)
		})
	}
}

// The HPC SDK is not packaged by Debian or conda-forge, so a library of the same name stands in for its runtime.
func TestNVIDIAsUsersAreToldItsFlag(t *testing.T) {
	s := newShell(t)
	const runtime, caller = "void __kmpc_fork_call(void) {}\n", "void __kmpc_fork_call(void);\nint main(void) { __kmpc_fork_call(); }\n"
	require.NoError(t, os.Rename(s.compileText(runtime, "-shared", "-fPIC"), s.path("libnvomp.so")))
	linkedWith := func(name string) string { return s.compileText(caller, "-L"+s.dir, "-l:"+name, "-Wl,-rpath,"+s.dir) }
	const advice = `UNKNOWN OpenMP +runs on /.*/libnvomp.so, .* linked with -mp=ompt`

	program := linkedWith("libnvomp.so")
	s.assertDoctor("", []string{program}, 2, advice)
	s.assertDoctor("OMP_TOOL=disabled", []string{program}, 1, `ok +program .*\nFAIL +OpenMP +OMP_TOOL=disabled`)
	assert.Contains(t, s.record(program).stderr, "linked with -mp=ompt")

	for _, alias := range []string{"libgomp.so.1", "libomp.so"} {
		require.NoError(t, os.Symlink("libnvomp.so", s.path(alias)))
		s.assertDoctor("", []string{linkedWith(alias)}, 2, advice)
	}
	s.assertDoctor("", []string{s.compileText(runtime + caller)}, 2, `UNKNOWN OpenMP +its runtime is linked in.*-mp=ompt`)
}

func TestDoctorOnSYCL(t *testing.T) {
	s, program := newSYCLShell(t)
	s.assertDoctor("", []string{program}, 0, `ok +SYCL .*has XPTI\n.* sampling .*\n\nok +program .*\nok +SYCL .*libsycl.so.8 has XPTI\nok +lines`)
	s.assertDoctor("XPTI_TRACE_ENABLE=0", []string{program}, 1, `FAIL +SYCL +XPTI_TRACE_ENABLE=0`)
}

func TestDoctorOnOddPrograms(t *testing.T) {
	s := newShell(t)
	executable := func(name string, content []byte) []string {
		require.NoError(t, os.WriteFile(s.path(name), content, 0o755))
		return []string{"./" + name}
	}
	s.assertDoctor("", []string{"no-such-program"}, 2, `weft: cannot examine no-such-program: .*PATH`)
	s.assertDoctor("", []string{"./"}, 2, `weft: cannot examine ./: is a directory`)
	s.assertDoctor("", append(executable("job", []byte("#!/bin/sh \x1b[2J\n")), "--its-flag"), 2, `UNKNOWN program .*is a script \(#!/bin/sh \\x1b\[2J\)`)
	s.assertDoctor("", executable("cut", []byte("\x7fELF\x02")), 1, `FAIL +program .*truncated or damaged`)
	s.assertDoctor("", executable("bare", []byte("true\n")), 1, `FAIL +program .*neither`)
	require.NoError(t, syscall.Mkfifo(s.path("fifo"), 0o755))
	s.assertDoctor("", []string{"./fifo"}, 2, `weft: cannot examine ./fifo: it is not a regular file`)
	s.assertDoctor("", []string{"--libomp", "fifo"}, 2, `weft: cannot use fifo as libomp: it is not a regular file`)
	s.assertDoctor("", []string{"go"}, 2, `UNKNOWN Go +it does not import`)

	// Debian has no Kokkos without libdl, so this has only the text that one would.
	s.assertDoctor("", []string{s.compileText(`const char *text = "Kokkos::initialize"; int main(void) {}`)}, 1, `FAIL +Kokkos .*Kokkos_ENABLE_LIBDL`)
	s.assertDoctor("", []string{s.compileText(`int main(void) {}`, "-Wl,-dynamic-linker,/bin/true")}, 2, `UNKNOWN program .*not this system's`)

	library := s.unsafeLibrary()
	program := s.compile("gcc", "print_run.c", library)
	s.assertDoctor("", []string{library}, 1, `FAIL +program .*is a library`)
	require.NoError(t, os.Remove(library))
	s.assertDoctor("", []string{program}, 1, `FAIL +program .*unsafe: cannot open.*LD_LIBRARY_PATH`)

	content, err := os.ReadFile(s.compileText(`int main(void) {}`))
	require.NoError(t, err)
	s.assertDoctor("", executable("newer", bytes.ReplaceAll(content, []byte("GLIBC_2."), []byte("GLIBC_9."))), 1, `FAIL +program .*GLIBC_9.* not found.*newer library`)
	setuid := []string{"su"}
	if os.Getuid() == 0 {
		setuid = executable("setuid", content)
		require.NoError(t, os.Chown(s.path("setuid"), 1, 1))
		require.NoError(t, os.Chmod(s.path("setuid"), 0o755|os.ModeSetuid))
	}
	s.assertDoctor("", setuid, 1, `FAIL +program .*is setuid`)
	content[18] = 21 // e_machine
	s.assertDoctor("", executable("foreign", content), 1, `FAIL +program .*is for EM_PPC64`)
}

func TestDoctorRunsNoCodeOfTheProgram(t *testing.T) {
	s := newShell(t)
	const constructor = "#include <stdio.h>\n__attribute__((constructor)) static void early(void) { fopen(\"ran\", \"w\"); }\n"
	s.write("early.c", []byte(constructor))
	library := s.compile("gcc", "unsafe.c", "-DTARGET", "-shared", "-fPIC", s.path("early.c"))
	program := s.compile("gcc", "print_run.c", s.path("early.c"), "-Wl,--no-as-needed", "-lgomp", library)
	s.assertDoctor("", []string{program}, 0, `ok +OpenMP +runs on`)
	auditor := native.Build(t, "gcc", "auditor", "-shared", "-fPIC", s.path("early.c"))
	for _, flag := range []string{"--audit", "--depaudit"} {
		s.assertDoctor("", []string{s.compileText(`int main(void) {}`, "-Wl,"+flag+","+auditor)}, 2, `UNKNOWN program .*audit library`)
	}
	assert.NoFileExists(t, s.path("ran"))
	s.run(program)
	assert.FileExists(t, s.path("ran"))
}
