package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func assertAmdahl(t *testing.T, s *report.Scaling) {
	require.Len(t, s.Runs, 5)
	for i, r := range s.Runs {
		n := 1 << i
		wall := 100*ms + 1600*ms/time.Duration(n)
		assert.Equal(t, wall, r.Wall)
		assert.InEpsilon(t, float64(1700*ms)/float64(wall), r.Speedup, 1e-9)
		assert.InEpsilon(t, r.Speedup/float64(n), r.Efficiency, 1e-9)
		assert.InEpsilon(t, 1, r.WorkGrowth, 1e-6)
	}
	assert.InEpsilon(t, s.Runs[4].Efficiency, s.Runs[4].Factors.Parallel, 1e-6)
	assert.Empty(t, s.Notes)
}

func TestSerialCodeStopsThreadsFromScaling(t *testing.T) {
	s := scalingOf(t, teamRuns(amdahl, 8, 1, 16, 4, 2)...)
	assert.Equal(t, []string{"1x1", "1x2", "1x4", "1x8", "1x16"}, sizesOf(s))
	assertAmdahl(t, s)
	assert.Equal(t, []string{"serial 93.75ms"}, gistOfCauses(s.Runs[4].Causes))
	assert.Equal(t, []string{"after solve [serial 93.75ms]"}, gistOfCode(s.Constructs))
	assert.Equal(t, []string{"function check [serial 93.75ms]"}, gistOfCode(s.Functions))
	assert.Equal(t, slices.Repeat([]*time.Duration{new(100 * ms)}, 5), s.Functions[0].Walls)
}

func TestTheSmallestRunMayHaveSeveralThreads(t *testing.T) {
	s := scalingOf(t, teamRuns(amdahl, 4, 16)...)
	assert.Equal(t, []float64{1, 1, 2.5, 0.625}, []float64{s.Runs[0].Speedup, s.Runs[0].Efficiency, s.Runs[1].Speedup, s.Runs[1].Efficiency})
	assert.Equal(t, []string{"serial 75ms"}, gistOfCauses(s.Runs[1].Causes))
	assert.Equal(t, []string{"after solve [serial 75ms]"}, gistOfCode(s.Constructs))
	assert.Equal(t, []string{"function check [serial 75ms]"}, gistOfCode(s.Functions))
}

func TestTheSmallestRunMayHaveNoTeams(t *testing.T) {
	serialBuild := teamRun(1, func(s *scaledTeam) { s.alone("solve", 400*ms) })
	s := scalingOf(t, serialBuild, teamRun(2, func(s *scaledTeam) {
		s.region("solve", "", func(thread int) time.Duration { return time.Duration(100+200*thread) * ms })
	}))
	assert.Equal(t, []string{"1x1", "1x2"}, sizesOf(s))
	assert.Equal(t, []string{"parallel solve [imbalance 100ms]"}, gistOfCode(s.Constructs))
	assert.Nil(t, s.Constructs[0].Walls[0])
	assert.Empty(t, s.Notes)
}

func TestEachConstructHasItsOwnReasonNotToScale(t *testing.T) {
	s := scalingOf(t, teamRuns(func(s *scaledTeam) {
		n := time.Duration(s.threads)
		s.even("healthy", 800*ms)
		s.even("stream", 200*ms*min(n, 3)) // memory holds it back, and nobody waits
		s.region("outer", "triangle", func(thread int) time.Duration { return 320 * ms * time.Duration(2*thread+1) / (n * n) })
	}, 1, 2, 4)...)
	assert.Equal(t, []string{"parallel stream [work_growth 100ms]", "loop triangle [imbalance 60ms]"}, gistOfCode(s.Constructs))
	assert.Equal(t, []*time.Duration{new(320 * ms), new(240 * ms), new(140 * ms)}, s.Constructs[1].Walls)
	assert.Equal(t, []string{"function stream [work_growth 100ms]", "function outer [imbalance 60ms]"}, gistOfCode(s.Functions))
	assert.Equal(t, []string{"work_growth 100ms", "imbalance 60ms"}, gistOfCauses(s.Runs[2].Causes))
	assert.InEpsilon(t, 1720.0/1320, s.Runs[2].WorkGrowth, 1e-6)
}

