package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func threads() *script    { return newScript(stream.ThreadTrack) }
func goroutines() *script { return newScript(stream.GoroutineTrack) }

func TestEfficiencyIsSplitByCause(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		s.share("uneven", 0, 400*ms, 200*ms)
		s.span(idle, "uneven", 2, 400*ms, 800*ms)
		// After 400 ms of serial code, a team works for 100 ms and takes as long to meet.
		return s.team("slow to meet", 800*ms, func() time.Duration { return s.meet("slow to meet", 900*ms, 900*ms) + 100*ms })
	}).result()
	assert.Equal(t, []found{{"serial", "uneven", 200 * ms}, {"imbalance", "uneven", 100 * ms}, {"wake_up", "slow to meet", 100 * ms}}, findingsOf(r))
	assert.Equal(t, "after", r.Findings[0].Side)
	assert.Equal(t, "slow to meet", r.Blame[0].Other.Name)
	assert.Equal(t, 400*ms, r.Blame[0].Waited)

	e := r.Efficiency
	assert.InDeltaSlice(t, []float64{1200.0 / 2000, 1200.0 / 1400, 1400.0 / 1600, 1600.0 / 2000, 0.4},
		[]float64{e.Parallel, e.LoadBalance, e.Synchronisation, e.Serial, e.SerialFraction}, 1e-12)
	assert.Equal(t, []model.Thread{
		{PID: 1, Track: 1, Name: "thread 1", Work: 1000 * ms},
		{PID: 1, Track: 2, Name: "thread 2", Work: 400 * ms, Wait: 200 * ms, Idle: 400 * ms},
	}, r.Threads)
}

func TestLoopsThatAreUnevenInTurnDoNotCancelOut(t *testing.T) {
	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("region", 0, func() time.Duration {
			s.span(loop, "first", 1, 0, 100*ms)
			s.span(loop, "first", 2, 0, 20*ms)
			s.meet("after first", 100*ms, 20*ms)
			return s.meet("after second", 120*ms, 200*ms) // gcc's static loops leave no events
		})
	}).result()
	assert.Equal(t, []found{{"imbalance", "first", 40 * ms}, {"imbalance", "after second", 40 * ms}}, findingsOf(r))
	assert.Zero(t, *rowOf(t, r, "parallel", "region").Imbalance)
	assert.InDelta(t, 0.4, *rowOf(t, r, "loop", "first").Imbalance, 1e-12)
}

func TestAKernelHasTheImbalanceOfTheThreadsBeneathIt(t *testing.T) {
	s := threads()
	s.openMP(func() (at time.Duration) {
		// Both kernels run through one line of Kokkos's.
		for name, second := range map[string]time.Duration{"even": 100 * ms, "skewed": ms} {
			end := s.open(kernel, name, 1, at, s.newID(), 0)
			at = s.share("Kokkos::Impl::ParallelFor", at, 100*ms, second)
			end(at)
		}
		return at
	})
	for _, selection := range []subscriber.Selection{{}, {Streams: []string{kokkos.Stream}}, {Names: []string{"sk*"}}} {
		r := s.result(selection)
		assert.Equal(t, []found{{"imbalance", "skewed", 49500 * us}}, findingsOf(r))
		assert.InDelta(t, 0.495, *rowOf(t, r, "parallel_for", "skewed").Imbalance, 1e-12)
		assert.NotContains(t, textOf(t, r, 10), "Kokkos::Impl")
	}
	r := s.result(subscriber.Selection{Names: []string{"skewed"}})
	assert.Equal(t, model.Thread{PID: 1, Track: 2, Name: "thread 2", Work: ms, Wait: 99 * ms, Elsewhere: 100 * ms}, r.Threads[1])
	require.Len(t, r.TopDown, 1)
	assert.Equal(t, 200*ms, r.TopDown[0].Total)
}

