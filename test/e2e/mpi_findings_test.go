//go:build linux

package e2e

import (
	"bufio"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report/model"
)

const plantedMPI = planted + "mpi.c"

var realMPIs = []mpiLibrary{mpich, openMPI}

// A loaded machine can keep a rank off its core for long enough to change what a run shows.
// That is no fault of the report's, so a problem gets several runs.
const runsOfAProblem = 4

// inSomeRun requires a check to pass once. It reports the failures of the last run.
func (s *mpiShell) inSomeRun(check func(t assert.TestingT)) {
	s.Helper()
	for range runsOfAProblem - 1 {
		var trial failures
		check(&trial)
		if trial == 0 {
			return
		}
	}
	check(s)
}

type failures int

func (f *failures) Errorf(string, ...any) { *f++ }

// findingsOfPlanted returns the cost that the program measured, too.
func (s *mpiShell) findingsOfPlanted(ranks int, command ...string) (_ []model.Finding, measured float64) {
	out := s.record(append([]string{"--buffer", "64MiB"}, s.launcher(ranks, command...)...)...)
	require.Zero(s, out.status, out.stderr)
	measured, err := strconv.ParseFloat(strings.TrimSpace(out.stdout), 64)
	require.NoError(s, err)
	return s.wholeReport().Findings, measured
}

func TestPlantedWaitsInMPI(t *testing.T) {
	forMPIs(t, realMPIs, func(s *mpiShell) {
		program := s.buildMPI(plantedMPI)
		for _, c := range []struct {
			problem, kind          string
			ranks, cause, findings int
		}{
			{"late_sender", model.LateSender, 2, 1, 1},
			{"late_receiver", model.LateReceiver, 2, 1, 1},
			{"collective_wait", model.CollectiveWait, 3, 1, 1},
			{"chain", model.LateSender, 3, 2, 2},
		} {
			line := s.lineOf(plantedMPI, c.problem)
			s.inSomeRun(func(t assert.TestingT) {
				findings, measured := s.findingsOfPlanted(c.ranks, program, c.problem)
				assert.Len(t, findings, c.findings, c.problem)
				for _, f := range findings {
					assert.Equal(t, c.kind, f.Kind, c.problem)
					assert.Equal(t, &c.cause, f.Rank, c.problem)
					assert.InEpsilon(t, measured, float64(f.Cost), 0.1, c.problem)
				}
				assert.True(t, slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Line == line }), "%+v", findings)
			})
			s.inSomeRun(func(t assert.TestingT) {
				findings, _ := s.findingsOfPlanted(c.ranks, program, c.problem, "fixed")
				assert.Empty(t, findings, c.problem)
			})
		}
	})
}

func TestPlantedTinyMessages(t *testing.T) {
	forMPIs(t, realMPIs, func(s *mpiShell) {
		program := s.buildMPI(plantedMPI)
		s.inSomeRun(func(t assert.TestingT) {
			findings, measured := s.findingsOfPlanted(1, program, "tiny_messages")
			if assert.Len(t, findings, 1) {
				assert.Equal(t, "tiny_work", findings[0].Kind)
				assert.Equal(t, s.lineOf(plantedMPI, "tiny_messages"), findings[0].Line)
				assert.InEpsilon(t, measured, float64(findings[0].Cost), 0.5)
			}
		})
		findings, _ := s.findingsOfPlanted(1, program, "tiny_messages", "fixed")
		assert.Empty(s, findings)
	})
}

func TestAPlantedDeadlock(t *testing.T) {
	forMPIs(t, realMPIs, func(s *mpiShell) {
		program := s.buildMPI(plantedMPI)
		launcher := s.command(s.mpirun(), s.launcher(3, weftPath, "record", "-o", rankTraces+"/%r.weft", program, "deadlock")[1:]...)
		stdout, err := launcher.StdoutPipe()
		require.NoError(s, err)
		require.NoError(s, launcher.Start())
		s.expectLine(bufio.NewReader(stdout), "ready")
		time.Sleep(time.Second)
		// The files lack their end so far, as they do for good if the recorders are killed too.
		const told, patience = "deadlock: 2 ranks were each waiting for the next: 0 -> 1 -> 0", 20 * time.Second
		assert.Eventually(s, func() bool { return strings.Contains(s.weft("report", rankTraces).stdout, told) }, patience, 100*time.Millisecond)
		require.NoError(s, launcher.Process.Signal(syscall.SIGTERM))
		_ = launcher.Wait() // its status depends on the launcher

		c := s.reportOf(rankTraces).Communication
		require.NotNil(s, c.Ending)
		assert.Equal(s, model.Deadlock, c.Ending.Kind)
		assert.Equal(s, []int{0, 1}, c.Ending.Cycle)
		var where []string
		for _, stuck := range c.Stuck {
			where = append(where, stuck.Call.Name+" for "+stuck.WaitingFor)
		}
		require.GreaterOrEqual(s, len(where), 2)
		assert.Equal(s, []string{"MPI_Recv for 1", "MPI_Recv for 0"}, where[:2])
		assert.Subset(s, []string{"MPI_Finalize for 0-1"}, where[2:], "a library may let rank 2 go")
		assert.Equal(s, s.lineOf(plantedMPI, "deadlock"), c.Stuck[0].Call.Line)

		require.Zero(s, s.recordJob(3, program, "deadlock", "fixed").status)
		assert.Nil(s, s.wholeReport().Communication.Ending)
	})
}

func TestTheSlowRankIsTheOneThatOthersWaitFor(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich}, func(s *mpiShell) {
		program := s.buildMPI("slow_outside_openmp.c", "-fopenmp")
		out := s.recordRanks(2, program)
		require.Zero(s, out.status, out.stderr)
		whole := s.reportOf(rankTraces)
		require.NotNil(s, whole.Job.Slow)
		assert.Zero(s, whole.Job.Slow.SlowestRank)
		assert.Equal(s, new(0), whole.Findings[0].Rank)
		assert.Contains(s, whole.Findings[0].Remedy, "run that code in parallel", "the serial code is the same fault")

		e := whole.Efficiency
		assert.Equal(s, []int{2, 2}, []int{e.Threads, e.MPI.Ranks})
		assert.InDelta(s, e.MPI.Parallel*e.LoadBalance*e.Serial*e.Synchronisation, e.Parallel, 1e-9)
		assert.Equal(s, s.reportOf(rankTraces+"/1.weft").Threads, whole.Threads[2:])
	})
}
