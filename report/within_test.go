package report_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/analysis"
	pictures "github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/within"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func (s *script) find(name string) *within.Finder {
	finder := within.NewFinder(name, subscriber.Selection{})
	s.play(finder)
	return finder
}

func (s *script) within(t require.TestingT, name string) *report.Result {
	option, err := report.KeepWithin(name, s.find(name))
	require.NoError(t, err)
	r, summary := s.replay(option)
	return r.Result(summary)
}

func readWithin(name string, selection subscriber.Selection, paths ...string) (*report.Result, error) {
	r := report.New(report.Narrow(selection))
	summary, err := r.ReplayWithin(name, recording.ReplayOptions{}, paths...)
	return r.Result(summary), err
}

// solveAndWrite has 12 steps of 100 ms. Each has an uneven region in the range "solve", and then an even one and serial code.
func solveAndWrite() *script {
	s := threads()
	return s.openMP(func() (at time.Duration) {
		for range 12 {
			end := s.open(region, "solve", 1, at, s.newID(), 0)
			s.runs(2, at, at+10*ms, "main sweep")
			at = s.share("sweep", at, 30*ms, 10*ms)
			end(at)
			at = s.share("pack", at, 20*ms, 20*ms)
			s.runs(1, at, at+50*ms, "main write")
			at += 50 * ms
		}
		return at
	})
}

func TestWithinTakesEveryThreadAndEveryInstance(t *testing.T) {
	r := solveAndWrite().within(t, "sol*")
	assert.Equal(t, 360*ms, r.Window)
	assert.Equal(t, &model.Within{Name: "sol*", From: 0, To: 1130 * ms, Processes: 1, Count: 12}, r.Within)
	assert.Equal(t, []found{{"imbalance", "sweep", 120 * ms}}, findingsOf(r))
	assert.InDelta(t, 2.0/3, r.Efficiency.Parallel, 1e-9)
	require.Len(t, r.Losses, 1)
	assert.Equal(t, 120*ms, r.Losses[0].Cost)

	assert.Equal(t, []time.Duration{360 * ms, 120 * ms, 240 * ms}, []time.Duration{r.Threads[0].Work, r.Threads[1].Work, r.Threads[1].Wait})
	sweep := rowOf(t, r, "parallel", "sweep")
	assert.Equal(t, []uint64{12, 0}, []uint64{sweep.Count, sweep.Truncated})
	assert.Equal(t, uint64(1), rowOf(t, r, "initial_task", "initial task").Truncated)
	assert.Equal(t, []string{"sweep 120ms 120ms", "main 0s 120ms"}, timesOf(r.Functions))
	assert.Contains(t, textOf(t, r, 10), "note: narrowed to the 360 ms within sol*: 12 times from 0.000000s to 1.130000s\n")
}

func TestWithinGivesTheTimesOfTheTrace(t *testing.T) {
	s := threads()
	for i := range time.Duration(20) {
		length := 5 * ms
		if i == 15 {
			length = 90 * ms
		}
		s.span(region, "step", 1, 7*ms+i*100*ms, 7*ms+i*100*ms+length)
	}
	r := s.within(t, "step")
	assert.Equal(t, 1507*ms, r.Spans[0].Slowest.At)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Remedy, "--from 1.507000s --to 1.597000s")
}

func TestWithinDrawsAtTheTimesOfTheTrace(t *testing.T) {
	s := solveAndWrite()
	found := within.NewFound("solve")
	found.Add("", s.find("solve"))
	window, err := found.Window()
	require.NoError(t, err)
	a := analysis.New(analysis.Options{Pictured: true, Within: window, Clocks: found.Clocks("")})
	s.play(a)
	worker := a.Summary().Picture.Tracks[1]
	last := func(lane pictures.Lane) []time.Duration {
		return []time.Duration{lane[len(lane)-1].Begin, lane[len(lane)-1].End}
	}
	assert.Equal(t, []time.Duration{1110 * ms, 1130 * ms}, last(worker.Activity))
	assert.Equal(t, []time.Duration{1110 * ms, 1130 * ms}, last(worker.Spans[3]), "its last wait")
	assert.Equal(t, 1110*ms-period/2, worker.Samples[len(worker.Samples)-1].At)
	for _, b := range worker.Activity {
		assert.LessOrEqual(t, b.End, b.Begin.Truncate(100*ms)+30*ms, "nothing is drawn in a gap")
	}
}

func TestWithinHasThePeakOfMemoryInside(t *testing.T) {
	s := threads()
	s.span(region, "solve", 1, 10*ms, 20*ms)
	s.span(region, "solve", 1, 50*ms, 60*ms)
	s.block(allocate, "work", 12*ms, 0x10, 2*mib)
	s.block(allocate, "buffer", 30*ms, 0x20, 100*mib)
	s.block(allocate, "grid", 32*ms, 0x30, 5*mib)
	s.block(deallocate, "buffer", 35*ms, 0x20, 100*mib)
	s.block(deallocate, "grid", 55*ms, 0x30, 5*mib)
	space := s.within(t, "solve").Memory[0]
	assert.Equal(t, []uint64{7 * mib, 1}, []uint64{space.Peak, space.Allocations})
	assert.Equal(t, 50*ms, space.PeakAt)
}

