package report_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func lostByCause(r *report.Result) map[string]time.Duration {
	lost := make(map[string]time.Duration)
	for _, sum := range words.ByCause(r.Losses) {
		lost[sum.Cause] = sum.Cost
	}
	return lost
}

func requireLossesAddUp(t require.TestingT, r *report.Result) (lost time.Duration) {
	if r.Efficiency == nil {
		require.Empty(t, r.Losses)
		return 0
	}
	for _, l := range r.Losses {
		require.Positive(t, l.Cost)
		lost += l.Cost
	}
	require.InDelta(t, (1-r.Efficiency.Parallel)*float64(r.Window), float64(lost), float64(us))
	return lost
}

func TestTheLossesOfEveryStoredTraceAddUp(t *testing.T) {
	var withLosses int
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".weft" || !slices.Contains(splitPath(path), "testdata") {
			return err
		}
		whole := read(t, subscriber.Selection{}, path)
		if requireLossesAddUp(t, whole) > 0 {
			withLosses++
		}
		requireLossesAddUp(t, read(t, subscriber.Selection{From: whole.Wall / 3, To: whole.Wall * 2 / 3}, path))
		return nil
	}))
	assert.GreaterOrEqual(t, withLosses, 30)
}

func splitPath(path string) (parts []string) {
	for ; filepath.Base(path) != path; path = filepath.Dir(path) {
		parts = append(parts, filepath.Base(path))
	}
	return parts
}

// timing is that of a region of two threads. The second starts late, both leave the barrier some time after the last has come, and the join takes a while.
type timing struct{ late, first, second, release, join time.Duration }

func (s *script) run(name string, at time.Duration, r timing) time.Duration {
	id := s.newID()
	endRegion := s.open(parallel, name, 1, at, id, 0)
	endFirst, endSecond := s.open(implicitTask, name, 1, at, s.newID(), id), s.open(implicitTask, name, 2, at+r.late, s.newID(), id)
	left := s.meetLate(name, r.release, at+r.first, at+r.late+r.second)
	endSecond(left)
	endFirst(left)
	endRegion(left + r.join)
	return left + r.join
}

func (s *script) meetLate(name string, release time.Duration, arrivals ...time.Duration) time.Duration {
	left := slices.Max(arrivals) + release
	for i, at := range arrivals {
		end := s.open(barrier, name, uint64(i+1), at, s.newID(), 0)
		s.span(wait, name, uint64(i+1), at, left)
		end(left)
	}
	return left
}

func repeat(times int, step func(s *script, i int, at time.Duration) time.Duration) *script {
	s := threads()
	return s.openMP(func() (at time.Duration) {
		for i := range times {
			at = step(s, i, at)
		}
		return at
	})
}

func TestEachLatencyHasItsCause(t *testing.T) {
	const runs, work = 2000, 20 * us
	for title, test := range map[string]struct {
		run  timing
		want found
	}{
		"a late start":        {timing{late: 8 * us, first: work, second: work}, found{"fork_join", "x", runs * 8 * us}},
		"the closing barrier": {timing{first: work, second: work, release: 4 * us, join: 4 * us}, found{"fork_join", "x", runs * 8 * us}},
		"a thread that slept": {timing{late: 50 * us, first: work, second: work}, found{"wake_up", "x", runs * 50 * us}},
	} {
		r := repeat(runs, func(s *script, _ int, at time.Duration) time.Duration { return s.run("x", at, test.run) }).result()
		assert.Equal(t, []found{test.want}, findingsOf(r), title)
		assert.Equal(t, map[string]time.Duration{test.want.kind: test.want.cost}, lostByCause(r), title)
	}

	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("x", 0, func() (at time.Duration) {
			for range runs {
				at = s.meetLate("step", 8*us, at+work, at+work)
			}
			return s.meet("x", at+work, at+work)
		})
	}).result()
	assert.Equal(t, []found{{"barrier", "step", runs * 8 * us}}, findingsOf(r))
	assert.Contains(t, r.Findings[0].Remedy, "nowait")
	assert.Contains(t, textOf(t, r, 10), "x synchronisation 71%\nlost 16.0 ms: barriers 16.0 ms\n")
}

