package clock

import (
	"sync/atomic"
	"time"
)

// calibration is how long the counter is compared with the system's clock
// before it takes over. The samples err by tens of nanoseconds, so the slope
// is then good to about a part in a million.
const calibration = 50 * time.Millisecond

var (
	start       = Monotonic()
	firstSample atomic.Pointer[Sample]
	calibrated  atomic.Pointer[Scale]
)

// Now returns the nanoseconds since the process started. It never waits for
// calibration: until that is done, it reads the system's clock, which takes
// twice as long: see BenchmarkNow.
func Now() int64 {
	if scale := calibrated.Load(); scale != nil {
		return scale.Nanos(counter()) - start
	}
	now := Monotonic()
	if Best() == Counter {
		calibrate(now)
	}
	return now - start
}

// Origin returns the moment from which Now counts.
func Origin() time.Time { return WallTime(start).Round(0) }

func calibrate(now int64) {
	switch first := firstSample.Load(); {
	case first == nil:
		firstSample.CompareAndSwap(nil, new(Counter.Sample()))
	case now-first.Nanos > int64(calibration):
		calibrated.CompareAndSwap(nil, new(Between(*first, Counter.Sample())))
	}
}