func TestWaitingForALockIsChargedToItsHolder(t *testing.T) {
	mutex := ompt.KeyWaitID.Uint(7)
	s := threads()
	r := s.openMP(func() time.Duration {
		return s.team("region", 0, func() time.Duration {
			s.span(critical, "slow", 1, 0, 200*ms, mutex)
			s.span(critical, "unrelated", 1, 10*ms, 20*ms, ompt.KeyWaitID.Uint(8))
			s.span(wait, "quick", 2, 0, 200*ms, mutex)
			s.span(critical, "quick", 2, 200*ms, 200*ms, mutex)
			return s.meet("region", 200*ms, 200*ms)
		})
	}).result()
	assert.Equal(t, []found{{"contention", "slow", 100 * ms}}, findingsOf(r))
	require.Len(t, r.Blame, 1)
	assert.Equal(t, 200*ms, r.Blame[0].Waited)
	assert.Equal(t, "quick", r.Blame[0].Other.Name)

	// An unfair lock costs as much as a fair one, though half of that is waited out at the barrier.
	s = threads()
	r = s.openMP(func() time.Duration {
		return s.team("region", 0, func() time.Duration {
			s.span(critical, "update", 1, 0, 200*ms, mutex)
			s.span(wait, "update", 2, 0, 200*ms, mutex)
			s.span(critical, "update", 2, 200*ms, 400*ms, mutex)
			return s.meet("region", 200*ms, 400*ms)
		})
	}).result()
	assert.Equal(t, []found{{"contention", "update", 200 * ms}}, findingsOf(r))
}

func TestGoCodeHasTheSameFindings(t *testing.T) {
	s := goroutines()
	s.span(holding, "table", 1, 0, 300*ms)
	s.span(locking, "table", 2, 0, 300*ms)
	s.span(locking, "table", 3, 0, 300*ms)
	s.span(locking, "another", 4, 0, 300*ms)
	assert.Equal(t, []found{{"contention", "table", 200 * ms}}, findingsOf(s.result()))

	s = goroutines()
	s.span(job, "load", 1, 0, 400*ms)
	for worker := range uint64(4) {
		if worker > 0 {
			s.span(starving, "no work", worker+1, 0, 400*ms)
		}
		s.span(job, "solve", worker+1, 400*ms, 800*ms)
	}
	r := s.result()
	assert.Equal(t, []found{{"serial", "load", 300 * ms}}, findingsOf(r))
	assert.Equal(t, model.Efficiency{Threads: 4, Parallel: 0.625, LoadBalance: 1, Serial: 0.625, Synchronisation: 1, SerialFraction: 0.5}, *r.Efficiency)

	for second, want := range map[string][]found{"shard": {{"imbalance", "fan out", 100 * ms}}, "something else": nil} {
		s = goroutines()
		end := s.open(region, "fan out", 1, 0, 100, 0)
		s.open(job, "shard", 2, 0, 101, 100)(300 * ms)
		s.open(job, second, 3, 0, 102, 100)(100 * ms)
		end(300 * ms)
		assert.Equal(t, want, findingsOf(s.result()))
	}
}