func TestRandomRegionsLeaveNothingUnexplained(t *testing.T) {
	length := rapid.Custom(func(t *rapid.T) time.Duration {
		return time.Duration(rapid.IntRange(0, 99).Draw(t, "digits")) * rapid.SampledFrom([]time.Duration{100, 10 * us, ms}).Draw(t, "unit")
	})
	rapid.Check(t, func(t *rapid.T) {
		r := repeat(rapid.IntRange(1, 30).Draw(t, "runs"), func(s *script, _ int, at time.Duration) time.Duration {
			next := timing{length.Draw(t, "late"), us + length.Draw(t, "first"), length.Draw(t, "second"), length.Draw(t, "release"), length.Draw(t, "join")}
			return s.run(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "name"), at+length.Draw(t, "gap"), next)
		}).result()
		lost := requireLossesAddUp(t, r)
		byCause := lostByCause(r)
		require.Less(t, byCause["unexplained"]+byCause["unmeasured"], us)

		var inTeams, found time.Duration
		for _, team := range r.Teams {
			inTeams += team.Cost
		}
		require.InDelta(t, byCause["imbalance"], inTeams, float64(us))
		var inBlame time.Duration
		for _, b := range r.Blame {
			inBlame += b.Cost
		}
		require.InDelta(t, byCause["serial"], inBlame, float64(us))

		ofFindings := make(map[string]time.Duration)
		for _, f := range r.Findings {
			ofFindings[f.Kind] += f.Cost
			found += f.Cost
		}
		delete(ofFindings, "outlier")
		for kind, cost := range ofFindings {
			require.LessOrEqual(t, cost, byCause[kind]+us, kind)
		}
		if r.Efficiency.Parallel < 0.8 && r.Shortfall == "" && !slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Kind == "outlier" }) {
			require.GreaterOrEqual(t, found+us, lost*2/3)
		}
	})
}

func TestSmallLossesOfOneCauseAreOneFinding(t *testing.T) {
	const places = 40
	for kind, test := range map[string]struct {
		runs int
		gap  time.Duration
		run  timing
		cost time.Duration
	}{
		"tiny_work": {200, 0, timing{first: 3 * us, second: 3 * us, join: 7 * us}, 56 * ms},
		"imbalance": {1, 0, timing{first: 100 * ms, second: 20 * ms}, 1600 * ms},
		"serial":    {10, 2 * ms, timing{first: ms, second: ms}, 399 * ms}, // the code after the last region runs once
	} {
		r := repeat(places*test.runs, func(s *script, i int, at time.Duration) time.Duration {
			return s.run(fmt.Sprint("loop ", i%places), at, test.run) + test.gap
		}).result()
		require.Equal(t, []found{{kind, "loop 0", test.cost}}, findingsOf(r), kind)
		assert.Equal(t, places, r.Findings[0].Places)
		assert.Regexp(t, `the cost is largest in (the code after )?loop 0 \(.*\), .*loop 1 \(.*\), .*loop 2 \(`, r.Findings[0].Message)
		assert.Contains(t, textOf(t, r, 10), "loop 0, and 39 more locations\n")
		assert.Empty(t, r.Shortfall)
	}
}

func TestAHealthyProgramHasLossesAndNoFindings(t *testing.T) {
	r := repeat(4000, func(s *script, i int, at time.Duration) time.Duration {
		return s.run(fmt.Sprint("loop ", i%40), at, timing{late: 5 * us, first: ms, second: 900 * us, release: 2 * us, join: 3 * us}) + 100*us
	}).result()
	assert.InDelta(t, 0.905, r.Efficiency.Parallel, 0.001)
	assert.Empty(t, r.Findings)
	assert.Empty(t, r.Shortfall)
	assert.Equal(t, map[string]time.Duration{"imbalance": 200 * ms, "serial": 200 * ms, "fork_join": 20 * ms}, lostByCause(r))
}

func TestTheReportSaysWhyFindingsFallShort(t *testing.T) {
	r := repeat(1, func(s *script, _ int, _ time.Duration) time.Duration { return s.share("x", 0, 10*ms, ms) }).result()
	assert.Contains(t, textOf(t, r, 10), "no findings\nnote: of the lost time, 4.50 ms is in losses that are too small to be findings\n")

	// A thread waits for something that has no role, in the middle of its work.
	r = repeat(1, func(s *script, _ int, _ time.Duration) time.Duration {
		return s.team("x", 0, func() time.Duration {
			s.span(wait, "unknown", 1, 100*ms, 400*ms)
			return s.meet("x", 400*ms, 100*ms)
		})
	}).result()
	assert.Equal(t, map[string]time.Duration{"unexplained": 300 * ms}, lostByCause(r))
	assert.Equal(t, "of the lost time, 300 ms has no cause and location that the trace shows", r.Shortfall)

	s := threads()
	s.openMP(func() time.Duration { return s.share("x", 0, 400*ms, 100*ms) })
	s.add(stall, "stall", 1, 350*ms, 0, 0, recording.KeyDuration.Int(int64(300*ms)))
	assert.Equal(t, "of the lost time, 300 ms went to waits for the recorder", s.result().Shortfall)
}

