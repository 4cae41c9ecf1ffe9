package waits_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/waits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func TestPollsWaitForWhatTheLastOfThemFinds(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).call(mpi.Send, 10, 100, 100, sent(1, 1))
	s.rank(1).call(mpi.Receive, 20, 0, 0, message(mpi.ReceivePosted, 0, 0, 0).of(5))
	s.rank(1).polls(mpi.Test, 21, 0, 60, 1000)
	s.rank(1).polls(mpi.Test, 21, 60, 102, 500)
	s.rank(1).call(mpi.Test, 21, 102, 103, received(0, 1).of(5))
	s.rank(1).polls(mpi.Probe, 22, 103, 110, 7)
	s.rank(1).call(mpi.OneSided, 23, 110, 120)
	r := s.result(t)
	assert.Equal(t, []string{"late_sender test:21 100ms: 0 1..10 100ms"}, waitsOf(r))
	assert.Equal(t, model.CallTime{Waiting: 100 * ms, Transfer: 3 * ms}, callAt(t, r, 21).CallTime)
	assert.EqualValues(t, 1501, callAt(t, r, 21).Count)
	assert.Equal(t, model.CallTime{Unsplit: 7 * ms}, callAt(t, r, 22).CallTime)
	assert.Equal(t, model.CallTime{Unsplit: 10 * ms}, callAt(t, r, 23).CallTime)
}

func TestWorkBetweenPollsIsNoWait(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).call(mpi.Send, 10, 50, 50, sent(1, 1))
	s.rank(1).call(mpi.Probe, 20, 10, 11)
	s.rank(1).call(mpi.Probe, 20, 100, 101, message(mpi.MessageFound, 0, 0, 1).of(3))
	s.rank(1).call(mpi.Receive, 21, 101, 103, received(0, 1).of(3))
	r := s.result(t)
	assert.Equal(t, model.CallTime{Waiting: ms, Transfer: ms}, callAt(t, r, 20).CallTime)
	assert.Equal(t, "1 20..20 89ms", path(r)[0])
}

func TestAProbeWhoseMessageIsNeverReceivedIsUnsplit(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).call(mpi.Send, 10, 50, 50, sent(1, 1))
	s.rank(1).call(mpi.Probe, 20, 0, 51, message(mpi.MessageFound, 0, 0, 1))
	r := s.result(t)
	assert.Equal(t, model.CallTime{Unsplit: 51 * ms}, callAt(t, r, 20).CallTime)
	assert.Equal(t, model.Unmatched{Sends: 1}, r.Communication.Unmatched)
}

func TestJoiningLateIsNotTheProgramsFault(t *testing.T) {
	s := newScript(10, 10, 90)
	s.rank(2).call(mpi.Send, 10, 195, 195, sent(0, 1))
	s.rank(0).call(mpi.Receive, 20, 110, 195, received(2, 1))
	s.rank(0).call(mpi.Send, 21, 195, 195, sent(1, 1))
	s.rank(1).call(mpi.Receive, 30, 110, 195, received(0, 1))
	r := s.result(t)
	assert.Equal(t, []string{"late_sender receive:20 5ms: 2 1..10 5ms", "late_sender receive:30 5ms: 2 1..10 5ms *5ms"}, waitsOf(r))
	assert.Equal(t, 160*ms, r.Communication.Startup)
	assert.InDelta(t, (100+100+105)/3.0/105, r.Efficiency.MPI.Parallel, 1e-9)
}

func TestLeavingTheJobIsACollective(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).call(mpi.Finalize, 9, 10, 52)
	s.rank(1).call(mpi.Finalize, 9, 50, 53)
	r := s.result(t)
	assert.Equal(t, []string{"collective_wait finalize:9 40ms: 1 1..9 40ms"}, waitsOf(r))
	assert.Equal(t, 2*ms, r.Communication.Ranks[0].Setup)
}

func TestAReceiveThatEndsBeforeItsSend(t *testing.T) {
	for sendAt, want := range map[float64]model.CallTime{101: {Waiting: 100 * ms}, 500: {Unsplit: 100 * ms}} {
		s := newScript(0, 0)
		s.rank(0).call(mpi.Send, 10, sendAt, sendAt, sent(1, 1))
		s.rank(1).call(mpi.Receive, 20, 0, 100, received(0, 1))
		r := s.result(t)
		assert.Equal(t, want, callAt(t, r, 20).CallTime)
		assert.EqualValues(t, 1, r.Communication.Matched)
	}
}

