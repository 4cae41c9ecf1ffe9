// Package rows sums spans up by construct and by call path, for one process or for many.
// Its memory follows the constructs, and a construct with one span takes little.
package rows

import (
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/report/model"
)

// Row sums up the spans of one construct: a stream, a kind and a payload.
type Row struct {
	Lengths
	Self time.Duration
	// covered is the time in which any span was open, as far as it is known at coveredUntil.
	covered, coveredUntil time.Duration
	open                  int32

	// Index counts from 0, in order of first appearance.
	Index int32
	// Class is that of its first begin, or else of its first notification.
	Class   *traits.Class
	payload *payload.Interned
	next    *Row // on its chain
	// These add up the mean and the most of the threads' busy times, for what teams ran.
	meanBusy, maxBusy float64
	library           *librarySums // nil for most rows

	Selected   bool
	LaunchOnly bool
	// BeneathKernel marks the teams that implement another runtime's kernel, and are not the user's code.
	BeneathKernel bool
	// HoldsOthers marks a row whose spans have held others of the row, or tasks that are
	// not their own, so that their lengths say little.
	HoldsOthers bool
	// Threw marks a row with a span that signalled no end. TookLaterTeams says that
	// such a span took the teams that ran after it for its own.
	Threw, TookLaterTeams bool
}

// Name returns the name of its payload.
func (r *Row) Name() string { return r.payload.Name() }

// Place returns where it is in the program.
func (r *Row) Place() model.Place {
	at := r.payload.Payload()
	place := model.Place{Stream: r.Class.Stream, Name: at.Name, File: at.File, Line: at.Line, Module: at.Module, Offset: at.Address}
	if r.Class.Role.IsLibraryCall() {
		place.Caller = at.Stack
	}
	return place
}

// Construct returns what the report calls it.
func (r *Row) Construct() model.Construct {
	return model.Construct{Place: r.Place(), Kind: r.Class.Kind.String(), LaunchOnly: r.LaunchOnly}
}

// SamePlace reports whether two rows of one process are at the same place.
func (r *Row) SamePlace(other *Row) bool {
	if r.payload == other.payload {
		return r.Class.Stream == other.Class.Stream
	}
	mayBeSame := r.payload.Payload().Address == other.payload.Payload().Address && r.Name() == other.Name()
	return mayBeSame && r.Place() == other.Place()
}

// Enter notes that a span has begun.
func (r *Row) Enter(now time.Duration) {
	r.open++
	if r.open == 1 {
		r.coveredUntil = now
	}
}

// HasSeveralOpen reports whether more than one has begun and not ended, on any tracks.
func (r *Row) HasSeveralOpen() bool { return r.open > 1 }

// Leave notes that one has ended.
func (r *Row) Leave(now time.Duration) {
	r.open--
	if now > r.coveredUntil {
		r.covered += now - r.coveredUntil
		r.coveredUntil = now
	}
}

// Extent returns when its first span began, and when the last ended.
func (r *Row) Extent() (first, last time.Duration) { return r.firstBegin(), r.coveredUntil }

// Covered returns the time in which any of its spans was open.
func (r *Row) Covered() time.Duration { return r.covered }

// Overlap returns how many of its spans were open at a time, on average, and at least 1.
func (r *Row) Overlap() float64 {
	if r.covered == 0 {
		return 1
	}
	return max(1, float64(r.Total)/float64(r.covered))
}

// AddTeam takes the busy times of the threads that ran one span together.
func (r *Row) AddTeam(threads int, total, most time.Duration) {
	if threads > 0 {
		r.meanBusy += float64(total) / float64(threads)
		r.maxBusy += float64(most)
	}
}

// NewPart returns a row for some of the spans of r. It is in no set.
func (r *Row) NewPart() *Row {
	return &Row{Class: r.Class, payload: r.payload, Selected: r.Selected, LaunchOnly: r.LaunchOnly, BeneathKernel: r.BeneathKernel}
}

// AddPart adds one such row to another.
func (r *Row) AddPart(other *Row) { r.merge(other) }

func (r *Row) merge(other *Row) {
	if !r.Class.Opens {
		r.Class = other.Class
	}
	r.covered += other.covered - r.coveredByBoth(other)
	r.coveredUntil = max(r.coveredUntil, other.coveredUntil)
	r.mergeLibrarySums(other)
	r.Merge(&other.Lengths)
	r.Self += other.Self
	r.meanBusy += other.meanBusy
	r.maxBusy += other.maxBusy
	r.LaunchOnly = r.LaunchOnly || other.LaunchOnly
	r.BeneathKernel = r.BeneathKernel || other.BeneathKernel
	r.HoldsOthers = r.HoldsOthers || other.HoldsOthers
	r.Threw = r.Threw || other.Threw
	r.TookLaterTeams = r.TookLaterTeams || other.TookLaterTeams
}

// coveredByBoth estimates the time in which both rows had a span open. Processes that run
// a construct in the same stretch are taken to run it in step, as the ranks of a job do.
func (r *Row) coveredByBoth(other *Row) time.Duration {
	shared := min(r.coveredUntil, other.coveredUntil) - max(r.firstBegin(), other.firstBegin())
	if r.Count == 0 || other.Count == 0 || shared <= 0 {
		return 0
	}
	within := func(of *Row) float64 {
		return float64(of.covered) * float64(shared) / float64(of.coveredUntil-of.firstBegin())
	}
	return time.Duration(min(within(r), within(other)))
}

// Span returns its entry in the report.
func (r *Row) Span() model.Span {
	slowest := r.Slowest
	span := model.Span{
		Construct: r.Construct(), Activity: r.Class.Activity.String(), Inner: r.BeneathKernel,
		Count: r.Count, Truncated: r.Truncated(), Total: r.Time(), Self: r.Self, Min: r.Min(), Max: r.Max(),
		P25: r.Quantile(0.25), P50: r.Quantile(0.5), P75: r.Quantile(0.75), P99: r.Quantile(0.99), Deviation: r.Deviation(),
		Slowest: model.Instance{
			At: slowest.Begin, Track: slowest.Track,
			PID: slowest.Process.PID, Rank: words.Rank(slowest.Process), Host: slowest.Process.Host,
		},
	}
	if span.Total != r.Total {
		span.Summed = r.Total
	}
	if r.library != nil {
		span.Bytes = r.library.bytes
		span.Errors = r.library.errors
		span.InMPI = r.InCalls()
		span.Delay = r.Delay()
	}
	if r.maxBusy > 0 {
		span.Imbalance = new(1 - r.meanBusy/r.maxBusy)
	}
	return span
}
