package waits_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/source/mpitest"
)

// With no latency a whole chain of messages happens at one instant, in no order that times could show.
func withAndWithoutLatency(t *testing.T, ranks int, test func(*testing.T, mpitest.Job)) {
	for _, latency := range []time.Duration{0, time.Microsecond} {
		t.Run(latency.String(), func(t *testing.T) { test(t, mpitest.Job{Ranks: ranks, Latency: latency}) })
	}
}

func TestAWaitIsChargedToTheStartOfItsChain(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 3}, func(r mpitest.Rank) {
		for range 10 {
			r.Range("common", 20*ms)
			switch r.Number {
			case 2:
				r.Range("extra", 10*ms)
				r.At(10).Send(0, 0, 8)
			case 0:
				r.At(20).Recv(2, 0)
				r.Work(5 * ms)
				r.At(21).Send(1, 0, 8)
			case 1:
				r.Work(5 * ms)
				r.At(30).Recv(0, 0)
			}
			r.At(40).Barrier()
		}
	})
	assert.Equal(t, []string{
		"late_sender MPI_Recv:20 100ms: 2 extra 100ms",
		"late_sender MPI_Recv:30 100ms: 2 extra 100ms *100ms",
		"collective_wait MPI_Barrier:40 50ms: 0 20..21 50ms",
	}, waitsOf(r))
	assert.Equal(t, 200*ms, r.Communication.Ranks[2].Caused)
	assert.Equal(t, []string{"2 common 200ms", "2 extra 100ms", "0 20..21 50ms"}, path(r))
}

func TestALongChainLeadsToOneRank(t *testing.T) {
	const ranks = 100
	withAndWithoutLatency(t, ranks, func(t *testing.T, job mpitest.Job) {
		r := run(t, job, func(r mpitest.Rank) { // it runs against the order of the ranks
			if r.Number == ranks-1 {
				r.Range("slow", time.Second)
			} else {
				r.At(10).Recv(r.Number+1, 0)
			}
			if r.Number > 0 {
				r.At(11).Send(r.Number-1, 0, 8)
			}
		})
		w := r.Communication.Waits[0]
		assert.Equal(t, ranks-1, w.Ranks)
		assert.Equal(t, "99 slow", doing(w.Causes[0].Doing))
		assert.InEpsilon(t, (ranks-1)*time.Second, w.Causes[0].Waited, 1e-3)
		assert.Equal(t, time.Second, w.Causes[0].Waited-w.Causes[0].Indirect)
		assert.Equal(t, "99 slow 1s", path(r)[0])
	})
}

func TestAPipelineWaitsForItsSlowestStage(t *testing.T) {
	const stages, items, slow = 8, 500, 2
	withAndWithoutLatency(t, stages, func(t *testing.T, job mpitest.Job) {
		r := run(t, job, func(r mpitest.Rank) {
			for range items {
				if r.Number > 0 {
					r.At(10).Recv(r.Number-1, 0)
				}
				if r.Number == slow {
					r.Range("filter", 3*ms)
				}
				r.Range("stage", 10*ms)
				if r.Number < stages-1 {
					r.At(11).Send(r.Number+1, 0, 8)
				}
			}
		})
		for _, w := range r.Communication.Waits {
			if w.Call.Line == 10 {
				assert.Equal(t, "2 filter", doing(w.Causes[0].Doing))
				assert.InEpsilon(t, (stages-1-slow)*items*3*ms, w.Causes[0].Waited, 0.001)
			}
		}
		assert.Equal(t, []string{"2 stage 5s", "2 filter 1.5s"}, path(r)[:2])
	})
}

func TestADelaySpreadsThroughAHalo(t *testing.T) {
	const ranks, steps = 16, 200
	withAndWithoutLatency(t, ranks, func(t *testing.T, job mpitest.Job) {
		r := run(t, job, func(r mpitest.Rank) {
			left, right := (r.Number+ranks-1)%ranks, (r.Number+1)%ranks
			for range steps {
				if r.Number == 5 {
					r.Range("refine", 2*ms)
				}
				r.Range("stencil", 10*ms)
				r.At(14).Wait(r.At(10).Irecv(left, 0), r.At(11).Irecv(right, 1), r.At(12).Isend(right, 0, 800), r.At(13).Isend(left, 1, 800))
			}
		})
		w := r.Communication.Waits[0]
		assert.Equal(t, "late_sender 14", fmt.Sprint(w.Kind, " ", w.Call.Line))
		assert.Equal(t, "5 refine", doing(w.Causes[0].Doing))
		assert.InEpsilon(t, w.Waited, w.Causes[0].Waited, 0.01)
	})
}

