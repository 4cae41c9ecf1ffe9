package goprobe

// Invariants of a Watch:
//
//  1. It has no goroutine. It runs in a cleanup after each collection, and in a timer.
//  2. The timer lapses while the program does nothing, or Go would never report a deadlock. The next collection starts it again.
//  3. Only those two and a package's initialisation start the timer, so it is in no testing/synctest bubble.
//  4. It neither waits for room in a ring nor counts a loss. What a counter could not write, it adds to the next reading.
//  5. It does not attach the probe, so a program that raises nothing stays out of the trace.
//  6. mu guards the fields after it.

import (
	"runtime"
	"sync"
	"time"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
)

const (
	tickPeriod = 100 * time.Millisecond
	// mostQuietTicks in a row let the timer lapse.
	mostQuietTicks = 10
	// quietBytes may be allocated in a quiet tick, since the readings allocate too.
	quietBytes = 64 << 10
	// Collections that come sooner after a reading are in the next one.
	shortestPeriod = 10 * time.Millisecond
)

// These are as in package stream, which imports this one.
const (
	counterType, gaugeType = 122, 124
	schedulerKind          = 4
	overheadActivity       = 2
)

var keyValue = metadata.NewKey("value")

// Watch records the counters and gauges of Go's runtime. A nil Watch does nothing.
type Watch struct {
	probe *Probe

	mu         sync.Mutex
	reading    *reading
	written    map[string]float64 // the totals that the counters have reached in the trace
	readAt     int64
	isTicking  bool
	quietTicks int
	isStopped  bool
}

// WatchRuntime counts from now on. It returns nil if the filters leave the runtime out.
func (p *Probe) WatchRuntime() *Watch {
	if !p.Wants(goruntime.Stream) {
		return nil
	}
	w := &Watch{probe: p, reading: newReading(), written: make(map[string]float64)}
	for _, c := range w.reading.counters() {
		w.written[c.name] = c.value
	}
	w.awaitCollection()
	return w
}

// WatchRuntimeFromInit is WatchRuntime for as long as the process lives. It is called while packages are initialised.
func (p *Probe) WatchRuntimeFromInit() {
	if w := p.WatchRuntime(); w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.startTicking()
	}
}

// Read takes a reading now.
func (w *Watch) Read() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isStopped {
		w.read()
	}
}

// Stop takes the last reading.
func (w *Watch) Stop() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	w.isStopped = true
	w.probe = nil // whose rings need not wait for the cleanup
}

func (w *Watch) awaitCollection() {
	garbage := new(*byte) // an object with a pointer shares its memory with no other
	runtime.AddCleanup(garbage, (*Watch).collected, w)
}

func (w *Watch) collected() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isStopped {
		return
	}
	w.awaitCollection()
	if time.Duration(clock.Monotonic()-w.readAt) >= shortestPeriod {
		w.read()
	}
	w.startTicking()
}

// startTicking needs mu.
func (w *Watch) startTicking() {
	w.quietTicks = 0
	if !w.isTicking {
		w.isTicking = true
		time.AfterFunc(tickPeriod, w.tick)
	}
}

func (w *Watch) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isStopped {
		return
	}
	allocated := w.reading.number(allocatedBytes)
	w.read()
	w.quietTicks++
	if w.reading.number(allocatedBytes) > allocated+quietBytes || w.reading.othersWantCPU() {
		w.quietTicks = 0
	}
	w.isTicking = w.quietTicks < mostQuietTicks
	if w.isTicking {
		time.AfterFunc(tickPeriod, w.tick)
	}
}

// read needs mu.
func (w *Watch) read() {
	w.readAt = clock.Monotonic()
	w.reading.update()
	if w.probe.control.Load() == nil {
		return
	}
	for _, c := range w.reading.counters() {
		if more := c.value - w.written[c.name]; more > 0 && w.write(counterType, c.name, more) {
			w.written[c.name] = c.value
		}
	}
	for _, g := range w.reading.gauges() {
		w.write(gaugeType, g.name, g.value)
	}
}

func (w *Watch) write(metricType uint16, name string, value float64) bool {
	site := w.probe.Site(Point{
		Stream: goruntime.Stream, Version: runtime.Version(), Type: Number{Value: metricType}, Kind: Number{Value: schedulerKind},
		Activity: overheadActivity, Payload: payload.Payload{Name: name},
	})
	return site.tryWrite(keyValue.Float(value))
}
