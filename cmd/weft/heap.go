package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// The collector lets garbage pile up to so many bytes, within these percentages of what is live.
const (
	garbageBytes                  = 48 << 20
	leastGCPercent, mostGCPercent = 15, 400
)

// paceCollector keeps a large heap from doubling, and a small one from being collected all
// the time. It sets the collector anew after each cycle, unless the user has set GOGC.
var paceCollector = sync.OnceFunc(func() {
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
		debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
		afterNextCollection()
	}, struct{}{})
}
