package report_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// cut marks what was written last as truncated.
func (s *script) cut() { s.events[len(s.events)-1].Truncated = true }

// fork is a region on one goroutine, with a task on a new one for each pair of times.
func (s *script) fork(on uint64, from, to time.Duration, tasks ...[2]time.Duration) {
	id := s.newID()
	end := s.open(region, "batch", on, from, id, 0)
	for _, task := range tasks {
		s.open(job, "part", 100+s.newID(), from+task[0], s.newID(), id)(from + task[1])
	}
	end(to)
}

func TestNoFindingRestsOnAKernelThatThrew(t *testing.T) {
	for kind, after := range map[string]func(s *script) time.Duration{
		"serial":    func(*script) time.Duration { return 300 * ms },
		"imbalance": func(s *script) time.Duration { return s.share("the program's own", ms, 300*ms, ms) },
	} {
		s := threads()
		var last int
		s.openMP(func() time.Duration {
			end := s.open(kernel, "threw", 1, s.share("first", 0, ms, ms), s.newID(), 0)
			at := after(s)
			end(at)
			last = len(s.events) - 1
			return at
		})
		whole := *s
		whole.events = slices.Clone(s.events)
		r := whole.result()
		require.Len(t, r.Findings, 1)
		assert.Equal(t, kind, r.Findings[0].Kind)

		s.events[last].Truncated = true
		r = s.result()
		assert.Empty(t, r.Findings, kind)
		assert.Contains(t, textOf(t, r, 10), "note: threw threw an exception or was interrupted")
	}
}

func TestTheTimeOfACopyThatThrewIsNotRepeated(t *testing.T) {
	s := threads()
	for i := range time.Duration(20) {
		s.copy("x", i*us, us, 1, 2, 8)
	}
	s.copy("x", ms, 300*ms, 1, 2, 8)
	s.cut()
	assert.Empty(t, s.result().Findings)
}

func TestAKernelKeepsItsImbalanceIfTheProgramDiesInIt(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		end := s.open(kernel, "x", 1, 0, s.newID(), 0)
		at := s.share("beneath", 0, 300*ms, 100*ms)
		s.cut()
		end(at)
		s.cut()
		return at
	}).result()
	assert.Equal(t, []found{{"imbalance", "x", 100 * ms}}, findingsOf(r))
}

func TestASingleThatHoldsUpItsTeamIsSerialAndNotImbalance(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("region", 0, func() time.Duration {
			s.span(single, "read", 1, 0, 200*ms)
			s.span(loop, "even", 1, 200*ms, 300*ms)
			s.span(loop, "even", 2, 0, 100*ms)
			return s.meet("region", 300*ms, 100*ms)
		})
	}).result()
	assert.Equal(t, []found{{"serial", "read", 100 * ms}}, findingsOf(r))
	assert.InDeltaSlice(t, []float64{1, 2.0 / 3}, []float64{r.Efficiency.LoadBalance, r.Efficiency.Serial}, 1e-12)
}

func TestASlowStepInALongRegionIsAnOutlier(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("region", 0, func() (at time.Duration) {
			for range 30 {
				at = s.meet("step", at+ms, at+ms)
			}
			return s.meet("step", at+ms, at+201*ms)
		})
	}).result()
	assertAbout(t, found{"outlier", "step", 200 * ms}, r)
}

func TestASingleThatIsSlowOnceIsReportedOnce(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("region", 0, func() (at time.Duration) {
			for _, length := range append(slices.Repeat([]time.Duration{ms}, 30), 200*ms) {
				s.span(single, "write", 1, at, at+length)
				s.span(single, "write", 2, at, at)
				at = s.meet("write", at+length, at)
			}
			return at
		})
	}).result()
	assert.Equal(t, []found{{"serial", "write", 115 * ms}}, findingsOf(r))
}

