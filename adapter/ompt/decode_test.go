package ompt

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// script feeds made-up records to a decoder, and checks that what comes out nests.
type script struct {
	*adapter.Process
	threads [4]adapter.Decoder
	open    map[uint64][]stream.Notification
	holds   int
	spans   map[uint64][]string // by track, in order of ending
}

const regionSite, barrierSite, runtimeSite = 1, 2, 3

func newScript(t *testing.T) *script {
	f := xpti.New()
	replay := &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads()}
	s := &script{open: map[uint64][]stream.Notification{}, spans: map[uint64][]string{}}
	s.Process = &adapter.Process{Replay: replay, Identity: new(stream.Process)}
	s.Sites.Set(regionSite, adapter.Site{Payload: replay.Named("R")})
	s.Sites.Set(barrierSite, adapter.Site{Payload: replay.Named("B")})
	s.Sites.Set(runtimeSite, adapter.Site{Payload: replay.Named("__kmp"), Module: "/lib/libomp.so.5"})
	newThread := newDecoder(s.Process)
	for i := range s.threads {
		s.threads[i] = newThread(&adapter.Track{Process: s.Process, Track: stream.Track{Process: s.Identity, ID: uint64(i)}})
	}
	subscription := f.Subscribe(subscriber.Func(func(n stream.Notification) {
		track := n.Track().ID
		if n.Type().End() == stream.LockEnd { // holds need not nest
			s.holds += 1 - 2*int(n.Type()&1)
			return
		}
		if !n.Type().IsBegin() && !n.Type().IsEnd() {
			return
		}
		if n.Type().IsBegin() {
			s.open[track] = append(s.open[track], n.Clone())
			return
		}
		begin := s.open[track][len(s.open[track])-1]
		s.open[track] = s.open[track][:len(s.open[track])-1]
		require.Equal(t, []any{begin.ID(), begin.Type().End(), begin.Payload()}, []any{n.ID(), n.Type(), n.Payload()})
		mark := map[[2]bool]string{{true, false}: " inferred", {true, true}: " truncated"}[[2]bool{n.Inferred(), n.Truncated()}]
		s.spans[track] = append(s.spans[track], fmt.Sprintf("%v %s %d-%d%s", n.Kind(), n.Name(), begin.Time(), n.Time(), mark))
	}), subscriber.Options{})
	t.Cleanup(func() { assert.NoError(t, subscription.Err()) })
	return s
}

func (s *script) at(now time.Duration, thread int, kind record.Kind, site uint32, args ...uint64) {
	s.Now = now
	s.threads[thread].Record(&record.Record{Header: record.NewHeader(kind, len(args), site), Args: args})
}

// join runs region 7 up to its end, which leaves the worker's three ends to come.
func (s *script) join(barrier uint64) {
	s.at(1, 1, threadBegin, 0, workerThread)
	s.at(2, 0, parallelBegin, regionSite, 7, 2)
	for thread := range 2 {
		s.at(3, thread, implicitTaskBegin, 0, 7, 2, uint64(thread), 2)
	}
	for thread := range 2 {
		s.at(4, thread, syncBegin, 0, barrier)
		s.at(4, thread, waitBegin, 0)
	}
	s.leave(5, 0, barrier)
}

func (s *script) leave(now time.Duration, thread int, barrier uint64) {
	s.at(now, thread, waitEnd, 0)
	s.at(now, thread, syncEnd, 0, barrier)
	s.at(now, thread, implicitTaskEnd, 0, 2)
}

func TestALateEndIsClampedAndTheRestIsIdle(t *testing.T) {
	for _, barrier := range []uint64{2, parallelBarrier} { // as old and new runtimes number it
		s := newScript(t)
		s.join(barrier)
		s.at(6, 0, parallelEnd, 0, 7)
		s.leave(300, 1, barrier)
		s.at(301, 1, threadEnd, 0)
		assert.Equal(t, []string{"wait R 4-5", "barrier R 4-5", "implicit_task R 3-5", "parallel R 2-6"}, s.spans[0])
		assert.Equal(t, []string{
			"idle worker thread 1-3 inferred", "wait R 4-6 inferred", "barrier R 4-6 inferred", "implicit_task R 3-6 inferred",
			"idle R 6-301 inferred", "thread worker thread 1-301",
		}, s.spans[1])
	}
}