func TestAKernelStandsForTheTeamBeneathIt(t *testing.T) {
	s := scalingOf(t, teamRuns(func(s *scaledTeam) {
		end := s.open(kernel, "axpy", 1, s.now, s.newID(), 0)
		s.even("execute", 100*ms*time.Duration(s.threads+1))
		end(s.now)
	}, 1, 2)...)
	assert.Equal(t, []string{"parallel_for axpy [work_growth 50ms]"}, gistOfCode(s.Constructs))
}

// gcc's single has no end of its own, so with nowait it takes in the loop after it.
func TestASingleThatNobodyWaitsForIsNoSerialCode(t *testing.T) {
	s := scalingOf(t, teamRuns(func(s *scaledTeam) {
		s.even("start", 0)
		s.alone("read", 100*ms)
		share := 800 * ms / time.Duration(s.threads)
		s.region("solve", "", func(thread int) time.Duration {
			if thread == 0 {
				s.span(single, "reset", 1, s.now, s.now+share)
			}
			return share
		})
	}, 1, 2)...)
	assert.Equal(t, []string{"function read [serial 50ms]"}, gistOfCode(s.Functions))
}

func TestWaitsForACPUAreNoGrowthOfWork(t *testing.T) {
	var runs []report.Run
	for threads, queued := range map[int]time.Duration{1: 0, 2: 300 * ms} {
		s := &schedule{script: newScript(stream.ThreadTrack), switches: true}
		team := &scaledTeam{script: s.script, threads: threads}
		s.openMP(func() time.Duration {
			team.even("solve", 800*ms+2*queued)
			return team.now
		})
		s.queued(1, 50*ms, 50*ms+queued)
		s.queued(2, 50*ms, 50*ms+queued)
		runs = append(runs, report.Run{Name: "busy", Result: s.on("0-3", team.now, []uint64{1, 2}[:threads]...)})
	}
	s := scalingOf(t, runs...)
	assert.InEpsilon(t, 1, s.Runs[1].WorkGrowth, 1e-6)
	assert.Equal(t, []string{"parallel solve [displaced 300ms]"}, gistOfCode(s.Constructs))

	var text strings.Builder
	require.NoError(t, s.WriteText(&text, 0))
	assert.InEpsilon(t, 4.0/7, s.Runs[1].Factors.Synchronisation, 1e-6)
	assert.Regexp(t, `57% +threads: synchronisation\n.*57% +with scheduling\n`, text.String(), "as in the run's own report")
}

func TestAFewMoreSamplesAreNoGrowth(t *testing.T) {
	s := scalingOf(t, teamRuns(func(s *scaledTeam) { s.even("solve", time.Duration(20+10*s.threads)*ms) }, 1, 2)...)
	assert.Len(t, s.Constructs, 1)
	assert.Empty(t, s.Functions)
}

func TestFunctionsThatRunSideBySideLoseNothing(t *testing.T) {
	s := scalingOf(t, jobRuns(t, 0, func(r rank) {
		for i, model := range []string{"ocean", "air"} {
			if i%r.Ranks == r.Number {
				r.Run(400*ms, "main", model)
			}
		}
	}, 1, 2)...)
	assert.InEpsilon(t, 2, s.Runs[1].Speedup, 1e-9)
	assert.Empty(t, s.Functions)
}

func amdahlOnRanks(r rank) {
	for range 2 {
		r.Range("solve", 800*ms/time.Duration(r.Ranks))
		if r.Number == 0 {
			r.Run(50*ms, "main", "check")
		}
		r.At(10).Barrier()
	}
}

