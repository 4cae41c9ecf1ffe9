package findings

// A delay is the waiting of ranks that has one root cause. It may be spread over many calls.

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

const (
	// A rank is the cause of some waiting if it is behind this share of it.
	dominantShare = 2.0 / 3
	// A call only passes a delay on if this share of its waiting came through other ranks.
	passedOnShare = 0.8
	// Waits that are shorter than this on average are latency, and no rank is late.
	leastMeanWait = 10 * time.Microsecond
	// A rank that is itself in a call is late only if it is this far behind.
	leastMeanWaitForCall = time.Millisecond
	// A collective stands for a delay only if it waited so many times as long as a send or a receive.
	collectiveLead = 1.25
	// The call that leaves the job must have waited so many times as long.
	leavingLead = 2
)

// site is the waiting in one call that may be a fault.
type site struct {
	*model.Wait
	causes []model.Cause
	// waited adds up all ranks' time, and longest is the most of one.
	waited, longest time.Duration
}

// without returns s, less the waiting for ranks that were themselves in calls of a role.
func (s site) without(role traits.Role) site {
	rest := site{Wait: s.Wait, waited: s.waited}
	for _, c := range s.causes {
		if roleOf(c.In) == role {
			rest.waited -= c.Waited
		} else {
			rest.causes = append(rest.causes, c)
		}
	}
	rest.longest = scaled(s.longest, rest.waited, s.waited)
	return rest
}

// withoutQueued returns s, less the waiting for ranks that had no CPU.
func (s site) withoutQueued(ranks *rankTimes) site {
	rest := site{Wait: s.Wait, waited: s.waited}
	for _, c := range s.causes {
		kept := ranks.withoutQueued(c.Rank, c.Waited)
		rest.waited -= c.Waited - kept
		c.Waited, c.Indirect = kept, ranks.withoutQueued(c.Rank, c.Indirect)
		rest.causes = append(rest.causes, c)
	}
	rest.longest = scaled(s.longest, rest.waited, s.waited)
	return rest
}

func scaled(d, part, whole time.Duration) time.Duration {
	if part == whole {
		return d
	}
	return time.Duration(float64(d) * float64(part) / float64(max(whole, 1)))
}

func (s site) meanWait() time.Duration { return s.waited / time.Duration(max(s.Count, 1)) }

func roleOf(c *model.Construct) traits.Role {
	if c == nil {
		return traits.Plain
	}
	return traits.OfStream(c.Stream).KindNamed(c.Kind).Role
}

type delay struct{ sites []site }

func (d delay) waited() (sum time.Duration) {
	for _, s := range d.sites {
		sum += s.waited
	}
	return sum
}

// cost returns the wall time in which some rank was waiting, as nearly as the sums tell. That is
// at least what one rank waited. It is also at least the mean of all ranks but one, since a root cause
// does not wait, and that is the nearer if the ranks take turns.
func (d delay) cost(ranks int) time.Duration { return d.costOfPart(d.waited(), ranks) }

// costOfPart takes the mean of only some of the waiting.
func (d delay) costOfPart(waited time.Duration, ranks int) time.Duration {
	cost := waited / time.Duration(max(ranks-1, 1))
	byRank := make(map[int]time.Duration)
	for _, s := range d.sites {
		byRank[s.LongestRank] += s.longest
		cost = max(cost, byRank[s.LongestRank])
	}
	return cost
}

// main returns the site that stands for it. A collective tends only to repeat what a send or a receive waited,
// and the call that leaves the job what any other did.
func (d delay) main(ranks int) site {
	return lists.Largest(d.sites, 1, func(s site) float64 {
		cost := float64(delay{[]site{s}}.cost(ranks))
		switch {
		case roleOf(&s.Call) == traits.LeaveJob:
			return cost / leavingLead
		case s.Kind == model.CollectiveWait:
			return cost / collectiveLead
		default:
			return cost
		}
	})[0]
}

// culprit is the rank that is behind the most of a delay.
type culprit struct {
	// Doing is what it was doing for the most of that.
	model.Doing
	waited, indirect time.Duration
}

// culprit returns false if no cause is known.
func (d delay) culprit() (culprit, bool) {
	byRank := make(map[int]time.Duration)
	for _, s := range d.sites {
		for _, c := range s.causes {
			byRank[c.Rank] += c.Waited
		}
	}
	if len(byRank) == 0 {
		return culprit{}, false
	}
	rank := lists.Largest(slices.Sorted(maps.Keys(byRank)), 1, func(rank int) time.Duration { return byRank[rank] })[0]

	found := culprit{waited: byRank[rank]}
	byDoing, most := make(map[string]time.Duration), time.Duration(-1)
	for _, s := range d.sites {
		for _, c := range s.causes {
			if c.Rank != rank {
				continue
			}
			found.indirect += c.Indirect
			doing := words.Doing(c.Doing)
			byDoing[doing] += c.Waited
			if byDoing[doing] > most {
				most = byDoing[doing]
				found.Doing = c.Doing
			}
		}
	}
	return found, true
}

func (c culprit) dominates(d delay) bool {
	return float64(c.waited) >= dominantShare*float64(d.waited())
}

func (c culprit) actsThroughOthers() bool {
	return float64(c.indirect) >= passedOnShare*float64(c.waited)
}

// fault is what the sites of one delay have in common.
type fault struct {
	rank  int
	doing string
	// isPassedOn keeps the end of a chain of messages apart from its start, since each is a call worth naming.
	isPassedOn bool
}

// faultOf returns false if no one rank is behind the waiting.
func (j *judge) faultOf(s site) (fault, bool) {
	alone := delay{[]site{s}}
	c, isKnown := alone.culprit()
	if !isKnown || !c.dominates(alone) {
		return fault{}, false
	}
	if roleOf(c.In) == traits.Communication && (s.meanWait() < leastMeanWaitForCall || !j.ranks.standsOut(c.Rank)) {
		return fault{}, false
	}
	if j.isOfServer(s) && j.ranks.isOrdinary(c.Rank) { // it waits for whichever rank is next
		return fault{}, false
	}
	if s.Call.Line == 0 { // nobody could tell such calls apart
		return fault{rank: c.Rank}, true
	}
	return fault{c.Rank, words.Doing(c.Doing), s.Kind != model.CollectiveWait && c.actsThroughOthers()}, true
}

func (j *judge) isOfServer(s site) bool { return s.Ranks <= 1 && j.ranks.onlyServes(s.LongestRank) }

// delays sorts the waiting into that with one cause each, and the rest.
func (j *judge) delays() (caused []delay, rest delay) {
	indexes := make(map[fault]int)
	for i := range j.Communication.Waits {
		w := &j.Communication.Waits[i]
		s := j.siteOf(w)
		if roleOf(&w.Call) == traits.JoinJob || s.meanWait() < leastMeanWait {
			continue
		}
		f, hasOneCause := j.faultOf(s)
		if !hasOneCause {
			if !j.isOfServer(s) {
				rest.sites = append(rest.sites, s)
			}
			continue
		}
		if _, exists := indexes[f]; !exists {
			indexes[f] = len(caused)
			caused = append(caused, delay{})
		}
		caused[indexes[f]].sites = append(caused[indexes[f]].sites, s)
	}
	return caused, rest
}
