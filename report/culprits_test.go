package report_test

// A finding names a rank, and a call, only where that is what to look at.

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/stream"
)

func TestAWaitIsNotPutDownToFinalizeThatRepeatsIt(t *testing.T) {
	r := jobOf(t, 3, func(r rank) {
		for range 10 {
			workFor(r, 2)
			if r.Number != 1 {
				r.On(2, 0, 2).At(10).Allreduce(8)
			}
		}
		if r.Number == 2 {
			r.Work(5 * ms)
		}
	})
	require.Len(t, r.Findings, 1)
	assert.Equal(t, 10, r.Findings[0].Line)
}

func TestAWorkerIsNamedOnlyIfItIsSlowerThanTheRest(t *testing.T) {
	gather := func(slow int, ofMaster time.Duration) func(rank) {
		return func(r rank) {
			for range 10 {
				if r.Number > 0 {
					workFor(r, slow)
					r.At(11).Send(0, 0, 8)
					continue
				}
				r.Work(ofMaster)
				for worker := 1; worker < r.Ranks; worker++ {
					r.At(10).Recv(worker, 0)
				}
			}
		}
	}
	assert.Empty(t, faultsOf(jobOf(t, 4, gather(-1, 0))))
	assert.Contains(t, faultsOf(jobOf(t, 4, gather(2, 0)))[0], "late_sender at 10 by rank 2")
	assert.Contains(t, jobOf(t, 4, gather(-1, 5*ms)).Findings[0].Remedy, "give more to the ranks that wait")
}

func TestARankThatWaitedForAMissingOneIsNoRootCause(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 3}, func(r rank) {
		for range 10 {
			workFor(r, 2)
			switch r.Number {
			case 2:
				r.Send(0, 0, 8)
			case 0:
				r.At(20).Recv(2, 0)
				r.Send(1, 0, 8)
			case 1:
				r.At(30).Recv(0, 0)
			}
		}
	})
	r := readJob(t, paths[:2])
	require.Equal(t, []string{"late_sender at 30 by no one: 300ms"}, faultsOf(r))
	assert.Contains(t, r.Findings[0].Message, "MPI_Recv at app.c:20; whom that call waited for is not in these traces")
}

// Rank 1 sleeps between its polls for rank 0's message, and is then a little late for MPI_Finalize.
func TestPollsNameTheSlowRankWhateverTheNoiseElsewhere(t *testing.T) {
	instant := func(kind stream.Kind) sort { return sortOf(mpi.Stream, stream.Signal, kind, stream.Background) }
	const solve, noise = 2 * time.Second, 40 * ms
	for _, poll := range []time.Duration{us, 6 * ms} {
		s := threads()
		call := func(of sort, name string, begin, end time.Duration, kind stream.Kind) {
			id := s.newID()
			finish := s.open(of, name, 1, begin, id, 0)
			s.add(instant(kind), name, 1, end, 0, id,
				mpi.KeyComm.Uint(1), mpi.KeyPeer.Int(int64(1-s.process.Rank)), mpi.KeyTag.Int(0), mpi.KeySequence.Uint(1))
			finish(end)
		}
		for number := range 2 {
			s.process = &stream.Process{PID: number, Ranked: true, Rank: number, Ranks: 2}
			s.span(mpiInit, "MPI_Init", 1, 0, 0)
			if number == 0 {
				s.span(kernel, "solve", 1, 0, solve)
				call(mpiSend, "MPI_Send", solve, solve+us, mpi.MessageSent)
			} else {
				for at := 50 * ms; at < solve; at += 100 * ms {
					s.span(mpiTest, "MPI_Test", 1, at, at+poll)
				}
				call(mpiTest, "MPI_Test", solve, solve+us, mpi.MessageReceived)
			}
			s.span(sortOf(mpi.Stream, stream.Function, mpi.Finalize, stream.Sleep), "MPI_Finalize", 1, solve+us+time.Duration(number)*noise, solve+2*noise)
		}
		faults := faultsOf(s.result())
		require.NotEmpty(t, faults, poll)
		assert.Contains(t, faults[0], "by rank 0: 1s", poll)
	}
}
