package report_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/adapter/sample"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// inTurns is ten even loops of 50 ms, in which the second thread gets a CPU only when the first is done.
func inTurns(s *schedule) (end time.Duration) {
	return s.steps(10, func(_ int, at time.Duration) time.Duration {
		s.queued(2, at, at+50*ms)
		return s.sleepyShare("even", at, 50*ms, 100*ms)
	})
}

func TestThreadsThatShareACoreAreNotImbalanced(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		r := s.on("0", inTurns(s), 1, 2)
		require.Equal(t, []found{{"oversubscription", "even", 500 * ms}}, findingsOf(r))
		assert.Equal(t, "2 threads took turns on CPU 0, to which they were bound; the host has 4", r.Findings[0].Message)
		assert.Contains(t, r.Findings[0].Remedy, "taskset")
		assert.Contains(t, r.Findings[0].Remedy, "OMP_NUM_THREADS")
		assert.Contains(t, textOf(t, r, 10), "50% on 2 threads = load balance 100% x serial 100% x synchronisation 50% (with scheduling 50%)\n"+
			"lost 500 ms: oversubscription 500 ms\n")

		s = newSchedule()
		end := s.steps(10, func(_ int, at time.Duration) time.Duration { return s.share("even", at, 50*ms, 50*ms) })
		r = s.on("0-1", end, 1, 2)
		assert.Empty(t, r.Findings)
		assert.NotContains(t, textOf(t, r, 10), "note:")
		assert.Equal(t, new(1.0), r.Efficiency.Scheduling)
	})
}

func TestCPUsThatOtherProgramsTookAreOnlyANote(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		r := s.on("0-1", inTurns(s), 1, 2)
		assert.Empty(t, r.Findings)
		assert.Equal(t, 500*ms, r.Displaced)
		assert.Contains(t, textOf(t, r, 10), "note: other programs, or weft's recorder, probably had the CPUs: that cost about 500 ms")
	})
}

func TestTrueImbalanceIsFoundOnABusyMachine(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		// The threads have 80 and 20 ms of work, which takes so many times as long.
		for _, load := range []time.Duration{2, 30} {
			s := newSchedule()
			end := s.steps(10, func(_ int, at time.Duration) time.Duration {
				s.queued(1, at, at+(load-1)*80*ms)
				s.queued(2, at, at+(load-1)*20*ms)
				return s.sleepyShare("uneven", at, load*80*ms, load*20*ms)
			})
			assert.Equal(t, []found{{"imbalance", "uneven", 300 * ms}}, findingsOf(s.on("0-3", end, 1, 2)), "a load of %d", load)
		}
	})
}

func TestAStepThatLostItsCPUIsNoOutlier(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		run := func(isPreempted bool) *report.Result {
			s := newSchedule()
			end := s.steps(40, func(i int, at time.Duration) time.Duration {
				if i != 20 {
					return s.share("step", at, 10*ms, 10*ms)
				}
				if isPreempted {
					s.queued(1, at+5*ms, at+305*ms)
					s.queued(2, at+5*ms, at+305*ms)
				}
				return s.share("step", at, 310*ms, 310*ms)
			})
			return s.on("0-3", end, 1, 2)
		}
		assert.Empty(t, run(true).Findings)
		assert.Equal(t, 310*ms, rowOf(t, run(true), "parallel", "step").Max, "spans keep their lengths")
		r := run(false)
		require.Len(t, r.Findings, 1)
		assert.Equal(t, "outlier", r.Findings[0].Kind)
	})
}

func TestALockWhoseHolderLostItsCPUIsNotContended(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		run := func(isPreempted bool) *report.Result {
			s := newSchedule()
			lock, lockWait := ompt.KeyWaitID.Uint(7), sortOf(ompt.Stream, stream.Wait, ompt.Critical, stream.Sleep)
			end := s.steps(10, func(i int, at time.Duration) time.Duration {
				if i != 5 {
					return s.share("region", at, 100*ms, 100*ms)
				}
				return s.team("region", at, func() time.Duration {
					s.span(critical, "update", 1, at+20*ms, at+80*ms, lock)
					s.span(lockWait, "update", 2, at+20*ms, at+80*ms, lock)
					s.blocked(2, at+20*ms, at+80*ms)
					if isPreempted {
						s.queued(1, at+20*ms+us, at+80*ms)
					}
					return s.meet("region", at+100*ms, at+100*ms)
				})
			})
			return s.on("0-3", end, 1, 2)
		}
		assert.Empty(t, run(true).Findings)
		assert.Equal(t, []found{{"contention", "update", 30 * ms}}, findingsOf(run(false)))
	})
}

