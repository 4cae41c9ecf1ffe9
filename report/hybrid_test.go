package report_test

// Time in MPI is no work of the program's, in any of the analyses of threads and spans.

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

var (
	mpiInit = sortOf(mpi.Stream, stream.Function, mpi.Init, stream.Overhead)
	mpiWait = sortOf(mpi.Stream, stream.Function, mpi.Wait, stream.Sleep)
	mpiTest = sortOf(mpi.Stream, stream.Function, mpi.Test, stream.Sleep)
	mpiSend = sortOf(mpi.Stream, stream.Function, mpi.Send, stream.Overhead)
)

// forCalls runs a test with a call that blocks, and with one that does not.
func forCalls(t *testing.T, test func(t *testing.T, call sort)) {
	for _, call := range []sort{mpiWait, mpiSend} {
		t.Run(call.Kind.String(), func(t *testing.T) { test(t, call) })
	}
}

func threadEfficiency(t *testing.T, r *report.Result) float64 {
	require.NotNil(t, r.Efficiency)
	return r.Efficiency.LoadBalance * r.Efficiency.Serial * r.Efficiency.Synchronisation
}

// ofThreads leaves out the finding for the time in the calls themselves.
func ofThreads(r *report.Result) []model.Finding {
	return slices.DeleteFunc(r.Findings, func(f model.Finding) bool { return f.Kind == model.LossTransfer })
}

func TestMPIByOneThreadOfATeamIsNoFault(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		for _, inSingle := range []bool{false, true} {
			s := threads()
			s.openMP(func() time.Duration {
				return s.team("step", 0, func() (at time.Duration) {
					for range 1200 {
						at = s.meet("work", at+ms, at+ms)
						end := func(time.Duration) {}
						if inSingle {
							end = s.open(single, "exchange", 2, at, s.newID(), 0)
						}
						s.span(call, "MPI_X", 2, at, at+ms)
						end(at + ms)
						at = s.meet("exchange", at, at+ms)
					}
					return at
				})
			})
			r := s.result()
			assert.Empty(t, ofThreads(r))
			assert.Empty(t, r.Blame)
			assert.InDelta(t, 1, threadEfficiency(t, r), 1e-9)
			assert.Equal(t, 1200*ms, r.Threads[1].Work)
			assert.Equal(t, 1200*ms, rowOf(t, r, "parallel", "step").InMPI)
		}
	})
}

func TestAThreadInMPICannotTakeAShare(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		for work, want := range map[time.Duration][]found{100 * ms: nil, 300 * ms: {{"imbalance", "step", 100 * ms}}} {
			s := threads()
			s.openMP(func() time.Duration {
				return s.team("step", 0, func() time.Duration {
					s.span(call, "MPI_X", 1, 0, 100*ms)
					return s.meet("step", 100*ms, work)
				})
			})
			assert.Equal(t, want, findingsOf(s.result()))
		}
	})
}

func TestMPIBetweenRegionsIsNoSerialCode(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		s := threads()
		s.openMP(func() time.Duration {
			at := s.share("before", 0, 100*ms, 100*ms)
			end := s.open(region, "halo", 1, at, s.newID(), 0)
			s.span(call, "MPI_X", 1, at, at+time.Second)
			end(at + time.Second)
			s.span(call, "MPI_X", 1, at+time.Second, at+2*time.Second)
			return s.share("after", at+2*time.Second+400*ms, 100*ms, 100*ms)
		})
		r := s.result()
		assert.Equal(t, []found{{"serial", "before", 200 * ms}}, findingsOf(r))
		assert.InDelta(t, 800.0/1200, threadEfficiency(t, r), 1e-9)
	})
}

func TestStartUpCountsFromTheEndOfMPIInit(t *testing.T) {
	const launch, connect, read = 300 * ms, time.Second, 400 * ms
	for _, openMPIsFirst := range []bool{false, true} {
		s := threads()
		begin, want := launch+connect+read, found{"serial", "initial task", read / 2}
		if openMPIsFirst {
			begin, want.name = launch, "solve"
		}
		end := s.open(initialTask, "initial task", 1, begin, s.newID(), 0)
		s.span(mpiInit, "MPI_Init", 1, launch, launch+connect-1)
		end(s.share("solve", launch+connect+read, 100*ms, 100*ms))
		assert.Equal(t, []found{want}, findingsOf(s.result()))
	}
}

func TestAPoolThatWaitsForMPIHasNoSerialCode(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		s := threads()
		s.span(job, "work", 1, 0, 100*ms)
		s.span(job, "work", 2, 0, 100*ms)
		s.span(starving, "idle", 2, 100*ms, time.Second)
		s.span(call, "MPI_X", 1, 100*ms, time.Second)
		r := s.result()
		assert.Empty(t, r.Blame)
		assert.InDelta(t, 1, threadEfficiency(t, r), 1e-9)
	})
}

// steps has twenty of 10 ms and a call of 1 ms, but for one.
func steps(call sort, slowWork, slowCall time.Duration) *script {
	s := threads()
	var at time.Duration
	for i := range 20 {
		work, inCall := 10*ms, ms
		if i == 7 {
			work, inCall = slowWork, slowCall
		}
		end := s.open(region, "step", 1, at, s.newID(), 0)
		s.span(call, "MPI_X", 1, at+work, at+work+inCall)
		at += work + inCall
		end(at)
	}
	return s
}