func TestARankMayBeHeldByOneThatThePatternDoesNotName(t *testing.T) {
	for rootLeft, want := range map[float64]model.CallTime{51: {Waiting: 50 * ms, Transfer: ms}, 40: {Transfer: 40 * ms}, 90: {Transfer: 90 * ms}} {
		s := newScript(0, 0)
		s.rank(0).call(mpi.Collective, 10, 0, rootLeft, entered("bcast", 0, 1))
		s.rank(1).call(mpi.Collective, 11, 50, 91, entered("bcast", 0, 1))
		assert.Equal(t, want, callAt(t, s.result(t), 10).CallTime)
	}
}

func TestEndsWithoutNumbersAreMatchedInOrder(t *testing.T) {
	s := newScript(0, 0)
	for i, sequences := range [][2]uint64{{1, 1}, {2, 0}, {0, 0}} {
		at := float64(10 * i)
		s.rank(0).call(mpi.Send, 10, at+9, at+9, sent(1, sequences[0]))
		s.rank(1).call(mpi.Receive, 20, at, at+10, received(0, sequences[1]))
	}
	assert.Equal(t, model.CallTime{Waiting: 27 * ms, Transfer: 3 * ms}, callAt(t, s.result(t), 20).CallTime)
}

func TestAfterAGapOnlyNumbersAreTrusted(t *testing.T) {
	for name, miss := range map[string]func(thread){"loss": func(t thread) { t.lose(20) }, "pause": func(t thread) { t.pause(0, 20) }} {
		t.Run(name, func(t *testing.T) {
			s := newScript(0, 0)
			miss(s.rank(0))
			s.rank(1).call(mpi.Receive, 20, 0, 11, received(0, 1))
			s.rank(0).call(mpi.Send, 10, 30, 30, sent(1, 2))
			s.rank(1).call(mpi.Receive, 21, 25, 31, received(0, 2))
			s.rank(0).call(mpi.Send, 11, 40, 40, message(mpi.MessageSent, 1, 9, 0))
			s.rank(1).call(mpi.Receive, 22, 31, 41, message(mpi.MessageReceived, 0, 9, 0))
			r := s.result(t)
			assert.Equal(t, model.CallTime{Unsplit: 11 * ms}, callAt(t, r, 20).CallTime)
			assert.Equal(t, model.CallTime{Waiting: 5 * ms, Transfer: ms}, callAt(t, r, 21).CallTime)
			assert.Equal(t, model.CallTime{Unsplit: 10 * ms}, callAt(t, r, 22).CallTime)
			assert.Equal(t, []model.Traffic{{From: 0, To: 1, Count: 3, Bytes: 24}}, r.Messages)
			assert.Equal(t, model.Unmatched{Sends: 1, Receives: 2}, r.Communication.Unmatched)
			assert.Nil(t, r.Efficiency)
			assert.Contains(t, r.Notes, "the ranks' traces have pauses or gaps of different lengths, so the efficiency across ranks is left out")
		})
	}
}

func TestAPauseOfAllRanksIsLeftOutOfTheEfficiency(t *testing.T) {
	s := newScript(0, 0)
	for rank := range 2 {
		s.rank(rank).pause(0, 1000)
		s.rank(rank).call(mpi.Collective, 10, float64(1010+10*rank), 1020, entered("barrier", 0, 77))
	}
	r := s.result(t)
	assert.InDelta(t, 0.75, r.Efficiency.MPI.Parallel, 1e-9)
	assert.Equal(t, 10*ms, r.Communication.Ranks[0].Outside)
}

func TestAWithdrawnSendIsNoMessageButAFreedOneIs(t *testing.T) {
	s := newScript(0, 0)
	withdrawn := message(mpi.RequestCancelled, 1, 0, 1)
	s.rank(0).call(mpi.Send, 10, 1, 1, sent(1, 1).of(1))
	s.rank(0).call(mpi.Wait, 11, 2, 3, withdrawn.of(1))
	s.rank(0).call(mpi.Send, 10, 4, 5, sent(1, 1), withdrawn)
	s.rank(0).call(mpi.Send, 10, 50, 50, sent(1, 1).of(2))
	s.rank(0).call(mpi.Request, 12, 50, 50, event{kind: mpi.RequestCancelled}.of(2))
	s.rank(1).call(mpi.Receive, 20, 0, 51, received(0, 1))
	r := s.result(t)
	assert.Equal(t, []model.Traffic{{From: 0, To: 1, Count: 1, Bytes: 8}}, r.Messages)
	assert.Zero(t, r.Communication.Unmatched)
	assert.EqualValues(t, 1, callAt(t, r, 10).Messages)
	assert.Equal(t, 50*ms, callAt(t, r, 20).Waiting)
}

