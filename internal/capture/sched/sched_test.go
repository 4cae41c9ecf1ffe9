package sched

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/capture/clock"
)

func TestGoroutineAgreesWithStackTraces(t *testing.T) {
	var group sync.WaitGroup
	for range 1000 {
		group.Go(func() { assert.Equal(t, idFromStackTrace(), Goroutine()) })
	}
	group.Wait()
	assert.NotZero(t, Goroutine())
	assert.Equal(t, runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64", idOffset.Load() != 0, "the fast way is in use")
}

func TestAStampHasTheGoroutineAndTheCounter(t *testing.T) {
	if !CanStamp() || clock.Best() != clock.Counter {
		t.Skip("this machine records without stamps")
	}
	before := clock.Counter.Ticks()
	time.Sleep(time.Millisecond) // the CPU may read its counter out of order
	goroutine, ticks := Stamp(0)
	time.Sleep(time.Millisecond)
	assert.Equal(t, idFromStackTrace(), goroutine)
	assert.Less(t, before, ticks)
	assert.Less(t, ticks, clock.Counter.Ticks())
}

func TestIDsAreUnique(t *testing.T) {
	var ids [8][10_000]uint64
	var group sync.WaitGroup
	for g := range ids {
		group.Go(func() {
			for i := range ids[g] {
				ids[g][i] = NewID()
			}
		})
	}
	group.Wait()
	all := []uint64{0}
	for g := range ids {
		all = append(all, ids[g][:]...)
	}
	slices.Sort(all)
	assert.Len(t, slices.Compact(all), 1+8*10_000)
}

func TestIDsOfDifferentCountersStayApartAndComeInRuns(t *testing.T) {
	const count = 3 << runBits
	seen := map[uint64]bool{0: true}
	for _, p := range []int{0, 1, 2, len(counters) - 1, len(counters)} {
		jumps := 0
		for n := uint64(1); n <= count; n++ {
			id := makeID(n, p)
			assert.False(t, seen[id] || CounterOf(id) != uint64(p), "count %d of counter %d", n, p)
			seen[id] = true
			if id != makeID(n-1, p)+1 {
				jumps++
			}
		}
		assert.Equal(t, 3, jumps)
	}
}

func TestSmallIDsAreLeftToPrograms(t *testing.T) {
	assert.Equal(t, uint64(1<<20+1), makeID(1, 0))
}
