// Package goruntime names the counters and gauges that a recording has of Go's runtime.
package goruntime

// Stream is the one that they are on.
const Stream = "go.runtime"

// The counters.
const (
	Collections = "gc_collections"
	Forced      = "gc_forced_collections" // those of them that the program asked for
	Pauses      = "gc_pause_seconds"
	Collecting  = "gc_cpu_seconds"
	WhileIdle   = "gc_idle_cpu_seconds" // the part of Collecting for which no goroutine wanted the CPU
	Working     = "user_cpu_seconds"
	Allocated   = "allocated_bytes"
)

// The gauges.
const (
	LiveHeap       = "live_heap_bytes"
	HeapGoal       = "heap_goal_bytes"
	Percent        = "gogc" // -1 if it is off
	MemoryLimit    = "gomemlimit_bytes"
	MaxProcs       = "gomaxprocs"
	Goroutines     = "goroutines"
	SchedulerDelay = "scheduler_delay_p99_seconds"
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