func TestAThreadThatWaitsForATaskAndForItsCPUDoesNotHideTheChain(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		// The second task must follow the first. Each thread runs one, and spins without a CPU during the other.
		s := newSchedule()
		end := s.steps(1, func(int, time.Duration) time.Duration {
			return s.team("region", 0, func() time.Duration {
				var ends []func(time.Duration)
				first, second := s.newID(), s.newID()
				s.add(spawn, "step", 1, 0, first, 0)
				for thread := range uint64(2) {
					ends = append(ends, s.open(barrier, "region", thread+1, 0, s.newID(), 0), s.open(wait, "region", thread+1, 0, s.newID(), 0))
				}
				endFirst := s.open(task, "step", 1, 0, first, 0)
				s.add(spawn, "step", 1, 200*ms, second, first)
				endFirst(200 * ms)
				s.open(task, "step", 2, 200*ms, second, 0)(400 * ms)
				s.queued(2, 10*ms, 190*ms)
				s.queued(1, 210*ms, 390*ms)
				for _, end := range slices.Backward(ends) {
					end(400 * ms)
				}
				return 400 * ms
			})
		})
		assert.Equal(t, []found{{"serial", "step", 200 * ms}}, findingsOf(s.on("0-3", end, 1, 2)))
	})
}

func TestSerialCodeCostsWhatItRan(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		end := s.steps(1, func(int, time.Duration) time.Duration {
			s.share("first", 0, 100*ms, 100*ms)
			s.span(idle, "first", 2, 100*ms, 900*ms)
			s.blocked(2, 100*ms, 900*ms)
			s.queued(1, 300*ms, 700*ms)
			return s.share("second", 900*ms, 100*ms, 100*ms)
		})
		r := s.on("0-3", end, 1, 2)
		require.Len(t, r.Findings, 1)
		assert.Equal(t, "serial", r.Findings[0].Kind)
		assert.InDelta(t, 200*ms, r.Findings[0].Cost, float64(us))
	})
}

func TestAShortRunShowsANarrowBindingButNotANarrowHost(t *testing.T) {
	run := func(cpus string, host int) *report.Result {
		s := &schedule{script: threads(), switches: true, host: host}
		end := s.steps(4, func(_ int, at time.Duration) time.Duration {
			s.queued(2, at, at+ms)
			return s.sleepyShare("even", at, ms, 2*ms)
		})
		return s.on(cpus, end, 1, 2)
	}
	assert.Equal(t, []found{{"oversubscription", "even", 4 * ms}}, findingsOf(run("0", 2)))
	assert.Empty(t, run("0", 1).Findings)
	assert.Empty(t, run("0-1", 2).Findings)
}

func TestMoreThreadsThanTheHostHasCPUs(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		run := func(count uint64) *report.Result {
			s := newSchedule()
			var all []uint64
			for thread := range count {
				all = append(all, thread+1)
				for at := time.Duration(0); count > hostCPUs && at < time.Second; at += 20 * ms {
					from := at + time.Duration(thread%2)*10*ms
					s.queued(thread+1, from, from+10*ms)
				}
			}
			return s.on("0-3", time.Second, all...)
		}
		r := run(8)
		require.Len(t, r.Findings, 1)
		f := r.Findings[0]
		assert.Equal(t, []string{"oversubscription", "8 threads took turns on CPUs 0-3, and the host has no more"}, []string{f.Kind, f.Message})
		assert.InDelta(t, 500*ms, f.Cost, float64(us))
		assert.Regexp(t, "OPENBLAS_NUM_THREADS.*at most 4 threads", f.Remedy)
		assert.Contains(t, textOf(t, r, 10), "1. oversubscription", "a program with no spans has findings too")
		assert.Empty(t, run(4).Findings)
	})
}