func TestASpanThatWaitedInMPIIsNoOutlier(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		assert.Empty(t, ofThreads(steps(call, 10*ms, time.Second).result()))
		findings := ofThreads(steps(call, 510*ms, time.Second).result())
		require.Len(t, findings, 1)
		assert.InEpsilon(t, 500*ms, findings[0].Cost, 0.01)
	})
}

func TestTimeInMPIIsNoRegression(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		run := func(work, inCall time.Duration) *report.Result {
			s := threads()
			end := s.open(region, "step", 1, 0, s.newID(), 0)
			s.span(call, "MPI_X", 1, work, work+inCall)
			end(work + inCall)
			return s.result()
		}
		before := run(time.Second, time.Second)
		assert.Equal(t, []string{"the wall time"}, report.Diff(before, run(time.Second, 2*time.Second)).Regressions(0.1))
		assert.Len(t, report.Diff(before, run(2*time.Second, time.Second)).Regressions(0.1), 2)
	})
}

func TestEveryCallOfARunOfPollsIsCounted(t *testing.T) {
	s := threads()
	s.span(mpiTest, "MPI_Test", 1, 0, ms, mpi.KeyCalls.Uint(1000))
	s.span(mpiTest, "MPI_Test", 1, ms, ms+50*us)
	s.span(mpiTest, "MPI_Test", 1, 2*ms, 2*ms+200*us, mpi.KeyCalls.Uint(100))
	r := s.result()
	row := rowOf(t, r, "test", "MPI_Test")
	assert.Equal(t, []uint64{1101, 1101}, []uint64{row.Count, r.TopDown[0].Count})
	assert.Equal(t, []time.Duration{1250 * us, us, 50 * us}, []time.Duration{row.Total, row.Min, row.Max})
	assert.InEpsilon(t, us, row.P50, 0.01)
	assert.InEpsilon(t, 2*us, row.P99, 0.01)
}

func TestARankIsSlowOnlyIfThatMatters(t *testing.T) {
	for length, isSlow := range map[time.Duration]bool{1001 * ms: false, 1100 * ms: false, 1500 * ms: true} {
		s := threads()
		for rank, length := range []time.Duration{time.Second, length} {
			s.process = &stream.Process{PID: rank, Ranked: true, Rank: rank, Ranks: 2}
			s.span(kernel, "x", 1, 0, length)
		}
		r := s.result()
		if !isSlow {
			assert.Nil(t, r.Job.Slow)
			assert.NotContains(t, textOf(t, r, 0), "slowest")
			continue
		}
		assert.Contains(t, textOf(t, r, 0), "the slowest is rank 1:")
		assert.Equal(t, new(1), r.Findings[0].Rank)
	}
}

func TestARankThatEndedEarlyDoesNotMoveAnothersStart(t *testing.T) {
	workOfLastRank := func(ranks ...int) time.Duration {
		s := threads()
		for _, rank := range ranks {
			s.process = &stream.Process{PID: rank, Ranked: true, Rank: rank, Ranks: 2, Ended: rank == 0, RecordedUntil: 3 * time.Second}
			s.span(kernel, "x", 1, time.Duration(2*rank)*time.Second, time.Duration(2*rank+1)*time.Second)
		}
		return s.result().Threads[len(ranks)-1].Work
	}
	assert.Equal(t, workOfLastRank(1), workOfLastRank(0, 1))
}

func TestAPauseOfMPIIsNoSerialCode(t *testing.T) {
	s := threads()
	s.openMP(func() time.Duration {
		s.span(sortOf(mpi.Stream, stream.Region, mpi.Paused, stream.Background), "paused", 1, 100*ms, 2*time.Second)
		s.share("first", time.Second, 100*ms, 100*ms)
		return s.share("second", 2400*ms, 100*ms, 100*ms)
	})
	r := s.result()
	require.Len(t, r.Blame, 2)
	assert.Equal(t, []time.Duration{400 * ms, 100 * ms}, []time.Duration{r.Blame[0].Ran, r.Blame[1].Ran})
}

func TestAThreadThatMayBeInMPIDuringAPauseIsNotBlamed(t *testing.T) {
	for _, inSingle := range []bool{false, true} {
		s := threads()
		s.openMP(func() time.Duration {
			s.span(mpiInit, "MPI_Init", 1, 0, 0)
			resume := s.open(sortOf(mpi.Stream, stream.Region, mpi.Paused, stream.Background), "paused", 1, 0, s.newID(), 0)
			defer resume(time.Second)
			return s.team("step", 0, func() time.Duration {
				if inSingle {
					s.span(single, "exchange", 2, 0, time.Second)
					return s.meet("step", 0, time.Second)
				}
				return s.meet("step", time.Second, 0)
			})
		})
		r := s.result()
		assert.Empty(t, r.Findings)
		assert.Contains(t, textOf(t, r, 10), "note: the recording of MPI was paused for 1.00 s")
	}
}
