package report

import (
	"io"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/internal/diff"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

// Result is a finished report. [model.Result] has its fields.
type Result model.Result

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

// Difference is what changed from old runs to new ones. [model.Difference] has its fields.
type Difference model.Difference

// Diff matches the constructs of two runs, even if a rebuild has moved them, and sets
// each change in time against its spread within them. [DiffRuns] knows the spread between runs.
func Diff(before, after *Result) *Difference {
	var oldRuns, newRuns Runs
	oldRuns.Add(before)
	newRuns.Add(after)
	return DiffRuns(&oldRuns, &newRuns)
}

// Runs are repeated runs of one program. The zero value has none.
type Runs struct{ runs diff.Runs }

// Add takes in one more run. It keeps only a few numbers for each construct, and not the result.
func (r *Runs) Add(run *Result) { r.runs.Add((*model.Result)(run)) }

// DiffRuns sets each change against the spread between runs, by the test that docs/diff.md describes.
// With one run a side it is [Diff]. If a side has none, the wall time is incomparable.
func DiffRuns(before, after *Runs) *Difference {
	return (*Difference)(diff.Compare(&before.runs, &after.runs))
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