func TestOnlyTheExcessIsBlamed(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		n := time.Duration(r.Number)
		r.Range("first", 10*ms+n*30*ms)
		r.Work(50*ms + n*10*ms)
		r.Range("last", 900*ms) // which is all that rank 1 does while rank 0 waits
		r.At(10).Allreduce(8)
	})
	assert.Equal(t, []string{"collective_wait MPI_Allreduce:10 40ms: 1 first 30ms, 1 1..10 10ms"}, waitsOf(r))
}

func TestCodeBeforeASendIsSetAgainstCodeBeforeItsReceive(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		r.Work(100 * ms)
		if r.Number == 0 {
			r.Local("MPI_File_write", mpitest.IO, 7*ms)
			r.At(10).Send(1, 0, 8)
		} else {
			r.At(20).Recv(0, 0)
		}
	})
	assert.Equal(t, []string{"late_sender MPI_Recv:20 7ms: 0 MPI_File_write:1 7ms"}, waitsOf(r))
	assert.Equal(t, 7*ms, r.Communication.Ranks[0].Files)
}

func TestARankThatWaitedAndThenWorkedSharesTheBlame(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 3}, func(r mpitest.Rank) {
		switch r.Number {
		case 2:
			r.Range("read", 30*ms)
			r.At(10).Send(0, 0, 8)
		case 0:
			r.At(20).Recv(2, 0)
			r.Range("parse", 10*ms)
			r.At(21).Send(1, 0, 8)
		case 1:
			r.At(30).Recv(0, 0)
		}
	})
	assert.Equal(t, "late_sender MPI_Recv:30 40ms: 2 read 30ms *30ms, 0 parse 10ms", waitsOf(r)[0])
}

func TestWhatTwoRanksBothWaitedForIsNotBlamedAgain(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 3}, func(r mpitest.Rank) {
		r.Range("setup", []time.Duration{50 * ms, 0, 100 * ms}[r.Number])
		r.At(10).Bcast(2, 8)
		switch r.Number {
		case 1:
			r.Range("pack", 10*ms)
			r.At(20).Send(0, 0, 8)
		case 0:
			r.At(21).Recv(1, 0)
		}
	})
	assert.Equal(t, []string{
		"collective_wait MPI_Bcast:10 150ms: 2 setup 150ms", "late_sender MPI_Recv:21 10ms: 1 pack 10ms",
	}, waitsOf(r))
}

func TestARankIsNotTheCauseOfItsOwnWait(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 3}, func(r mpitest.Rank) { // a token goes round once
		if r.Number > 0 {
			r.At(10).Recv(r.Number-1, 0)
		}
		r.Range("turn", 10*ms)
		r.At(11).Send((r.Number+1)%3, 0, 8)
		if r.Number == 0 {
			r.At(12).Recv(2, 0)
		}
	})
	assert.Contains(t, waitsOf(r), "late_sender MPI_Recv:12 20ms: 1 turn 10ms *10ms, 2 turn 10ms")
}

func TestACauseIsFoundBehindThousandsOfCalls(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 4}, func(r mpitest.Rank) {
		for range 3 {
			if r.Number == 3 {
				r.Range("checkpoint", 50*ms)
			}
			for i := range 1000 {
				r.Range(fmt.Sprint("kernel ", i%20), 100*time.Microsecond)
				r.At(10).Sendrecv(r.Number^1, r.Number^1, 0, 8)
			}
			r.At(20).Barrier()
		}
	})
	for _, w := range r.Communication.Waits {
		assert.Equal(t, "3 checkpoint", doing(w.Causes[0].Doing))
		assert.InEpsilon(t, w.Waited, w.Causes[0].Waited, 0.02)
	}
	require.Len(t, r.Communication.Waits, 2)
}

func TestManySmallCausesAreNotPutDownToAFew(t *testing.T) {
	const ranks = 64
	r := run(t, mpitest.Job{Ranks: ranks}, func(r mpitest.Rank) {
		if r.Number > 0 {
			r.At(10).Recv(r.Number-1, 0)
		}
		r.Range("turn", ms)
		if r.Number < ranks-1 {
			r.At(11).Send(r.Number+1, 0, 8)
		}
	})
	for _, w := range r.Communication.Waits {
		if w.Call.Line == 10 {
			assert.Positive(t, w.Scattered)
			assert.LessOrEqual(t, w.Causes[0].Waited, (ranks-1)*ms+time.Microsecond)
		}
	}
}