func TestOneUnevenRunOfManyIsNotCalledSmall(t *testing.T) {
	r := repeat(10, func(s *script, i int, at time.Duration) time.Duration {
		if i == 5 {
			return s.share("x", at, 900*ms, 100*ms)
		}
		return s.share("x", at, 100*ms, 100*ms)
	}).result()
	assert.Empty(t, r.Findings)
	assert.Equal(t, "of the lost time, 400 ms is imbalance that was mostly in one run of many, which may be an accident", r.Shortfall)
}

func TestANarrowedReportClaimsNothingOfWhatItLeavesOut(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r rank) {
		r.Work(time.Duration(r.Number) * ms)
		r.At(10).Allreduce(8)
		for range 20 {
			r.Work(10*ms + time.Duration(r.Number)*40*ms)
			r.At(20).Barrier()
		}
	})
	r := readJob(t, paths, report.Narrow(subscriber.Selection{Names: []string{"MPI_Allreduce*"}}))
	require.Len(t, r.Findings, 1)
	assert.Empty(t, r.Findings[0].Period, "only the wait that it keeps was in start-up")
	assert.Contains(t, r.Shortfall, "400 ms has no cause and location in the spans that the report is narrowed to")
}

func TestStartUpAndOneTimeWorkRankBelowTheSteadyState(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		at := s.share("plan", 800*ms, ms, ms) + 600*ms
		for i := range 50 {
			at = s.share("step", at, 20*ms, 10*ms)
			if i == 30 {
				at = s.share("checkpoint", at, ms, ms) + 700*ms
			}
		}
		return at
	}).result()
	assert.Equal(t, []found{
		{"imbalance", "step", 250 * ms}, {"serial", "plan", 400 * ms}, {"serial", "checkpoint", 350 * ms}, {"serial", "plan", 300 * ms},
	}, findingsOf(r))
	var periods []string
	for _, f := range r.Findings {
		periods = append(periods, f.Period)
	}
	assert.Equal(t, []string{"", model.PeriodStartup, model.PeriodOneTime, model.PeriodStartup}, periods)
	assert.Equal(t, model.PeriodStartup, r.Losses[0].Period)
	assert.Contains(t, textOf(t, r, 10), "2. serial (start-up), 400 ms (13%): the code before plan\n")
	assert.Contains(t, textOf(t, r, 10), "3. serial (one-time), 350 ms")
}

func TestANarrowTeamLosesWhatTheWidestWouldSave(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		at, id := s.share("narrow", 0, 400*ms, 400*ms), s.newID()
		ends := []func(time.Duration){s.open(parallel, "wide", 1, at, id, 0)}
		for thread := range uint64(4) {
			ends = append(ends, s.open(implicitTask, "wide", thread+1, at, s.newID(), id))
		}
		at = s.meet("wide", 500*ms, 500*ms, 500*ms, 500*ms)
		for _, end := range slices.Backward(ends) {
			end(at)
		}
		return at
	}).result()
	assert.Equal(t, []found{{"narrow_team", "narrow", 200 * ms}}, findingsOf(r))
	assert.Equal(t, 200*ms, requireLossesAddUp(t, r))
}

func TestTheTableOfTeamsHasEveryRunAndTheFindingsCost(t *testing.T) {
	s := threads()
	for rank := range 2 {
		s.process = &stream.Process{PID: rank + 1, Ranked: true, Rank: rank, Ranks: 2}
		s.openMP(func() (at time.Duration) {
			for i := range 300 {
				if i%10 == 0 {
					at = s.share("x", at, 10*ms, 2*ms)
				} else {
					at = s.share("x", at, 5*us, 5*us)
				}
			}
			return at
		})
	}
	r := s.result()
	require.Len(t, r.Teams, 1)
	team := r.Teams[0]
	assert.Equal(t, []uint64{600, 540}, []uint64{team.Phases, team.Tiny})
	assert.Equal(t, rowOf(t, r, "parallel", "x").Count, team.Phases)
	assert.Equal(t, []time.Duration{120 * ms, r.Wall}, []time.Duration{team.Cost, team.Most})
	assert.Equal(t, []found{{"imbalance", "x", team.Cost}}, findingsOf(r))
	assert.Equal(t, team.Cost, lostByCause(r)["imbalance"])
	assert.Contains(t, textOf(t, r, 10), "parallel efficiency 60% on 2 ranks x 2 threads = ")
}

func TestTheLossesOfRanksAreThoseOfTheMeanRank(t *testing.T) {
	r := readJob(t, simulate(t, mpitest.Job{Ranks: 4, Latency: ms}, func(r rank) {
		for range 20 {
			r.Work(10 * ms)
			if r.Number == 2 {
				r.Work(40 * ms)
			}
			r.At(10).Allreduce(8)
		}
	}))
	requireLossesAddUp(t, r)
	lost := lostByCause(r)
	assert.InDelta(t, 600*ms, lost["collective_wait"], float64(ms))
	assert.InDelta(t, 20*ms, lost["transfer"], float64(ms))
	assert.Less(t, lost["unexplained"], ms)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Message, "so even shares would save 600 ms")
}