func TestEachThresholdOfTime(t *testing.T) {
	type plant func(s *script, at time.Duration) time.Duration
	uneven := func(runs int, first, second time.Duration) plant {
		return func(s *script, at time.Duration) time.Duration {
			for range runs {
				at = s.share("x", at, first, second)
			}
			return at
		}
	}
	steps := func(count, slow int, length time.Duration) plant {
		return func(s *script, at time.Duration) time.Duration {
			for i := range count {
				this := ms
				if i >= count-slow {
					this = length
				}
				end := s.open(region, "step", 1, at, s.newID(), 0)
				at = s.share("x", at, this, this) + us
				end(at)
			}
			return at
		}
	}
	tiny := func(count int, work, gap time.Duration) plant {
		return func(s *script, at time.Duration) time.Duration {
			for i := range time.Duration(count) {
				s.span(kernel, "x", 3, at+i*(work+gap), at+i*(work+gap)+work)
			}
			return s.share("rest", at, time.Duration(count)*(work+gap), time.Duration(count)*(work+gap))
		}
	}
	alone := func(length time.Duration) plant {
		return func(s *script, at time.Duration) time.Duration { return s.share("x", at+length, ms, ms) }
	}
	for title, test := range map[string]struct {
		rest  time.Duration
		plant plant
		want  string
	}{
		"16% imbalance":            {0, uneven(1, 1000*ms, 680*ms), "imbalance x"},
		"14% imbalance":            {0, uneven(1, 1000*ms, 720*ms), ""},
		"2.1% of the time":         {958 * ms, uneven(1, 42*ms, 0), "imbalance x"},
		"1.9% of the time":         {962 * ms, uneven(1, 38*ms, 0), ""},
		"under 10 ms":              {0, uneven(1, 19*ms, 0), ""},
		"5.5% serial":              {889 * ms, alone(110 * ms), "serial rest"},
		"4.5% serial":              {909 * ms, alone(90 * ms), ""},
		"one slow run in ten":      {0, steps(10, 1, 50*ms), "outlier x"},
		"one in nine":              {0, steps(9, 1, 50*ms), ""},
		"two in 100":               {0, steps(100, 2, 50*ms), "outlier x"},
		"three in 100":             {0, steps(100, 3, 50*ms), ""},
		"launches of tiny work":    {0, tiny(5000, 4*us, 3*us), "tiny_work x"},
		"cheap launches":           {0, tiny(10000, 5*us, 2*us), ""},
		"work that is not tiny":    {0, tiny(5000, 10*us, 9*us), ""},
		"tiny work, but far apart": {0, tiny(5000, 4*us, 10*us), ""},
	} {
		t.Run(title, func(t *testing.T) {
			s := threads()
			s.openMP(func() time.Duration { return test.plant(s, s.share("rest", 0, test.rest, test.rest)) })
			var got []string
			for _, f := range s.result().Findings {
				got = append(got, f.Kind+" "+f.Name)
			}
			assert.Equal(t, test.want, strings.Join(got, ", "))
		})
	}
}

func TestOneSlowThreadOnceIsAnOutlierAndNotImbalance(t *testing.T) {
	s := threads()
	r := s.openMP(func() (at time.Duration) {
		for range 20 {
			at = s.share("x", at, ms, ms)
		}
		return s.share("x", at, ms, 101*ms)
	}).result()
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "outlier", r.Findings[0].Kind)
	assert.InEpsilon(t, float64(100*ms), float64(r.Findings[0].Cost), 0.01)
	assert.Contains(t, r.Findings[0].Remedy, "--from 0.020000s --to 0.121000s")
}

func TestWhatWeftCausedIsNotHeldAgainstTheProgram(t *testing.T) {
	for _, disturb := range []func(s *script){
		func(s *script) { s.add(stall, "stall", 1, 250*ms, 0, 0, recording.KeyDuration.Int(int64(200*ms))) },
		func(s *script) { s.add(lost, "lost", 2, 50*ms, 0, 0) },
	} {
		s := threads()
		s.openMP(func() time.Duration { return s.share("x", 0, 300*ms, 100*ms) })
		require.Len(t, s.result().Findings, 1)
		disturb(s)
		assert.Empty(t, s.result().Findings)
	}
}

func TestTheRuntimesHiddenTeamIsNotJudged(t *testing.T) {
	r := read(t, subscriber.Selection{}, "../adapter/ompt/testdata/offload.weft")
	assert.Len(t, r.Threads, 9)
	assert.Empty(t, r.Teams)
	assert.Empty(t, r.Blame)
	assert.Nil(t, r.Efficiency)
}

func TestProcessesThatRunTogetherDoNotAddUpTheirCosts(t *testing.T) {
	s := threads()
	for pid := range 4 {
		s.process = &stream.Process{PID: pid}
		s.openMP(func() time.Duration { return s.share("x", 0, 300*ms, 100*ms) })
	}
	assert.Equal(t, []found{{"imbalance", "x", 100 * ms}}, findingsOf(s.result()))
}

func TestGoroutinesPastTheLimitAreAddedUp(t *testing.T) {
	s := goroutines()
	for i := range 1000 {
		s.span(job, "request", uint64(i), time.Duration(i)*ms, time.Duration(i+1)*ms)
	}
	r := s.result()
	require.Len(t, r.Threads, 257)
	assert.Equal(t, model.Thread{Name: "all other tracks", Others: true, Work: 744 * ms}, r.Threads[256])
	assert.Nil(t, r.Efficiency)
}
