package waits_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/analysis/waits"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/subscriber"
)

var pair = mpitest.Job{Ranks: 2, Latency: ms}

// lateSend has rank 1 wait for 100 ms at line 20.
func lateSend(r mpitest.Rank) {
	if r.Number == 0 {
		r.Range("solve", 100*ms)
		r.At(10).Send(1, 7, 800)
	} else {
		r.At(20).Recv(0, 7)
	}
}

func TestAReceiveIsSplitAtItsSend(t *testing.T) {
	r := run(t, pair, lateSend)
	assert.Equal(t, []string{"late_sender MPI_Recv:20 100ms: 0 solve 100ms"}, waitsOf(r))
	assert.Equal(t, []model.Traffic{{From: 0, To: 1, Count: 1, Bytes: 800}}, r.Messages)
	assert.Equal(t, model.CallTime{Waiting: 100 * ms, Transfer: ms}, callAt(t, r, 20).CallTime)
	assert.EqualValues(t, 800, callAt(t, r, 20).Received)
	assert.Equal(t, []model.RankTime{
		{Rank: 0, Host: "node", Outside: 100 * ms, CallTime: model.CallTime{Waiting: ms}, Setup: ms, Caused: 100 * ms},
		{Rank: 1, Host: "node", CallTime: model.CallTime{Waiting: 100 * ms, Transfer: ms}, Setup: ms, Caused: ms},
	}, r.Communication.Ranks)
}

func TestOnlyASendThatBlocksWaitsForItsReceiver(t *testing.T) {
	r := run(t, pair, func(r mpitest.Rank) {
		for line, bytes := range []uint64{8, large} {
			if r.Number == 0 {
				r.At(10+line).Send(1, 0, bytes)
			} else {
				r.Range("busy", 50*ms)
				r.At(20).Recv(0, 0)
			}
		}
	})
	assert.Equal(t, []string{"late_receiver MPI_Send:11 100ms: 1 busy 100ms"}, waitsOf(r))
	assert.EqualValues(t, 1, callAt(t, r, 10).Tiny)
	assert.Zero(t, callAt(t, r, 11).Tiny)
}

func TestAWaitallCountsItsTimeOnce(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 4, Latency: ms}, func(r mpitest.Rank) {
		r.Range("work", time.Duration(r.Number)*10*ms)
		switch r.Number {
		case 0:
			r.At(10).Wait(r.Irecv(2, 0), r.Irecv(1, 0), r.Isend(3, 0, large))
		case 3:
			r.Recv(0, 0)
		default:
			r.Send(0, 0, 8)
		}
	})
	assert.Equal(t, []string{
		"late_sender MPI_Waitall:10 20ms: 2 work 20ms", "late_receiver MPI_Waitall:10 10ms: 3 work 10ms",
	}, waitsOf(r))
	assert.Equal(t, model.CallTime{Waiting: 30 * ms, Transfer: ms}, callAt(t, r, 10).CallTime)
}

func TestAProbeWaitsInPlaceOfItsReceive(t *testing.T) {
	r := run(t, pair, func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Range("solve", 100*ms)
			r.Send(1, 7, large)
		} else {
			r.AnySource().At(20).Probe(0, 7)
			r.At(21).Recv(0, 7)
		}
	})
	assert.Equal(t, "late_sender MPI_Probe:20 100ms: 0 solve 100ms", waitsOf(r)[0])
	assert.Equal(t, model.CallTime{Transfer: ms}, callAt(t, r, 21).CallTime)
	assert.EqualValues(t, 1, r.Communication.Matched)
}

func TestReceivesThatCompleteOutOfOrderKeepTheirSends(t *testing.T) {
	r := run(t, pair, func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Send(1, 0, 8)
			r.Range("solve", 100*ms)
			r.Send(1, 0, 8)
			return
		}
		first, second := r.Irecv(0, 0), r.Irecv(0, 0)
		r.At(20).Wait(second)
		r.At(21).Wait(first)
	})
	assert.Equal(t, []string{"late_sender MPI_Wait:20 100ms: 0 solve 100ms"}, waitsOf(r))
}

