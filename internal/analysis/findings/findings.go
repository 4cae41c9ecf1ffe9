// Package findings judges a report: it says what is worth fixing, and how.
// docs/report.md gives these rules to users.
package findings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// The kinds of finding.
const (
	Imbalance    = "imbalance"
	Contention   = "contention"
	Serial       = "serial"
	TinyWork     = "tiny_work"
	Outlier      = "outlier"
	Leak         = "leak"
	Churn        = "churn"
	RepeatedCopy = "repeated_copy"
)

const (
	// A finding must cost this much, and this share of the window.
	leastCost  = 10 * time.Millisecond
	leastShare = 0.02
	// Every program has some serial code and some launches, so those must cost more.
	leastCommonShare = 0.05
	leastStartup     = 100 * time.Millisecond

	leastImbalance = 0.15
	// From so many phases or spans on, one of them is an accident and not a habit.
	many = 10

	leastTiny = 1000
	// Work that is shorter than this cannot be told from the launch around it.
	launchWork = 2 * time.Microsecond
)

// Evidence is what the rules need beyond the report.
type Evidence struct {
	Rows []*spans.Row
	// Phases has the times from barrier to barrier, as if they were spans.
	Phases []*spans.Row
	Tiny   []teams.Tiny
	// Active is the window, less the gaps between processes. Shares are of this.
	Active time.Duration
	// Overlap is how many processes ran at a time. Their costs were added up.
	Overlap float64
}

type judge struct {
	*model.Result
	Evidence
	found []model.Finding
}

// Judge returns the findings: those that cost time first, then those that cost bytes.
func Judge(r *model.Result, e Evidence) []model.Finding {
	j := judge{r, e, []model.Finding{}}
	j.imbalance(j.tinyWork())
	j.slowRank()
	j.blame()
	j.outliers()
	j.memory()
	j.repeatedCopies()
	lists.SortBy(j.found, func(f model.Finding) uint64 { return f.Bytes })
	lists.SortBy(j.found, func(f model.Finding) time.Duration { return f.Cost })
	return j.found
}

// wall turns a cost that was summed over processes into wall time.
func (j *judge) wall(cost time.Duration) time.Duration {
	return min(time.Duration(float64(cost)/j.Overlap), j.Window)
}

func (j *judge) matters(cost time.Duration, share float64) bool {
	return cost >= leastCost && float64(cost) >= share*float64(j.Active)
}

func (j *judge) add(kind string, at model.Construct, cost time.Duration, bytes uint64, message, remedy string) {
	if slices.ContainsFunc(j.Rows, func(row *spans.Row) bool { return row.Misled && row.Construct == at }) {
		return
	}
	if at.LaunchOnly {
		message += " (times are those of launches only)"
	}
	j.found = append(j.found, model.Finding{Kind: kind, Place: at.Place, Message: message, Remedy: remedy, Cost: cost, Bytes: bytes})
}

// byStream picks the remedy for a construct's runtime.
func byStream(at model.Place, inOpenMP, inKokkos, other string) string {
	switch at.Stream {
	case ompt.Stream:
		return inOpenMP
	case kokkos.Stream:
		return inKokkos
	default:
		return other
	}
}

// imbalance passes over a construct whose runs were nearly all tiny: the rest are those that were interrupted.
func (j *judge) imbalance(tiny map[model.Construct]uint64) {
	for _, t := range j.Teams {
		cost, most := t.Cost, t.Most
		if t.Phases >= many {
			cost, most = cost-t.Worst, most-t.Worst
		}
		wall := func(cost time.Duration) time.Duration {
			return min(j.wall(cost), time.Duration(float64(cost)/t.Overlap))
		}
		if !j.matters(wall(cost), leastShare) || float64(cost) < leastImbalance*float64(most) || tiny[t.Construct] > many*t.Phases {
			continue
		}
		j.add(Imbalance, t.Construct, wall(t.Cost), 0,
			fmt.Sprintf("over %s, the busiest of %d threads worked %s, the mean %s and the idlest %s",
				units.Count(t.Phases, "run"), t.Threads, units.Duration(t.Most), units.Duration(t.Mean), units.Duration(t.Least)),
			byStream(t.Place, "share the work evenly: try schedule(dynamic) or schedule(guided), or smaller pieces",
				"share the work evenly: try Kokkos::Schedule<Kokkos::Dynamic>, or a TeamPolicy over the uneven dimension",
				"share the work evenly: cut it into more pieces than there are workers, and hand them out on demand"))
	}
}

