package analysis

// What differs in a report of the time within some spans.

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// addWithin does nothing to another report.
func (s *Summary) addWithin(r *model.Result) {
	w := s.options.Within
	if w == nil {
		return
	}
	r.Within = new(w.Within)
	r.Window = w.Length
	if all := len(s.processes); w.Processes < all {
		r.Notes = append(r.Notes, fmt.Sprintf("only %d of the %d processes that have spans were ever within %s", w.Processes, all, w.Name))
	}
}

// clocks returns those of the processes that have one.
func (s *Summary) clocks() map[*stream.Process]*trace.Clock {
	clocks := make(map[*stream.Process]*trace.Clock)
	for _, p := range s.processes {
		if p.clock != nil {
			clocks[p.Process] = p.clock
		}
	}
	return clocks
}

// windowSeen returns the length of the window, up to the last notification.
func (s *Summary) windowSeen() time.Duration {
	if w := s.options.Within; w != nil {
		return w.Length
	}
	from, to := s.options.Selection.Window()
	return min(s.latest, to) - from
}

// Extent returns the time from the start of a result's window to its end, with any gaps.
func Extent(r *model.Result) (from, length time.Duration) {
	if w := r.Within; w != nil {
		return w.From, w.To - w.From
	}
	return r.Selection.From, r.Window
}
