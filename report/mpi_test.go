package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
)

type rank = mpitest.Rank

func simulate(t *testing.T, job mpitest.Job, program func(rank)) []string {
	paths, err := job.Write(t.TempDir(), program)
	require.NoError(t, err)
	return paths
}

func readJob(t *testing.T, paths []string, options ...report.Option) *report.Result {
	r := report.New(options...)
	summary, err := r.Replay(recording.ReplayOptions{}, paths...)
	require.NoError(t, err)
	return r.Result(summary)
}

func jobOf(t *testing.T, ranks int, program func(rank)) *report.Result {
	return readJob(t, simulate(t, mpitest.Job{Ranks: ranks}, program))
}

// faultsOf returns the gist of each finding.
func faultsOf(r *report.Result) (all []string) {
	for _, f := range r.Findings {
		cause := "no one"
		if f.Rank != nil {
			cause = fmt.Sprint("rank ", *f.Rank)
		}
		all = append(all, fmt.Sprint(f.Kind, " at ", f.Line, " by ", cause, ": ", f.Cost.Round(ms)))
	}
	return all
}

// workFor gives one rank 30 ms more than the 20 ms of the others.
func workFor(r rank, slow int) {
	length := 20 * ms
	if r.Number == slow {
		length += 30 * ms
	}
	r.Range("solve", length)
}

func TestAWaitCostsWhatWasPlantedOnAnyNumberOfRanks(t *testing.T) {
	for want, step := range map[string]func(r rank){
		"late_sender at 10 by rank 1: 300ms": func(r rank) {
			switch r.Number {
			case 0:
				r.At(10).Recv(1, 0)
			case 1:
				r.At(11).Send(0, 0, 8)
			}
			r.At(12).Barrier()
		},
		"late_receiver at 10 by rank 1: 300ms": func(r rank) {
			switch r.Number {
			case 0:
				r.At(10).Send(1, 0, mib)
			case 1:
				r.At(11).Recv(0, 0)
			}
			r.At(12).Barrier()
		},
		"collective_wait at 10 by rank 1: 300ms": func(r rank) { r.At(10).Allreduce(8) },
	} {
		for _, ranks := range []int{2, 3, 16} {
			job := func(slow int) *report.Result {
				return jobOf(t, ranks, func(r rank) {
					for range 10 {
						workFor(r, slow)
						step(r)
					}
				})
			}
			r := job(1)
			require.Equal(t, []string{want}, faultsOf(r), "on %d ranks", ranks)
			assert.Contains(t, r.Findings[0].Message, "for rank 1 on node, which was in solve")
			assert.Contains(t, r.Findings[0].Remedy, "move work from rank 1")
			assert.Equal(t, []string{"solve", "1"}, []string{r.Job.Slow.Name, fmt.Sprint(r.Job.Slow.SlowestRank)})

			fixed := job(-1)
			assert.Empty(t, fixed.Findings)
			assert.Nil(t, fixed.Job.Slow)
		}
	}
}

func TestAChainOfWaitsNamesItsRoot(t *testing.T) {
	r := jobOf(t, 3, func(r rank) {
		for range 10 {
			workFor(r, 2)
			switch r.Number {
			case 2:
				r.At(10).Send(0, 0, 8)
			case 0:
				r.At(20).Recv(2, 0)
				r.At(21).Send(1, 0, 8)
			case 1:
				r.At(30).Recv(0, 0)
			}
		}
	})
	require.ElementsMatch(t, []string{"late_sender at 20 by rank 2: 300ms", "late_sender at 30 by rank 2: 300ms"}, faultsOf(r))
	for _, f := range r.Findings {
		assert.Equal(t, f.Line == 30, strings.Contains(f.Message, "it acted through other ranks"), f.Message)
	}
}

func TestAnImbalanceThatMovesHasNoOneCause(t *testing.T) {
	for _, ranks := range []int{2, 3, 12} {
		r := jobOf(t, ranks, func(r rank) {
			for step := range 12 {
				workFor(r, step%ranks)
				r.At(10).Barrier()
			}
		})
		assert.Equal(t, []string{"collective_wait at 10 by no one: 360ms"}, faultsOf(r), "on %d ranks", ranks)
		assert.Nil(t, r.Job.Slow)
	}
}