func TestOneRanksOwnWorkStopsAJobFromScaling(t *testing.T) {
	s := scalingOf(t, jobRuns(t, 0, amdahlOnRanks, 16, 8, 4, 2, 1)...)
	assert.Equal(t, []string{"1x1", "2x1", "4x1", "8x1", "16x1"}, sizesOf(s))
	assertAmdahl(t, s)
	assert.Equal(t, []string{"collective_wait 93.75ms"}, gistOfCauses(s.Runs[4].Causes))
	assert.Equal(t, []string{"collective MPI_Barrier [collective_wait 93.75ms]"}, gistOfCode(s.Constructs))
	assert.Equal(t, []string{"function check [serial 93.75ms]"}, gistOfCode(s.Functions))
}

func TestWhatRanksRepeatOrSendDoesNotScale(t *testing.T) {
	s := scalingOf(t, jobRuns(t, 20*ms, func(r rank) {
		r.Range("tables", 100*ms)
		r.Range("solve", 800*ms/time.Duration(r.Ranks))
		if r.Number == 0 {
			r.Range("output", 40*ms)
		}
		if r.Ranks > 1 {
			r.At(10).Allreduce(8)
		}
	}, 1, 4)...)
	assert.Equal(t, []string{
		"range tables [work_growth 75ms]", "collective MPI_Allreduce [collective_wait 30ms transfer 20ms]",
		"range output [imbalance 30ms]", "finalize MPI_Finalize [job_setup 15ms]",
	}, gistOfCode(s.Constructs))
	assert.InEpsilon(t, 1240.0/940, s.Runs[1].WorkGrowth, 1e-6)
	assert.Equal(t, []string{"work_growth 75ms", "collective_wait 30ms", "transfer 20ms", "job_setup 15ms"}, gistOfCauses(s.Runs[1].Causes))
}

func TestSomeRanksStandForTheirJob(t *testing.T) {
	program := func(r rank) { r.Range("solve", 800*ms/time.Duration(r.Ranks)) }
	part := report.Run{Name: "part", Result: readJob(t, simulate(t, mpitest.Job{Ranks: 4}, program)[:2])}
	s := scalingOf(t, append(jobRuns(t, 0, program, 1), part)...)
	assert.Equal(t, []string{"1x1", "4x1"}, sizesOf(s))
	assert.InEpsilon(t, 1, s.Runs[1].WorkGrowth, 1e-6)
	assert.Equal(t, []string{"part has only 2 of 4 ranks; a run is the folder that has them all"}, s.Notes)
}

// hybridRun has ranks that each run their part of [amdahl]'s regions, and all of its serial code.
func hybridRun(ranks, threads int) report.Run {
	s := &scaledTeam{script: newScript(stream.ThreadTrack), threads: threads}
	for number := range ranks {
		s.process = &stream.Process{PID: 1 + number, Name: "app", Ranked: true, Rank: number, Ranks: ranks}
		s.now = 0
		s.openMP(func() time.Duration {
			s.even("solve", 1600*ms/time.Duration(ranks))
			s.alone("check", 100*ms)
			s.even("update", 0)
			return s.now
		})
	}
	return report.Run{Name: "hybrid", Result: s.result()}
}

func TestHybridRuns(t *testing.T) {
	s := scalingOf(t, hybridRun(4, 2), hybridRun(2, 2), hybridRun(1, 1), hybridRun(1, 4), hybridRun(1, 2))
	assert.Equal(t, []string{"1x1", "1x2", "1x4", "2x2", "4x2"}, sizesOf(s))
	assert.Equal(t, []string{"serial 50ms", "work_growth 37.5ms"}, gistOfCauses(s.Runs[4].Causes))
	assert.Equal(t, []string{"function check [serial 50ms work_growth 37.5ms]"}, gistOfCode(s.Functions))
	assert.Equal(t, []int{1, 3, 4}, s.Projection.Fitted)
	next := s.Projection.Sizes[0]
	assert.Equal(t, []int{8, 2, int(200 * ms)}, []int{next.Ranks, next.Threads, int(next.Wall)})

	assert.Contains(t, scalingOf(t, hybridRun(1, 1), hybridRun(2, 2)).Projection.Refused, "both ranks and threads")
}

