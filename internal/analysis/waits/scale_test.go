package waits_test

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report/model"
)

const step = 20 * time.Microsecond

// halo has each rank trade with four others, with some noise, and now and then with all.
func halo(steps int) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		for i := range steps {
			r.Range("stencil", step+time.Duration((i+1)*(r.Number+1)*7919%1009))
			var requests []mpitest.Request
			for tag, distance := range []int{1, -1, 3, -3} {
				requests = append(requests, r.At(10).Irecv((r.Number+r.Ranks-distance)%r.Ranks, tag), r.At(11).Isend((r.Number+r.Ranks+distance)%r.Ranks, tag, 800))
			}
			r.At(12).Wait(requests...)
			if i%4 == 0 {
				r.At(13).Allreduce(8)
			}
		}
	}
}

// peakHeap returns the most that the collector finds alive while f runs.
func peakHeap(f func()) (peak uint64) {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	runtime.GC()
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		select {
		case <-done:
			return peak
		case <-time.After(time.Millisecond):
			metrics.Read(live)
			peak = max(peak, live[0].Value.Uint64())
		}
	}
}

// Each shape would keep every message in a table, if they were all matched in memory.
func TestMemoryDoesNotFollowTheMessages(t *testing.T) {
	native.Slow(t)
	const messages, mostBytes = 200_000, 14 << 20 // an end alone takes 100 bytes
	trade := func(r mpitest.Rank, tag func(int) int) {
		for i := range messages / 2 {
			r.Work(step)
			r.Sendrecv(1-r.Number, 1-r.Number, tag(i), 8)
		}
	}
	for name, c := range map[string]struct {
		program func(mpitest.Rank)
		files   int
	}{
		"a missing rank": {func(r mpitest.Rank) { trade(r, func(int) int { return 0 }) }, 1},
		"a tag for each": {func(r mpitest.Rank) { trade(r, func(i int) int { return i }) }, 2},
		"a request left open": {func(r mpitest.Rank) {
			open := r.AnySource().Irecv(1-r.Number, 1)
			trade(r, func(int) int { return 0 })
			r.Wait(open, r.Isend(1-r.Number, 1, 8))
		}, 2},
		"a sender far ahead": {func(r mpitest.Rank) {
			r.Local("MPI_Win_fence", mpitest.OneSided, time.Duration(r.Number)*messages*step)
			for range messages {
				if r.Number == 0 {
					r.Work(step)
					r.Send(1, 0, 8)
				} else {
					r.Recv(0, 0)
				}
			}
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			paths := write(t, mpitest.Job{Ranks: 2, Latency: time.Microsecond}, c.program)
			var r *model.Result
			peak := peakHeap(func() { r = read(t, paths[:c.files]...) })
			t.Log(peak>>10, "KiB")
			assert.Less(t, peak, uint64(mostBytes))
			unmatched := r.Communication.Unmatched
			assert.InDelta(t, messages, r.Communication.Matched+unmatched.Sends+unmatched.Receives, 2)
			assert.Equal(t, c.files == 2, unmatched == model.Unmatched{})
		})
	}
}

func TestAResultDependsOnNeitherTheOrderOfFilesNorTheCores(t *testing.T) {
	paths := write(t, mpitest.Job{Ranks: 8, Latency: time.Microsecond}, halo(100))
	want := read(t, paths...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	got := read(t, append(paths[3:], paths[:3]...)...)
	assert.Equal(t, want.Communication, got.Communication)
	assert.Equal(t, want.Messages, got.Messages)
	assert.Equal(t, want.Efficiency, got.Efficiency)
}

func BenchmarkHalo(b *testing.B) {
	const ranks, steps = 64, 2000
	paths := write(b, mpitest.Job{Ranks: ranks, Latency: time.Microsecond}, halo(steps))
	for b.Loop() {
		read(b, paths...)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*ranks*steps*4), "ns/message")
}
