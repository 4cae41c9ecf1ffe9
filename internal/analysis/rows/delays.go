package rows

import "time"

// WasDelayed reports whether waits for a CPU are known to have lengthened any of its spans.
func (r *Row) WasDelayed() bool { return r.library != nil && r.library.undelayed != nil }

// Undelayed is [Row.OutsideCalls], less those waits.
func (r *Row) Undelayed() *Lengths {
	if r.WasDelayed() {
		return r.library.undelayed
	}
	return r.OutsideCalls()
}

// AddUndelayed takes a span before [Row.AddOutsideCalls] does, from the first that was delayed on.
func (r *Row) AddUndelayed(length time.Duration, span Instance) {
	undelayed := r.keepUndelayedApart()
	if isSlowest := undelayed.Add(length, span.Truncated); isSlowest {
		undelayed.SetSlowest(span)
	}
}

func (r *Row) keepUndelayedApart() *Lengths {
	if !r.WasDelayed() {
		undelayed := new(Lengths)
		undelayed.Merge(r.OutsideCalls())
		r.librarySums().undelayed = undelayed
	}
	return r.library.undelayed
}