func TestSeveralSlowRanksAreOneFinding(t *testing.T) {
	r := jobOf(t, 8, func(r rank) {
		for step := range 20 {
			r.Work(100 * ms)
			if r.Number < 4 {
				r.Work(30*ms + time.Duration((step+r.Number)%4)*us)
			}
			r.At(10).Barrier()
		}
	})
	require.Len(t, r.Findings, 1)
	assert.InEpsilon(t, 600*ms, r.Findings[0].Cost, 0.01)
	assert.Less(t, *r.Findings[0].Rank, 4)
}

func TestADelayOverManyCallsIsOneFinding(t *testing.T) {
	r := jobOf(t, 2, func(r rank) {
		for line := range 40 {
			r.Work(time.Duration(10+10*r.Number) * ms)
			r.At(10 + line).Barrier()
		}
	})
	require.Len(t, r.Findings, 1)
	assert.Equal(t, []any{1, 400 * ms}, []any{*r.Findings[0].Rank, r.Findings[0].Cost})
	assert.Equal(t, "the code outside MPI", r.Job.Slow.Name)
}

func TestASlowSpanThatOthersWaitForIsReportedOnce(t *testing.T) {
	r := jobOf(t, 2, func(r rank) {
		for step := range 30 {
			if r.Number == 1 && step == 7 {
				r.Range("solve", 510*ms)
			} else {
				r.Range("solve", 10*ms)
			}
			r.At(10).Barrier()
		}
	})
	assert.Equal(t, []string{"collective_wait at 10 by rank 1: 500ms"}, faultsOf(r))
}

func TestTheRemedyForARankThatWritesAFile(t *testing.T) {
	r := jobOf(t, 4, func(r rank) {
		r.Work(time.Second)
		if r.Number == 0 {
			r.At(9).Local("MPI_File_write", mpitest.IO, time.Second)
		}
		r.At(10).Barrier()
	})
	require.Equal(t, []string{"collective_wait at 10 by rank 0: 1s"}, faultsOf(r))
	assert.Contains(t, r.Findings[0].Message, "which was in MPI_File_write at app.c:9")
	assert.Contains(t, r.Findings[0].Remedy, "file access")
}

func TestHealthyJobsHaveNoFinding(t *testing.T) {
	halo := func(r rank) {
		random := rand.New(rand.NewPCG(1, uint64(r.Number)))
		for range 50 {
			r.Work(20*ms + time.Duration(random.Int64N(int64(2*ms))))
			r.At(10).Sendrecv((r.Number+1)%r.Ranks, (r.Number+r.Ranks-1)%r.Ranks, 0, 8)
			r.At(11).Allreduce(8)
		}
	}
	for name, r := range map[string]*report.Result{
		"noise on 2 ranks":  jobOf(t, 2, halo),
		"noise on 16 ranks": jobOf(t, 16, halo),
		"a core that is a little slower": jobOf(t, 2, func(r rank) {
			for range 100 {
				r.Work(20*ms + time.Duration(r.Number)*3*ms)
				r.At(10).Allreduce(8)
			}
		}),
		"a short run": jobOf(t, 2, func(r rank) {
			r.Work(time.Duration(r.Number) * 30 * ms)
			r.Barrier()
		}),
		"a late start": jobOf(t, 3, func(r rank) {
			r.Local("MPI_Init_thread", 0, time.Duration(r.Number)*time.Second)
			r.At(10).Barrier()
			r.Work(time.Second)
		}),
		"a rank that hands out work": jobOf(t, 4, func(r rank) {
			for step := range 30 {
				switch worker := 1 + step%3; r.Number {
				case 0:
					r.At(10).AnySource().Recv(worker, 0)
				case worker:
					r.Work(30 * ms)
					if step < 3 {
						r.Work(time.Duration(step-2) * 10 * ms)
					}
					r.At(11).Send(0, 0, 8)
				}
			}
		}),
	} {
		assert.Empty(t, faultsOf(r), name)
		assert.Nil(t, r.Job.Slow, name)
	}
}

