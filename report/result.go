package report

import (
	"io"

	"github.com/weft/weft/report/internal/diff"
	"github.com/weft/weft/report/internal/lists"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

// Result is a finished report. [model.Result] has its fields.
type Result model.Result

// The parts of a [Result] and of a [Difference].
type (
	// Place is somewhere in a program.
	Place = model.Place
	// Construct is what the spans of one stream, kind and place have in common.
	Construct = model.Construct
	// Finding is something to fix.
	Finding = model.Finding
	// Span sums up the spans of one construct.
	Span = model.Span
	// Call sums up those on one call path.
	Call = model.Call
	// Thread splits the time of one track into work, wait, overhead and idle.
	Thread = model.Thread
	// Team says how evenly threads shared one construct.
	Team = model.Team
	// Efficiency is the share of all threads' time that went into work.
	Efficiency = model.Efficiency
	// Blame charges the time that threads waited to the code that made them.
	Blame = model.Blame
	// Graph is the work and the critical path of a task graph.
	Graph = model.Graph
	// Space is one memory space of a process.
	Space = model.Space
	// Label sums up the blocks of one name in a space.
	Label = model.Label
	// Transfer sums up the copies between two labels.
	Transfer = model.Transfer
	// Route sums up those between two spaces.
	Route = model.Route
	// Job compares the ranks of a parallel job.
	Job = model.Job
	// OverRanks is the time of one construct on each of them.
	OverRanks = model.OverRanks
	// SpanChange is how one construct differs between two runs.
	SpanChange = model.SpanChange
)

// Views returns the names of the views that [Result.WriteText] has.
func Views() []string { return text.Views() }

// WriteText writes the named views for a terminal, or else a summary that starts with
// the findings. Lists have at most top rows, or all if top is 0. Control characters
// from the traced program are escaped.
func (r *Result) WriteText(w io.Writer, top int, views ...string) error {
	return text.Write(w, (*model.Result)(r), top, views)
}

// Top returns a copy of r with only the first n entries of each list, or all if n is 0.
func (r *Result) Top(n int) *Result { return (*Result)(lists.Top(model.Result(*r), n)) }

// Difference is what changed between two runs. [model.Difference] has its fields.
type Difference model.Difference

// Diff matches the constructs of two runs, even if a rebuild has moved them, and sets
// each change in time against its spread.
func Diff(before, after *Result) *Difference {
	return (*Difference)(diff.Compare((*model.Result)(before), (*model.Result)(after)))
}

// Regressions names what is slower by more than chance explains, and by more than a
// limit such as 0.1 for 10%.
func (d *Difference) Regressions(limit float64) []string {
	return diff.Regressions((*model.Difference)(d), limit)
}

// WriteText writes at most top of the constructs that changed, or every construct if top is 0.
func (d *Difference) WriteText(w io.Writer, top int) error {
	return text.WriteDifference(w, (*model.Difference)(d), top)
}
