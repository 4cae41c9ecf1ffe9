// Package findings judges a report: it says what is worth fixing, and how.
// docs/findings.md gives users the main rules.
package findings

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/memory"
	"github.com/weft/weft/internal/analysis/metrics"
	"github.com/weft/weft/internal/analysis/ranks"
	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// The kinds of finding.
const (
	Imbalance    = "imbalance"
	Contention   = "contention"
	Serial       = "serial"
	TinyWork     = "tiny_work"
	Outlier      = "outlier"
	Tail         = "tail"
	Leak         = "leak"
	Churn        = "churn"
	RepeatedCopy = "repeated_copy"

	Oversubscription = "oversubscription"
	SystemTime       = "system_time"
	PageFaults       = "page_faults"
	GC               = "gc"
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

	// From so many processes or teams at a time, a message says whether their times are added up or averaged.
	leastSideBySide = 1.5
)

// Evidence is what the rules need beyond the report.
type Evidence struct {
	// Clocks has those of the processes whose windows have gaps. Their instances have its times.
	Clocks map[*stream.Process]*trace.Clock

	Rows   []*rows.Row
	Teams  *teams.Summary
	Ranks  *ranks.Comparison
	Labels []*memory.LabelSums
	Cores  *cores.Job
	// ByConstruct has the report's Teams, with their evidence.
	ByConstruct []teams.Team
	// Ledger is needed only by [Judge].
	Ledger losses.Ledger
	// Active is the window, less the gaps between processes.
	Active time.Duration
	// Overlap is how many processes ran at a time. Their costs were added up.
	Overlap float64
	// Stalls has the time that each rank waited for the recorder.
	Stalls map[int]time.Duration
	// Functions names the code that ran where a finding is. It may be nil.
	Functions *functions.Profile
	// Requests says what sets slow spans apart.
	Requests *requests.Summary
	// Runtimes has those of the Go programs.
	Runtimes []metrics.Runtime
}

type judge struct {
	*model.Result
	evidence Evidence
	// doubtful has the constructs that no finding may rest on.
	doubtful map[model.Construct]bool
	found    []model.Finding
	// isTiny has the constructs in a finding of tiny work, and says whether most of their runs were that.
	isTiny map[model.Construct]bool

	losses      []*loss
	inefficient bool

	// lost is the wall time that waits for a CPU cost. ownTime is the active time without it, and shares are of that.
	lost, ownTime time.Duration

	ranks        rankTimes
	calls        map[model.Construct]*model.CallSite
	waitFindings []waitFinding
	foundTails   []tail
}

func newJudge(r *model.Result, e Evidence) *judge {
	j := &judge{Result: r, evidence: e, doubtful: make(map[model.Construct]bool), found: []model.Finding{}}
	j.ranks = newRankTimes(r.Communication, e.Cores)
	j.lost = j.lostToCPUs()
	lost := min(j.lost, e.Active)
	j.ownTime = e.Active - lost + lost/doubtRatio
	return j
}

// Judge returns the findings: those of the steady state, then start-up and one-time work, then those that cost
// only bytes. It sets r.Delay, r.OwnDelay, r.Displaced and r.Shortfall.
func Judge(r *model.Result, e Evidence) []model.Finding {
	j := newJudge(r, e)
	j.isTiny = make(map[model.Construct]bool)
	j.losses = newLosses(e.Ledger)
	j.inefficient = j.isInefficient()
	r.Delay, r.OwnDelay = j.lost, j.lostToOwnThreads()
	for _, row := range e.Rows {
		if row.TookLaterTeams {
			j.doubtful[row.Construct()] = true
		}
	}
	j.tinyWork()
	j.imbalance()
	j.waits()
	j.tinyMessages()
	j.slowRank()
	j.blame()
	j.tails()
	j.outliers()
	j.oversubscription()
	j.kernelTime()
	j.garbageCollection()
	j.memory()
	j.repeatedCopies()
	j.spreadLosses()
	r.Shortfall = j.shortfall()
	slices.SortStableFunc(j.found, func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(tierOf(a), tierOf(b)), cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Bytes, a.Bytes))
	})
	return j.found
}

func tierOf(f model.Finding) int {
	const steady, once, onlyBytes = 0, 1, 2
	switch {
	case f.Cost == 0:
		return onlyBytes
	case f.Period != "":
		return once
	default:
		return steady
	}
}

// wall turns a cost that was summed over processes into wall time.
func (j *judge) wall(cost time.Duration) time.Duration {
	return min(time.Duration(float64(cost)/j.evidence.Overlap), j.Window)
}

func (j *judge) matters(cost time.Duration, share float64) bool {
	return cost >= leastCost && float64(cost) >= share*float64(j.ownTime)
}

const launchOnly = " (times are those of launches only)"

// add reports whether it did.
func (j *judge) add(kind string, at model.Construct, cost time.Duration, bytes uint64, message, remedy string) bool {
	if j.doubtful[at] {
		return false
	}
	if at.LaunchOnly {
		message += launchOnly
	}
	j.found = append(j.found, model.Finding{Kind: kind, Place: at.Place, Message: message, Remedy: remedy, Cost: cost, Bytes: bytes})
	return true
}

// last returns the finding that was added last.
func (j *judge) last() *model.Finding { return &j.found[len(j.found)-1] }

// remedies returns what a construct's runtime advises, where it has advice of its own.
func remedies(at model.Place) *traits.Remedies { return &traits.OfStream(at.Stream).Remedies }
