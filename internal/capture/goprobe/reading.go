package goprobe

import (
	"math"
	"runtime/metrics"
	"slices"

	"github.com/weft/weft/internal/goruntime"
)

// What is read of package runtime/metrics.
const (
	collections = iota
	forcedCollections
	pauseCPU
	collectorCPU
	idleCollectorCPU
	userCPU
	allocatedBytes
	liveHeap
	heapGoal
	gcPercent
	memoryLimit
	maxProcs
	goroutines
	running
	runnable
	latencies
)

var metricNames = [...]string{
	collections:       "/gc/cycles/total:gc-cycles",
	forcedCollections: "/gc/cycles/forced:gc-cycles",
	pauseCPU:          "/cpu/classes/gc/pause:cpu-seconds",
	collectorCPU:      "/cpu/classes/gc/total:cpu-seconds",
	idleCollectorCPU:  "/cpu/classes/gc/mark/idle:cpu-seconds",
	userCPU:           "/cpu/classes/user:cpu-seconds",
	allocatedBytes:    "/gc/heap/allocs:bytes",
	liveHeap:          "/gc/heap/live:bytes",
	heapGoal:          "/gc/heap/goal:bytes",
	gcPercent:         "/gc/gogc:percent",
	memoryLimit:       "/gc/gomemlimit:bytes",
	maxProcs:          "/sched/gomaxprocs:threads",
	goroutines:        "/sched/goroutines:goroutines",
	running:           "/sched/goroutines/running:goroutines",
	runnable:          "/sched/goroutines/runnable:goroutines",
	latencies:         "/sched/latencies:seconds",
}

// reading is the state of the runtime. It stops no goroutine, as runtime.ReadMemStats would.
type reading struct {
	samples [len(metricNames)]metrics.Sample
	// paused adds up the pauses, which the runtime multiplies by the GOMAXPROCS of their time.
	paused          float64
	latenciesBefore []uint64
}

type figure struct {
	name  string
	value float64
}

func newReading() *reading {
	r := new(reading)
	for i, name := range metricNames {
		r.samples[i].Name = name
	}
	r.update()
	return r
}

func (r *reading) update() {
	if h := r.latencies(); h != nil {
		r.latenciesBefore = append(r.latenciesBefore[:0], h.Counts...)
	}
	before := r.number(pauseCPU)
	metrics.Read(r.samples[:])
	r.paused += (r.number(pauseCPU) - before) / max(r.number(maxProcs), 1)
}

// number returns 0 for a metric that this release of Go lacks.
func (r *reading) number(metric int) float64 {
	switch v := r.samples[metric].Value; v.Kind() {
	case metrics.KindUint64:
		return float64(int64(v.Uint64())) // GOGC=off is -1
	case metrics.KindFloat64:
		return v.Float64()
	default:
		return 0
	}
}

func (r *reading) latencies() *metrics.Float64Histogram {
	if v := r.samples[latencies].Value; v.Kind() == metrics.KindFloat64Histogram {
		return v.Float64Histogram()
	}
	return nil
}

// othersWantCPU leaves out the goroutine that read.
func (r *reading) othersWantCPU() bool { return r.number(running)+r.number(runnable) > 1 }

// counters returns their totals.
func (r *reading) counters() []figure {
	return []figure{
		{goruntime.Collections, r.number(collections)},
		{goruntime.Forced, r.number(forcedCollections)},
		{goruntime.Pauses, r.paused},
		{goruntime.Collecting, r.number(collectorCPU)},
		{goruntime.WhileIdle, r.number(idleCollectorCPU)},
		{goruntime.Working, r.number(userCPU)},
		{goruntime.Allocated, r.number(allocatedBytes)},
	}
}

func (r *reading) gauges() []figure {
	all := []figure{
		{goruntime.LiveHeap, r.number(liveHeap)},
		{goruntime.Percent, r.number(gcPercent)},
		{goruntime.MaxProcs, r.number(maxProcs)},
		{goruntime.Goroutines, r.number(goroutines)},
	}
	hasLimit := r.number(memoryLimit) < math.MaxInt64
	if hasLimit {
		all = append(all, figure{goruntime.MemoryLimit, r.number(memoryLimit)})
	}
	if hasLimit || r.number(gcPercent) >= 0 {
		all = append(all, figure{goruntime.HeapGoal, r.number(heapGoal)})
	}
	if delay, isKnown := r.schedulerDelay(); isKnown {
		all = append(all, figure{goruntime.SchedulerDelay, delay})
	}
	return all
}

// schedulerDelay returns the 99th percentile of the waits of goroutines for a CPU since the reading before, rounded down to its bucket.
func (r *reading) schedulerDelay() (seconds float64, isKnown bool) {
	h := r.latencies()
	if h == nil || len(r.latenciesBefore) != len(h.Counts) {
		return 0, false
	}
	var all, longer uint64
	for i, count := range h.Counts {
		all += count - r.latenciesBefore[i]
	}
	for i, count := range slices.Backward(h.Counts) {
		longer += count - r.latenciesBefore[i]
		if longer > all/100 {
			return max(0, h.Buckets[i]), true
		}
	}
	return 0, false
}
