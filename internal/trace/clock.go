package trace

import (
	"iter"
	"sort"
	"time"
)

// Stretch is the time between two moments of a trace, both included.
type Stretch struct{ From, To time.Duration }

// Clock runs only during some stretches of a trace. It starts at the trace's time, and stands
// still from each to the next. So the difference of two readings is the time between them that was in the
// stretches. Once it has been read, it is never changed.
type Clock struct {
	stretches []Stretch
	readings  []time.Duration // at the start of each, and then at the end of the last
}

// NewClock takes stretches that have some length, are in order and do not touch. There may be none.
func NewClock(stretches []Stretch) *Clock {
	c := &Clock{stretches: stretches, readings: make([]time.Duration, len(stretches)+1)}
	if len(stretches) > 0 {
		c.readings[0] = stretches[0].From
	}
	for i, s := range stretches {
		c.readings[i+1] = c.readings[i] + s.To - s.From
	}
	return c
}

// FitInto sets it forward or back, as little as it can, so that all its readings are among those of a clock that is no shorter.
func (c *Clock) FitInto(longer *Clock) {
	earliest := longer.readings[0]
	latest := earliest + longer.Length() - c.Length()
	by := min(max(c.readings[0], earliest), latest) - c.readings[0]
	for i := range c.readings {
		c.readings[i] += by
	}
}

// Stretches returns those, which must not be changed.
func (c *Clock) Stretches() []Stretch { return c.stretches }

// Length returns the time of all its stretches.
func (c *Clock) Length() time.Duration { return c.readings[len(c.stretches)] - c.readings[0] }

// next returns the first stretch that has not ended before a time, or their number.
func (c *Clock) next(at time.Duration) int {
	return sort.Search(len(c.stretches), func(i int) bool { return c.stretches[i].To >= at })
}

// isNext reports whether next would return i.
func (c *Clock) isNext(i int, at time.Duration) bool {
	return (i == len(c.stretches) || c.stretches[i].To >= at) && (i == 0 || c.stretches[i-1].To < at)
}

// read takes a time and its next stretch, and also reports whether the time is in that.
func (c *Clock) read(at time.Duration, next int) (reading time.Duration, isRunning bool) {
	if next == len(c.stretches) || at < c.stretches[next].From {
		return c.readings[next], false
	}
	return c.readings[next] + at - c.stretches[next].From, true
}

// Began returns the time in the trace at which something began that has a reading. Where the clock
// stood still, that is when it ran again. A nil clock always runs.
func (c *Clock) Began(reading time.Duration) time.Duration {
	return c.timeOf(reading, func(i int) bool { return c.readings[i+1] > reading })
}

// Ended is like [Clock.Began], but returns when the clock stopped.
func (c *Clock) Ended(reading time.Duration) time.Duration {
	return c.timeOf(reading, func(i int) bool { return c.readings[i+1] >= reading })
}

func (c *Clock) timeOf(reading time.Duration, reaches func(stretch int) bool) time.Duration {
	if c == nil || len(c.stretches) == 0 {
		return reading
	}
	i := sort.Search(len(c.stretches)-1, reaches)
	return c.stretches[i].From + reading - c.readings[i]
}

// Between yields the parts of its stretches that are between two readings.
func (c *Clock) Between(from, to time.Duration) iter.Seq[Stretch] {
	return func(yield func(Stretch) bool) {
		if c == nil {
			yield(Stretch{from, to})
			return
		}
		first, last := c.Began(from), c.Ended(to)
		for _, s := range c.stretches[c.next(first):] {
			if s.From >= last || from >= to || !yield(Stretch{max(s.From, first), min(s.To, last)}) {
				return
			}
		}
	}
}
