// Package heap paces Go's collector in the processes that are weft's own.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Pace lets garbage pile up to so many bytes, within these percentages of what is live. So a
// large heap does not double, and a small one is not collected all the time.
type Pace struct {
	GarbageBytes              uint64
	LeastPercent, MostPercent uint64
}

var once sync.Once

// Keep sets the collector anew after each cycle, unless the user has set GOGC. Only a process's first call counts.
func (p Pace) Keep() {
	if os.Getenv("GOGC") == "" {
		once.Do(p.setAfterNextCycle)
	}
}

func (p Pace) setAfterNextCycle() {
	type sentinel struct{ _ *int } // with a pointer, so that it shares its block with no other object
	runtime.AddCleanup(new(sentinel), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := 100 * p.GarbageBytes / max(live[0].Value.Uint64(), 1)
		debug.SetGCPercent(int(min(max(percent, p.LeastPercent), p.MostPercent)))
		p.setAfterNextCycle()
	}, struct{}{})
}
