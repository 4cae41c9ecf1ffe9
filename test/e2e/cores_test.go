//go:build linux

package e2e

// These programs count their work in CPU time. So what they must show is the same on a busy machine.

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report/model"
)

const coresSource = "cores.c"

// oneCPU returns one of those that the tests may use, of which there must be several.
func (s *shell) oneCPU() string {
	var allowed unix.CPUSet
	require.NoError(s, unix.SchedGetaffinity(0, &allowed))
	require.Greater(s, allowed.Count(), 1)
	cpu := 0
	for !allowed.IsSet(cpu) {
		cpu++
	}
	return strconv.Itoa(cpu)
}

func (s *shell) reportUnder(wrapper []string, command ...string) table {
	s.Helper()
	out := s.weftUnder(wrapper, append([]string{"record", "-o", trace}, command...)...)
	require.Zero(s, out.status, out.stderr)
	return s.wholeReport()
}

// faults returns the kind and the line of each finding.
func (t table) faults() (all []string) {
	for _, f := range t.Findings {
		all = append(all, f.Kind+" at "+strconv.Itoa(f.Line))
	}
	return all
}

func (s *shell) onlyFault(kind, comment string) []string {
	return []string{kind + " at " + strconv.Itoa(s.lineOf(coresSource, comment))}
}

func withTwoThreads(t *testing.T, test func(s *shell, wrapper []string, program string)) {
	withAndWithoutPerf(t, func(s *shell, wrapper []string) {
		s.env = append(s.env, "OMP_NUM_THREADS=2")
		test(s, wrapper, s.compile("gcc", coresSource, "-pthread"))
	})
}

func TestATeamOnOneCoreIsOversubscribed(t *testing.T) {
	withTwoThreads(t, func(s *shell, wrapper []string, program string) {
		cpu := s.oneCPU()
		r := s.reportUnder(wrapper, "taskset", "-c", cpu, program, "even")
		require.Equal(s, s.onlyFault("oversubscription", "step"), r.faults())
		assert.Contains(s, r.Findings[0].Message, "2 threads took turns on CPU "+cpu+", to which they were bound")
		assert.InEpsilon(s, r.Wall/2, r.Findings[0].Cost, 0.5)
		require.Len(s, r.Threads, 2)
		for _, thread := range r.Threads {
			assert.Equal(s, cpu, thread.Scheduling.CPUs)
			assert.InEpsilon(s, 200*time.Millisecond, thread.Scheduling.Running, 0.5)
		}

		assert.Empty(s, s.reportUnder(wrapper, program, "even").Findings)
	})
}

func TestImbalanceIsFoundBesideOtherPrograms(t *testing.T) {
	withTwoThreads(t, func(s *shell, wrapper []string, program string) {
		rival := s.command(program, "even")
		require.NoError(s, rival.Start())
		r := s.reportUnder(wrapper, program, "uneven")
		require.NoError(s, rival.Wait())
		require.Equal(s, s.onlyFault("imbalance", "step"), r.faults())
		assert.InDelta(s, 200*time.Millisecond, r.Findings[0].Cost, float64(150*time.Millisecond))
	})
}

func TestCodeBesideAPlainThreadIsNotSerial(t *testing.T) {
	withTwoThreads(t, func(s *shell, wrapper []string, program string) {
		r := s.reportUnder(wrapper, program, "together")
		assert.Empty(s, r.Findings)
		require.Len(s, r.Threads, 3)
		assert.Greater(s, r.Threads[2].Work, 300*time.Millisecond)

		r = s.reportUnder(wrapper, program, "alone")
		require.Len(s, r.Findings, 1)
		assert.Equal(s, "serial", r.Findings[0].Kind)
		assert.InEpsilon(s, 200*time.Millisecond, r.Findings[0].Cost, 0.5)
	})
}

func TestWithoutSamplingAPlainThreadIsUnseen(t *testing.T) {
	s := newShell(t, "OMP_NUM_THREADS=2")
	require.Zero(t, s.record("--sample", "off", s.compile("gcc", coresSource, "-pthread"), "together").status)
	text := s.weft("report", "--view", "findings,blame", trace).stdout
	assert.Contains(t, text, "any other threads are unseen")
	assert.NotRegexp(t, "alone|idled", text)
}

func TestTheKernelsTimeIsReportedWithItsRegion(t *testing.T) {
	withTwoThreads(t, func(s *shell, wrapper []string, program string) {
		for scene, kind := range map[string]string{"reads": "system_time", "faults": "page_faults"} {
			assert.Equal(s, s.onlyFault(kind, "kernel"), s.reportUnder(wrapper, program, scene).faults())
		}
	})
}

func TestOpenBLASsThreadsWorkOnlyWhileTheyMultiply(t *testing.T) {
	s := newShell(t, "OPENBLAS_NUM_THREADS=2", "OPENBLAS_THREAD_TIMEOUT=30") // they spin for 2^30 cycles
	python := native.Tool(t, "lammps/bin/python")
	worker := func(script string) model.Thread {
		r := s.reportUnder(nil, "--sample", "999", python, "-c", "import numpy, time\n"+script)
		require.Len(t, r.Threads, 2)
		return r.Threads[1]
	}
	busy := worker("a = numpy.ones((2000, 2000))\nwhile time.process_time() < 2: a @ a")
	assert.Greater(t, busy.Work, busy.Wait)
	spinning := worker("a = numpy.ones((128, 128))\nend = time.process_time() + 0.3\nwhile time.process_time() < end: a @ a; time.sleep(0.1)")
	assert.Less(t, spinning.Work, spinning.Wait/2)
}

func TestRanksInTheirOwnFilesThatShareACore(t *testing.T) {
	forMPIs(t, realMPIs, func(s *mpiShell) {
		cpu := s.oneCPU()
		out := s.recordRanks(2, "taskset", "-c", cpu, s.buildMPI(coresSource, "-DRANKS", "-Wno-unknown-pragmas"), "even")
		require.Zero(s, out.status, out.stderr)
		r := s.reportOf(rankTraces)
		require.Equal(s, []string{"oversubscription at 0"}, r.faults())
		assert.Contains(s, r.Findings[0].Message, "of ranks 0-1 took turns on CPU "+cpu)
		assert.Nil(s, r.Job.Slow)
	})
}

func TestTheDefaultBindingOfMpirunIsTooNarrowForATeam(t *testing.T) {
	forMPIs(t, []mpiLibrary{openMPI}, func(s *mpiShell) {
		program := s.buildMPI(coresSource, "-DRANKS", "-fopenmp")
		// A core may have two hardware threads.
		s.env = append(slices.DeleteFunc(s.env, func(setting string) bool {
			return setting == "PRTE_MCA_hwloc_default_binding_policy=none"
		}), "OMP_NUM_THREADS=2", "PRTE_MCA_rmaps_default_mapping_policy=hwthread:hwtcpus")
		require.Zero(s, s.recordJob(1, program, "even").status)
		r := s.wholeReport()
		require.Contains(s, r.faults(), s.onlyFault("oversubscription", "step")[0])
		assert.Contains(s, r.Findings[0].Message, "2 threads of rank 0 took turns on CPU")
		assert.Contains(s, r.Findings[0].Remedy, "--bind-to none")
	})
}
