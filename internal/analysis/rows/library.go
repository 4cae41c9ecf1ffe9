package rows

import "time"

// librarySums is what a row has to do with a library that passes messages, and what else most rows lack.
type librarySums struct {
	// These are of its calls: their size, and the short gaps between each and the call before it.
	bytes uint64
	gaps  time.Duration
	// outside has every span of the row, less the time in calls. It is nil until one has held a call.
	outside *Lengths
	// undelayed also leaves out waits for a CPU. It is nil until a span has had one.
	undelayed *Lengths
	repeats   Repeats
	errors    uint64
	// lent is self time of its spans that has gone to rows of unmarked work. It is not merged.
	lent time.Duration
}

func (r *Row) librarySums() *librarySums {
	if r.library == nil {
		r.library = new(librarySums)
	}
	return r.library
}

// HasExtraSums reports whether [Row.HoldsCalls] or [Row.WasDelayed] holds.
func (r *Row) HasExtraSums() bool {
	return r.library != nil && (r.library.outside != nil || r.library.undelayed != nil)
}

// AddCallBytes adds to the bytes of a row of library calls.
func (r *Row) AddCallBytes(bytes uint64) { r.librarySums().bytes += bytes }

// AddErrors counts spans that failed.
func (r *Row) AddErrors(spans uint64) { r.librarySums().errors += spans }

// Lend says that some self time of a span has gone to another row.
func (r *Row) Lend(self time.Duration) { r.librarySums().lent += self }

// Innermost returns for how long its spans were the last on their tracks, in one process.
func (r *Row) Innermost() time.Duration {
	if r.library == nil {
		return r.Self
	}
	return r.Self + r.library.lent
}

// AddCallGap adds to their gaps.
func (r *Row) AddCallGap(gap time.Duration) { r.librarySums().gaps += gap }

// CallGaps returns those.
func (r *Row) CallGaps() time.Duration {
	if r.library == nil {
		return 0
	}
	return r.library.gaps
}

// HoldsCalls reports whether library calls have lengthened any of its spans.
func (r *Row) HoldsCalls() bool { return r.library != nil && r.library.outside != nil }

// OutsideCalls returns the lengths of its spans, less the time in library calls.
func (r *Row) OutsideCalls() *Lengths {
	if r.HoldsCalls() {
		return r.library.outside
	}
	return &r.Lengths
}

// AddOutsideCalls takes a span before it is added to the row, from the first that holds a call on.
func (r *Row) AddOutsideCalls(length time.Duration, span Instance) {
	outside := r.keepOutsideApart()
	if isSlowest := outside.Add(length, span.Truncated); isSlowest {
		outside.SetSlowest(span)
	}
}

func (r *Row) keepOutsideApart() *Lengths {
	if !r.HoldsCalls() {
		sums := r.librarySums()
		sums.outside = new(Lengths)
		sums.outside.Merge(&r.Lengths)
	}
	return r.library.outside
}

// mergeLibrarySums is called before the lengths are merged.
func (r *Row) mergeLibrarySums(other *Row) {
	if other.library != nil {
		r.AddCallBytes(other.library.bytes)
		r.AddCallGap(other.library.gaps)
		r.AddRepeats(other.library.repeats)
		r.AddErrors(other.library.errors)
	}
	if r.WasDelayed() || other.WasDelayed() {
		r.keepUndelayedApart().Merge(other.Undelayed())
	}
	if r.HoldsCalls() || other.HoldsCalls() {
		r.keepOutsideApart().Merge(other.OutsideCalls())
	}
}