func TestWaitsThatEachRuleLetsPassAreFoundInAnInefficientJob(t *testing.T) {
	r := readJob(t, simulate(t, mpitest.Job{Ranks: 2, Latency: 3 * ms}, func(r rank) {
		for i := range 100 {
			r.Work(10 * ms)
			if r.Number == i%2 {
				r.Work(4 * ms)
			}
			r.At(10 + i%5).Allreduce(mib)
		}
	}))
	requireLossesAddUp(t, r)
	assert.Equal(t, []found{{"transfer", "MPI_Allreduce", 300 * ms}, {"collective_wait", "MPI_Allreduce", 200 * ms}}, findingsOf(r))
	assert.Contains(t, r.Findings[1].Message, "no rank has much more work")
	assert.Nil(t, r.Findings[1].Rank)
}

func TestAChainOfTasksIsSerialAndSharesItsCost(t *testing.T) {
	r := read(t, subscriber.Selection{}, "testdata/openmp-chain.weft")
	ran := make(map[int]time.Duration)
	for _, b := range r.Blame {
		if b.Cause == model.CausePath {
			ran[b.Line] = b.Ran.Round(5 * ms)
		}
	}
	assert.Equal(t, map[int]time.Duration{90: 50 * ms, 92: 150 * ms, 96: 100 * ms}, ran)
	assert.InDelta(t, 2.0/3, r.Efficiency.SerialFraction, 0.01)
	assert.Contains(t, r.Findings[0].Message, "one after another for 300 ms, 150 ms of it here")
	assert.InDelta(t, lostByCause(r)["critical_path"], r.Findings[0].Cost, float64(us))
}

// chain is a region in which one task creates the next as it ends.
func (s *script) chain(region string, at, each time.Duration) time.Duration {
	return s.team(region, at, func() time.Duration {
		first, second := s.newID(), s.newID()
		s.add(spawn, "step", 1, at, first, 0)
		var ends []func(time.Duration)
		for thread := range uint64(2) {
			ends = append(ends, s.open(barrier, region, thread+1, at, s.newID(), 0), s.open(wait, region, thread+1, at, s.newID(), 0))
		}
		endFirst := s.open(task, "step", 1, at, first, 0)
		s.add(spawn, "step", 1, at+each, second, first)
		endFirst(at + each)
		s.open(task, "step", 2, at+each, second, 0)(at + 2*each)
		for _, end := range slices.Backward(ends) {
			end(at + 2*each)
		}
		return at + 2*each
	})
}

func TestAChainThatTwoRegionsRunIsFoundOnce(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration { return s.chain("short", s.chain("long", 0, 200*ms), ms) }).result()
	assert.Equal(t, []found{{"serial", "step", 200 * ms}}, findingsOf(r))
}

func TestABusyMachineIsWhyThereAreNoFindings(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	end := s.steps(10, func(_ int, at time.Duration) time.Duration {
		s.span(idle, "even", 2, at, at+60*ms)
		s.woken(at, at+60*ms)
		return s.run("even", at, timing{late: 60 * ms, first: 40 * ms, second: 40 * ms})
	})
	r := s.on("0-3", end, 1, 2)
	assert.Empty(t, r.Findings)
	assert.Equal(t, 600*ms, requireLossesAddUp(t, r))
	assert.Equal(t, lostByCause(r)["displaced"], r.Displaced)
	assert.Equal(t, "of the lost time, 600 ms went to waits for CPUs that other programs, or weft's recorder, probably had "+
		"(on a shared machine, try fewer threads, or OMP_WAIT_POLICY=passive)", r.Shortfall)
}

func TestWakeUpsBesideLongerWaitsForACPUAreNoFinding(t *testing.T) {
	kindsWith := func(queued time.Duration) (kinds []string) {
		s := &schedule{script: threads()}
		end := s.steps(20, func(_ int, at time.Duration) time.Duration {
			late := queued + 3*ms
			s.span(idle, "uneven", 2, at, at+late)
			s.blocked(2, at, at+3*ms)
			s.woken(at+3*ms, at+late)
			return s.run("uneven", at, timing{late: late, first: 5 * ms, second: 25 * ms})
		})
		r := s.on("0-3", end, 1, 2)
		assert.InDelta(t, 60*ms, lostByCause(r)["wake_up"], float64(ms))
		for _, f := range r.Findings {
			kinds = append(kinds, f.Kind)
		}
		return kinds
	}
	assert.Equal(t, []string{"imbalance", "wake_up"}, kindsWith(0))
	assert.Equal(t, []string{"imbalance"}, kindsWith(10*ms))
}