func TestASmallShareOfTheRunIsAFindingIfItIsAClearDifference(t *testing.T) {
	extraStep := jobOf(t, 2, func(r rank) {
		for range 100 {
			r.Work(20 * ms)
			r.At(10).Barrier()
			r.Work(time.Duration(r.Number) * 3 * ms)
			r.At(11).Allreduce(8)
		}
	})
	slowNode := jobOf(t, 32, func(r rank) {
		for range 100 {
			r.Work(20 * ms)
			if r.Number == 1 {
				r.Work(3 * ms)
			}
			r.At(11).Allreduce(8)
		}
	})
	for _, r := range []*report.Result{extraStep, slowNode} {
		require.Len(t, r.Findings, 1)
		assert.Equal(t, []any{new(1), 11, 300 * ms}, []any{r.Findings[0].Rank, r.Findings[0].Line, r.Findings[0].Cost})
	}
}

func TestAJobThatMostlyCommunicatesIsToldSo(t *testing.T) {
	r := readJob(t, simulate(t, mpitest.Job{Ranks: 2, Latency: 30 * ms}, func(r rank) {
		for range 100 {
			r.Work(10 * ms)
			r.At(10).Allreduce(100 * mib)
		}
	}))
	text := textOf(t, r, 10)
	assert.Equal(t, []found{{"transfer", "MPI_Allreduce", 3 * time.Second}}, findingsOf(r))
	assert.Contains(t, text, "MPI took 75% of the time of 2 ranks, without its start-up and shutdown: 0% waiting, 75% transfer\n")
	assert.Contains(t, text, "200 calls of 100 MiB on average took 30.0 ms each, apart from any waiting\n   fix: send less data")
	assert.Contains(t, text, "parallel efficiency 25% on 2 ranks = load balance 100% x serialisation 100% x transfer 25%\n")
	assert.Equal(t, uint64(200*100*mib), rowOf(t, r, "collective", "MPI_Allreduce").Bytes)
	assert.Empty(t, r.Transfers)
	assert.Len(t, r.Spans, 3, "instants have no rows")
}

func TestManyTinyMessages(t *testing.T) {
	exchange := func(messages int, bytes uint64, work time.Duration) []string {
		return faultsOf(readJob(t, simulate(t, mpitest.Job{Ranks: 2, Latency: 20 * us}, func(r rank) {
			for range messages {
				r.Work(work)
				r.At(10).Sendrecv(1-r.Number, 1-r.Number, 0, bytes)
			}
		})))
	}
	assert.Equal(t, []string{"tiny_work at 10 by no one: 42ms"}, exchange(2000, 8, us))
	assert.Empty(t, exchange(2000, 8, ms), "they take little of the time")
	assert.Empty(t, exchange(2000, 32<<10, us), "they are not tiny")
	assert.Empty(t, exchange(900, 8, us), "they are not many")
}

func TestWithoutItsPeersARankIsJudgedByItsTimeOutsideMPI(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 3}, func(r rank) {
		for range 10 {
			workFor(r, 1)
			r.At(10).Barrier()
		}
	})
	r := readJob(t, paths[:2])
	require.Len(t, r.Findings, 1)
	assert.Equal(t, 1, *r.Findings[0].Rank)
	assert.Contains(t, textOf(t, r, 10), "note: unmatched, with no counterpart in these traces: 11 collectives\n")
}

func TestARanksThreadsAreTheSameAloneAsInItsJob(t *testing.T) {
	var paths []string
	for number := range 3 { // each starts and ends at a time of its own
		all := simulate(t, mpitest.Job{Ranks: 3, Start: time.Duration(number) * 7 * ms}, func(r rank) {
			r.Range("solve", time.Duration(1+number)*100*ms)
		})
		paths = append(paths, all[number])
	}
	whole := readJob(t, paths)
	for number := range 3 {
		alone := readJob(t, paths[number:number+1])
		assert.Equal(t, alone.Threads[0], whole.Threads[number])
		row := regexp.MustCompile(fmt.Sprintf(`(?m)^.* %d  node  .*$`, number))
		assert.Equal(t, strings.Fields(row.FindString(textOf(t, alone, 0, "threads"))), strings.Fields(row.FindString(textOf(t, whole, 0, "threads"))))
		assert.Regexp(t, row, textOf(t, alone, 0, "threads"))
	}
}