func TestALargeMessageMayWaitForTheOtherRankToCall(t *testing.T) {
	sized := func(e event, bytes uint64) event {
		e.attrs[3] = stream.KeyBytes.Uint(bytes)
		return e
	}
	for _, c := range []struct {
		bytes uint64
		ended float64
		want  time.Duration
	}{{large, 101, 90 * ms}, {large, 200, 0}, {8, 101, 0}} {
		s := newScript(0, 0)
		s.rank(0).call(mpi.Send, 10, 10, c.ended, sized(sent(1, 1), c.bytes))
		s.rank(1).call(mpi.Receive, 20, 0, 0, message(mpi.ReceivePosted, 0, 0, 0).of(1))
		s.rank(1).call(mpi.Wait, 21, 100, c.ended, sized(received(0, 1), c.bytes).of(1))
		assert.Equal(t, c.want, callAt(t, s.result(t), 10).Waiting)
	}
}

func TestPollsWhoseEndIsNotifiedLateKeepTheirLength(t *testing.T) {
	for _, hasOtherThread := range []bool{false, true} {
		s := newScript(0, 0)
		s.rank(0).polls(mpi.Probe, 10, 0, 2, 1000)
		s.notices[len(s.notices)-1].heardAt = 100 * ms
		s.rank(0).span("app", stream.Origin{Type: stream.Region}, "solve", 0, 2, 100, nil)
		if hasOtherThread {
			s.thread(0, 2).call(mpi.Request, 30, 50, 50)
		}
		s.rank(0).call(mpi.Send, 11, 100, 100, sent(1, 1))
		s.rank(1).call(mpi.Receive, 20, 0, 100, received(0, 1))
		r := s.result(t)
		assert.Equal(t, 2*ms, callAt(t, r, 10).Total)
		assert.Equal(t, 98*ms, r.Communication.Ranks[0].Outside)
		assert.Equal(t, "0 solve", doing(r.Communication.Waits[0].Causes[0].Doing))
	}
}

func TestThreadsWaitApartAndShareTheirRanksTime(t *testing.T) {
	s := newScript(0, 0)
	s.thread(0, 2).call(mpi.Send, 10, 40, 40, sent(1, 2)) // it took its number after the other thread
	s.thread(0, 3).call(mpi.Send, 11, 41, 41, sent(1, 1))
	s.thread(1, 2).call(mpi.Receive, 20, 10, 42, received(0, 1))
	s.thread(1, 3).call(mpi.Receive, 21, 20, 50, received(0, 2))
	r := s.result(t)
	assert.Equal(t, model.CallTime{Waiting: 31 * ms, Transfer: ms}, callAt(t, r, 20).CallTime)
	assert.Equal(t, model.CallTime{Waiting: 20 * ms, Transfer: 10 * ms}, callAt(t, r, 21).CallTime)
	assert.Equal(t, 10*ms, r.Communication.Ranks[1].Outside)
}

func TestEachThreadsWaitHasItsWholeCause(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).span("app", stream.Origin{Type: stream.Region}, "solve", 0, 0, 90, nil)
	for i := range uint64(2) {
		at := float64(90 + 10*i)
		s.rank(0).call(mpi.Send, 10, at, at, sent(1, 1+i))
		s.thread(1, 2+i).call(mpi.Receive, 20+int(i), 0, at, received(0, 1+i))
	}
	assert.Equal(t, "late_sender receive:21 100ms: 0 solve 90ms, 0 10..10 10ms", waitsOf(s.result(t))[0])
}

func TestAListenerTakesNoneOfItsRanksTime(t *testing.T) {
	s := newScript(0, 0)
	s.thread(1, 2).call(mpi.Receive, 30, 1, 100, received(0, 1))
	s.rank(0).call(mpi.Collective, 10, 20, 90, entered("barrier", 0, 1))
	s.rank(1).span("app", stream.Origin{Type: stream.Region}, "solve", 0, 0, 90, nil)
	s.rank(1).call(mpi.Collective, 10, 90, 90, entered("barrier", 0, 1))
	s.rank(0).call(mpi.Send, 11, 100, 100, sent(1, 1))
	r := s.result(t)
	assert.Contains(t, waitsOf(r), "collective_wait collective:10 70ms: 1 solve 70ms")
	assert.Equal(t, 100*ms, r.Communication.Ranks[1].Outside)
}

