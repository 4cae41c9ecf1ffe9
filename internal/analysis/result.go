package analysis

import (
	"time"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/adapter/sycl"
	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/findings"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
)

// What one notification costs a traced thread, with OpenMP's own dispatch, as
// docs/performance.md measures it. Other streams are taken to cost what Go's do.
var costs = map[string]time.Duration{ompt.Stream: 24, kokkos.Stream: 11, sycl.Stream: 0, recording.Stream: 0}

const (
	otherCost = 36 * time.Nanosecond
	// SYCL is measured by the submit, since most of the cost is its runtime's.
	submitCost = 6 * time.Microsecond
)

// Result returns the report on what has ended so far.
func (a *Analysis) Result(summary recording.Summary) *model.Result {
	a.Table.Resumed = a.Table.Resumed || summary.Skipped > 0
	r := &model.Result{
		Skipped: summary.Skipped, Discarded: summary.Discarded, Exit: summary.Exit,
		Complete: summary.Complete, Unfinished: summary.Unfinished, Lost: summary.Lost,
		Notifications: summary.Notifications, Inferred: a.inferred,
		Wall: summary.Wall, Stalled: summary.Stalled, Notes: append([]string{}, summary.Notes...),
		Only: summary.Only, Exclude: summary.Exclude, Selection: a.selection,
		Spans: a.Table.Spans(), Teams: a.teams.Result(), Graphs: a.graphs.Result(), Efficiency: a.teams.Efficiency(),
		Memory: a.Memory.Result(), Blame: blame.Merge(append(a.teams.Ledgers(), &a.locks.Ledger, &a.pools.Ledger)...),
	}
	if r.Job = a.ranks.Result(summary.Ranks); r.Job != nil && r.Job.Missing != "" {
		r.Notes = append(r.Notes, "these traces have no spans of ranks "+r.Job.Missing+" of the job")
	}
	if r.Job != nil && r.Discarded > 0 { // the ranks' traces are of different stretches
		r.Job.Slow = nil
	}
	for _, row := range a.Table.Rows {
		if row.Abandoned && row.Selected {
			r.Notes = append(r.Notes, row.Label()+" threw or was cut short, so its time may take in what ran next; no finding rests on that")
		}
	}
	from, to := a.selection.Window()
	r.Window = max(0, min(to, max(summary.Wall, a.latest))-from)
	r.Threads = a.Table.Threads(r.Window)
	r.TopDown, r.BottomUp = a.Table.Trees()
	r.Transfers, r.Routes = a.transfers.Result()
	if r.Efficiency == nil && a.pools.Exist() {
		r.Efficiency = a.teams.PoolEfficiency(a.pools)
	}
	if r.Efficiency == nil {
		r.Efficiency = a.teams.ForkEfficiency()
	}
	for p := range a.Table.Points {
		cost, known := costs[p.Row.Stream]
		if !known {
			cost = otherCost
		}
		if p.Row.Origin.Kind == sycl.Submit && p.Opens {
			cost = submitCost
		}
		r.Overhead += cost * time.Duration(p.Signalled)
	}
	active, overlap := a.Table.Overlap(r.Window)
	r.Findings = findings.Judge(r, findings.Evidence{
		Rows: a.Table.Rows, Phases: a.teams.Phases(), Tiny: a.teams.Tiny(), Active: active, Overlap: overlap,
	})
	return r
}
