// Package findings judges a report: it says what is worth fixing, and how.
// docs/report.md and docs/mpi-report.md give these rules to users.
package findings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/memory"
	"github.com/weft/weft/internal/analysis/ranks"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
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

	Oversubscription = "oversubscription"
	SystemTime       = "system_time"
	PageFaults       = "page_faults"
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
	Rows   []*rows.Row
	Teams  *teams.Summary
	Ranks  *ranks.Comparison
	Labels []*memory.LabelSums
	Cores  *cores.Job
	// Active is the window, less the gaps between processes.
	Active time.Duration
	// Overlap is how many processes ran at a time. Their costs were added up.
	Overlap float64
	// Stalls has the time that each rank waited for the recorder.
	Stalls map[int]time.Duration
	// Functions names the code that ran where a finding is. It may be nil.
	Functions *functions.Profile
}

type judge struct {
	*model.Result
	evidence Evidence
	// doubtful has the constructs that no finding may rest on.
	doubtful map[model.Construct]bool
	found    []model.Finding

	// lost is the wall time that waits for a CPU cost. ownTime is the active time without it, and shares are of that.
	lost, ownTime time.Duration

	ranks        rankTimes
	waitFindings []waitFinding
}

func newJudge(r *model.Result, e Evidence) *judge {
	j := &judge{Result: r, evidence: e, doubtful: make(map[model.Construct]bool), found: []model.Finding{}}
	j.ranks = newRankTimes(r.Communication, e.Cores)
	j.lost = j.lostToCPUs()
	lost := min(j.lost, e.Active)
	j.ownTime = e.Active - lost + lost/doubtRatio
	return j
}

// Judge returns the findings: those that cost time first, then those that cost bytes. It sets r.Displaced.
func Judge(r *model.Result, e Evidence) []model.Finding {
	j := newJudge(r, e)
	for _, row := range e.Rows {
		if row.TookLaterTeams {
			j.doubtful[row.Construct()] = true
		}
	}
	j.imbalance(j.tinyWork())
	j.waits()
	j.tinyMessages()
	j.slowRank()
	j.blame()
	j.outliers()
	j.oversubscription()
	j.kernelTime()
	j.memory()
	j.repeatedCopies()
	lists.SortBy(j.found, func(f model.Finding) uint64 { return f.Bytes })
	lists.SortBy(j.found, func(f model.Finding) time.Duration { return f.Cost })
	return j.found
}

// wall turns a cost that was summed over processes into wall time.
func (j *judge) wall(cost time.Duration) time.Duration {
	return min(time.Duration(float64(cost)/j.evidence.Overlap), j.Window)
}

func (j *judge) matters(cost time.Duration, share float64) bool {
	return cost >= leastCost && float64(cost) >= share*float64(j.ownTime)
}

func (j *judge) add(kind string, at model.Construct, cost time.Duration, bytes uint64, message, remedy string) {
	if j.doubtful[at] {
		return
	}
	if at.LaunchOnly {
		message += " (times are those of launches only)"
	}
	j.found = append(j.found, model.Finding{Kind: kind, Place: at.Place, Message: message, Remedy: remedy, Cost: cost, Bytes: bytes})
}

// last returns the finding that was added last.
func (j *judge) last() *model.Finding { return &j.found[len(j.found)-1] }

// remedies returns what a construct's runtime advises, where it has advice of its own.
func remedies(at model.Place) *traits.Remedies { return &traits.OfStream(at.Stream).Remedies }

