package report_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
)

func diffRuns(before, after []*report.Result) *report.Difference {
	var sides [2]report.Runs
	for i, runs := range [][]*report.Result{before, after} {
		for _, r := range runs {
			sides[i].Add(r)
		}
	}
	return report.DiffRuns(&sides[0], &sides[1])
}

func textOfDifference(t *testing.T, d *report.Difference) string {
	var text strings.Builder
	require.NoError(t, d.WriteText(&text, 10))
	return text.String()
}

// lasting returns runs of one span, of so many milliseconds.
func lasting(lengths ...time.Duration) (runs []*report.Result) {
	for _, length := range lengths {
		runs = append(runs, run(1, construct{"x", 1, 1, length * ms, 0}))
	}
	return runs
}

// machine makes up runs of a program with 20 regions, of which the first takes a quarter of the time.
// Its noise is modelled on that of a shared virtual machine.
type machine struct {
	*rand.Rand
	// mostLoad is by how many times their length other programs may delay half of the runs. seesWaits says that the trace tells.
	mostLoad  float64
	seesWaits bool
}

// run takes how much more work each region has.
func (m machine) run(growthOf func(region int) float64) *report.Result {
	r := &report.Result{Complete: true}
	speed := math.Exp(0.02 * m.NormFloat64())
	isOnSlowCores := m.IntN(10) == 0
	load := float64(m.IntN(2)) * m.mostLoad * m.Float64()
	for i := range 20 {
		work := float64(100*ms) / float64(i+1) * (1 + growthOf(i)) * speed * math.Exp(0.01*m.NormFloat64())
		if isOnSlowCores {
			work *= 1.1 + 0.03*float64(i)
		}
		waits := work * load * (0.5 + m.Float64())
		var stall float64
		if m.IntN(20) == 0 {
			stall = float64(5*ms) * m.ExpFloat64()
		}
		s := model.Span{
			Construct: model.Construct{Place: model.Place{Stream: ompt.Stream, Name: fmt.Sprint("region", i)}, Kind: "parallel"},
			Count:     100, Total: time.Duration(work + waits + stall), P50: time.Duration((work + waits/2) / 100), Deviation: 10 * us,
		}
		if m.seesWaits {
			s.Delay = time.Duration(waits * (0.98 + 0.02*m.NormFloat64()))
		}
		waiting := s
		waiting.Kind, waiting.Total = "barrier", time.Duration(work*m.ExpFloat64()/5)
		waiting.Delay, waiting.P50 = 0, waiting.Total/200
		r.Spans = append(r.Spans, s, waiting)
		r.Window += s.Total
		r.Delay += s.Delay
	}
	if m.seesWaits {
		r.Threads = []model.Thread{{Scheduling: &model.Scheduling{}}}
	}
	return r
}

// failures returns in how many of 200 comparisons, of so many runs a side, a limit of 10% is broken.
func (m machine) failures(runs int, growthOf func(region int) float64) (count int) {
	for range 200 {
		var before, after report.Runs
		for range runs {
			before.Add(m.run(unchanged))
			after.Add(m.run(growthOf))
		}
		count += min(1, len(report.DiffRuns(&before, &after).Regressions(0.1)))
	}
	return count
}

func unchanged(int) float64 { return 0 }
func allSlower(int) float64 { return 0.15 }

func oneSlower(region int) float64 {
	if region == 0 {
		return 0.15
	}
	return 0
}

func TestFiveRunsASideRarelyFailByChanceAndFindFifteenPercent(t *testing.T) {
	native.Slow(t)
	for name, m := range map[string]machine{
		"waits of up to 5 times the work": {mostLoad: 5, seesWaits: true},
		"unseen waits of up to a tenth":   {mostLoad: 0.1},
	} {
		m.Rand = rand.New(rand.NewPCG(1, 2))
		ofPairs, falseAlarms := m.failures(1, unchanged), m.failures(5, unchanged)
		foundInAll, foundInOne := m.failures(5, allSlower), m.failures(5, oneSlower)
		t.Log(name, ofPairs, falseAlarms, foundInAll, foundInOne)
		assert.GreaterOrEqual(t, ofPairs, 80, "the noise should fail 8 single pairs in 20")
		assert.LessOrEqual(t, falseAlarms, 10, name)
		assert.GreaterOrEqual(t, foundInAll, 180, name)
		assert.GreaterOrEqual(t, foundInOne, 160, name)
	}
}

