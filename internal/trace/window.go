package trace

import (
	"time"

	"github.com/weft/weft/subscriber"
)

// Window holds the clock at the edges of a selection. Everything is still followed,
// but no time passes outside.
type Window struct {
	From, To time.Duration
	// Now is the time of the current notification, held within the window. Early and
	// Late say that it is really before or after that.
	Now         time.Duration
	Early, Late bool
}

// windowOf returns the window of a selection.
func windowOf(selection subscriber.Selection) Window {
	from, to := selection.Window()
	return Window{From: from, To: to, Now: from}
}

// SetTime is called first for each notification.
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

// Inside reports whether the current notification is in the window.
func (w *Window) Inside() bool { return !w.Early && !w.Late }