func TestEachCollectiveWaitsByItsPattern(t *testing.T) {
	for name, c := range map[string]struct {
		call func(mpitest.Rank)
		want [4]time.Duration
	}{
		"barrier":      {mpitest.Rank.Barrier, [4]time.Duration{30, 0, 40, 10}},
		"iallreduce":   {func(r mpitest.Rank) { r.Wait(r.Iallreduce(8)) }, [4]time.Duration{30, 0, 40, 10}},
		"bcast":        {func(r mpitest.Rank) { r.Bcast(3, 8) }, [4]time.Duration{20, 0, 30, 0}},
		"reduce":       {func(r mpitest.Rank) { r.Reduce(0, 8) }, [4]time.Duration{30, 0, 0, 0}},
		"scan":         {func(r mpitest.Rank) { r.Scan(8) }, [4]time.Duration{0, 0, 40, 10}},
		"neighbours":   {func(r mpitest.Rank) { r.On(2, 0, 1, 2, 3).From((r.Number + 1) % 4).NeighborAllgather(8) }, [4]time.Duration{30, 0, 30, 0}},
		"communicator": {func(r mpitest.Rank) { r.On(uint64(2+r.Number%2), r.Number%2, r.Number%2+2).Barrier() }, [4]time.Duration{0, 0, 10, 10}},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, mpitest.Job{Ranks: 4, Latency: ms}, func(r mpitest.Rank) {
				r.Work([]time.Duration{10, 40, 0, 30}[r.Number] * ms)
				c.call(r)
				r.Work(time.Second - r.Now())
			})
			for rank, spent := range r.Communication.Ranks {
				assert.Equal(t, c.want[rank]*ms, spent.Waiting, "rank %d", rank)
				assert.Zero(t, spent.Unsplit)
			}
			assert.Zero(t, r.Communication.Unmatched)
		})
	}
}

func TestWhatAMissingRankTookPartInIsUnsplit(t *testing.T) {
	paths := write(t, mpitest.Job{Ranks: 3, Latency: ms}, func(r mpitest.Rank) {
		if r.Number < 2 {
			lateSend(r)
		}
		if r.Number == 1 {
			r.At(21).Send(0, 0, 8)
			r.At(22).Send(2, 0, 16)
		} else {
			r.At(30).Recv(1, 0)
		}
		r.At(40).Barrier()
		r.Work(ms)
	})
	r := read(t, paths[1:]...)
	assert.Equal(t, []model.Traffic{{From: 0, To: 1, Count: 1, Bytes: 800}, {From: 1, To: 2, Count: 1, Bytes: 16}, {From: 1, To: 0, Count: 1, Bytes: 8}}, r.Messages)
	assert.Equal(t, model.Unmatched{Sends: 1, Receives: 1, Collectives: 2}, r.Communication.Unmatched)
	assert.Equal(t, model.CallTime{Unsplit: 101 * ms}, callAt(t, r, 20).CallTime)
	assert.Zero(t, callAt(t, r, 40).Transfer)
	assert.Equal(t, "late_sender MPI_Recv:30 101ms: 1 MPI_Recv:20 101ms", waitsOf(r)[0])
	assert.True(t, r.Efficiency.MPI.Unsplit)
}

func TestACallThatNeverReturnedIsUnsplit(t *testing.T) {
	r := run(t, mpitest.Job{Ranks: 2, KillAfter: time.Second}, func(r mpitest.Rank) {
		r.Send(1-r.Number, 1, 8)
		r.At(10).Recv(1-r.Number, 2)
	})
	assert.Equal(t, model.CallTime{Unsplit: 2 * time.Second}, callAt(t, r, 10).CallTime)
	assert.Equal(t, model.Unmatched{Sends: 2}, r.Communication.Unmatched)
}

func TestJobsAreNotMatchedWithEachOther(t *testing.T) {
	for name, ids := range map[string][2]uint64{"unnamed": {0, 0}, "named alike": {5, 5}, "named apart": {5, 6}} {
		t.Run(name, func(t *testing.T) {
			first := write(t, mpitest.Job{Ranks: 2, Latency: ms, ID: ids[0]}, lateSend)
			second := write(t, mpitest.Job{Ranks: 2, Latency: ms, ID: ids[1], Start: time.Minute}, lateSend)
			both := read(t, slices.Concat(second, first)...)
			assert.Equal(t, []string{"late_sender MPI_Recv:20 200ms: 0 solve 200ms"}, waitsOf(both))
			assert.Equal(t, read(t, first...).Efficiency.MPI, both.Efficiency.MPI)

			lacking := read(t, first[0], second[0], second[1])
			assert.Equal(t, []string{"late_sender MPI_Recv:20 100ms: 0 solve 100ms"}, waitsOf(lacking))
			assert.EqualValues(t, 1, lacking.Communication.Unmatched.Sends)
			assert.Zero(t, read(t, first[0], second[1]).Communication.Matched)
		})
	}
}