// plainRun has no spans. Its first thread reads for 100 ms, and then waits for the workers. A helper wakes now and then.
func plainRun(workers int, cpus string, queued time.Duration) report.Run {
	s := &schedule{script: newScript(stream.ThreadTrack), switches: true}
	s.process.PID = firstTID + 1
	end := 100*ms + 800*ms/time.Duration(workers) + queued
	s.runs(1, 0, 100*ms, "main read")
	s.blocked(1, 100*ms, end)
	s.blocked(2, 0, end-5*ms)
	threads := []uint64{1, 2}
	for i := range workers {
		thread := uint64(3 + i)
		s.blocked(thread, 0, 100*ms)
		s.queued(thread, 100*ms, 100*ms+queued)
		s.runs(thread, 100*ms+queued, end, "start solve")
		threads = append(threads, thread)
	}
	return report.Run{Name: "plain", Result: s.on(cpus, end, threads...)}
}

func TestThreadsThatOnlyTheSystemSaw(t *testing.T) {
	s := scalingOf(t, plainRun(1, "0-3", 0), plainRun(2, "0-3", 0), plainRun(4, "0-3", 0))
	assert.Equal(t, []string{"1x1", "1x2", "1x4"}, sizesOf(s))
	assert.InEpsilon(t, 1, s.Runs[2].WorkGrowth, 1e-6)
	assert.Equal(t, "idle 73.75ms", gistOfCauses(s.Runs[2].Causes)[0]) // the helper has filled some
	assert.Equal(t, []string{"function read [serial 73.75ms]"}, gistOfCode(s.Functions))
	assert.Contains(t, strings.Join(s.Notes, "\n"), "the busy ones were counted: 2 threads and 4 threads")
	assert.Empty(t, s.Projection.Caveats)
}

func TestRunsThatLackedCPUsAreNotFitted(t *testing.T) {
	one, two, crowded := plainRun(1, "0-1", 0), plainRun(2, "0-1", 0), plainRun(4, "0-1", 200*ms)
	s := scalingOf(t, one, two, crowded)
	assert.Equal(t, "oversubscription 200ms", gistOfCauses(s.Runs[2].Causes)[0])
	assert.Contains(t, s.Notes, "plain lost 40% of its time to waits for CPUs: it was oversubscribed")
	assert.Equal(t, []int{0, 1}, s.Projection.Fitted)
	assert.Contains(t, s.Projection.Caveats[0], "wait for CPUs on 4 threads")
	assert.Contains(t, scalingOf(t, one, crowded).Projection.Refused, "wait for CPUs on 4 threads")
}

func TestGoroutinesOfAPool(t *testing.T) {
	var runs []report.Run
	for _, workers := range []time.Duration{1, 2, 4} {
		s := newScript(stream.GoroutineTrack)
		s.span(job, "load", 1, 0, 100*ms)
		for track := range uint64(workers) {
			if track > 0 {
				s.span(starving, "no work", track+1, 0, 100*ms)
			}
			s.span(job, "solve", track+1, 100*ms, 100*ms+800*ms/workers)
		}
		runs = append(runs, report.Run{Name: "pool", Result: s.result()})
	}
	s := scalingOf(t, runs...)
	assert.Equal(t, []string{"1x1", "1x2", "1x4"}, sizesOf(s))
	assert.Equal(t, []string{"unknown load [serial 75ms]"}, gistOfCode(s.Constructs))
	assert.Zero(t, s.Runs[2].Work, "nothing shows what goroutines did outside spans")
}

