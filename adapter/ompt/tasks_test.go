package ompt

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// team puts threads 0 and 1 into a region.
func (s *script) team() {
	s.at(0, 0, parallelBegin, regionSite, 7, 2)
	for thread := range 2 {
		s.at(0, thread, implicitTaskBegin, 0, 7, 2, uint64(thread), 2)
	}
}

func (s *script) state() *process { return s.threads[0].(*thread).process }

func TestAnUntiedTaskMayFinishOnAThreadThatIsNotRunningIt(t *testing.T) {
	s := newScript(t)
	s.team()
	s.at(1, 0, taskCreate, barrierSite, 9, untiedFlag)
	s.at(2, 0, taskSchedule, 0, 0, taskSwitch, 9)
	s.at(2, 0, syncBegin, 0, 6) // a taskgroup that outlasts this part
	s.at(3, 0, taskSchedule, 0, 9, taskSwitch, 0)
	s.at(4, 1, taskSchedule, 0, 0, taskSwitch, 9)
	s.at(5, 1, syncEnd, 0, 6)
	s.at(6, 0, taskSchedule, 0, 9, taskComplete, 0)
	assert.Equal(t, []string{"taskgroup B 2-3 inferred", "task B 2-3"}, s.spans[0])
	assert.Equal(t, []string{"taskgroup B 4-5", "task B 4-6 inferred"}, s.spans[1])
	assert.Empty(t, slices.Collect(s.state().tasks.Keys()))
}

func TestADetachedTaskIsForgottenWhicheverSignalComesLast(t *testing.T) {
	for _, order := range [][]uint64{{taskDetach, lateFulfill}, {lateFulfill, taskDetach}, {earlyFulfill, taskComplete}} {
		s := newScript(t)
		s.team()
		s.at(1, 0, taskCreate, barrierSite, 9)
		s.at(2, 0, taskSchedule, 0, 0, taskSwitch, 9)
		for _, status := range order {
			s.at(3, 0, taskSchedule, 0, 9, status, 0)
		}
		assert.Equal(t, []string{"task B 2-3"}, s.spans[0])
		assert.Empty(t, slices.Collect(s.state().tasks.Keys()), order)
	}
}

func TestAReleaseMayBeSignalledAfterTheNextAcquisition(t *testing.T) {
	const critical, waitID = 5, 99
	s := newScript(t)
	s.team()
	for thread := range 2 {
		s.at(1, thread, mutexAcquire, barrierSite, critical, waitID)
		s.at(2, thread, mutexAcquired, 0, critical, waitID)
	}
	s.at(3, 0, mutexReleased, 0, critical, waitID)
	require.Equal(t, 1, s.state().holds.Len())
	assert.True(t, s.threads[1].(*thread).holdsMutex(waitID))
	s.at(4, 1, mutexReleased, 0, critical, waitID)
	assert.Zero(t, s.state().holds.Len())
}

func TestAFailedTestOnAnOldRuntimeIsClosedAndHoldsNothing(t *testing.T) {
	s := newScript(t)
	s.team()
	s.at(1, 0, mutexAcquire, barrierSite, 1, 99)
	s.at(2, 0, flush, 0)
	assert.Equal(t, []string{"wait B 1-2 inferred"}, s.spans[0])
	assert.Zero(t, s.holds)
}

func TestOldAndNewNumbersGiveOneKindAndUnknownOnesAreKept(t *testing.T) {
	assert.Equal(t, []class{loopSpan, loopSpan, loopSpan, workSpan}, []class{works.class(1), works.class(10), works.class(12), works.class(77)})
	assert.Equal(t, []class{transferSpan, transferSpan, otherOpSpan}, []class{dataOps.class(2), dataOps.class(7), dataOps.class(21)})
	assert.Equal(t, []metadata.Attr{KeyWork.Int(77), KeyOp.Int(21), KeyMutex.String("lock"), KeyDependence.String("inout_all_memory")},
		[]metadata.Attr{works.attr(77), dataOps.attr(21), mutexes.attr(testLock), dependenceTypes.attr(35)})
}

func TestAPauseInsideARegionTurnsNoSerialTimeIntoWaiting(t *testing.T) {
	s := newScript(t)
	s.at(0, 1, threadBegin, 0, workerThread)
	s.team()
	s.at(1, 0, control, 0, pauseCommand)
	s.at(2, 0, control, 0, startCommand)
	s.at(3, 1, syncBegin, 0, parallelBarrier)
	s.at(3, 1, waitBegin, 0)
	s.at(4, 0, parallelEnd, 0, 7)
	s.leave(300, 1, parallelBarrier)
	s.at(301, 1, threadEnd, 0)
	assert.Equal(t, []string{
		"wait (unknown) 3-4 truncated", "barrier (unknown) 3-4 truncated", "idle (unknown) 4-301 inferred", "thread worker thread 0-301",
	}, s.spans[1][3:])
}

func TestWhatHasFinishedUnheardOrInAGroupIsForgotten(t *testing.T) {
	const taskgroup = 6
	s := newScript(t)
	s.team()
	s.at(1, 0, syncBegin, 0, taskgroup)
	s.at(1, 0, taskCreate, barrierSite, 9)
	s.at(1, 0, dependence, 0, 9, dependIn, 1000)
	s.at(1, 0, syncEnd, 0, taskgroup)
	assert.Nil(t, s.threads[0].(*thread).currentTask().task.children)

	for left := 1; left >= 0; left-- {
		s.at(2, 0, control, 0, pauseCommand)
		s.at(2, 0, control, 0, startCommand)
		assert.Len(t, slices.Collect(s.state().tasks.Keys()), left)
	}
}

func TestRegionsTasksAndLocksAllocateNothing(t *testing.T) {
	const region, task, critical, waitID, barrier = 7, 8, 5, 99, 3
	f := xpti.New()
	p := &adapter.Process{Replay: &adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads()}, Identity: new(stream.Process)}
	decoder := newDecoder(p)(&adapter.Track{Process: p})
	var records []record.Record
	add := func(kind record.Kind, args ...uint64) {
		records = append(records, record.Record{Header: record.NewHeader(kind, len(args), 0), Args: args})
	}
	add(parallelBegin, region, 1)
	add(implicitTaskBegin, region, 1)
	add(mutexAcquire, critical, waitID)
	add(mutexAcquired, critical, waitID)
	add(mutexReleased, critical, waitID)
	add(taskCreate, task)
	add(syncBegin, barrier)
	add(waitBegin)
	add(taskSchedule, 0, taskSwitch, task)
	add(taskSchedule, task, taskComplete, 0)
	add(waitEnd)
	add(syncEnd, barrier)
	add(implicitTaskEnd)
	add(parallelEnd, region)

	const runs, notifications = 100, 15
	assert.Zero(t, testing.AllocsPerRun(runs, func() {
		for i := range records {
			decoder.Record(&records[i])
		}
	}))
	assert.EqualValues(t, (runs+1)*notifications, p.Notifications)
}