func TestALostRegionEndNeverTurnsIdleTimeIntoWaiting(t *testing.T) {
	s := newScript(t)
	s.join(parallelBarrier)
	s.threads[0].Gap()
	s.leave(300, 1, parallelBarrier)
	assert.Equal(t, []string{"wait R 4-5 truncated", "barrier R 4-5 truncated", "implicit_task R 3-5 truncated"}, s.spans[1][1:])
}

func TestOnLibgompALostRegionDoesNotHoldTheNext(t *testing.T) {
	s := newScript(t)
	s.at(1, 1, gompThreadBegin, 0, workerThread)
	s.at(2, 1, implicitTaskBegin, 0, 6, 2, 1, 2) // both ends of its region were lost
	s.at(3, 1, gompClosingBarrier, 0, 1)
	s.at(4, 0, gccParallelBegin, regionSite, regionSite, 7, 2)
	for thread := range 2 {
		s.at(5, thread, implicitTaskBegin, 0, 7, 2, uint64(thread), 2)
	}
	for thread := range 2 {
		s.at(6, thread, gompClosingBarrier, 0, 1)
	}
	s.at(7, 0, gompParallelEnd, 0, 7)
	s.at(9, 0, gompExit, 0)
	assert.Equal(t, []string{"wait R 6-7 inferred", "barrier R 6-7 inferred", "implicit_task R 5-7", "parallel R 4-7"}, s.spans[0])
	assert.Equal(t, []string{
		"idle worker thread 1-2 inferred",
		"wait (unknown) 3-5 truncated", "barrier (unknown) 3-5 truncated", "implicit_task (unknown) 2-5 truncated",
		"wait R 6-7 inferred", "barrier R 6-7 inferred", "implicit_task R 5-7 inferred", "idle R 7-9 inferred", "thread worker thread 1-9 inferred",
	}, s.spans[1])
}

func TestATaskwaitThatNamesATaskloopIsNoTask(t *testing.T) {
	s := newScript(t)
	s.at(1, 0, gccTaskCreate, regionSite, regionSite, 5, taskwaitFlag, 0, 9)
	s.at(2, 0, taskSchedule, 0, 0, taskwaitComplete, 0)
	assert.Equal(t, []string{"wait R 1-2", "taskwait R 1-2"}, s.spans[0])
}

func TestEndsWithoutBeginsAreMarked(t *testing.T) {
	s := newScript(t)
	s.at(1, 0, implicitTaskBegin, 0, 0, 1, 1, initialFlag)
	s.threads[0].Gap()
	s.leave(2, 0, parallelBarrier)
	s.at(3, 0, parallelEnd, 0, 7)
	s.at(4, 0, implicitTaskEnd, 0, initialFlag)
	assert.Equal(t, []string{
		"wait (unknown) 2-2 truncated", "barrier (unknown) 2-2 truncated", "implicit_task (unknown) 2-2 truncated",
		"parallel (unknown) 3-3 truncated", "initial_task initial task 1-4",
	}, s.spans[0])
}

func TestAConstructWithNoAddressIsNamedAfterItsRegion(t *testing.T) {
	s := newScript(t)
	s.at(1, 0, parallelBegin, regionSite, 7, 1)
	s.at(1, 0, implicitTaskBegin, 0, 7, 1, 0, 2)
	for _, sync := range []struct {
		site uint32
		kind uint64
	}{{barrierSite, 3}, {0, 4}, {runtimeSite, 5}, {barrierSite, 99}} {
		s.at(1, 0, syncBegin, sync.site, sync.kind)
		s.at(1, 0, syncEnd, 0, sync.kind)
	}
	assert.Equal(t, []string{"barrier B 1-1", "barrier R 1-1", "taskwait R 1-1", "sync B 1-1"}, s.spans[0])
}

func FuzzEveryBeginGetsItsEnd(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for range 50 {
		seed := make([]byte, 3000)
		_, _ = random.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := newScript(t)
		for ; len(data) >= 3; data = data[3:] {
			thread, a, b := int(data[0]%4), uint64(data[1]), uint64(data[2])
			if data[0] >= 250 {
				s.threads[thread].Gap()
				continue
			}
			s.at(s.Now+1, thread, runtimeRecord+record.Kind(data[0]/4), uint32(a/16%5), a%8, b%9, b/16%4|b/128*leagueFlag, b/8%2, b/32%3)
		}
		for _, thread := range s.threads {
			thread.End()
		}
		for _, open := range s.open {
			assert.Empty(t, open)
		}
		assert.Zero(t, s.holds)
	})
}