// If nothing has changed, any of the runs are as likely to be the new ones. So this bounds the false alarms exactly, where a sample would not.
func TestAtMostOneLabellingIn25IsAnAlarmWhateverTheNoise(t *testing.T) {
	native.Slow(t)
	const count = 9
	for _, m := range []machine{{mostLoad: 5}, {mostLoad: 5, seesWaits: true}} {
		m.Rand = rand.New(rand.NewPCG(3, 4))
		var runs [count]*report.Result
		for i := range runs {
			runs[i] = m.run(unchanged)
		}
		var labellings, alarms [count]int // by the number of new runs
		for isNew := 1; isNew < 1<<count-1; isNew++ {
			var sides [2]report.Runs
			for i, r := range runs {
				sides[isNew>>i&1].Add(r)
			}
			newRuns := bits.OnesCount(uint(isNew))
			labellings[newRuns]++
			alarms[newRuns] += min(1, len(report.DiffRuns(&sides[0], &sides[1]).Regressions(0)))
		}
		for newRuns := range alarms {
			assert.LessOrEqual(t, alarms[newRuns], max(1, labellings[newRuns]/25), "with %d new runs", newRuns)
		}
	}
}

func TestOneSlowRunNeitherMakesNorHidesARegression(t *testing.T) {
	usual, slower := lasting(100, 101, 99, 100, 102), lasting(115, 116, 114, 115, 117)
	assert.Empty(t, diffRuns(usual, lasting(100, 101, 900, 99, 100)).Regressions(0))

	d := diffRuns(lasting(100, 900, 101, 99, 100), slower)
	assert.Equal(t, []string{"x at app.c:1 [app/unknown]", "the wall time"}, d.Regressions(0.14))
	assert.Empty(t, d.Regressions(0.16))
	assert.Equal(t, []time.Duration{100 * ms, 115 * ms}, []time.Duration{d.Wall.Old, d.Wall.New})

	d = diffRuns(slower, usual)
	assert.Equal(t, "faster", d.Wall.Verdict)
	assert.InDelta(t, 1.0/252, d.Wall.Chance, 1e-9)
	assert.Contains(t, textOfDifference(t, d), "5 old and 5 new runs: spread 0.8%, p = 0.004 by a permutation test of 252 splits")
	assert.NotContains(t, textOfDifference(t, d), "give five")
}

func TestAChangeWithinTheSpreadBetweenRunsIsNone(t *testing.T) {
	d := diffRuns(lasting(100, 140, 80, 160, 120), lasting(160, 95, 140, 115, 180))
	assert.Greater(t, d.Wall.Growth(), 0.15)
	assert.Empty(t, d.Regressions(0))
}

func TestFewRunsSayHowLittleTheyShow(t *testing.T) {
	d := diffRuns(lasting(100), lasting(150))
	assert.Nil(t, d.Test)
	assert.Contains(t, textOfDifference(t, d), "one run a side cannot show the spread between runs")

	baseline := lasting(100, 104, 96, 102, 98)
	d = diffRuns(baseline, lasting(150))
	assert.InDelta(t, 1.0/6, d.Test.Level, 1e-9)
	assert.Equal(t, "slower", d.Wall.Verdict)
	assert.Contains(t, textOfDifference(t, d), "a false alarm has a chance of up to 1 in 6")
	assert.Equal(t, "same", diffRuns(baseline, lasting(106)).Wall.Verdict, "to be the slowest is not enough")
	assert.Equal(t, "faster", diffRuns(lasting(150), lasting(100, 101)).Wall.Verdict)

	d = diffRuns(baseline, nil)
	assert.Equal(t, "incomparable", d.Wall.Verdict)
	assert.Contains(t, textOfDifference(t, d), "5 old and 0 new runs\n")
}

func TestManyRunsFindASmallChange(t *testing.T) {
	usual, slower := lasting(1000, 1040, 960, 1020, 980), lasting(1040, 1080, 1000, 1060, 1020)
	assert.Empty(t, diffRuns(usual, slower).Regressions(0.02))
	d := diffRuns(slices.Repeat(usual, 6), slices.Repeat(slower, 6))
	assert.Equal(t, 2000, d.Test.Splits)
	assert.NotEmpty(t, d.Regressions(0.02))
}