func TestTheCauseIsTheSpanThatTellsMost(t *testing.T) {
	s := newScript(0, 0)
	late := s.rank(0)
	region, loop := stream.Origin{Type: stream.Region, Kind: ompt.Parallel}, stream.Origin{Type: stream.Region, Kind: ompt.Loop}
	late.span(ompt.Stream, stream.Origin{Type: stream.Task, Kind: ompt.InitialTask}, "initial", 0, 0, 200, func() {
		late.span("app", stream.Origin{Type: stream.Region}, "around calls", 0, 0, 200, func() {
			late.call(mpi.Request, 9, 0, 0)
			late.span("app", stream.Origin{Type: stream.Region}, "step", 0, 10, 100, func() {
				late.span(ompt.Stream, region, "region", 0, 30, 100, func() {
					late.span(ompt.Stream, stream.Origin{Type: stream.Task, Kind: ompt.ImplicitTask}, "member", 0, 30, 100, func() {
						late.span(ompt.Stream, loop, "loop", 0, 30, 100, nil)
					})
				})
			})
			late.call(mpi.Send, 10, 100, 100, sent(1, 1))
		})
	})
	s.rank(1).call(mpi.Receive, 20, 0, 100, received(0, 1))
	assert.Equal(t, []string{"late_sender receive:20 100ms: 0 region 70ms, 0 step 20ms, 0 9..10 10ms"}, waitsOf(s.result(t)))
}

func TestAResultMayBeAskedForWhileRanksRun(t *testing.T) {
	s := newScript(0, 0)
	s.rank(0).call(mpi.Send, 10, 50, 50, sent(1, 1).of(1)) // which has not completed
	s.rank(1).call(mpi.Receive, 20, 0, 50, received(0, 1))
	r := s.play()
	for range 2 {
		assert.Equal(t, []string{"late_sender receive:20 50ms: 0 1..10 50ms"}, waitsOf((*model.Result)(r.Result(recording.Summary{}))))
	}
}

func TestNonsenseGivesNoImpossibleTime(t *testing.T) {
	kinds := []stream.Kind{mpi.Init, mpi.Finalize, mpi.Send, mpi.Receive, mpi.Probe, mpi.Test, mpi.Wait, mpi.Collective, mpi.IO}
	instants := []stream.Kind{mpi.MessageSent, mpi.MessageSent, mpi.MessageReceived, mpi.MessageReceived, mpi.ReceivePosted, mpi.MessageFound, mpi.RequestCompleted, mpi.RequestCancelled}
	operations := []string{"barrier", "bcast", "reduce", "scan", "neighbor_alltoall", "alltoallv"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		waits.SpillAfter(t, 1+random.IntN(30))
		s := newScript(0, 1, 0)
		for range 80 {
			var events []event
			for range random.IntN(3) {
				e := message(instants[random.IntN(len(instants))], random.IntN(5)-1, 0, random.Uint64N(4))
				if random.IntN(3) == 0 {
					e = entered(operations[random.IntN(len(operations))], random.IntN(5)-1, random.Uint64N(9))
				}
				events = append(events, e.of(random.Uint64N(2)*random.Uint64N(4)))
			}
			on, begin := s.thread(random.IntN(3), 1+random.Uint64N(2)), float64(random.IntN(60))
			switch end := begin + float64(random.IntN(6)); random.IntN(60) {
			case 0:
				on.lose(begin)
			case 1:
				on.pause(begin, end)
			default:
				on.call(kinds[random.IntN(len(kinds))], 10+random.IntN(3), begin, end, events...)
			}
		}
		for i := range s.notices {
			s.notices[i].heardAt = s.notices[i].Time + time.Duration(random.IntN(20)/19*random.IntN(9))*ms
		}
		t.Log("seed", seed)
		r := s.result(t)
		var onPath time.Duration
		for _, share := range r.Communication.CriticalPath {
			require.Positive(t, share.Time)
			onPath += share.Time
		}
		require.LessOrEqual(t, onPath, 65*ms)
		if r.Efficiency != nil && r.Efficiency.MPI != nil {
			e := r.Efficiency.MPI
			require.Positive(t, e.Parallel)
			require.LessOrEqual(t, max(e.LoadBalance, e.Serialisation, e.Transfer), 1.0)
		}
	}
}

func TestAnAccessCountsItsBytesTheWayTheyGo(t *testing.T) {
	s := newScript(0)
	for line, name := range []string{"MPI_Put", "MPI_Get", "MPI_File_iread_at"} {
		s.rank(0).span(mpi.Stream, stream.Origin{Type: stream.Function, Kind: mpi.OneSided, Activity: stream.Sleep}, name, 10+line, 1, 1, nil)
		s.notices[len(s.notices)-2].Attrs = metadata.Set{stream.KeyBytes.Uint(64)}
	}
	r := s.result(t)
	assert.Equal(t, []uint64{64, 64, 64}, []uint64{callAt(t, r, 10).Sent, callAt(t, r, 11).Received, callAt(t, r, 12).Received})
}
