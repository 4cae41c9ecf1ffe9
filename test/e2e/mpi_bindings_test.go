//go:build linux

// These tests are of how the calls of real MPI programs get to the probe, whatever their language and their other tools.
package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

var nativeMPIs = []mpiLibrary{mpich, openMPI}

// exchangeCalls is how often a rank of bindings/exchange.* calls each function.
var exchangeCalls = map[string]int{
	"MPI_Init": 1, "MPI_Irecv": 3, "MPI_Send": 3, "MPI_Wait": 3, "MPI_Sendrecv": 1, "MPI_Allreduce": 1,
	"MPI_File_open": 1, "MPI_File_close": 1, "MPI_Barrier": 1, "MPI_Finalize": 1,
}

var exchanged = outcome{stdout: "11 10 21\n"}

// siteOf returns a function's name with the line of a file in bindings that calls it.
func (s *shell) siteOf(source, function string) string {
	return fmt.Sprintf("%s %s:%d", function, source, s.lineOf("bindings/"+source, function))
}

func (s *shell) exchangeSites(source string, ranks int) map[string]int {
	sites := make(map[string]int)
	for function, count := range exchangeCalls {
		sites[s.siteOf(source, function)] = ranks * count
	}
	return sites
}

// mpiSites counts a trace's calls as siteOf names them.
func (s *shell) mpiSites(path string) map[string]int {
	sites := make(map[string]int)
	for _, row := range s.reportOf(path).Spans {
		if row.Stream == "mpi" && row.Kind != "paused" {
			sites[fmt.Sprintf("%s %s:%d", row.Name, filepath.Base(row.File), row.Line)] += int(row.Count)
		}
	}
	return sites
}

func byFunction(sites map[string]int) map[string]int {
	functions := make(map[string]int)
	for site, count := range sites {
		function, _, _ := strings.Cut(site, " ")
		functions[strings.TrimSuffix(function, "_c")] += count
	}
	return functions
}

func TestMPIFromCAndCPlusPlus(t *testing.T) {
	forMPIs(t, everyMPI, func(s *mpiShell) {
		want := s.exchangeSites("exchange.c", 2)
		program := s.buildMPI("bindings/exchange.c")
		require.Equal(s, exchanged, s.recordJob(2, program))
		assert.Equal(s, want, s.mpiSites(trace))
		s.assertDoctor("", []string{program}, 0, `ok +MPI +runs on /.*, which has .* ABI\nok +lines`)

		cpp := native.Build(s, "g++", "cpp", append([]string{"-O2", "-g", "-no-pie", "-fno-plt", "-DMPICH_SKIP_MPICXX", "testdata/bindings/exchange.c"}, s.mpiFlags()...)...)
		require.Equal(s, exchanged, s.recordRanks(2, "--only", "mpi", cpp).own())
		assert.Equal(s, want, s.mpiSites(rankTraces))
	})
}

func TestAnMPICallIsPlacedInTheFunctionThatMadeIt(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		if runtime.GOARCH != "amd64" {
			s.Skip("jumps are followed only on amd64")
		}
		require.Equal(s, outcome{}, s.recordJob(1, s.buildMPI("bindings/callers.c")))
		assert.Contains(s, s.mpiSites(trace), s.siteOf("callers.c", "MPI_Barrier"))

		require.Equal(s, outcome{}, s.recordJob(1, s.buildMPI("bindings/callers.c", "-g0")))
		var titles []string
		for _, row := range s.report().Spans {
			titles = append(titles, row.Title())
		}
		assert.ElementsMatch(s, []string{"MPI_Init in main", "MPI_Barrier in meet", "MPI_Finalize in main"}, titles)
	})
}

func TestMPIFromFortran(t *testing.T) {
	native.Tool(t, "gfortran")
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		for _, binding := range []string{"INCLUDE", "MODULE", "F08"} {
			program := s.buildMPI("bindings/exchange.F90", "-D"+binding, "-ffree-line-length-none", "-Wno-unused-parameter")
			require.Equal(s, exchanged, s.recordJob(2, program), binding)
			assert.Equal(s, s.exchangeSites("exchange.F90", 2), s.mpiSites(trace), binding)
		}
	})
}

func TestMPIFromPython(t *testing.T) {
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		python := native.Tool(s, "mpi4py-"+s.mpi.tool+"/bin/python")
		script, err := filepath.Abs("testdata/bindings/exchange.py")
		require.NoError(s, err)
		require.Equal(s, exchanged, s.record(filepath.Join(filepath.Dir(python), "mpirun"), "-n", "2", python, script))
		want := byFunction(s.exchangeSites("exchange.c", 2))
		want["MPI_Init_thread"] = want["MPI_Init"]
		delete(want, "MPI_Init")
		assert.Equal(s, want, byFunction(s.mpiSites(trace)))
	})
}