func TestMediansShowAChangeThatStallsBlur(t *testing.T) {
	runsOf := func(step time.Duration, stalls ...time.Duration) (runs []*report.Result) {
		for _, stall := range stalls {
			runs = append(runs, run(1, construct{"x", 1, 99, step, 0}, construct{"x", 1, 1, step + stall*ms, 0}))
		}
		return runs
	}
	usual := runsOf(ms, 0, 10, 20, 40, 50)
	assert.Equal(t, []string{"x at app.c:1 [app/unknown]"}, diffRuns(usual, runsOf(1200*us, 0, 10, 20, 40, 50)).Regressions(0.1))
	assert.Empty(t, diffRuns(usual, runsOf(1060*us, 0, 30, 45, 50, 55)).Regressions(0.1), "the medians explain too little")
}

func TestCPUTimeShowsAChangeThatWaitsBlur(t *testing.T) {
	using := func(cpu time.Duration, runs []*report.Result) []*report.Result {
		for _, r := range runs {
			r.Threads = []model.Thread{{Scheduling: &model.Scheduling{Running: cpu * ms}}}
		}
		return runs
	}
	usual := using(100, lasting(100, 140, 80, 160, 120))
	assert.Equal(t, []string{"the wall time"}, diffRuns(usual, using(115, lasting(160, 95, 140, 115, 180))).Regressions(0.1))
	assert.Empty(t, diffRuns(usual, using(115, lasting(140, 80, 160, 120, 100))).Regressions(0), "CPU time alone is no regression")
}

// loaded returns runs of ten loops, in each of which the second thread waits for so many milliseconds for one of the cpus.
func loaded(cpus string, length func(wait time.Duration) time.Duration, waits ...time.Duration) (runs []*report.Result) {
	for _, wait := range waits {
		s := &schedule{script: threads(), switches: true}
		end := s.steps(10, func(_ int, at time.Duration) time.Duration {
			s.queued(2, at, at+wait*ms)
			return s.sleepyShare("even", at, length(0), length(wait*ms))
		})
		runs = append(runs, s.on(cpus, end, 1, 2))
	}
	return runs
}

func computing(work time.Duration) func(time.Duration) time.Duration {
	return func(wait time.Duration) time.Duration { return work + wait }
}

func TestWhatOtherProgramsTookIsLeftOutAndSaid(t *testing.T) {
	quiet, busy := loaded("0-1", computing(50*ms), 0, 0, 0, 0, 0), loaded("0-1", computing(50*ms), 40, 50, 30, 40, 90)
	d := diffRuns(quiet, busy)
	assert.Empty(t, d.Regressions(0))
	assert.Equal(t, []time.Duration{500 * ms, 0, 500 * ms, 400 * ms}, []time.Duration{d.Wall.Old, d.Wall.OldDisplaced, d.Wall.New, d.Wall.NewDisplaced})
	assert.Contains(t, textOfDifference(t, d), "times leave out waits for CPUs that other programs had; with those, the wall time is 500 ms -> 900 ms")

	slower := loaded("0-1", computing(60*ms), 0, 5, 0, 20, 0)
	assert.Equal(t, []string{"even [ompt/parallel]", "the wall time"}, diffRuns(busy, slower).Regressions(0.19))

	crowded := loaded("0", computing(50*ms), 50, 50, 50, 50, 50)
	assert.Equal(t, []string{"even [ompt/parallel]", "the wall time"}, diffRuns(quiet, crowded).Regressions(0.9), "a job's own crowding counts")

	unseen := *quiet[0]
	unseen.Threads = nil
	d = diffRuns(append(quiet[1:], &unseen), busy)
	assert.Equal(t, 900*ms, d.Wall.New, "nothing is left out unless all runs tell")
	assert.NotContains(t, textOfDifference(t, d), "leave out")
}

func TestWaitsStayInTheTimeOfAProgramThatWorksUntilADeadline(t *testing.T) {
	until := func(deadline time.Duration) func(time.Duration) time.Duration {
		return func(time.Duration) time.Duration { return deadline }
	}
	d := diffRuns(loaded("0-1", until(50*ms), 0, 30, 10, 0, 20), loaded("0-1", until(60*ms), 40, 0, 30, 20, 10))
	assert.Equal(t, []string{"even [ompt/parallel]", "the wall time"}, d.Regressions(0.19))
}