// imbalance passes over a construct whose runs were nearly all tiny: the rest are those that were interrupted.
func (j *judge) imbalance(tinyRuns map[model.Construct]uint64) {
	for _, t := range j.Teams {
		wall := func(cost time.Duration) time.Duration {
			return min(j.wall(cost), time.Duration(float64(cost)/t.Overlap))
		}
		cost, most := t.Cost, t.Most
		if t.Phases >= many {
			cost -= t.Worst
			most -= t.Worst
		}
		isUneven := float64(cost) >= leastImbalance*float64(most)
		isMostlyTiny := tinyRuns[t.Construct] > many*t.Phases
		if !isUneven || isMostlyTiny || !j.matters(wall(cost), leastShare) || j.doubtful[t.Construct] {
			continue
		}
		j.add(Imbalance, t.Construct, wall(t.Cost), 0,
			fmt.Sprintf("over %s, the busiest of %d threads worked %s, the mean %s and the idlest %s",
				units.Count(t.Phases, "run"), t.Threads, units.Duration(t.Most), units.Duration(t.Mean), units.Duration(t.Least)),
			cmp.Or(remedies(t.Place).Imbalance,
				"share the work evenly: cut it into more pieces than there are workers, and hand them out on demand"))
		j.evidence.Functions.NameImbalance(j.last(), t.Construct)
	}
}

func (j *judge) blame() {
	for _, b := range j.Blame {
		if b.Cause == model.CauseLock {
			j.contention(b, j.wall(b.Cost))
		} else {
			j.serial(b, j.wall(b.Cost))
		}
	}
}

// sides says, for the causes of code that has no span, on which side of the construct that is.
var sides = map[string]string{model.CauseBetween: "after", model.CauseBefore: "before", model.CauseStartup: "before"}

func (j *judge) serial(b model.Blame, cost time.Duration) {
	isShortStartup := b.Cause == model.CauseStartup && cost < leastStartup
	if !j.matters(cost, leastCommonShare) || isShortStartup || j.doubtful[b.Construct] {
		return
	}
	if len(j.waitFindings) > 0 && j.foldIntoWait(b) {
		return
	}
	j.add(Serial, b.Construct, cost, 0, serialMessage(b), serialRemedy(b))
	j.last().Side = sides[b.Cause]
	j.evidence.Functions.NameSerial(j.last(), b)
}

func serialMessage(b model.Blame) string {
	cause, ran, waited := words.Cause(b), units.Duration(b.Ran), units.Duration(b.Waited)
	if b.Unseen {
		return fmt.Sprintf("%s for %s, while the team had no work for %s; any other threads are unseen", cause, ran, waited)
	}
	return fmt.Sprintf("%s for %s, while other threads idled for %s", cause, ran, waited)
}

func serialRemedy(b model.Blame) string {
	switch b.Cause {
	case model.CausePath:
		return "split these tasks, or drop dependences between them; --view graph lists the path"
	case model.CauseStartup:
		return "shorten the start-up, or run it in parallel; --from leaves it out"
	case model.CauseSerial:
		for prefix, remedy := range remedies(b.Place).SerialByPrefix {
			if strings.HasPrefix(b.Name, prefix) {
				return remedy
			}
		}
	}
	return "run this code in parallel, or beside other work"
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
		cmp.Or(remedies(b.Place).Contention, "move work out of the lock, or split the data and the lock with it"))
}

// tinyWork returns how many tiny runs each construct that it reports had.
func (j *judge) tinyWork() map[model.Construct]uint64 {
	reported := make(map[model.Construct]uint64)
	for row, t := range j.evidence.Teams.Tiny {
		each, lost := t.Each/time.Duration(t.Count), t.Covered
		if each >= launchWork {
			lost -= t.Work
		}
		cost := j.wall(lost)
		launchesAreDear := t.Covered-t.Work >= t.Work/2
		if t.Count < leastTiny || !launchesAreDear || !j.matters(cost, leastCommonShare) {
			continue
		}
		j.add(TinyWork, row.Construct(), cost, 0,
			fmt.Sprintf("%d runs with %s of work each took %s, with launching and joining them",
				t.Count, units.Duration(each), units.Duration(t.Covered)),
			cmp.Or(row.Class.Declared.TinyWork, row.Class.Runtime.Remedies.TinyWork, "batch the work into fewer, larger pieces"))
		if !j.doubtful[row.Construct()] {
			j.evidence.Functions.NameRegion(j.last())
		}
		reported[row.Construct()] = t.Count
	}
	return reported
}