func TestWaitsInCallsThatHaveNoLinesAreOneFinding(t *testing.T) {
	r := jobOf(t, 2, func(r rank) {
		r = r.At(0)
		for range 10 {
			r.Range("forces", time.Duration(10+30*r.Number)*ms)
			r.Sendrecv(1-r.Number, 1-r.Number, 0, 8)
			r.Range("neighbours", time.Duration(10+10*r.Number)*ms)
			r.Allreduce(8)
		}
	})
	require.Equal(t, []string{"late_sender at 0 by rank 1: 400ms"}, faultsOf(r))
	assert.Contains(t, r.Findings[0].Message, "which was in forces")
	assert.Equal(t, "MPI_Sendrecv in main at app+0x0", r.Findings[0].Label())
}

// Whatever a damaged file says of calls and messages, in any order, gives a report.
func TestAnyCallsGiveAReport(t *testing.T) {
	sorts := []sort{initialTask, parallel, implicitTask, barrier, region, starving, lost, mpiInit, mpiWait, mpiTest, mpiSend,
		sortOf(mpi.Stream, stream.Function, mpi.Finalize, stream.Sleep), sortOf(mpi.Stream, stream.Metadata, mpi.CommunicatorDefined, stream.Background)}
	for _, kind := range []stream.Kind{
		mpi.MessageSent, mpi.ReceivePosted, mpi.MessageReceived, mpi.CollectiveEntered, mpi.RequestCompleted, mpi.RequestAwaited, mpi.RequestAwaited,
	} {
		sorts = append(sorts, sortOf(mpi.Stream, stream.Signal, kind, stream.Background))
	}
	rapid.Check(t, func(t *rapid.T) {
		s, random := threads(), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		few := func() uint64 { return random.Uint64N(3) }
		processes := []stream.Process{{Ranked: true, Ranks: 3}, {Ranked: true, Rank: 1, Ranks: 3}, {Ranked: true, Rank: 2, Ranks: 3}}
		for range 100 {
			s.process = &processes[few()]
			of, at := sorts[random.IntN(len(sorts))], time.Duration(random.IntN(1000))*ms
			attrs := []metadata.Attr{
				mpi.KeyComm.Uint(few()), mpi.KeyPeer.Int(int64(few())), mpi.KeyTag.Int(0), mpi.KeyRequest.Uint(few()), mpi.KeySequence.Uint(few()),
				mpi.KeyCalls.Uint(random.Uint64() >> random.IntN(100)), mpi.KeyOperation.String("barrier"),
				mpi.KeyMembers.String("0-2"), mpi.KeyWorldRank.Int(int64(s.process.Rank)), mpi.KeyWorldSize.Int(3),
			}
			if !of.Type.IsBegin() {
				s.add(of, "x", few(), at, few(), few(), attrs...)
				continue
			}
			s.open(of, "x", few(), at, few(), few(), attrs...)(at + time.Duration(random.IntN(2000))*ms)
			s.events[len(s.events)-1].Truncated = few() == 0
		}
		r := s.result()
		require.NoError(t, r.WriteText(io.Discard, 0, report.Views()...))
		require.NoError(t, json.NewEncoder(io.Discard).Encode(r))
	})
}

func TestARankThatFinishesLateIsSlowUnlessTheRecorderHeldItUp(t *testing.T) {
	s := threads()
	for number, work := range []time.Duration{time.Second, 3 * time.Second} {
		s.process = &stream.Process{PID: number, Ranked: true, Rank: number, Ranks: 2}
		s.span(mpiInit, "MPI_Init", 1, 0, 0)
		s.span(sortOf(mpi.Stream, stream.Function, mpi.Finalize, stream.Sleep), "MPI_Finalize", 1, work, 3*time.Second)
	}
	assert.Equal(t, []string{"collective_wait at 0 by rank 1: 2s"}, faultsOf(s.result()))

	s.add(stall, "stall", 1, 2500*ms, 0, 0, recording.KeyDuration.Int(int64(2*time.Second)))
	r := s.result()
	assert.Empty(t, r.Findings)
	assert.Nil(t, r.Job.Slow)
}
