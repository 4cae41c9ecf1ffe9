//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/native"
)

// mpiSettings keep each MPI on this machine, and let it run more ranks than there are cores.
// MPICH is kept off libfabric, whose shared memory fails in MPI_Init when two ranks have PIDs of unequal length.
var mpiSettings = map[string][]string{
	"mpich": {"UCX_TLS=self,sm", "MPIR_CVAR_CH4_NETMOD=ucx", "HYDRA_IFACE=lo"},
	"openmpi": {
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,sm", "PRTE_MCA_plm=^ssh",
		"PRTE_MCA_hwloc_default_binding_policy=none", "OMPI_MCA_mpi_yield_when_idle=1",
	},
}

// mpiLibrary is an MPI that programs are built against.
type mpiLibrary struct {
	name    string
	tool    string   // the package that has it
	c       string   // its library for C
	fortran []string // those for Fortran, if it has any
	defines []string
}

var (
	mpich       = mpiLibrary{name: "mpich", tool: "mpich", c: "mpi", fortran: []string{"mpifort"}}
	openMPI     = mpiLibrary{name: "openmpi", tool: "openmpi", c: "mpi", fortran: []string{"mpi_usempif08", "mpi_usempi_ignore_tkr", "mpi_mpifh"}}
	standardMPI = mpiLibrary{name: "standard", tool: "mpich", c: "mpi_abi", defines: []string{"-DMPI_ABI"}}

	// everyMPI has a library of each ABI.
	everyMPI = []mpiLibrary{mpich, openMPI, standardMPI}
)

// mpiShell builds and runs programs of one MPI.
type mpiShell struct {
	*shell
	mpi  mpiLibrary
	home string
}

func (s *shell) using(mpi mpiLibrary) *mpiShell {
	s.env = append(s.env, mpiSettings[mpi.tool]...)
	return &mpiShell{s, mpi, native.Tool(s, mpi.tool)}
}

// forMPIs runs a test on each library.
func forMPIs(t *testing.T, libraries []mpiLibrary, test func(s *mpiShell)) {
	for _, mpi := range libraries {
		native.Tool(t, mpi.tool)
	}
	t.Parallel()
	for _, mpi := range libraries {
		t.Run(mpi.name, func(t *testing.T) { test(newShell(t).using(mpi)) })
	}
}

// mpiFlags are what the library's own compiler wrapper would add.
func (s *mpiShell) mpiFlags(libraries ...string) []string {
	flags := slices.Concat(s.mpi.defines, []string{"-isystem", s.home + "/include", "-Wl,--allow-shlib-undefined", "-Wl,-rpath," + s.home + "/lib"})
	for _, library := range append(slices.Clone(libraries), s.mpi.c) {
		flags = append(flags, s.home+"/lib/lib"+library+".so")
	}
	return flags
}

// buildMPI compiles a file of testdata in C, C++ or Fortran with GCC, and with debug information.
func (s *mpiShell) buildMPI(source string, flags ...string) string {
	s.Helper()
	compiler, added := "gcc", s.mpiFlags()
	switch filepath.Ext(source) {
	case ".cpp":
		compiler = "g++"
	case ".f90", ".F90":
		compiler, added = native.Tool(s, "gfortran/bin/gfortran"), append(s.mpiFlags(s.mpi.fortran...), "-I"+s.home+"/include", "-J"+s.TempDir())
	}
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	return native.Build(s, compiler, name, slices.Concat([]string{"-O2", "-g", "-pthread", "-I../../include", "testdata/" + source}, flags, added)...)
}

func (s *mpiShell) mpirun() string { return s.home + "/bin/mpirun" }

// launcher returns the words that start a command on some ranks.
func (s *mpiShell) launcher(ranks int, command ...string) []string {
	return append([]string{s.mpirun(), "-n", strconv.Itoa(ranks)}, command...)
}

// runRanks runs a job untraced.
func (s *mpiShell) runRanks(ranks int, command ...string) outcome {
	return s.run(s.mpirun(), s.launcher(ranks, command...)[1:]...)
}

// recordJob records a job with one recorder, into trace. Flags of weft's go to record, before launcher's words.
func (s *mpiShell) recordJob(ranks int, command ...string) outcome {
	return s.record(s.launcher(ranks, command...)...)
}

// rankTraces is the folder that recordRanks fills.
const rankTraces = "traces"

// recordRanks records a job with a recorder for each rank. It takes weft's flags, if any, and then the command.
func (s *mpiShell) recordRanks(ranks int, args ...string) outcome {
	return s.runRanks(ranks, append([]string{weftPath, "record", "-o", rankTraces + "/%r.weft"}, args...)...)
}

// withMPI returns a program that uses an MPI and LLVM's OpenMP, and its launcher.
func (s *shell) withMPI(mpi, source string) (program, mpirun string) {
	home := native.Tool(s, mpi)
	s.env = append(s.env, mpiSettings[mpi]...)
	program = s.compile(native.Clang, source, "-isystem", home+"/include", home+"/lib/libmpi.so", "-I../../include",
		"-Wl,--allow-shlib-undefined", "-Wl,-rpath,/usr/lib/llvm-19/lib:"+home+"/lib")
	return program, home + "/bin/mpirun"
}
