package losses

// Start-up and one-time work are told from the steady state, in which a program repeats itself.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
)

const (
	// A construct can mark the steady state if it runs so many times, over this share of the time.
	leastRepeats     = 10
	leastSteadyShare = 0.1
	// A loss happened once if one occasion is this share of it.
	onceShare = 0.8
)

// When says on which occasions something was lost. The zero value is of the steady state.
type When struct {
	// These add up the processes' totals, and the longest occasion of each.
	total, longest      time.Duration
	longestEnd, lastEnd time.Duration
}

// Add takes an occasion that has just ended.
func (w *When) Add(end, amount time.Duration) {
	w.total += amount
	w.lastEnd = end
	if amount > w.longest {
		w.longest, w.longestEnd = amount, end
	}
}

// Merge adds the occasions of another process.
func (w *When) Merge(other When) {
	if other.longest > w.longest {
		w.longestEnd = other.longestEnd
	}
	w.total += other.total
	w.longest += other.longest
	w.lastEnd = max(w.lastEnd, other.lastEnd)
}

// Repeated keeps only when the last occasion ended, for a loss that is not one-time work however rare it is.
func (w When) Repeated() When { return When{lastEnd: w.lastEnd} }

// SteadyState begins with the first run of the repeated construct that takes the most time. The zero value has none.
type SteadyState struct {
	begin, taken time.Duration
}

// Consider takes a construct that each process ran so many times, for so long in all, within some time.
func (s *SteadyState) Consider(row *rows.Row, repeats float64, taken, within time.Duration) {
	if repeats < leastRepeats || taken <= s.taken {
		return
	}
	if first, last := row.Extent(); last-first >= times(within, leastSteadyShare) {
		s.begin, s.taken = first, taken
	}
}

// PeriodOf returns "" for all of a program that has no steady state.
func (s SteadyState) PeriodOf(w When) string {
	wasOnce := w.total > 0 && w.longest >= times(w.total, onceShare)
	switch {
	case s.taken == 0 || w.lastEnd == 0:
		return ""
	case w.lastEnd <= s.begin, wasOnce && w.longestEnd <= s.begin:
		return model.PeriodStartup
	case wasOnce:
		return model.PeriodOneTime
	default:
		return ""
	}
}
