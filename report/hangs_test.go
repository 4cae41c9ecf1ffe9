package report_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func hung(t *testing.T, ranks int, program func(rank)) []string {
	return simulate(t, mpitest.Job{Ranks: ranks, KillAfter: 5 * time.Second}, program)
}

// endingOf returns the lines of the heading that say how the job ended.
func endingOf(t *testing.T, r *report.Result) (lines []string) {
	for _, line := range strings.Split(textOf(t, r, 10), "\n")[2:] {
		if strings.HasPrefix(line, "MPI took") {
			break
		}
		if !strings.HasPrefix(line, "note: ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

const seemsHung = "the job seems to have hung: no rank had begun or ended an MPI call for 5.00 s when it was killed"

func TestWhereEachRankOfAHungJobWas(t *testing.T) {
	for name, c := range map[string]struct {
		ranks   int
		program func(rank)
		want    []string
	}{
		"both receive first": {3, func(r rank) {
			if r.Number < 2 {
				r.At(10+r.Number).Recv(1-r.Number, 7)
			}
		}, []string{
			"deadlock: 2 ranks were each waiting for the next: 0 -> 1 -> 0",
			"rank 0: in MPI_Recv at app.c:10 for 5.00 s, waiting for rank 1 (a message with tag 7)",
			"rank 1: in MPI_Recv at app.c:11 for 5.00 s, waiting for rank 0 (a message with tag 7)",
			"rank 2: in MPI_Finalize at app.c:2 for 5.00 s, waiting for ranks 0-1 (the same call)",
		}},
		"a ring of large sends": {100, func(r rank) { r.At(10).Send((r.Number+1)%r.Ranks, 7, mib) }, []string{
			"deadlock: 100 ranks were each waiting for the next: 0 -> 1 -> 2 -> 3 -> 4 -> 5 -> 6 -> 7 -> ... -> 0",
			"ranks 0-99: in MPI_Send at app.c:10 for at least 5.00 s, waiting for different ranks; rank 0 for rank 1 (a receive for a message with tag 7)",
		}},
		"a rank loops for ever": {6, func(r rank) {
			r.At(9).Barrier()
			if r.Number == 2 {
				r.Hang()
			}
			r.At(10).Allreduce(8)
		}, []string{
			seemsHung,
			"rank 2: in no recorded MPI call for 5.00 s, since MPI_Barrier at app.c:9",
			"ranks 0-1, 3-5: in MPI_Allreduce at app.c:10 for at least 5.00 s, waiting for rank 2 (the same allreduce)",
		}},
		"only one of its messages came": {3, func(r rank) {
			switch r.Number {
			case 0:
				r.At(10).Wait(r.Irecv(1, 7), r.Irecv(2, 7), r.Isend(2, 8, 8))
			case 1:
				r.Send(0, 7, 8)
				r.At(11).Recv(0, 9)
			case 2:
				r.Hang()
			}
		}, []string{
			seemsHung,
			"rank 2: in no recorded MPI call for 5.00 s, since MPI_Init at app.c:1",
			"rank 0: in MPI_Waitall at app.c:10 for 5.00 s, waiting for rank 2 (a message with tag 7)",
			"rank 1: in MPI_Recv at app.c:11 for 5.00 s, waiting for rank 0 (a message with tag 9)",
		}},
		"a wildcard": {2, func(r rank) {
			if r.Number == 0 {
				r.At(10).AnySource().AnyTag().Recv(1, 7)
			}
		}, []string{
			seemsHung,
			"rank 0: in MPI_Recv at app.c:10 for 5.00 s, waiting for any rank (a message)",
			"rank 1: in MPI_Finalize at app.c:2 for 5.00 s, waiting for rank 0 (the same call)",
		}},
		"collectives in two orders": {2, func(r rank) {
			r.On(uint64(2+r.Number), 0, 1).At(10).Wait(r.On(uint64(2+r.Number), 0, 1).Iallreduce(8))
		}, []string{
			"deadlock: 2 ranks were each waiting for the next: 0 -> 1 -> 0",
			"ranks 0-1: in MPI_Wait at app.c:10 for at least 5.00 s, waiting for different ranks; rank 0 for rank 1 (the same allreduce)",
		}},
	} {
		assert.Equal(t, c.want, endingOf(t, readJob(t, hung(t, c.ranks, c.program))), name)
	}
}

// waitForRankOne has rank 1 work for three seconds, and then never send.
func waitForRankOne(r rank) {
	if r.Number == 0 {
		r.At(10).Recv(1, 7)
	}
	for range 30 {
		r.Range("solve", 100*ms)
	}
	r.Hang()
}

func TestACallThatIsOpenAtTheEdgeOfWhatWasReadIsNoHang(t *testing.T) {
	paths := hung(t, 2, waitForRankOne)
	assert.Equal(t, model.Hang, readJob(t, paths).Communication.Ending.Kind)
	assert.Equal(t, 8*time.Second, readJob(t, paths, report.Narrow(subscriber.Selection{From: 4 * time.Second})).Communication.Stuck[0].For)

	narrowed := readJob(t, paths, report.Narrow(subscriber.Selection{To: 2 * time.Second})).Communication
	assert.Nil(t, narrowed.Ending)
	assert.Empty(t, narrowed.Stuck)

	whole, err := os.ReadFile(paths[1])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(paths[1], whole[:len(whole)/2], 0o666))
	assert.Equal(t, model.CutShort, readJob(t, paths).Communication.Ending.Kind)
}

func TestARankThatHangsIsNotCalledSlow(t *testing.T) {
	r := readJob(t, hung(t, 2, func(r rank) {
		r.Work(ms)
		if r.Number == 1 {
			r.Hang()
		}
		r.Barrier()
	}))
	assert.Equal(t, model.Hang, r.Communication.Ending.Kind)
	assert.Nil(t, r.Job.Slow)
	assert.Empty(t, r.Findings)
}

// cutInReceive writes a rank whose trace stops when it has been receiving for a while.
func (s *script) cutInReceive(number, peer int, begin, length time.Duration) {
	s.process = &stream.Process{PID: number, Ranked: true, Rank: number, Ranks: 3}
	s.span(mpiInit, "MPI_Init", 1, 0, 0)
	end := s.open(mpiWait, "MPI_Recv", 1, begin, s.newID(), 0)
	s.add(sortOf(mpi.Stream, stream.Signal, mpi.RequestAwaited, stream.Background), "MPI_Recv", 1, begin+length, 0, 0, mpi.KeyPeer.Int(int64(peer)))
	end(begin + length)
	s.events[len(s.events)-1].Truncated = true
	s.add(sortOf(recording.Stream, stream.Diagnostics, recording.Damage, stream.Overhead), "damage", 1, begin+length, 0, 0)
}

func TestTracesThatLackTheirEndSayWhoWaitedForWhom(t *testing.T) {
	ending := func(peerOfOne int, length time.Duration) *model.Communication {
		s := threads()
		s.cutInReceive(0, 1, time.Second, length)
		s.cutInReceive(1, peerOfOne, 5*time.Second, length) // a quiet rank's file stops early
		r, summary := s.replay()
		summary.Complete = false
		return r.Result(summary).Communication
	}
	assert.Equal(t, model.Deadlock, ending(0, 600*ms).Ending.Kind)
	assert.Nil(t, ending(2, ms).Ending)

	c := ending(2, 600*ms)
	assert.Equal(t, model.CutShort, c.Ending.Kind)
	require.Len(t, c.Stuck, 2)
	assert.Equal(t, []string{"1", "2"}, []string{c.Stuck[0].WaitingFor, c.Stuck[1].WaitingFor})
}

func TestACallBeforeDamageReturnedIfOthersFollow(t *testing.T) {
	s := threads()
	s.cutInReceive(0, 1, 0, time.Second)
	s.span(mpiSend, "MPI_Send", 2, 2*time.Second, 3*time.Second)
	assert.Nil(t, s.result().Communication.Ending)
}

func TestACrashIsNoHang(t *testing.T) {
	r := report.New()
	summary, err := r.Replay(recording.ReplayOptions{}, hung(t, 2, waitForRankOne)...)
	require.NoError(t, err)
	for exit, kind := range map[model.Exit]string{
		{Status: 139, Signal: "SIGSEGV"}: model.Interrupted, {Status: 3}: model.Interrupted,
		{Status: 143, Signal: "SIGTERM"}: model.Hang, {Status: 124}: model.Hang,
	} {
		summary.Exit = &exit
		assert.Equal(t, kind, r.Result(summary).Communication.Ending.Kind, exit)
	}
}

func TestRanksThatAreKilledAtOnceAreInNoDeadlock(t *testing.T) {
	r := readJob(t, simulate(t, mpitest.Job{Ranks: 2, KillAfter: ms}, func(r rank) { r.Recv(1-r.Number, 0) }))
	assert.Equal(t, &model.Ending{Kind: model.Interrupted, Still: ms}, r.Communication.Ending)
}

// neverReturns writes a call of a rank that is cut short after two seconds.
func (s *script) neverReturns(number int, call sort, name string) {
	s.process = &stream.Process{PID: number, Ranked: true, Rank: number, Ranks: 2}
	s.span(mpiInit, "MPI_Init", 1, 0, 0)
	s.span(call, name, 1, 0, 2*time.Second)
	last := &s.events[len(s.events)-1]
	last.Inferred, last.Truncated = true, true
}

func TestAnAbortIsNamed(t *testing.T) {
	s := threads()
	s.neverReturns(0, mpiWait, "MPI_Wait")
	s.neverReturns(1, sortOf(mpi.Stream, stream.Function, mpi.Finalize, stream.Sleep), "MPI_Abort")
	assert.Equal(t, "rank 1 aborted the job", endingOf(t, s.result())[0])
}

func TestACallThatAGapCutShortIsNoHang(t *testing.T) {
	s := threads()
	s.neverReturns(0, mpiWait, "MPI_Wait")
	require.NotNil(t, s.result().Communication.Ending)
	s.add(lost, "lost", 1, 2*time.Second, 0, 0)
	assert.Nil(t, s.result().Communication.Ending)
}

func TestRanksThatPollAreDeadlockedOnlyIfTheyDoNothingElse(t *testing.T) {
	awaited := sortOf(mpi.Stream, stream.Signal, mpi.RequestAwaited, stream.Background)
	for inPoll, kind := range map[time.Duration]string{99 * ms: model.Deadlock, ms: model.Hang} {
		s := threads()
		for number := range 2 {
			s.process = &stream.Process{PID: number, Ranked: true, Rank: number, Ranks: 2}
			for i := range time.Duration(20) {
				s.span(mpiTest, "MPI_Iprobe", 1, i*100*ms, i*100*ms+inPoll)
			}
			end := s.open(mpiTest, "MPI_Iprobe", 1, 2*time.Second, s.newID(), 0)
			s.add(awaited, "MPI_Iprobe", 1, 2*time.Second, 0, 0, mpi.KeyPeer.Int(int64(1-number)))
			end(2 * time.Second)
			s.events[len(s.events)-1].Truncated = true
		}
		c := s.result().Communication
		assert.Equal(t, kind, c.Ending.Kind)
		assert.Equal(t, 2*time.Second, c.Stuck[0].For)
	}
}

func TestTopKeepsTheRankThatAHungJobWaitedFor(t *testing.T) {
	r := readJob(t, hung(t, 6, func(r rank) {
		if r.Number == 4 {
			r.Hang()
		}
		r.Barrier()
	}))
	stuck := r.Top(2).Communication.Stuck
	require.Len(t, stuck, 2)
	assert.Equal(t, []int{0, 4}, []int{stuck[0].Rank, stuck[1].Rank})
}
