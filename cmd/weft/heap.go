package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// The collector lets garbage pile up to so many bytes, or to this share of what is live if that is more.
// It never allows more than Go's default, which is as much again as is live.
const (
	garbageBytes                     = 48 << 20
	leastGCPercent, defaultGCPercent = 15, 100
)

// keepHeapSmall is for commands whose heap is nearly all live, and can be large. It
// sets the collector anew after each cycle, unless the user has set GOGC.
var keepHeapSmall = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		afterNextCollection()
	}
})

func afterNextCollection() {
	type sentinel struct{ _ *int } // with a pointer, so that it shares its block with no other object
	runtime.AddCleanup(new(sentinel), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := 100 * garbageBytes / max(live[0].Value.Uint64(), 1)
		debug.SetGCPercent(int(min(max(percent, leastGCPercent), defaultGCPercent)))
		afterNextCollection()
	}, struct{}{})
}
