package trace

import (
	"time"

	"github.com/weft/weft/subscriber"
)

// Window holds the clock at the edges of a selection. Everything is still followed,
// but no time passes outside.
//
// A window may also have gaps. From, To, Now and the begins of spans are then readings of its Clock.
// They can be subtracted, but not set against the time of a notification, nor shown.
type Window struct {
	From, To time.Duration
	// Now is the time of the current notification, held within the window. Early and
	// Late say that it is really before or after that. In a gap it is Early.
	Now         time.Duration
	Early, Late bool
	// Clock is nil unless [Window.Follow] has been called.
	Clock *Clock

	// next is the stretch that the current notification is in or before, and entered the reading at its start.
	next    int
	entered time.Duration
}

// windowOf returns the window of a selection.
func windowOf(selection subscriber.Selection) Window {
	from, to := selection.Window()
	return Window{From: from, To: to, Now: from}
}

// Follow makes the window the stretches of a clock. It comes before any notification.
func (w *Window) Follow(c *Clock) {
	from := c.readings[0]
	*w = Window{From: from, To: from + c.Length(), Now: from, Clock: c}
}

// SetTime is called first for each notification, unless the window has a clock.
func (w *Window) SetTime(now time.Duration) {
	w.Now = now
	w.Early, w.Late = false, false
	if now < w.From {
		w.Now, w.Early = w.From, true
	}
	if now > w.To {
		w.Now, w.Late = w.To, true
	}
}

// ReadClock is called in its place if it has. It reports whether a gap has ended since the last call.
func (w *Window) ReadClock(now time.Duration) (hasResumed bool) {
	wasInGap, before := w.IsInGap(), w.next
	if !w.Clock.isNext(w.next, now) {
		w.next = w.Clock.next(now)
	}
	var isRunning bool
	w.Now, isRunning = w.Clock.read(now, w.next)
	w.Late = w.next == len(w.Clock.stretches)
	w.Early = !isRunning && !w.Late
	w.entered = w.Clock.readings[w.next]
	return wasInGap && (isRunning || w.next != before)
}

// Inside reports whether the current notification is in the window.
func (w *Window) Inside() bool { return !w.Early && !w.Late }

// IsInGap reports whether it is between two parts of the window.
func (w *Window) IsInGap() bool { return w.Early && w.next > 0 }

// Cuts reports whether an edge of the window may be between an earlier reading and now.
func (w *Window) Cuts(since time.Duration) bool {
	return !w.Inside() || since <= max(w.From, w.entered)
}

// Hold returns what Now would be at some time of the trace.
func (w *Window) Hold(at time.Duration) time.Duration {
	if w.Clock == nil {
		return min(max(at, w.From), w.To)
	}
	reading, _ := w.Clock.read(at, w.Clock.next(at))
	return reading
}

// Next returns the first time of the trace in the window from some time on, or else the window's end.
func (w *Window) Next(at time.Duration) time.Duration { return w.Clock.Began(w.Hold(at)) }

// Last returns the last one up to some time, or else the window's start.
func (w *Window) Last(at time.Duration) time.Duration { return w.Clock.Ended(w.Hold(at)) }

// Includes reports whether a time of the trace is in the window.
func (w *Window) Includes(at time.Duration) bool {
	if w.Clock == nil {
		return w.From <= at && at <= w.To
	}
	_, isRunning := w.Clock.read(at, w.Clock.next(at))
	return isRunning
}

// Between returns how much of the window is between two times of the trace.
func (w *Window) Between(from, to time.Duration) time.Duration {
	return max(0, w.Hold(to)-w.Hold(from))
}