func TestAQuota(t *testing.T) {
	quota := sortOf(sample.SchedStream, stream.Metadata, sample.Quota, stream.Background)
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		run := func(allowed, stopped time.Duration) *report.Result {
			s := newSchedule()
			end := s.steps(10, func(_ int, at time.Duration) time.Duration {
				s.queued(1, at+10*ms, at+10*ms+stopped)
				s.queued(2, at+10*ms, at+10*ms+stopped)
				s.observe(quota, "cpu_quota", 1, at+poll, nil,
					number(sample.KeyQuota, allowed), number(sample.KeyPeriod, poll), number(sample.KeyThrottled, 2*stopped))
				return s.share("even", at, poll, poll)
			})
			return s.on("0-3", end, 1, 2)
		}
		r := run(50*ms, 75*ms)
		require.Equal(t, []found{{"oversubscription", "even", 750 * ms}}, findingsOf(r))
		assert.Contains(t, r.Findings[0].Message, "a quota of 0.5 CPUs held 2 threads back")
		assert.Contains(t, r.Findings[0].Remedy, "--cpus")
		assert.Empty(t, run(300*ms, 0).Findings)
	})
}

func TestAWindowHasItsPartOfTheWaits(t *testing.T) {
	forKernels(t, func(t *testing.T, newSchedule func() *schedule) {
		s := newSchedule()
		s.on("0", inTurns(s), 1, 2)
		r := s.result(subscriber.Selection{From: 200 * ms, To: 600 * ms})
		assert.Equal(t, []found{{"oversubscription", "even", 200 * ms}}, findingsOf(r))
		assert.Equal(t, 200*ms, r.Threads[1].Scheduling.Queued)
	})
}

func TestWaitsForACPUAreNotWaitsForARank(t *testing.T) {
	for name, delay := range map[string]func(r rank) (unplaced time.Duration){
		"switches": func(r rank) time.Duration { r.Preempt(30 * ms); return 0 },
		"totals":   func(r rank) time.Duration { r.Work(30 * ms); return 30 * ms },
	} {
		// Rank 1 loses 30 ms of each step, and has extra work.
		job := func(cpus [2]string, extra time.Duration) *report.Result {
			return jobOf(t, 2, func(r rank) {
				r.Bind(cpus[r.Number], hostCPUs)
				for range 10 {
					var unplaced time.Duration
					r.Work(10 * ms)
					if r.Number == 1 {
						unplaced = delay(r)
						r.Work(extra)
					}
					r.Work(20 * ms)
					r.At(10).Allreduce(8)
					r.Account(unplaced)
				}
			})
		}
		r := job([2]string{"0", "1"}, 0)
		assert.Empty(t, r.Findings, name)
		assert.Nil(t, r.Job.Slow, name)
		assert.Equal(t, 300*ms, r.Displaced, name)
		assert.InDeltaSlice(t, []float64{1, 1, 0.5}, []float64{r.Efficiency.MPI.Parallel, r.Efficiency.MPI.LoadBalance, *r.Efficiency.Scheduling}, 1e-9, name)

		assert.Equal(t, []string{"collective_wait at 10 by rank 1: 400ms"}, faultsOf(job([2]string{"0", "1"}, 40*ms)), name)
	}
}

func TestTimeInACallWithNoCPUIsNoTransfer(t *testing.T) {
	r := readJob(t, simulate(t, mpitest.Job{Ranks: 2, Latency: 30 * ms}, func(r rank) {
		r.Bind("0-3", hostCPUs)
		for range 10 {
			r.Work(70 * ms)
			r.Account(0)
			r.At(10).Allreduce(8)
			r.Account(30 * ms)
		}
	}))
	assert.Empty(t, r.Findings)
	assert.InDeltaSlice(t, []float64{1, 0.7}, []float64{r.Efficiency.MPI.Transfer, *r.Efficiency.Scheduling}, 1e-9)
	assert.Contains(t, textOf(t, r, 10), "30% transfer; for 30% they were in MPI with no CPU")
}

func TestAThreadThatWakesToNoCPULosesTimeOnlyToThat(t *testing.T) {
	// The second thread sleeps between regions. Each time it is woken, it waits 20 ms for its CPU.
	s := &schedule{script: threads(), switches: true}
	end := s.steps(10, func(_ int, at time.Duration) time.Duration {
		id := s.newID()
		endRegion, endFirst := s.open(parallel, "even", 1, at, id, 0), s.open(implicitTask, "even", 1, at, s.newID(), id)
		s.span(idle, "even", 2, at, at+20*ms)
		s.woken(at, at+20*ms)
		endSecond := s.open(implicitTask, "even", 2, at+20*ms, s.newID(), id)
		at = s.meet("even", at+80*ms, at+100*ms)
		endSecond(at)
		endFirst(at)
		endRegion(at)
		return at
	})
	r := s.on("0-3", end, 1, 2)
	assert.Empty(t, r.Findings)
	assert.Equal(t, map[string]time.Duration{"displaced": 200*ms - 10*20*us, "wake_up": 10 * 20 * us}, lostByCause(r), "waking takes a moment on any machine")
	assert.InDeltaSlice(t, []float64{0.8, 0.8}, []float64{r.Efficiency.Parallel, *r.Efficiency.Scheduling}, 0.001)
}