func TestTheProjectionFindsASizeThatItWasNotGiven(t *testing.T) {
	withOverhead := func(each func(ranks int) time.Duration) func(rank) {
		return func(r rank) { r.Range("solve", 100*ms+1600*ms/time.Duration(r.Ranks)+each(r.Ranks)) }
	}
	levels := map[int]time.Duration{2: 1, 4: 2, 8: 3, 16: 4, 32: 5}
	for name, c := range map[string]struct {
		model string
		runs  []report.Run
	}{
		"threads": {"amdahl", teamRuns(amdahl, 1, 2, 4, 8, 16)},
		"ranks":   {"amdahl", jobRuns(t, 0, amdahlOnRanks, 1, 2, 4, 8, 16)},
		"a tree":  {"amdahl_log", jobRuns(t, 0, withOverhead(func(n int) time.Duration { return levels[n] * 40 * ms }), 1, 2, 4, 8, 16, 32)},
		"a queue": {"amdahl_linear", jobRuns(t, 0, withOverhead(func(n int) time.Duration { return time.Duration(n) * 20 * ms }), 1, 2, 4, 8, 16, 32)},
	} {
		p := scalingOf(t, c.runs[:len(c.runs)-1]...).Projection
		heldOut := scalingOf(t, c.runs...).Runs[len(c.runs)-1]
		require.Equal(t, c.model, p.Model, name)
		require.Len(t, p.Sizes, 3)
		assert.Equal(t, heldOut.ScaledSize, p.Sizes[0], name)
		assert.Equal(t, []time.Duration{100 * ms, 1600 * ms}, []time.Duration{p.Serial, p.Parallel}, name)
		assert.InDelta(t, 0, *p.HeldOutError, 1e-6, name)
	}
}

func TestAProjectionOfNoisyRuns(t *testing.T) {
	p := scalingOf(t, timedRuns(1717, 891, 505, 297)...).Projection // within 1% of 100 + 1600 / n
	assert.Equal(t, "amdahl", p.Model)
	assert.InEpsilon(t, float64(200*ms), float64(p.Sizes[0].Wall), 0.02)
}

func TestAProjectionSaysWhatItCannotCarry(t *testing.T) {
	for want, runs := range map[string][]report.Run{
		"from 2 threads to 4 threads is more than linear": timedRuns(800, 420, 150),
		"already slower on 4 threads than on 2":           timedRuns(800, 500, 560),
		"no model fits":                                   timedRuns(800, 790, 420, 410, 220),
	} {
		p := scalingOf(t, runs...).Projection
		assert.Contains(t, p.Refused, want)
		assert.Equal(t, model.Projection{Refused: p.Refused}, p)
	}
	for want, runs := range map[string][]report.Run{
		"nothing checks it":                  timedRuns(800, 500),
		"the sizes before that are left out": timedRuns(1600, 600, 350, 225),
		"did not predict the largest":        timedRuns(800, 420, 280),
		"repeats on 2 threads differ":        append(timedRuns(800, 500), timedRuns(800, 600)...),
		"waits for a CPU are unseen":         timedRuns(800, 500, 350),
	} {
		p := scalingOf(t, runs...).Projection
		assert.NotEmpty(t, p.Sizes, want)
		assert.Contains(t, strings.Join(p.Caveats, "\n"), want)
	}
}

func TestRepeatsOfASizeCountByTheirMedian(t *testing.T) {
	s := scalingOf(t, slices.Concat(timedRuns(800, 900), timedRuns(820, 400), timedRuns(810, 450))...)
	r := s.Runs[1]
	assert.Equal(t, []time.Duration{3, 400 * ms, 450 * ms, 900 * ms}, []time.Duration{time.Duration(r.Repeats), r.Min, r.Wall, r.Max})
	assert.InEpsilon(t, 1.8, r.Speedup, 1e-9)
	assert.Contains(t, s.Notes, "2.weft stands for 2 threads: it is the median of 3 runs, which took from 400 ms to 900 ms")
}