func TestWithinTakesOnlyTheWaitsForACPUInside(t *testing.T) {
	s := &schedule{script: threads(), switches: true}
	end := s.steps(10, func(_ int, at time.Duration) time.Duration {
		s.queued(1, at+5*ms, at+45*ms)
		s.blocked(2, at, at+50*ms)
		s.span(region, "solve", 1, at+50*ms, at+100*ms)
		return s.share("sweep", at+50*ms, 50*ms, 50*ms)
	})
	require.Equal(t, 400*ms, s.on("0-3", end, 1, 2).Threads[0].Scheduling.Queued)
	r := s.within(t, "solve")
	for _, thread := range r.Threads {
		assert.Equal(t, model.Scheduling{Running: 500 * ms, CPUs: "0-3"}, *thread.Scheduling)
	}
	assert.InDelta(t, 1, r.Efficiency.Parallel, 1e-9)
}

func twoPhases(t *testing.T) []string {
	return simulate(t, mpitest.Job{Ranks: 3}, func(r rank) {
		for range 10 {
			r.Work(ms)
			r.In("solve", func() {
				r.Work([]time.Duration{20, 50, 20}[r.Number] * ms)
				r.At(10).Allreduce(8)
			})
			r.Work([]time.Duration{20, 20, 50}[r.Number] * ms)
			r.At(20).Barrier()
		}
		if r.Number == 0 {
			r.Range("output", 100*ms)
		}
	})
}

func TestWithinTakesEachRanksOwnTime(t *testing.T) {
	paths := twoPhases(t)
	r, err := readWithin("solve", subscriber.Selection{}, paths...)
	require.NoError(t, err)
	assert.InDelta(t, 500*ms, r.Window, float64(ms))
	assert.Equal(t, []string{"collective_wait at 10 by rank 1: 300ms"}, faultsOf(r))
	assert.InDelta(t, 0.6, r.Efficiency.Parallel, 0.005)
	require.Len(t, r.Communication.Calls, 1)
	assert.Equal(t, uint64(30), r.Communication.Calls[0].Count)

	r, err = readWithin("output", subscriber.Selection{}, paths...)
	require.NoError(t, err)
	assert.Equal(t, 100*ms, r.Window)
	assert.Len(t, r.Threads, 1)
	assert.Contains(t, r.Notes, "only 1 of the 3 processes that have spans were ever within output")

	page := report.New(report.ForHTML())
	summary, err := page.ReplayWithin("solve", recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
	require.NoError(t, page.WriteHTML(io.Discard, "job", summary, 0))
}

func TestWithinKeepsRanksInStepThoughOneStartsLate(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r rank) {
		r.Work(time.Duration(r.Number) * 50 * ms)
		for i := range 10 {
			length := ms
			if r.Number == 1 && i == 0 {
				length = 2 * ms
			}
			r.Range("solve", length)
			r.At(20).Barrier()
			r.Work(10 * ms)
		}
	})
	r, err := readWithin("solve", subscriber.Selection{}, paths...)
	require.NoError(t, err)
	solve := slices.IndexFunc(r.Spans, func(s model.Span) bool { return s.Name == "solve" })
	assert.Equal(t, []time.Duration{11 * ms, 11 * ms}, []time.Duration{r.Window, r.Covered[solve]})
	assert.InDelta(t, 50*ms, r.Spans[solve].Slowest.At, float64(ms))
	assert.Less(t, r.Within.From, ms)
}

func TestWithinSetsAGivenStartAgainstTheTimeOfTheTrace(t *testing.T) {
	s := threads()
	s.process = &stream.Process{Origin: time.Unix(1_700_000_000, 0)}
	job := region
	job.stream = otel.Stream
	for _, at := range []time.Duration{0, time.Second} {
		given := otel.KeyStartTime.Int(s.process.Origin.Add(at - 5*ms).UnixNano())
		s.open(job, "job", 1, at, s.newID(), 0, given)(at + 10*ms)
	}
	r := s.within(t, "job")
	assert.Equal(t, []time.Duration{15 * ms, 15 * ms}, []time.Duration{r.Spans[0].Min, r.Spans[0].Max})
}

func TestWithinAddsUpProcessesThatFollowEachOther(t *testing.T) {
	s := threads()
	for pid, from := range []time.Duration{0, 5 * ms, 100 * ms} {
		s.process = &stream.Process{PID: pid}
		s.span(region, "solve", 1, from, from+time.Duration(pid+1)*10*ms)
	}
	assert.Equal(t, 50*ms, s.within(t, "solve").Window)
}

func TestWithinKeepsToTheWindow(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 1}, func(r rank) {
		for range 10 {
			r.Range("solve", 10*ms)
			r.Work(90 * ms)
		}
	})
	r, err := readWithin("solve", subscriber.Selection{From: 250 * ms, To: 550 * ms}, paths...)
	require.NoError(t, err)
	assert.Equal(t, 30*ms, r.Window)

	_, err = readWithin("solve", subscriber.Selection{From: 250 * ms, To: 260 * ms}, paths...)
	assert.EqualError(t, err, `no span named "solve" takes any time in the part of the trace that was asked for`)
}

// A function that is called inside a region has spans for its barriers, but none for its code.
func TestWithinDoesNotTakeBarriersForTheirFunction(t *testing.T) {
	_, err := report.KeepWithin("first", staticLoops("barrier").find("first"))
	assert.ErrorContains(t, err, `"first" has spans for only some parts of a parallel region`)
}

func TestWithinSaysWhatIsWrong(t *testing.T) {
	paths := twoPhases(t)
	for wrong, nearest := range map[string]string{"slove": "solve", "OUT": "output", "*reduse": "MPI_Allreduce"} {
		_, err := readWithin(wrong, subscriber.Selection{}, paths...)
		require.ErrorContains(t, err, fmt.Sprintf("no span is named %q; the nearest are %q, ", wrong, nearest))
	}
	_, err := readWithin("solve", subscriber.Selection{}, os.DevNull)
	assert.ErrorContains(t, err, "can be read only once")
}