func TestWhatRemainsOfAMuchBusierMachineIsNoRegression(t *testing.T) {
	quiet := loaded("0-1", computing(50*ms), 0, 0, 0, 0, 0)
	assert.Empty(t, diffRuns(quiet, loaded("0-1", computing(56*ms), 500, 600, 400, 500, 700)).Regressions(0.1))
	assert.NotEmpty(t, diffRuns(quiet, loaded("0-1", computing(56*ms), 50, 60, 40, 50, 70)).Regressions(0.1))
}

func TestRepeatsAreMatchedAcrossBuildsAndSkippedConstructs(t *testing.T) {
	at := func(lines ...int) *report.Result {
		var constructs []construct
		for _, line := range lines {
			constructs = append(constructs, construct{"main", line, 10, time.Duration(line/10) * ms, 0})
		}
		return run(1, constructs...)
	}
	// The first run skips a construct, and the last is of a build whose lines have moved.
	before := []*report.Result{at(20, 30), at(10, 20, 30), at(10, 20, 30), at(10, 20, 30), at(11, 21, 31)}
	with := func(more ...construct) *report.Result {
		return run(1, append(more, construct{"main", 12, 10, ms, 0}, construct{"main", 22, 10, 4 * ms, 0}, construct{"main", 32, 10, 3 * ms, 0})...)
	}
	always, once := construct{"always", 1, 1, ms, 0}, construct{"once", 2, 1, 50 * ms, 0}
	after := []*report.Result{with(always), with(always, once), with(always), with(always), with(always)}
	assert.ElementsMatch(t, []string{"main 10>12 same", "main 20>22 slower", "main 30>32 same", "always 0>1 added", "once 0>2 same"},
		verdicts(diffRuns(before, after)))
}

func TestTheSpreadOfAnAddedConstructIsAShareOfItsNewTime(t *testing.T) {
	main := construct{"main", 1, 1, 100 * ms, 0}
	var before, after []*report.Result
	for _, length := range []time.Duration{48, 49, 50, 51, 52} {
		before = append(before, run(1, main))
		after = append(after, run(1, main, construct{"extra", 2, 1, length * ms, 0}))
	}
	var text strings.Builder
	require.NoError(t, diffRuns(before, after).WriteText(&text, 0))
	assert.Regexp(t, ` 0 ns +[\d.]+ ms +1% .* added .* extra`, text.String())
}

func TestOnePartialRunWithholdsWhatItCouldExplain(t *testing.T) {
	usual, shorter := lasting(100, 101, 99, 100, 102), lasting(50, 51, 49, 50, 52)
	shorter[2].Lost = 1
	assert.Equal(t, "incomparable", diffRuns(usual, shorter).Wall.Verdict)
}

func TestTimeInMPIIsNoRegressionOfRepeatedRuns(t *testing.T) {
	forCalls(t, func(t *testing.T, call sort) {
		runsOf := func(work, inCall time.Duration) (runs []*report.Result) {
			for i := range time.Duration(5) {
				s, end := threads(), work+inCall+i*ms
				endStep := s.open(region, "step", 1, 0, s.newID(), 0)
				s.span(call, "MPI_X", 1, work, end)
				endStep(end)
				runs = append(runs, s.result())
			}
			return runs
		}
		before := runsOf(time.Second, time.Second)
		assert.Equal(t, []string{"the wall time"}, diffRuns(before, runsOf(time.Second, 2*time.Second)).Regressions(0.1))
		assert.Len(t, diffRuns(before, runsOf(2*time.Second, time.Second)).Regressions(0.1), 2)
	})
}

func TestTheWorkOfAStaticLoopKnowsItsWaits(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	end := s.steps(1, func(int, time.Duration) time.Duration {
		return s.team("main", 0, func() time.Duration {
			s.queued(2, 5*ms, 25*ms)
			s.meetAs("barrier", "first", 10*ms, 30*ms)
			s.meetAs("barrier", "second", 70*ms, 70*ms)
			return s.meet("main", 72*ms, 72*ms)
		})
	})
	r := s.on("0-1", end, 1, 2)
	assert.Equal(t, 20*ms, rowOf(t, r, "before_barrier", "first").Delay)
	assert.Zero(t, rowOf(t, r, "before_barrier", "second").Delay)
}

func TestRunsDoNotKeepTheirResults(t *testing.T) {
	var runs report.Runs
	r := lasting(100)[0]
	result, spans := weak.Make(r), weak.Make(&r.Spans[0])
	runs.Add(r)
	runtime.GC()
	assert.Nil(t, result.Value())
	assert.Nil(t, spans.Value())
	runtime.KeepAlive(&runs)
}
