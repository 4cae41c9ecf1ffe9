package findings

// The finding of Go's garbage collector.

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis/metrics"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/report/model"
)

const (
	// The collector must have this share of the CPU time that a process used.
	leastCollectorShare = 0.15
	// A heap is held down by the memory limit if its goal is below this share of what GOGC allows.
	limitedGoalShare = 0.8
	// Below this, more memory is the cheapest fix.
	smallHeap = 64 << 20
	// A remedy lets the heap grow so many times as far between collections.
	moreRoom = 4
)

// collector is what the collector of one process did.
type collector metrics.Runtime

func (c collector) time(name string) time.Duration {
	return time.Duration(c.Figures[name] * float64(time.Second))
}

func (c collector) share() float64 {
	return ratio(c.time(goruntime.Collecting), c.time(goruntime.Collecting)+c.time(goruntime.Working))
}

// cost spreads the CPU time that goroutines could have had over the CPUs. A pause takes all of those.
func (c collector) cost() time.Duration {
	taken := c.time(goruntime.Collecting) - c.time(goruntime.WhileIdle)
	return time.Duration(float64(taken) / max(c.Figures[goruntime.MaxProcs], 1))
}

// garbageCollection reports the process that lost the most. It comes after the outliers, which it may explain.
func (j *judge) garbageCollection() {
	var worst collector
	for _, r := range j.evidence.Runtimes {
		c := collector(r)
		isHabit := c.Figures[goruntime.Collections] >= many
		if isHabit && c.share() >= leastCollectorShare && c.cost() > worst.cost() {
			worst = c
		}
	}
	cost := min(worst.cost(), j.Window)
	if !j.matters(cost, leastShare) {
		return
	}
	name := "the garbage collector"
	if len(j.evidence.Runtimes) > 1 {
		name += fmt.Sprint(" of process ", worst.Process.PID)
	}
	place := model.Construct{Place: model.Place{Stream: goruntime.Stream, Name: name}}
	for i, f := range j.found {
		if f.Kind == Outlier {
			j.found[i].Remedy = "deal with the garbage collector first, which may have held it up; then " + f.Remedy
		}
	}
	j.add(GC, place, cost, 0, worst.message(j.Window), worst.remedy())
}

func (c collector) message(window time.Duration) string {
	return fmt.Sprintf("%s took %s of the CPU time, and paused the program for %s; it allocates %s/s, with a live heap of %s. "+
		"Any span may be slower for it, even one that only sleeps",
		units.Count(uint64(c.Figures[goruntime.Collections]), "collection"), units.Percent(c.share()), units.Duration(c.time(goruntime.Pauses)),
		units.Bytes(uint64(c.Figures[goruntime.Allocated]/window.Seconds())), units.Bytes(uint64(c.Figures[goruntime.LiveHeap])))
}

func (c collector) remedy() string {
	const allocateLess = "allocate less: reuse buffers, as with sync.Pool (`go tool pprof -sample_index=alloc_space` on a heap profile shows where)"
	live, percent, limit := c.Figures[goruntime.LiveHeap], c.Figures[goruntime.Percent], c.Figures[goruntime.MemoryLimit]
	isGoalLow := c.Figures[goruntime.HeapGoal] < limitedGoalShare*live*(1+percent/100)
	switch {
	case c.Figures[goruntime.Forced] > c.Figures[goruntime.Collections]/2:
		return "call runtime.GC and debug.FreeOSMemory less often: the program asked for most of the collections"
	case limit > 0 && (percent < 0 || isGoalLow):
		return "raise GOMEMLIMIT, which at " + units.Bytes(uint64(limit)) + " leaves the heap little room; or " + allocateLess
	case live < smallHeap:
		return fmt.Sprintf("%s; or set GOGC to %.0f, for a quarter of the collections", allocateLess, moreRoom*max(percent, 1))
	default:
		return allocateLess + "; or keep fewer pointers alive, since each collection follows them all; or raise GOGC, if there is memory to spare"
	}
}
