package model

import "time"

// Difference is what changed from old runs to new ones.
type Difference struct {
	Wall Change `json:"wall"`
	// Spans has a change for each construct of any run, the largest first.
	Spans   []SpanChange `json:"spans"`
	OldRuns int          `json:"old_runs"`
	NewRuns int          `json:"new_runs"`
	// Test is nil if each side is one run. Spreads are then those within the runs, not between them.
	Test *Test `json:"test,omitempty"`
}

// Test says how repeated runs were judged.
type Test struct {
	// Name is "permutation": a change is set against those that other Splits of the runs into two sides show.
	Name   string `json:"name"`
	Splits int    `json:"splits"`
	// Level is the most that the chance can be of finding any regression between runs that differ only by chance.
	Level float64 `json:"level"`
	// Resolution is the share of the wall time below which a change in it is lost in the spread.
	Resolution float64 `json:"resolution"`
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

// Change sets a difference in time against what chance would explain. Of repeated runs, a time is the
// mean of a side without its slowest fifth.
type Change struct {
	Old time.Duration `json:"old_ns"`
	New time.Duration `json:"new_ns"`
	// Spread is the standard error of the difference, or 0 if it is unknown.
	Spread  time.Duration `json:"spread_ns"`
	Verdict string        `json:"verdict"`
	// Chance is the p-value of a [Test], which allows for all else that was tested, or 0 if there was none.
	Chance float64 `json:"p_value,omitempty"`
	// OldDisplaced and NewDisplaced were left out of Old and New, because other programs had the CPUs then.
	OldDisplaced time.Duration `json:"old_displaced_ns,omitempty"`
	NewDisplaced time.Duration `json:"new_displaced_ns,omitempty"`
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