func TestRunsThatAreNotWholeAreLeftOut(t *testing.T) {
	for want, spoil := range map[string]func(*report.Result){
		"its command ended with status 1":                                    func(r *report.Result) { r.Exit = &model.Exit{Status: 1} },
		"a result that was read from JSON lacks the wall times of its spans": func(r *report.Result) { r.Covered = nil },
		"its trace is incomplete":                                            func(r *report.Result) { r.Complete = false },
		"it holds only the end of a run":                                     func(r *report.Result) { r.Skipped = ms },
		"some of its MPI calls never returned":                               func(r *report.Result) { r.Communication = &model.Communication{Ending: &model.Ending{}} },
	} {
		runs := timedRuns(80, 50, 10)
		spoil(runs[2].Result)
		s := scalingOf(t, runs...)
		assert.Equal(t, []string{"1x1", "1x2"}, sizesOf(s))
		assert.Equal(t, []string{"4.weft is left out: " + want}, s.Notes)
		_, err := report.Scale(runs[1:]...)
		require.EqualError(t, err, "runs of two sizes are needed, but there are only runs on 2 threads; "+s.Notes[0])
	}

	runs := timedRuns(80, 50)
	for _, r := range runs {
		r.Result.Exit = &model.Exit{Status: 3}
	}
	assert.Equal(t, []string{"every run ended with status 3"}, scalingOf(t, runs...).Notes)
	_, err := report.Scale()
	assert.EqualError(t, err, "there is no run to compare")
}

func TestSignsOfAnotherProblem(t *testing.T) {
	other := teamRun(2, func(s *scaledTeam) { s.even("render", 800*ms) })
	for want, runs := range map[string][]report.Run{
		"have next to no code in common":                  {teamRun(1, amdahl), other},
		"the weak-scaling efficiency on 4 threads is 80%": timedRuns(400, 450, 500),
	} {
		s := scalingOf(t, runs...)
		require.Len(t, s.Notes, 1)
		assert.Contains(t, s.Notes[0], want)
		assert.Equal(t, "the runs may not have done the same work", s.Projection.Refused)
	}

	s := scalingOf(t, teamRuns(func(s *scaledTeam) {
		for range 8 + 2*s.threads {
			s.even("solve", 10*ms)
		}
	}, 1, 2)...)
	assert.Equal(t, []string{"solve ran 10 times on 1 thread, but 12 times on 2 threads: is the problem the same?"}, s.Notes)

	runs := timedRuns(80, 50)
	runs[0].Result.Selection = subscriber.Selection{To: 80 * ms}
	assert.NotEmpty(t, scalingOf(t, runs...).Projection.Refused)
}

func TestScalingAsTextJSONAndAPage(t *testing.T) {
	const name = "<b>&\x1b[2J"
	runs := teamRuns(func(s *scaledTeam) { s.even(name, time.Duration(700+100*s.threads)*ms) }, 1, 2, 4)
	runs[0].Name = name
	s := scalingOf(t, runs...)

	var text, page strings.Builder
	require.NoError(t, s.WriteText(&text, 10))
	assert.Regexp(t, `(?m)^ +1 +4 +275 ms +2\.91 +73% +1\.38x +4\.weft$`, text.String())
	assert.Regexp(t, `(?m)^ +800 ms +450 ms +275 ms +200 ms +75\.0 ms +growth of work +<b>&\\x1b\[2J \[ompt/parallel\]$`, text.String())
	assert.Contains(t, text.String(), "Projection, not measured")
	assert.Contains(t, text.String(), "model: Amdahl's law, 100 ms + 700 ms / n")

	require.NoError(t, s.WriteHTML(&page, 10))
	assert.Equal(t, 5, strings.Count(page.String(), "<svg"))
	assert.Contains(t, page.String(), `&lt;b&gt;&amp;\x1b[2J [ompt/parallel]`)
	assert.Contains(t, page.String(), "<title>8 threads: 4.27, projected</title>")
	assert.NotRegexp(t, `<b>&|\x1b|<script|https?:|NaN|Inf\b|ZgotmplZ`, page.String())

	encoded, err := json.Marshal(s)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `{"runs":[{"ranks":1,"threads":1,"wall_ns":800000000,"speedup":1,"efficiency":1,`)
}
