package diff

import (
	"slices"
	"time"

	"github.com/weft/weft/report/model"
)

// Runs is one side of a comparison. Of each run it keeps a few numbers for each construct. The zero value has no runs.
type Runs struct {
	walls []figures
	rows  []*row
	// isPartial and lacksScheduling hold if they do of any run.
	isPartial, lacksScheduling bool
}

// figures are those of one construct, or of the wall time, in one run.
type figures struct {
	total time.Duration
	// displaced is the part in which other programs had the CPUs, and inMPI that in calls of MPI.
	displaced, inMPI time.Duration
	// median is the length of one of count spans.
	median time.Duration
	count  uint64
	// running is the CPU time of all threads. Only the wall time has it.
	running time.Duration
}

func (f figures) whole() time.Duration { return f.total }
func (f figures) own() time.Duration   { return f.total - f.displaced }

// row is a construct, as the first run to have it did, and its figures in every run.
type row struct {
	model.Span
	runs []figures
}

// Len returns the number of runs.
func (r *Runs) Len() int { return len(r.walls) }

// Add takes in one more run, and keeps no reference to it.
func (r *Runs) Add(run *model.Result) {
	added := rowsOf(run)
	if r.Len() == 0 {
		r.rows = added
	} else {
		for _, p := range match(r.rows, added, alignRepeats) {
			r.extend(p.before, p.after)
		}
	}
	r.walls = append(r.walls, figures{total: run.Window, displaced: displacedPart(run, run.Delay), running: runningIn(run)})
	r.isPartial = r.isPartial || isPartial(run)
	r.lacksScheduling = r.lacksScheduling || !hasScheduling(run)
}

// extend gives a known row its figures in the latest run. Either may be nil.
func (r *Runs) extend(known, latest *row) {
	switch {
	case latest == nil:
		known.runs = append(known.runs, figures{})
	case known == nil:
		latest.runs = append(make([]figures, r.Len()), latest.runs...)
		r.rows = append(r.rows, latest)
	default:
		known.runs = append(known.runs, latest.runs...)
		known.LaunchOnly = known.LaunchOnly || latest.LaunchOnly
	}
}

func rowsOf(run *model.Result) []*row {
	rows := make([]*row, len(run.Spans))
	for i, s := range run.Spans {
		own := figures{total: s.Total, displaced: displacedPart(run, s.Delay), inMPI: s.InMPI, median: s.P50, count: s.Count}
		rows[i] = &row{Span: s, runs: []figures{own}}
	}
	return rows
}

// displacedPart leaves out of a delay the share that the job brought on itself, which is a cost like any other.
func displacedPart(run *model.Result, delay time.Duration) time.Duration {
	ownShare := float64(run.OwnDelay) / float64(max(run.Delay, 1))
	return time.Duration(float64(delay) * (1 - ownShare))
}

func isPartial(r *model.Result) bool {
	return !r.Complete || r.Unfinished || r.Lost > 0 || r.Skipped > 0
}

func runningIn(r *model.Result) (all time.Duration) {
	for _, t := range r.Threads {
		if t.Scheduling != nil {
			all += t.Scheduling.Running
		}
	}
	return all
}

func hasScheduling(r *model.Result) bool {
	return r.Delay > 0 || slices.ContainsFunc(r.Threads, func(t model.Thread) bool { return t.Scheduling != nil })
}
