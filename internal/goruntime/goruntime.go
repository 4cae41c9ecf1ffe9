// Package goruntime names the counters and gauges that a recording has of Go's runtime.
//
// Under `weft record`, readings start with the program's first notification, and what follows the last
// reading is missing. A recording from inside the program also reads when it starts and ends.
package goruntime

// Stream is the one that they are on.
const Stream = "go.runtime"

// The counters.
const (
	Collections = "gc_collections"
	Forced      = "gc_forced_collections" // those of them that the program asked for
	Pauses      = "gc_pause_seconds"      // for which collections stopped all goroutines
	Collecting  = "gc_cpu_seconds"
	WhileIdle   = "gc_idle_cpu_seconds" // the part of Collecting for which no goroutine wanted the CPU
	Working     = "user_cpu_seconds"    // up to the last collection
	Allocated   = "allocated_bytes"
)

// The gauges.
const (
	LiveHeap       = "live_heap_bytes" // what the last collection kept
	HeapGoal       = "heap_goal_bytes" // the size by which the next is to end
	Percent        = "gogc"            // -1 if it is off
	MemoryLimit    = "gomemlimit_bytes"
	MaxProcs       = "gomaxprocs"
	Goroutines     = "goroutines"
	SchedulerDelay = "scheduler_delay_p99_seconds" // how long goroutines waited to run, since the reading before
)

// Hearer is embedded by a subscriber of weft's own that hears [Stream] without naming it. No other does,
// so what a subscriber counts does not depend on when the collector ran.
type Hearer struct{}

func (Hearer) hearsRuntime() {}

// IsHearer reports whether a subscriber embeds [Hearer].
func IsHearer(subscriber any) bool {
	_, is := subscriber.(interface{ hearsRuntime() })
	return is
}
