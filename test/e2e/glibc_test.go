//go:build linux

// These tests run programs under the loaders and C libraries of RHEL 7 and 8.

package e2e

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// oldSystem is a glibc with gcc 8.5 and its libgomp, as scripts/install-old-glibc installs them.
type oldSystem struct{ glibc, root, gcc, gccLibraries string }

func newOldSystem(t testing.TB, glibc string) oldSystem {
	return oldSystem{
		glibc:        glibc,
		root:         native.Tool(t, "glibc-"+glibc+"-amd64/x86_64-conda-linux-gnu/sysroot"),
		gcc:          native.Tool(t, "glibc-2.17-amd64/gcc"),
		gccLibraries: native.Tool(t, "glibc-2.17-amd64/lib"),
	}
}

// flags adds what has gcc build for the system, and its output start under the system's loader.
func (o oldSystem) flags(more ...string) []string {
	libraries := filepath.Join(o.root, "lib64")
	return append(more, "--sysroot="+o.root, "-Wl,-dynamic-linker,"+libraries+"/ld-linux-x86-64.so.2",
		"-Wl,--disable-new-dtags,-rpath,"+libraries+":"+o.gccLibraries)
}

func TestProbesThatAreBuiltOnAnOldSystem(t *testing.T) {
	t.Parallel()
	for _, glibc := range []string{"2.17", "2.28"} {
		t.Run("glibc "+glibc, func(t *testing.T) {
			s, old := newShell(t), newOldSystem(t, glibc)
			s.env = append(s.env, "CC="+old.gcc, "WEFT_CFLAGS=-Wall -Wextra -Werror --sysroot="+old.root, "WEFT_CACHE="+s.path("cache"))
			s.assertTracesOn(old, weftPath)
		})
	}
}

// assertTracesOn has a weft record through every probe, and through the dispatcher.
func (s *shell) assertTracesOn(old oldSystem, weft string) {
	record := func(args ...string) outcome { return s.run(weft, append([]string{"record", "-o", trace}, args...)...) }
	libomp := native.Tool(s, "libomp/lib/libomp.so")

	require.Zero(s, record("/bin/sh", "-c", ":").status) // which builds every probe, so that each run preloads them

	// The program has no libpthread, which the preloaded libraries must then do without.
	version := native.Build(s, old.gcc, "version", old.flags("testdata/glibc_version.c")...)
	assert.Equal(s, outcome{stdout: old.glibc + "\n"}, record(version).own())
	assert.Equal(s, outcome{stdout: old.glibc + "\n"}, record("--libomp", libomp, version).own())

	first, other := s.everyProbe(old.gcc, "first", 100, old.flags()...), s.everyProbe(old.gcc, "another", 200, old.flags("-Wl,--build-id")...)
	out := record(s.faulty(old.gcc, "reloads", old.flags("-fopenmp")...), "4", first, other)
	require.Equal(s, outcome{stdout: out.stdout, status: well.status}, out)
	s.assertEveryProbe(4, map[string]int{"first": 100, "another": 200})

	out = record(s.faulty(old.gcc, "crowd", old.flags()...), "forks", "5")
	assert.Equal(s, s.raised(out), s.marks())

	toy := s.toyMPI(old.gcc, old.flags()...)
	assert.Equal(s, outcome{stdout: toyListing}, record("/usr/bin/env", toy.listing, toy.user()).own())
	loaded := "n" + toy.shared("user.so", "toy_user.c", toy.libraries...)
	assert.Equal(s, outcome{stdout: toyListing}, record("/usr/bin/env", toy.listing, toy.build("loads", "loads.c", "-ldl"), loaded, "m").own())

	// The loader has a gap between its segments. Which libraries land there changes from run to run.
	const runs = 30
	regions := s.compile(old.gcc, "regions.c", old.flags()...)
	for runtime, flags := range map[string][]string{"GNU": nil, "LLVM": {"--libomp", libomp}} {
		out = record(slices.Concat(flags, []string{"--", "sh", "-ec", strings.Repeat(`"$0";`, runs), regions})...)
		require.Equal(s, outcome{stdout: strings.Repeat("20\n", runs)}, out.own(), out.stderr)
		assert.Equal(s, map[int]int{s.lineOf("regions.c", "region"): 10 * runs}, counts(s.wholeReport(), "parallel", line), runtime)
		assert.Equal(s, []string{runtime}, slices.Compact(s.runtimes()))
	}
}

