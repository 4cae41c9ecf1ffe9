package findings

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

const (
	// Ranks wait some milliseconds whenever the system interrupts one of them.
	leastWait = 50 * time.Millisecond
	// A delay must cost this share if its rank causes no more waiting than the others do.
	leastUsualShare = 0.1
	// Waiting that has no one cause must be this share of all ranks' time.
	leastSpreadShare = leastImbalance
	// Equal work takes one core longer than another. A rank is late only if it is above the mean by this share of its time.
	leastExcess = 0.1
	// A rank is overloaded if its time outside calls is above the mean by one part in so many of a delay.
	overloadRatio = 3
	// Less of a delay than one part in so many is not worth a word.
	mentionRatio = 10
)

// waitFinding is what other rules must know of one, so as not to report its fault again.
type waitFinding struct {
	culprit
	cost    time.Duration
	isNamed bool
	index   int // in found
}

func (j *judge) waits() {
	if j.Communication == nil {
		return
	}
	j.calls = make(map[model.Construct]*model.CallSite)
	for i := range j.Communication.Calls {
		call := &j.Communication.Calls[i]
		j.calls[call.Construct] = call
	}
	j.excuseWaits()
	caused, rest := j.delays()
	for _, d := range caused {
		c, _ := d.culprit()
		share := leastUsualShare
		if j.ranks.standsOut(c.Rank) {
			share = leastCommonShare
		}
		if j.waitMatters(d.cost(j.ranks.count), share) && !j.isSlight(d, c.Rank) {
			j.addWait(d, c, true)
		} else {
			rest.sites = append(rest.sites, d.sites...)
		}
	}
	j.spreadWaits(rest)
}

func (j *judge) waitMatters(cost time.Duration, share float64) bool {
	return cost >= leastWait && j.matters(cost, share)
}

// isSlight reports whether a delay is small beside the time that its rank spent in the code that caused it.
func (j *judge) isSlight(d delay, rank int) bool {
	causes := make(map[string]bool)
	for _, s := range d.sites {
		for _, c := range s.causes {
			if c.Rank == rank && c.Waited >= s.waited/mentionRatio {
				causes[words.Doing(c.Doing)] = true
			}
		}
	}
	var inCauses time.Duration
	for _, share := range j.Communication.CriticalPath {
		if share.Rank == rank && causes[words.Doing(share.Doing)] {
			inCauses += share.Time
		}
	}
	inCauses = scaled(inCauses, j.ranks.byNumber[rank].Outside, j.ranks.recorded[rank].Outside)
	cost := d.cost(j.ranks.count)
	aboveMean := cost - cost/time.Duration(max(j.ranks.count, 2))
	return float64(aboveMean) < leastExcess*float64(inCauses)
}

// spreadWaits takes the waiting that has many causes, or is in many calls. A little of it is noise.
func (j *judge) spreadWaits(d delay) {
	for i, s := range d.sites {
		d.sites[i] = s.without(traits.Communication)
	}
	c, isKnown := d.culprit()
	cost := d.cost(j.ranks.count)
	if !isKnown || !j.waitMatters(cost, leastCommonShare) {
		return
	}
	switch {
	case j.isOverloaded(c.Rank, cost) && j.hasMoreWork(c.Rank) && !j.hasNamed(c.Rank):
		j.addWait(d, c, true)
	case float64(d.waited()) >= leastSpreadShare*float64(j.ranks.total):
		j.addWait(d, c, c.dominates(d))
	}
}

func (j *judge) isOverloaded(rank int, cost time.Duration) bool {
	return j.ranks.byNumber[rank].Outside-j.ranks.meanOutside >= cost/overloadRatio
}

func (j *judge) hasMoreWork(rank int) bool {
	outside := j.ranks.byNumber[rank].Outside
	return float64(outside-j.ranks.meanOutside) >= leastExcess*float64(outside)
}

func (j *judge) hasNamed(rank int) bool {
	return slices.ContainsFunc(j.waitFindings, func(f waitFinding) bool { return f.isNamed && f.Rank == rank })
}

// isDueToRecorder reports whether tracing made a rank late, which is no fault of the program's.
func (j *judge) isDueToRecorder(rank int, late time.Duration) bool {
	return j.evidence.Stalls[rank] >= late/2
}

func (j *judge) addWait(d delay, c culprit, isNamed bool) {
	main, waited := d.main(j.ranks.count), d.waited()
	if c.dominates(d) { // then its own waits for others are no part of the fault
		waited = c.waited
	}
	cost := min(d.costOfPart(waited, j.ranks.count), j.Window)
	if j.isDueToRecorder(c.Rank, cost) {
		return
	}
	f := model.Finding{Kind: main.Kind, Place: main.Call.Place, Cost: cost, Message: whoWaited(d, main)}
	switch {
	case isNamed && j.mayHaveWaited(c):
		f.Message += fmt.Sprintf(" for %s, which was in %s; whom that call waited for is not in these traces",
			words.RankOn(c.Rank, c.Host), words.Doing(c.Doing))
		f.Remedy = "record and read all ranks, to find the root cause"
	case isNamed:
		f.Rank = new(c.Rank)
		f.Message += j.forWhom(d, c, cost)
		f.Remedy = j.waitRemedy(main, c, cost)
	default:
		f.Message += fmt.Sprintf(", for no one rank: rank %d is behind the most, %s of it, and was in %s",
			c.Rank, units.Share(c.waited, d.waited()), words.Doing(c.Doing))
		f.Remedy = evenStepsRemedy(main)
	}
	j.evidence.Functions.NameWait(&f, c.Doing)
	j.found = append(j.found, f)
	j.cover(j.lossesIn(d))
	j.waitFindings = append(j.waitFindings, waitFinding{c, cost, isNamed, len(j.found) - 1})
}

