package xpti_test

import (
	"context"
	"os/exec"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestNotifyingAllocatesNothing(t *testing.T) {
	native.WithoutRace(t) // under which sync.Pool drops items at random
	f, key := xpti.New(), metadata.NewKey("k")
	s := f.NewStream("s", "1")
	region, mark := s.Tracepoint(stream.Region, "region"), s.Tracepoint(stream.Signal, "mark")
	ctx, retained := xpti.Stash(t.Context(), key.Int(1)), makeEvent(f)
	retained.Set(key.Bool(true))
	counter, gauge := s.Counter("counter"), s.Gauge("gauge")
	operations := map[string]func(){
		"metrics":    func() { counter.Add(1); gauge.Set(2) },
		"deferred":   func() { defer region.Begin().End() },
		"attributes": func() { region.Begin(key.Int(1), key.String("text")).End(key.Float(2)) },
		"instant":    func() { mark.Notify(key.Uint(1)) },
		"context":    func() { region.BeginContext(ctx, key.Int(1)).End(); mark.NotifyContext(ctx) },
		"event":      func() { s.Notify(stream.Signal, retained, 1, key.Int(1)) },
		"make":       func() { makeEvent(f).Release() },
	}
	check := func(state string) {
		for name, operation := range operations {
			assert.Zero(t, testing.AllocsPerRun(100, operation), "%s, %s", name, state)
		}
	}
	check("unheard")
	assert.Zero(t, testing.AllocsPerRun(100, func() { region.Start(ctx, key.Int(1)) }))
	f.Subscribe(subscriber.Func(func(n stream.Notification) { _, _, _ = n.Time(), n.Track(), n.Attrs() }), subscriber.Options{Timed: true})
	check("heard")
	var kept context.Context
	assert.InDelta(t, 1, testing.AllocsPerRun(100, func() {
		var s xpti.Scope
		kept, s = region.Start(ctx, key.Int(1), key.String("text"))
		s.End()
	}), 0, "only the context")
	assert.NotZero(t, xpti.CurrentScope(kept).ID())
}

func TestTenMillionVisitsLeaveMemoryFlat(t *testing.T) {
	native.WithoutRace(t) // under which it is too slow
	f, key, heard := xpti.New(), metadata.NewKey("k"), 0
	s := f.NewStream("s", "1")
	region := s.Tracepoint(stream.Region, "region")
	f.Subscribe(subscriber.Func(func(stream.Notification) { heard++ }), subscriber.Options{})
	heapAfter := func(visits int) int64 {
		for i := range visits {
			event := makeEvent(f)
			if i%10 == 0 {
				event.Set(key.Int(int64(i)))
			}
			region.Begin().End()
			event.Release()
		}
		return liveHeap()
	}
	before := heapAfter(1000)
	assert.Less(t, heapAfter(10_000_000)-before, int64(256<<10))
	assert.Equal(t, 2*10_001_000, heard)
	runtime.KeepAlive(f)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// heardStream returns a new framework, and its first stream.
func heardStream() (*xpti.Framework, *xpti.Stream) {
	f := xpti.New()
	f.Subscribe(subscriber.Func(func(stream.Notification) {}), subscriber.Options{})
	return f, f.NewStream("s", "1")
}

func TestADistinctNameKeepsUnder240Bytes(t *testing.T) {
	const names = 100_000 // the tables have just doubled, so this is the worst case
	f, s := heardStream()
	before := liveHeap()
	for i := range names {
		name := stream.Must(f.Payloads().Intern(payload.Payload{Name: "step " + strconv.Itoa(i)}))
		require.True(t, s.Point(stream.Origin{Type: stream.Task, Payload: name}).End().Enabled())
	}
	assert.Less(t, (liveHeap()-before)/names, int64(240))
	runtime.KeepAlive(f)
}

func TestAFrameworkWithOneStreamKeepsUnder8KiB(t *testing.T) {
	frameworks := make([]*xpti.Framework, 1024)
	before := liveHeap()
	for i := range frameworks {
		f, s := heardStream()
		s.Tracepoint(stream.Region, "region")
		frameworks[i] = f
	}
	assert.Less(t, (liveHeap()-before)/int64(len(frameworks)), int64(8<<10))
	runtime.KeepAlive(frameworks)
}

// Begin is at the very edge of the compiler's budget.
func TestTheUnheardPathIsInlined(t *testing.T) {
	output, err := exec.Command("go", "build", "-gcflags=-m", ".").CombinedOutput()
	require.NoError(t, err)
	for _, function := range []string{"(*Tracepoint).Begin", "(*Tracepoint).Notify", "Scope.End"} {
		assert.Contains(t, string(output), "can inline "+function+"\n")
	}
}
