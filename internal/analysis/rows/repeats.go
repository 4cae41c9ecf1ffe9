package rows

import "time"

// Repeats is what a row's sums have more than once, because its spans were inside each other.
// InCalls and Delay are the parts of Length in library calls and in waits for a CPU.
type Repeats struct{ Length, InCalls, Delay time.Duration }

// Add adds more.
func (r *Repeats) Add(more Repeats) {
	r.Length += more.Length
	r.InCalls += more.InCalls
	r.Delay += more.Delay
}

// AddRepeats takes those of a span.
func (r *Row) AddRepeats(more Repeats) {
	if more != (Repeats{}) {
		r.librarySums().repeats.Add(more)
	}
}

func (r *Row) repeats() Repeats {
	if r.library == nil {
		return Repeats{}
	}
	return r.library.repeats
}

// Time returns for how long a span of the row was open on a track, added up over the tracks. This is
// the total to show or compare. Total adds up the spans' lengths, and is for their mean and spread.
func (r *Row) Time() time.Duration { return max(0, r.Total-r.repeats().Length) }

// InCalls returns the part of [Row.Time] that is due to library calls.
func (r *Row) InCalls() time.Duration {
	return min(max(0, r.Total-r.OutsideCalls().Total-r.repeats().InCalls), r.Time())
}

// Delay returns the part that is due to waits for a CPU, outside those calls.
func (r *Row) Delay() time.Duration {
	return min(max(0, r.OutsideCalls().Total-r.Undelayed().Total-r.repeats().Delay), r.Time())
}