// mayHaveWaited reports whether a culprit was in a call whose counterpart is missing, and so may only have passed a delay on.
func (j *judge) mayHaveWaited(c culprit) bool {
	if roleOf(c.In) != traits.Communication || j.Communication.Unmatched == (model.Unmatched{}) {
		return false
	}
	return slices.ContainsFunc(j.Communication.Calls, func(call model.CallSite) bool {
		return call.Construct == *c.In && call.Unsplit > call.Transfer
	})
}

func whoWaited(d delay, main site) string {
	text := fmt.Sprintf("%d ranks waited %s here in all", main.Ranks, units.Duration(main.waited))
	if main.waited-main.longest < main.waited/mentionRatio {
		text = fmt.Sprintf("rank %d waited %s here", main.LongestRank, units.Duration(main.longest))
	}
	if elsewhere := d.waited() - main.waited; elsewhere >= d.waited()/mentionRatio {
		text += fmt.Sprintf(" (besides %s of waiting in %s)", units.Duration(elsewhere), units.Count(len(d.sites)-1, "other call"))
	}
	return text
}

func (j *judge) forWhom(d delay, c culprit, cost time.Duration) string {
	text := fmt.Sprintf(" for %s, which was in %s", words.RankOn(c.Rank, c.Host), words.Doing(c.Doing))
	if !c.dominates(d) {
		text = fmt.Sprint(", ", units.Share(c.waited, d.waited()), " of it", text)
	}
	switch {
	case c.actsThroughOthers():
		text += "; it acted through other ranks that were waiting for it, so one fix ends their waits too"
	case c.indirect >= c.waited/mentionRatio:
		text += "; " + units.Share(c.indirect, c.waited) + " of that came through other ranks that were waiting for it"
	}
	if j.isOverloaded(c.Rank, cost) {
		own, mean := j.ranks.byNumber[c.Rank].Outside, j.ranks.meanOutside
		text += fmt.Sprintf("; it spent %s outside MPI, and the mean rank %s, so even shares would save %s",
			units.Duration(own), units.Duration(mean), units.Duration(own-mean))
	}
	return text
}

// evenStepsRemedy is for ranks that are late in turn.
func evenStepsRemedy(s site) string {
	return "even out the work of each step, or " + remedyOfCall(s) + "; if the work is even, check that each rank has a core to itself"
}

// remedyOfCall says what the ranks that waited could do.
func remedyOfCall(s site) string {
	switch {
	case roleOf(&s.Call) == traits.LeaveJob:
		return "hand out the last of the work on demand"
	case s.Kind == model.LateSender:
		return "send sooner, or receive without blocking and do other work first"
	case s.Kind == model.LateReceiver:
		return "post the receive sooner, or send without blocking"
	default:
		return "call the collective less often, or start it without blocking and do other work first"
	}
}

func (j *judge) waitRemedy(main site, c culprit, cost time.Duration) string {
	switch role := roleOf(c.In); {
	case role == traits.FileAccess:
		return fmt.Sprintf("share rank %d's file access among the ranks, or start it without blocking", c.Rank)
	case role == traits.Communication:
		return fmt.Sprintf("rank %d is busy with other messages: start them all without blocking, or use a collective", c.Rank)
	case j.ranks.isOrdinary(c.Rank) && j.ranks.usualOutside-j.ranks.byNumber[main.LongestRank].Outside >= cost/2:
		return fmt.Sprintf("rank %d has no more work than most, so give more to the ranks that wait; failing that, %s", c.Rank, remedyOfCall(main))
	case j.isOverloaded(c.Rank, cost):
		return fmt.Sprintf("move work from rank %d to the others, or check its node; failing that, %s", c.Rank, remedyOfCall(main))
	default:
		return remedyOfCall(main)
	}
}

// explainsOutlier reports whether a finding has put the ranks' waiting down to a slow span.
func (f waitFinding) explainsOutlier(o outlier) bool {
	const alike = 0.25
	process := o.Slowest.Process
	if !f.isNamed || !process.Ranked || process.Rank != f.Rank {
		return false
	}
	isSamePlace := f.In != nil && f.In.Place == o.row.Place()
	return isSamePlace || float64((f.cost-o.excess).Abs()) <= alike*float64(f.cost)
}

// foldIntoWait reports whether serial code is one rank's, and is what the others have been found to wait for.
// That finding then gets its remedy.
func (j *judge) foldIntoWait(b model.Blame) bool {
	process, ran := j.evidence.Teams.Ledger.MainProcess(b)
	if process == nil || !process.Ranked || float64(ran) < dominantShare*float64(b.Ran) {
		return false
	}
	for _, f := range j.waitFindings {
		isSameCode := f.In == nil && blame.Side(b.Cause) != "" || f.In != nil && f.In.Place == b.Place
		if f.isNamed && f.Rank == process.Rank && isSameCode && f.cost >= ran/2 {
			j.found[f.index].Message += "; its other threads were idle meanwhile"
			j.found[f.index].Remedy = "run that code in parallel, or " + j.found[f.index].Remedy
			return true
		}
	}
	return false
}