// assertAbout allows for the 1% of percentiles.
func assertAbout(t *testing.T, want found, r *report.Result) {
	t.Helper()
	got := findingsOf(r)
	require.Len(t, got, 1)
	assert.InEpsilon(t, float64(want.cost), float64(got[0].cost), 0.02)
	assert.Equal(t, want, found{got[0].kind, got[0].name, want.cost})
}

func TestWhatRunsSideBySideDoesNotAddUpItsCosts(t *testing.T) {
	s := goroutines()
	for on := range uint64(4) {
		s.fork(on, 0, 300*ms, [2]time.Duration{0, 300 * ms}, [2]time.Duration{0, 100 * ms})
	}
	assert.Equal(t, []found{{"imbalance", "batch", 100 * ms}}, findingsOf(s.result()))

	s = goroutines()
	for on := range uint64(4) {
		for i := range time.Duration(100) {
			s.span(region, "request", on, i*ms, (i+1)*ms)
		}
		s.span(region, "request", on, 100*ms, 201*ms)
	}
	assertAbout(t, found{"outlier", "request", 100 * ms}, s.result())
}

func TestGoroutinesThatTakeTurnsAreOneThread(t *testing.T) {
	s := goroutines()
	for i := range time.Duration(10) { // two at a time, and both lanes end together
		s.fork(1, i*100*ms, (i+1)*100*ms,
			[2]time.Duration{0, 10 * ms}, [2]time.Duration{0, 90 * ms}, [2]time.Duration{10 * ms, 100 * ms}, [2]time.Duration{90 * ms, 100 * ms})
	}
	r := s.result()
	assert.Empty(t, r.Findings)
	assert.Equal(t, model.Efficiency{Threads: 2, Parallel: 1, LoadBalance: 1, Serial: 1, Synchronisation: 1}, *r.Efficiency)

	s = goroutines()
	s.span(starving, "no work", 1, 0, 100*ms)
	for i := range 10 {
		s.span(job, "request", uint64(2+i), time.Duration(i)*10*ms, time.Duration(i+1)*10*ms)
	}
	assert.Equal(t, 2, s.result().Efficiency.Threads)
}

func TestTinyKernelsOnADeviceCostTheirLaunches(t *testing.T) {
	s := threads()
	for i := range time.Duration(2000) {
		s.tracks = stream.ThreadTrack
		s.span(region, "x", 1, i*40*us, (i*40+30)*us, stream.KeyLaunchOnly.Bool(true))
		s.tracks = stream.DeviceTrack
		s.span(sortOf("app", stream.Task, kernel.Kind, stream.Active), "x", 2, (i*40+30)*us, (i*40+31)*us)
	}
	assert.Equal(t, []found{{"tiny_work", "x", 60 * ms}}, findingsOf(s.result()))
}

func TestTheTimeBetweenRunsHidesNoFinding(t *testing.T) {
	s := threads()
	for run := range 2 {
		s.process = &stream.Process{PID: run}
		s.share("x", time.Duration(run)*time.Hour, 300*ms, 100*ms)
	}
	assert.Equal(t, []found{{"imbalance", "x", 200 * ms}}, findingsOf(s.result()))
}

func TestTheOverheadIsEstimatedByStream(t *testing.T) {
	s := threads()
	s.span(kernel, "x", 1, 0, ms)
	assert.Equal(t, 22*time.Nanosecond, s.result().Overhead)
}

func TestTheSlowRank(t *testing.T) {
	s := threads()
	for rank, length := range []time.Duration{100 * ms, 400 * ms, 100 * ms} {
		s.process = &stream.Process{PID: rank, Ranked: true, Rank: rank, Ranks: 5, Host: "node"}
		s.span(kernel, "x", 1, 0, length)
	}
	r := s.result()
	assert.Equal(t, []found{{"imbalance", "x", 200 * ms}}, findingsOf(r))
	assert.Equal(t, 1, r.Job.Slow.SlowestRank)
	assert.Equal(t, "3-4", r.Job.Missing)
}
