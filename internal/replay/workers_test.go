package replay

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startedWhileTheFirstHangs returns the files that workers take while the first does not end.
func startedWhileTheFirstHangs(t *testing.T, sizes []int64) (started []int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var all, finished []int
		release := make(chan struct{})
		work := func(file int) func() error {
			mu.Lock()
			all = append(all, file)
			mu.Unlock()
			if file == 0 {
				<-release
			}
			return func() error { finished = append(finished, file); return nil }
		}
		go func() {
			synctest.Wait()
			started = slices.Sorted(slices.Values(all))
			close(release)
		}()
		require.NoError(t, runWorkers(plan{sizes: sizes, work: work, tick: func() {}, interrupt: func() {}}))
		assert.Len(t, finished, len(sizes))
		assert.IsIncreasing(t, finished)
	})
	return started
}

func TestWorkersRunABoundedDistanceAhead(t *testing.T) {
	small := slices.Repeat([]int64{1000}, 1000)
	assert.Len(t, startedWhileTheFirstHangs(t, small), maxAheadFiles)
	small[0] = 1 << 30
	assert.Len(t, startedWhileTheFirstHangs(t, small), maxAheadFiles, "a large file holds no small one back")
	assert.Len(t, startedWhileTheFirstHangs(t, slices.Repeat([]int64{maxAheadBytes / 10}, 100)), 11)
	assert.Len(t, startedWhileTheFirstHangs(t, slices.Repeat([]int64{1 << 30}, 100)), 2*filesPerWorker)
}

func TestALargeFileStartsEarly(t *testing.T) {
	sizes := append(slices.Repeat([]int64{maxAheadBytes}, 20), 1<<30)
	assert.Equal(t, []int{0, 1, 2, 3, 20}, startedWhileTheFirstHangs(t, sizes))
	assert.Empty(t, largeFiles(sizes, 1), "the only worker must take the files in order")
}

func TestAWorkerThatEndsItsGoroutineEndsTheCaller(t *testing.T) {
	var returned atomic.Bool
	var caller sync.WaitGroup
	caller.Go(func() {
		_ = runWorkers(plan{sizes: make([]int64, 100), tick: func() {}, interrupt: func() {}, work: func(file int) func() error {
			if file >= 3 {
				runtime.Goexit() // as t.FailNow does
			}
			return func() error { return nil }
		}})
		returned.Store(true)
	})
	caller.Wait()
	assert.False(t, returned.Load())
}
