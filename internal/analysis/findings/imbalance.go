package findings

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

const (
	// Handing out a chunk costs little beside chunkTime of work, and a run that is shorter than leastRun has too few such chunks.
	chunkTime = 50 * time.Microsecond
	leastRun  = 2 * chunkTime
	// Each thread should get so many chunks, and needs at least leastIterations.
	chunksPerThread = 8
	leastIterations = 2
	// Work is uneven if the same threads have this share more of it.
	leastStanding = 0.1
)

// habitual returns a construct's cost and its busiest threads' time, without the worst of many runs.
func habitual(t teams.Team) (cost, most time.Duration) {
	if t.Phases < many {
		return t.Cost, t.Most
	}
	worst := time.Duration(float64(t.Worst) / t.Overlap)
	return max(0, t.Cost-worst), t.Most - worst
}

// isAccident holds for a construct whose imbalance is mostly that of one of its many runs.
func isAccident(t teams.Team) bool {
	cost, _ := habitual(t)
	return cost < t.Cost/2
}

// excuseAccidents marks those that are large enough for a finding.
func (j *judge) excuseAccidents() {
	for _, t := range j.evidence.ByConstruct {
		if !isAccident(t) || !j.matters(t.Cost, leastShare) {
			continue
		}
		for _, l := range j.lossesAt(model.LossImbalance, t.Construct) {
			l.excuse = "is imbalance that was mostly in one run of many, which may be an accident"
		}
	}
}

func (j *judge) isImbalanced(t teams.Team) bool {
	cost, most := habitual(t)
	// Its cost is averaged over all processes, and its busy times over those that ran it.
	isUneven := float64(cost)*max(1, j.evidence.Overlap/t.Overlap) >= leastImbalance*float64(most)
	return isUneven && !teams.IsMostlyTiny(&t.Team) && j.matters(cost, leastShare) && !j.doubtful[t.Construct]
}

func (j *judge) imbalance() {
	faults := slices.DeleteFunc(slices.Clone(j.evidence.ByConstruct), func(t teams.Team) bool { return !j.isImbalanced(t) })
	for _, t := range faults {
		lost := j.lossesAt(model.LossImbalance, t.Construct)
		if j.leftToSpread(lost, len(faults)) {
			continue
		}
		message := fmt.Sprintf("over %s, the busiest of %d threads worked %s, the mean %s and the idlest %s",
			units.Count(t.Phases, "run"), t.Threads, units.Duration(t.Most), units.Duration(t.Mean), units.Duration(t.Least))
		if t.Overlap >= leastSideBySide {
			message += fmt.Sprintf(" (the mean of %.0f teams)", t.Overlap)
		}
		if hasEvenShares(t) {
			message += evenShares
		}
		j.add(Imbalance, t.Construct, min(t.Cost, j.Window), 0, message, imbalanceRemedy(t))
		j.cover(lost)
		j.evidence.Functions.NameImbalance(j.last(), t.Construct)
	}
}

const evenShares = "; no thread is slow throughout, so their work is probably even"

// hasEvenShares holds where threads are a little slow in turn, as noise and memory make them. Only a runtime with advice for that says which thread is which.
func hasEvenShares(t teams.Team) bool {
	e := t.Evenness
	if remedies(t.Place).EvenShares == "" || isOfMost(t, e.Stark) || isOfMost(t, e.OfTasks) {
		return false
	}
	standing := ratio(e.Standing, t.Most)
	return standing < leastStanding && (t.Phases >= many || t.Imbalance() < leastImbalance)
}

func isOfMost(t teams.Team, runs uint64) bool { return runs > (t.Phases-t.Tiny)/2 }

func imbalanceRemedy(t teams.Team) string {
	e, advice := t.Evenness, remedies(t.Place)
	eachRun := time.Duration(float64(t.Mean) * t.Overlap / float64(t.Phases))
	var iterations uint64
	if isOfMost(t, e.Loops) {
		iterations = e.Iterations / e.Loops
	}
	switch {
	case isOfMost(t, e.OfTasks):
		return "split the largest tasks, or create them first"
	case hasEvenShares(t):
		return advice.EvenShares
	case iterations > 0 && iterations < leastIterations*uint64(t.Threads):
		return fmt.Sprintf("the loop has only %s for %d threads: split them, or share out an inner loop too", units.Count(iterations, "iteration"), t.Threads)
	case isOfMost(t, e.OnDemand):
		return "the loop is already handed out on demand: use smaller chunks, or put the longest iterations first"
	case eachRun < leastRun:
		return "its runs are too short to hand work out on demand: divide the work by its cost beforehand, or fuse it with what follows"
	case iterations > 0 && advice.UnevenLoop != nil:
		return advice.UnevenLoop(chunkOf(iterations, eachRun, t.Threads))
	default:
		return cmp.Or(advice.Imbalance, "share the work evenly: split it into more pieces than there are workers, and hand them out on demand")
	}
}

// chunkOf returns how many iterations to hand out at a time, as a power of two. eachRun is the mean thread's time in the loop.
func chunkOf(iterations uint64, eachRun time.Duration, threads int) uint64 {
	ofThread := iterations / uint64(threads)
	chunk := min(uint64(float64(ofThread)*ratio(chunkTime, eachRun)), ofThread/chunksPerThread)
	return 1 << (bits.Len64(max(chunk, 1)) - 1)
}

// teamsOf returns the phases behind some losses.
func (j *judge) teamsOf(group []*loss) (all []teams.Team) {
	isIn := make(map[*rows.Row]bool)
	for _, l := range group {
		isIn[l.Row] = true
	}
	for _, t := range j.evidence.ByConstruct {
		if isIn[t.Row] {
			all = append(all, t)
		}
	}
	return all
}

func (j *judge) habitualImbalance(group []*loss) (sum time.Duration) {
	for _, t := range j.teamsOf(group) {
		if cost, _ := habitual(t); !teams.IsMostlyTiny(&t.Team) {
			sum += cost
		}
	}
	return min(sum, costOf(group))
}

func (j *judge) isUnevenTogether(group []*loss) bool {
	var all time.Duration
	for _, t := range j.teamsOf(group) {
		_, most := habitual(t)
		all += most
	}
	return ratio(j.habitualImbalance(group), all) >= leastImbalance
}

// describeImbalances gives the remedy for the costliest of those constructs that are like most.
func (j *judge) describeImbalances(group []*loss) (message, remedy string) {
	all := j.teamsOf(group)
	var most, mean, ofEven, ofUneven time.Duration
	for _, t := range all {
		most += t.Most
		mean += t.Mean
		if hasEvenShares(t) {
			ofEven += t.Cost
		} else {
			ofUneven += t.Cost
		}
	}
	message = fmt.Sprintf("between barriers, the busiest thread worked %s and the mean %s", units.Duration(most), units.Duration(mean))
	areEven := ofEven > ofUneven
	if areEven {
		message += evenShares
	}
	for _, t := range all {
		if hasEvenShares(t) == areEven {
			return message, imbalanceRemedy(t)
		}
	}
	return message, "share the work evenly"
}
