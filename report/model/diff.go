package model

import "time"

// Difference is what changed between two runs.
type Difference struct {
	Wall Change `json:"wall"`
	// Spans has a change for each construct of either run, the largest first.
	Spans []SpanChange `json:"spans"`
}

// The verdicts of a [Change].
const (
	Slower = "slower"
	Faster = "faster"
	Same   = "same" // within the spread, or too small to matter
	Added  = "added"
	Gone   = "gone"
	// Incomparable means that the times of only one run are those of launches, or that
	// events which a trace lacks could explain the change.
	Incomparable = "incomparable"
)

// Change sets a difference in time against what chance would explain.
type Change struct {
	Old time.Duration `json:"old_ns"`
	New time.Duration `json:"new_ns"`
	// Spread is the standard error of the difference, or 0 if it is unknown.
	Spread  time.Duration `json:"spread_ns"`
	Verdict string        `json:"verdict"`
}

// Growth returns the change as a fraction of the old time.
func (c Change) Growth() float64 { return float64(c.New-c.Old) / float64(max(c.Old, 1)) }

// SpanChange is the change in the total time of one construct, which is where the new run has it.
type SpanChange struct {
	Construct
	OldLine  int    `json:"old_line"`
	Activity string `json:"activity"`
	OldCount uint64 `json:"old_count"`
	NewCount uint64 `json:"new_count"`
	Change
	// OldInMPI and NewInMPI are as InMPI in a [Span].
	OldInMPI time.Duration `json:"old_in_mpi_ns,omitempty"`
	NewInMPI time.Duration `json:"new_in_mpi_ns,omitempty"`
}
