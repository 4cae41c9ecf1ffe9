package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// nested writes spans that are each inside the one before, with 10 ms at either side, around 100 ms.
func (s *script) nested(of sort, track uint64, at time.Duration, names ...string) (end time.Duration) {
	if len(names) == 0 {
		return at + 80*ms
	}
	finish := s.open(of, names[0], track, at, s.newID(), 0)
	end = s.nested(of, track, at+10*ms, names[1:]...) + 10*ms
	finish(end)
	return end
}

func TestRecursionCountsOnceAndSpansKeepTheirLengths(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.nested(region, 1, 0, "solve", "solve", "solve")
	r := s.result()
	row := rowOf(t, r, "unknown", "solve")
	assert.Equal(t, 140*ms, row.Total)
	assert.Equal(t, 140*ms, row.Self)
	assert.Equal(t, 140*ms, r.TopDown[0].Total)
	assert.Equal(t, 140*ms, r.BottomUp[0].Total)

	assert.Equal(t, uint64(3), row.Count)
	assert.Equal(t, 360*ms, row.Summed)
	assert.Equal(t, []time.Duration{100 * ms, 140 * ms, 20 * ms}, []time.Duration{row.Min, row.Max, row.Deviation})
	assert.InEpsilon(t, 120*ms, row.P50, 0.01)

	assert.Equal(t, 30*ms, rowOf(t, s.result(subscriber.Selection{From: 5 * ms, To: 35 * ms}), "unknown", "solve").Total)
}

func TestMutualRecursionCountsOnce(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.nested(region, 1, 0, "even", "odd", "even", "odd")
	r := s.result()
	assert.Equal(t, 160*ms, rowOf(t, r, "unknown", "even").Total)
	assert.Equal(t, 140*ms, rowOf(t, r, "unknown", "odd").Total)
}

func TestEachThreadHasItsOwnRecursion(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.nested(region, 1, 0, "solve", "solve")
	s.nested(region, 2, 5*ms, "solve")
	assert.Equal(t, 220*ms, rowOf(t, s.result(), "unknown", "solve").Total)
}

func TestOverlappingSpansOfOneThreadCountOnce(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.span(section, "load", 1, 0, 30*ms)
	s.span(section, "load", 1, 10*ms, 50*ms)
	s.span(section, "load", 1, 40*ms, 60*ms)
	s.span(section, "load", 1, 70*ms, 80*ms)
	assert.Equal(t, 70*ms, rowOf(t, s.result(), "section", "load").Total)
}

func TestATaskInsideItsParentCountsOnce(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	s.openMP(func() time.Duration {
		return s.team("main", 0, func() time.Duration {
			parent := s.open(task, "fib", 1, 0, s.newID(), 0)
			waited := s.open(taskwait, "fib", 1, 10*ms, s.newID(), 0)
			child := s.newID() // which is untied, and goes on with the other thread
			s.add(task, "fib", 1, 10*ms, child, 0)
			ending := task
			ending.Type = task.Type.End()
			s.add(ending, "fib", 1, 30*ms, child, 0, stream.KeySuspended.Bool(true))
			s.open(task, "fib", 2, 30*ms, child, 0, stream.KeyResumed.Bool(true))(45 * ms)
			waited(45 * ms)
			parent(50 * ms)
			return s.meet("main", 50*ms, 45*ms)
		})
	})
	row := rowOf(t, s.result(), "task", "fib")
	assert.Equal(t, []time.Duration{65 * ms, 35 * ms, 50 * ms}, []time.Duration{row.Total, row.Min, row.Max})
}

func TestDeeperRecursionIsNoRegression(t *testing.T) {
	before, after := newScript(stream.ThreadTrack), newScript(stream.ThreadTrack)
	before.span(region, "solve", 1, 0, 140*ms)
	after.nested(region, 1, 0, "solve", "solve", "solve")
	d := report.Diff(before.result(), after.result())
	require.Len(t, d.Spans, 1)
	assert.Equal(t, d.Spans[0].Old, d.Spans[0].New)
}

func TestRecursionCountsOnceOverRanksAndInMPI(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	for number, names := range [][]string{{"solve", "solve", "solve"}, {"solve"}} {
		s.process = &stream.Process{PID: number + 1, Ranked: true, Rank: number, Ranks: 2}
		s.nested(region, 1, 0, names...)
		s.span(sortOf(mpi.Stream, stream.Wait, mpi.Collective, stream.Sleep), "MPI_Barrier", 1, 40*ms, 60*ms)
	}
	r := s.result()
	assert.Equal(t, 40*ms, rowOf(t, r, "unknown", "solve").InMPI)
	over := r.Job.Spans[0]
	assert.Equal(t, []time.Duration{100 * ms, 120 * ms, 140 * ms}, []time.Duration{over.Min, over.Mean, over.Max})
}