// assertNeedOnlyGlibc217 checks what every library in a folder asks of the loader.
func (s *shell) assertNeedOnlyGlibc217(folder string) {
	libraries := s.files(folder + "/*.so*")
	require.Subset(s, libraries, []string{"libweft.so", "libweft-preload.so", "libweft-swap.so", "libweft-mpi.so", "libxptifw.so", "libxptifw.so.1"})
	allowed := append([]string{"libc.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}, libraries...)
	var versions []string
	for _, name := range libraries {
		library, err := elf.Open(filepath.Join(s.path(folder), name))
		require.NoError(s, err)
		s.Cleanup(func() { library.Close() })
		needed, err := library.ImportedLibraries()
		require.NoError(s, err)
		assert.Subset(s, allowed, needed, name)
		for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
			paths, err := library.DynString(tag)
			require.NoError(s, err)
			assert.Subset(s, []string{"$ORIGIN"}, paths, name)
		}
		symbols, err := library.DynamicSymbols()
		require.NoError(s, err)
		for _, symbol := range symbols {
			if symbol.Library != "" {
				minor, _, _ := strings.Cut(strings.TrimPrefix(symbol.Version, "GLIBC_2."), ".")
				version, err := strconv.Atoi(minor)
				assert.True(s, err == nil && version <= 17, "%s needs %s@%s", name, symbol.Name, symbol.Version)
				versions = append(versions, symbol.Version)
			}
		}
	}
	assert.Contains(s, versions, "GLIBC_2.17", "which clock_gettime has")
}

// These are built as scripts/dist builds them. The archive's own weft would take minutes to compile.
func TestTheProbesOfTheArchiveForArm64(t *testing.T) {
	const emulator = "qemu-aarch64"
	gcc, root := native.Tool(t, "glibc-2.17-arm64/gcc"), native.Tool(t, "glibc-2.17-arm64/aarch64-conda-linux-gnu/sysroot")
	s := newShell(t, "QEMU_LD_PREFIX="+root, "WEFT_CLOCK=system") // the emulated counter is not the host's
	native.Require(t, emulator)
	require.Equal(t, outcome{}, s.run("env", "CC="+gcc, "WEFT_CFLAGS=-Wall -Wextra -Werror", weftPath, "probes", "probes"))
	s.assertNeedOnlyGlibc217("probes")

	out := s.record("env", "WEFT_PROBE="+s.path("probes/libweft.so"), emulator, s.faulty(gcc, "crowd"), "in_turn", "20")
	require.Equal(t, well, out.own(), out.stderr)
	assert.Equal(t, map[string]int{"work": 20}, s.work())

	toy := s.toyMPI(gcc)
	assert.Equal(t, outcome{stdout: toyListing}, s.run(emulator, "-E", "LD_PRELOAD="+s.path("probes/libweft-mpi.so"), "-E", toy.listing, toy.user()))

	s.assertDoctor("WEFT_PROBES=probes", nil, 1, `FAIL +probes .*they are for arm64, not amd64`)
	s.assertDoctor("CC="+gcc, nil, 0, `ok +probes .*\nnote +C and C\+\+ +not tried.*builds programs for another machine`)
}

// The kernel is this machine's. Only its newer system calls are taken away.
func TestRecordingWithTheSystemCallsOfLinux317(t *testing.T) {
	s := newShell(t)
	oldKernel := native.Build(t, "gcc", "old_kernel", "testdata/old_kernel.c")
	out := s.run(oldKernel, weftPath, "record", "-o", trace, s.compile("gcc", "regions.c"))
	require.Equal(t, outcome{stdout: "20\n"}, out)
	assert.Equal(t, 10, s.wholeReport().count("parallel"))

	out = s.run(oldKernel, weftPath, "record", "-o", trace, s.crowd(), "forks", "5")
	assert.Equal(t, s.raised(out), s.marks())
}