func TestCopiesOfAJobAreTwoJobs(t *testing.T) {
	r := read(t, slices.Concat(write(t, pair, lateSend), write(t, pair, lateSend))...)
	assert.Equal(t, []string{"late_sender MPI_Recv:20 200ms: 0 solve 200ms"}, waitsOf(r))
	assert.Zero(t, r.Communication.Unmatched)
}

func TestAWindowCountsItsPartOfAWaitWhoseSendIsLongAfter(t *testing.T) {
	paths := write(t, pair, func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Work(50 * ms)
			for range 5000 { // more than are read after a window of a trace without messages
				r.Range("solve", time.Microsecond)
			}
		}
		lateSend(r)
	})
	r := readSome(t, subscriber.Selection{From: 10 * ms, To: 40 * ms}, paths...)
	assert.Equal(t, model.CallTime{Waiting: 30 * ms}, callAt(t, r, 20).CallTime)
	assert.Empty(t, r.Messages)
	assert.Zero(t, r.Communication.Unmatched)
	assert.Equal(t, []string{"0 1..10 30ms"}, path(r))
}

func TestNamesNarrowWhatIsCounted(t *testing.T) {
	paths := write(t, pair, lateSend)
	r := readSome(t, subscriber.Selection{Names: []string{"MPI_Recv"}}, paths...)
	assert.Equal(t, []string{"late_sender MPI_Recv:20 100ms: 0 solve 100ms"}, waitsOf(r))
	assert.Len(t, r.Communication.Calls, 1)
	assert.Len(t, r.Messages, 1)
	assert.Nil(t, readSome(t, subscriber.Selection{Streams: []string{"nvtx"}}, paths...).Communication)
}

func TestEfficiencies(t *testing.T) {
	for name, c := range map[string]struct {
		latency time.Duration
		program func(r mpitest.Rank)
		want    [3]float64 // load balance, serialisation and transfer
	}{
		"imbalanced": {0, func(r mpitest.Rank) { r.Work(time.Duration(1+r.Number) * ms); r.Barrier() }, [3]float64{0.75, 1, 1}},
		"taking turns": {0, func(r mpitest.Rank) {
			for turn := range 2 {
				if turn == r.Number {
					r.Work(ms)
				}
				r.Barrier()
			}
		}, [3]float64{1, 0.5, 1}},
		"slow network": {ms, func(r mpitest.Rank) { r.Work(3 * ms); r.Allreduce(8) }, [3]float64{1, 1, 0.75}},
		"all three": {10 * ms, func(r mpitest.Rank) {
			if r.Number == 0 {
				r.Work(30 * ms)
				r.Send(1, 0, 8)
			} else {
				r.Recv(0, 0)
				r.Work(10 * ms)
			}
		}, [3]float64{2.0 / 3, 0.75, 0.8}},
	} {
		t.Run(name, func(t *testing.T) {
			e := run(t, mpitest.Job{Ranks: 2, Latency: c.latency}, c.program).Efficiency.MPI
			got := []float64{e.LoadBalance, e.Serialisation, e.Transfer}
			assert.InDeltaSlice(t, c.want[:], got, 1e-9)
			assert.InDelta(t, c.want[0]*c.want[1]*c.want[2], e.Parallel, 1e-9)
			assert.False(t, e.Unsplit)
		})
	}
}

func TestAResultMayBeAskedForAgain(t *testing.T) {
	r := report.New()
	summary, err := r.Replay(recording.ReplayOptions{}, write(t, pair, lateSend)...)
	require.NoError(t, err)
	first := r.Result(summary)
	assert.Equal(t, first, r.Result(summary))
}

func TestWhereverTheTemporaryFolderFailsANoteTakesThePlaceOfTheResult(t *testing.T) {
	waits.SpillAfter(t, 1500)
	paths := write(t, mpitest.Job{Ranks: 4, Latency: time.Microsecond}, halo(300))
	want := read(t, paths...).Communication
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	for bytes := 0; ; bytes += 16 << 10 {
		waits.KeepInMemory(t, bytes)
		r := read(t, paths...)
		if r.Communication != nil {
			assert.Equal(t, want, r.Communication)
			assert.Positive(t, bytes)
			return
		}
		assert.Nil(t, r.Messages)
		require.Len(t, r.Notes, 1)
		assert.Contains(t, r.Notes[0], "messages were not matched, so nothing is said of them or of waiting: cannot use a temporary file in "+missing)
	}
}