func TestAJobCompletesWithOnlySomeRanksTraced(t *testing.T) {
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		program := s.buildMPI("bindings/exchange.c")
		require.Equal(s, exchanged, s.runRanks(1, program, ":", "-n", "1", weftPath, "record", "-o", "%r.weft", program))
		assert.Equal(s, s.exchangeSites("exchange.c", 1), s.mpiSites("1.weft"))
	})
}

func TestARecordingOfMPIInsideAnother(t *testing.T) {
	s := newShell(t).using(mpich)
	const script = `test "$PMI_RANK" = 0 && left_out=mpi || left_out=ompt; exec "$0" record -o %r.weft --exclude $left_out "$1"`
	require.Equal(t, exchanged, s.recordJob(2, "sh", "-c", script, weftPath, s.buildMPI("bindings/exchange.c")).own())
	assert.Empty(t, s.mpiSites(trace))
	assert.Empty(t, s.mpiSites("0.weft"))
	assert.Equal(t, s.exchangeSites("exchange.c", 1), s.mpiSites("1.weft"))
}

func TestAnotherPMPIToolSeesWhatItSeesUntraced(t *testing.T) {
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		const first, last = `LD_PRELOAD="$0:$LD_PRELOAD" exec "$1"`, `LD_PRELOAD="$LD_PRELOAD:$0" exec "$1"`
		counted := outcome{stdout: exchanged.stdout + "tool: 6 3 3 0\n"}
		tool, plain := s.buildMPI("bindings/tool.c", "-D_GNU_SOURCE", "-shared", "-fPIC"), s.buildMPI("bindings/exchange.c")
		want := s.exchangeSites("exchange.c", 2)
		want[s.siteOf("tool.c", "MPI_Reduce")] = 2
		for how, command := range map[string][]string{
			"linked": {s.buildMPI("bindings/exchange.c", tool)}, "preloaded first": {"sh", "-c", first, tool, plain}, "preloaded last": {"sh", "-c", last, tool, plain},
		} {
			require.Equal(s, counted, s.recordJob(2, command...), how)
			assert.Equal(s, want, s.mpiSites(trace), how)
		}

		linkedIn := s.buildMPI("bindings/exchange.c", "-D_GNU_SOURCE", "testdata/bindings/tool.c")
		require.Equal(s, counted, s.recordJob(2, linkedIn))
		assert.Equal(s, byFunction(want), byFunction(s.mpiSites(trace)))
		s.assertDoctor("", []string{linkedIn}, 0, `note +MPI +it has a PMPI tool linked in`)

		require.Equal(s, outcome{stdout: "off 0.25 1 2 3 4 5 6\non\ntool: 0 0 0 0\n"}, s.recordJob(1, s.buildMPI("bindings/controls.c", tool)))
		sites := s.mpiSites(trace)
		maps.DeleteFunc(sites, func(site string, _ int) bool { return !strings.HasPrefix(site, "MPI_Barrier") })
		assert.Equal(s, map[string]int{s.siteOf("controls.c", "MPI_Barrier"): 1}, sites)
	})
}

func TestAProgramFindsOnlyTheFunctionsThatItsMPIHas(t *testing.T) {
	largeCounts := map[string]string{mpich.name: "1 1 0 1 libmpi.so.12", openMPI.name: "0 1 1 1 nowhere"}
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		program := s.buildMPI("bindings/curious.c", "-D_GNU_SOURCE", "-Wl,--no-as-needed")
		plain := s.run(program)
		require.Contains(s, plain.stdout, "MPI_Send_c: "+largeCounts[s.mpi.name])
		out := s.record(program)
		assert.Equal(s, plain, out.own())
		assert.Contains(s, out.stderr, "curious made no call of an MPI that weft knows")
	})
}

func TestErrorHandlersThatNeverReturn(t *testing.T) {
	forMPIs(t, nativeMPIs, func(s *mpiShell) {
		program := s.buildMPI("bindings/escapes.cpp", "-DMPICH_SKIP_MPICXX")
		require.Equal(s, outcome{stdout: "jumped 0\nthrown 0\ncallback 0\n"}, s.recordJob(1, program))
		sites := s.mpiSites(trace)
		assert.Subset(s, sites, map[string]int{
			s.siteOf("escapes.cpp", "MPI_Send"): 1, s.siteOf("escapes.cpp", "MPI_Ssend"): 1, s.siteOf("escapes.cpp", "MPI_Barrier"): 2,
		})
		assert.Subset(s, byFunction(sites), map[string]int{"MPI_Barrier": 2, "MPI_Comm_free": 1, "MPI_Finalize": 1})
	})
}
