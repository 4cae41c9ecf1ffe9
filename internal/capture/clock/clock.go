// Package clock reads the CPU's counter, which costs less than half of what
// the system's clock does, and turns its ticks into nanoseconds.
package clock

import (
	"math"
	"math/bits"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Source is a clock that probes stamp records with.
type Source uint8

// The sources. Their numbers are part of the contract with the native probe.
const (
	System  Source = iota // Monotonic
	Counter               // the CPU's counter
)

// Best returns Counter where the kernel itself keeps time by it, since the
// kernel has then checked that it is steady and agrees between CPUs.
var Best = sync.OnceValue(func() Source {
	current, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	if kernelName != "" && strings.TrimSpace(string(current)) == kernelName {
		return Counter
	}
	return System
})

// Chosen returns Best, unless the user has asked for the system's clock.
func Chosen() Source {
	if os.Getenv("WEFT_CLOCK") == "system" {
		return System
	}
	return Best()
}

// Ticks reads the clock.
func (s Source) Ticks() uint64 {
	if s == Counter {
		return counter()
	}
	return systemTicks()
}

func systemTicks() uint64 {
	if runtime.GOOS == "linux" {
		return uint64(Monotonic())
	}
	// Other systems' clocks may be coarse, and ties would lose the order of events.
	for {
		last := lastTicks.Load()
		if now := max(uint64(Monotonic()), last+1); lastTicks.CompareAndSwap(last, now) {
			return now
		}
	}
}

var lastTicks atomic.Uint64

// Sample is one moment on both a Source and the monotonic clock.
type Sample struct {
	Ticks uint64
	Nanos int64
}

// Sample reads both clocks. It keeps the tightest of a few tries, so that
// being preempted between the two readings does not skew it.
func (s Source) Sample() Sample {
	if s == System {
		now := s.Ticks()
		return Sample{now, int64(now)}
	}
	var best Sample
	tightest := uint64(math.MaxUint64)
	for range 3 {
		before := counter()
		nanos := Monotonic()
		if width := counter() - before; width < tightest {
			best, tightest = Sample{before + width/2, nanos}, width
		}
	}
	return best
}

// WallTime returns what the system's wall clock said at a time of the monotonic clock. The files of a host's
// ranks are placed by this, and a message between two takes a fraction of a microsecond. So it keeps
// the tightest of many tries: being preempted between the readings would be an error of milliseconds.
func WallTime(at int64) (wall time.Time) {
	tightest := int64(math.MaxInt64)
	for range 16 {
		before := Monotonic()
		now := time.Now()
		if width := Monotonic() - before; width < tightest {
			tightest = width
			wall = now.Add(time.Duration(at - before - width/2))
		}
	}
	return wall
}

// Scale converts ticks to nanoseconds along a straight line.
type Scale struct {
	origin Sample
	slope  uint64 // nanoseconds per tick, with 32 bits of fraction
}

// Between returns the line through two samples.
func Between(from, to Sample) Scale {
	if to.Ticks <= from.Ticks || to.Nanos <= from.Nanos {
		return Scale{origin: from}
	}
	return Scale{from, uint64(float64(to.Nanos-from.Nanos) / float64(to.Ticks-from.Ticks) * (1 << 32))}
}

// Line returns the line's first sample, and its nanoseconds per tick with 32 bits of fraction.
func (s Scale) Line() (origin Sample, slope uint64) { return s.origin, s.slope }

// Nanos converts ticks. Those before the line's first sample give its time.
func (s Scale) Nanos(ticks uint64) int64 {
	hi, lo := bits.Mul64(max(ticks, s.origin.Ticks)-s.origin.Ticks, s.slope)
	return s.origin.Nanos + int64(hi<<32|lo>>32)
}