// slowRank needs no share of the cost for each process: the others wait for the slowest.
func (j *judge) slowRank() {
	if j.Job == nil || j.Job.Slow == nil {
		return
	}
	s := j.Job.Slow
	if cost := min(s.Max-s.Mean, j.Window); j.matters(cost, leastShare) && float64(cost) >= leastImbalance*float64(s.Max) {
		j.add(Imbalance, s.Construct, cost, 0,
			fmt.Sprintf("rank %d on %s spent %s here, the mean of %d ranks %s and the quickest %s",
				s.SlowestRank, s.SlowestHost, units.Duration(s.Max), j.Job.Ranks, units.Duration(s.Mean), units.Duration(s.Min)),
			"share the work evenly among the ranks; if it is, look at that node and at how its threads are bound")
	}
}

func (j *judge) blame() {
	for _, b := range j.Blame {
		cost := j.wall(b.Cost)
		if b.Cause == model.CauseLock {
			j.contention(b, cost)
			continue
		}
		if !j.matters(cost, leastCommonShare) || b.Cause == model.CauseStartup && cost < leastStartup {
			continue
		}
		side, remedy := "", "run this code in parallel, or beside other work"
		switch b.Cause {
		case model.CauseBetween:
			side = "after"
		case model.CauseBefore:
			side = "before"
		case model.CausePath:
			remedy = "split these tasks, or drop dependences between them; --view graph lists the path"
		case model.CauseStartup:
			side, remedy = "before", "shorten the start-up, or run it in parallel; --from leaves it out"
		}
		if b.Cause == model.CauseSerial && strings.HasPrefix(b.Name, "Kokkos::View::initialization") {
			remedy = "if the View is overwritten anyway, allocate it with Kokkos::WithoutInitializing"
		}
		before := len(j.found)
		j.add(Serial, b.Construct, cost, 0,
			fmt.Sprintf("%s for %s, while other threads idled for %s", words.Deed(b), units.Duration(b.Ran), units.Duration(b.Waited)), remedy)
		if len(j.found) > before {
			j.found[before].Side = side
		}
	}
}

func (j *judge) contention(b model.Blame, cost time.Duration) {
	if !j.matters(cost, leastShare) {
		return
	}
	message := fmt.Sprintf("threads waited %s while this held a lock", units.Duration(b.Waited))
	if b.Other != nil && b.Other.Place != b.Place {
		message += "; the longest wait was in " + b.Other.Label()
	}
	j.add(Contention, b.Construct, cost, 0, message,
		byStream(b.Place, "move work out of the lock, or use a reduction, an atomic, or a lock for each item",
			"move work out of the lock", "move work out of the lock, or split the data and the lock with it"))
}

// tinyWork returns how many tiny runs each construct that it reports had.
func (j *judge) tinyWork() map[model.Construct]uint64 {
	reported := make(map[model.Construct]uint64)
	for _, t := range j.Tiny {
		each, cost := t.Each/time.Duration(t.Count), t.Covered
		if each >= launchWork {
			cost -= t.Work
		}
		if cost = j.wall(cost); t.Count < leastTiny || t.Covered-t.Work < t.Work/2 || !j.matters(cost, leastCommonShare) {
			continue
		}
		remedy := byStream(t.Row.Place, "put one region around the loop, fuse loops, add nowait, or run small cases serially",
			"fuse the kernels, or move the loop that launches them into one", "batch the work into fewer, larger pieces")
		if t.Row.Origin.Kind == ompt.Task {
			remedy = "make fewer, larger tasks: stop creating them below some size, or give a grainsize"
		}
		j.add(TinyWork, t.Row.Construct, cost, 0,
			fmt.Sprintf("%d runs with %s of work each took %s, with launching and joining them",
				t.Count, units.Duration(each), units.Duration(t.Covered)), remedy)
		reported[t.Row.Construct] = t.Count
	}
	return reported
}