func TestRanksInTheirOwnFilesThatShareACore(t *testing.T) {
	// Each rank has 30 ms of work a step, which takes 60 ms on half of a CPU.
	job := func(cpus ...string) *report.Result {
		return jobOf(t, len(cpus), func(r rank) {
			r.Bind(cpus[r.Number], hostCPUs)
			for range 10 {
				r.Work(15 * ms)
				if r.Number < 2 && cpus[0] == cpus[1] {
					r.Preempt(30 * ms)
				}
				r.Work(15 * ms)
				r.At(10).Allreduce(8)
				r.Account(0)
			}
		})
	}
	r := job("0", "0", "1")
	require.Equal(t, []string{"oversubscription at 0 by no one: 300ms"}, faultsOf(r))
	assert.Equal(t, "2 threads of ranks 0-1 took turns on CPU 0 of node, to which they were bound; the host has 4", r.Findings[0].Message)
	assert.Contains(t, r.Findings[0].Remedy, "--bind-to")
	assert.Empty(t, job("0", "1", "2").Findings)
}

// besideATeam has a team of two and a third thread on a host of two CPUs, where each waits for a third of the time.
func besideATeam(frames string) model.Finding {
	s := &schedule{script: threads(), switches: true, host: 2}
	end := s.steps(10, func(_ int, at time.Duration) time.Duration {
		for thread := range uint64(3) {
			from := at + time.Duration(thread)*30*ms
			s.queued(thread+1, from, from+30*ms)
		}
		s.runs(3, at, at+60*ms, frames)
		return s.share("even", at, 90*ms, 90*ms)
	})
	s.span(mpiSend, "MPI_Send", 1, end, end) // by a job that cannot have fewer ranks
	return s.on("0-1", end, 1, 2, 3).Findings[0]
}

func TestACrowdSaysWhoseThreadsItHasAndOnlyTheRemediesThatFit(t *testing.T) {
	const (
		crowd      = "3 threads took turns on CPUs 0-1, and the host has no more"
		ofOpenBLAS = "libc.so.6!start_thread libopenblas.so.0!blas_thread_server "
		ofProgram  = "lower OMP_NUM_THREADS; or have the program run at most 2 threads at a time"
	)
	for frames, want := range map[string][]string{
		ofOpenBLAS + "libc.so.6!sched_yield": {
			"CPUs 0-1", crowd + "; OpenBLAS started 1 thread of its own, which spent 100% of 600 ms on a CPU spinning", "set OPENBLAS_NUM_THREADS to 1",
		},
		ofOpenBLAS + "libopenblas.so.0!dgemm_kernel":           {"CPUs 0-1", crowd + "; OpenBLAS started 1 thread of its own", "set OPENBLAS_NUM_THREADS to 1"},
		"libc.so.6!start_thread solve libopenblas.so.0!dgemm_": {"even", crowd, ofProgram},
		"libopenblas.so.0!dgemm_kernel":                        {"even", crowd, ofProgram},
	} {
		f := besideATeam(frames)
		assert.Equal(t, want, []string{f.Name, f.Message, f.Remedy}, frames)
	}
}

func TestALibrarysThreadsMayKeepTheCPUsThatAreFree(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	var all []uint64
	for thread := uint64(1); thread <= 2*hostCPUs; thread++ {
		all = append(all, thread)
		s.queued(thread, 0, poll/2)
		frames := "libc.so.6!start_thread libopenblas.so.0!blas_thread_server"
		if thread == 1 {
			frames = "libc.so.6!__libc_start_main main:1"
		}
		s.runs(thread, poll/2, 80*ms, frames+" libopenblas.so.0!inner_thread")
		s.runs(thread, 80*ms, poll, frames+" libopenblas.so.0!dgemm_kernel")
	}
	r := s.on("0-3", poll, all...)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Message, "OpenBLAS started 7 threads")
	assert.Equal(t, "set OPENBLAS_NUM_THREADS to 4", r.Findings[0].Remedy)
}
