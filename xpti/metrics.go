package xpti

import "github.com/weft/weft/stream"

// Counter adds up how often something happens, or how much of it there is. It keeps no
// total itself: readers add up what they receive, over all counters of one stream and name
// in a process. They ignore NaN and infinities, as they do for a [Gauge].
type Counter Tracepoint

// Counter declares one. A name that ends in _bytes or _seconds gives it that unit.
func (s *Stream) Counter(name string) *Counter {
	return (*Counter)(s.declare(stream.Counter, name, nil))
}

// Add adds n, which may be negative. While c has no subscriber, it is an inlined check.
func (c *Counter) Add(n float64) {
	if (*stream.Point)(c).Enabled() {
		notifyValue((*stream.Point)(c), n)
	}
}

// Gauge is a level, such as the length of a queue. It keeps no state, so in
// a recording that starts later it has no level until it is next set.
type Gauge Tracepoint

// Gauge declares one. Its name is like that of a [Stream.Counter].
func (s *Stream) Gauge(name string) *Gauge {
	return (*Gauge)(s.declare(stream.Gauge, name, nil))
}

// Set gives the level from now on. While g has no subscriber, it is an inlined check.
func (g *Gauge) Set(level float64) {
	if (*stream.Point)(g).Enabled() {
		notifyValue((*stream.Point)(g), level)
	}
}

// notifyValue is apart so that its callers are small enough to be inlined.
//
//go:noinline
func notifyValue(p *stream.Point, value float64) { p.Notify(0, 0, stream.KeyValue.Float(value)) }
