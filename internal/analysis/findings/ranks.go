package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

const (
	// A rank stands out if it causes so many times the mean waiting that the others cause.
	standOutFactor = 2
	// A rank that is outside calls for less than one part in so many of the mean only serves the others.
	serverRatio = 10
	// Waiting does not explain a slow rank if it is less than one part in so many of its excess.
	unexplainedRatio = 4
)

// rankTimes sets the ranks that passed messages against each other. Their times outside
// calls, and the waiting that they caused, leave out what is due to waits for a CPU.
type rankTimes struct {
	all []model.RankTime
	// recorded has them with those waits, and queued adds those up.
	recorded map[int]model.RankTime
	queued   time.Duration
	byNumber map[int]model.RankTime
	count    int
	// total adds up their times between joining the job and leaving it, and caused the waiting that they caused.
	total, caused time.Duration
	meanOutside   time.Duration
	// usualOutside is the median, or the lower of two.
	usualOutside time.Duration
}

// newRankTimes takes nil for none.
func newRankTimes(c *model.Communication, job *cores.Job) rankTimes {
	if c == nil || len(c.Ranks) == 0 {
		return rankTimes{}
	}
	all := rankTimes{byNumber: make(map[int]model.RankTime), count: len(c.Ranks)}
	all.takeOutQueued(c.Ranks, job)
	var outside []time.Duration
	for _, r := range all.all {
		all.byNumber[r.Rank] = r
		all.caused += r.Caused
		outside = append(outside, r.Outside)
	}
	slices.Sort(outside)
	all.usualOutside = outside[(all.count-1)/2]
	all.total = c.Total.Outside + c.Total.InCalls()
	return all
}

// takeOutQueued leaves a rank with the waiting that its delays cannot have caused, or that its extra work would have anyway.
func (all *rankTimes) takeOutQueued(ranks []model.RankTime, job *cores.Job) {
	all.all = slices.Clone(ranks)
	all.recorded = make(map[int]model.RankTime)
	for _, r := range ranks {
		all.recorded[r.Rank] = r
	}
	lost, delays := make(map[int]time.Duration), make(map[int]time.Duration)
	for _, p := range job.Processes {
		if r, exists := all.recorded[p.Rank]; exists && p.Ranked {
			lost[p.Rank] += p.Lost
			delays[p.Rank] += delayOf(p, r)
			all.queued += p.Lost + p.QueuedInCalls
		}
	}
	count := time.Duration(len(ranks))
	var outside time.Duration
	for i := range all.all {
		r := &all.all[i]
		r.Outside = max(0, r.Outside-lost[r.Rank])
		outside += r.Outside
	}
	all.meanOutside = outside / count
	for i := range all.all {
		r := &all.all[i]
		byExtraWork := min(r.Caused, count*(r.Outside-all.meanOutside))
		r.Caused = max(0, r.Caused-(count-1)*delays[r.Rank], byExtraWork)
	}
}

// withoutQueued returns how much of some waiting that a rank caused is left without its waits for a CPU.
func (all *rankTimes) withoutQueued(rank int, waited time.Duration) time.Duration {
	return scaled(waited, all.byNumber[rank].Caused, all.recorded[rank].Caused)
}

func (all *rankTimes) standsOut(rank int) bool {
	own := all.byNumber[rank].Caused
	return own >= standOutFactor*(all.caused-own)/time.Duration(max(all.count-1, 1))
}

// onlyServes holds for one that hands out work or gathers results, and so is meant to wait.
func (all *rankTimes) onlyServes(rank int) bool {
	return all.byNumber[rank].Outside < all.meanOutside/serverRatio
}

// isOrdinary holds for one that is outside calls hardly longer than most.
func (all *rankTimes) isOrdinary(rank int) bool {
	own := all.byNumber[rank].Outside
	return float64(own-all.usualOutside) < leastCommonShare*float64(own)
}

// SlowRank returns the work in which a rank is slow by enough to matter, or nil. r has a job.
func SlowRank(r *model.Result, e Evidence) *model.OverRanks {
	j := newJudge(r, e)
	slowest := e.Ranks.SlowestWork()
	switch {
	case j.ranks.count > 1:
		return cmp.Or(j.delayingRank(slowest), j.polledRank(slowest))
	case len(slowest) > 0 && j.isSlow(slowest[0].Max, slowest[0].Mean):
		return &slowest[0]
	default:
		return nil
	}
}

func (j *judge) isSlow(most, usual time.Duration) bool {
	excess := min(most-usual, j.Window)
	return j.matters(excess, leastShare) && float64(excess) >= leastImbalance*float64(most)
}

// delayingRank takes the rank that makes the others wait or, if little waiting is known, the one that is least in calls.
// It names a construct of slowest if that explains the difference.
func (j *judge) delayingRank(slowest []model.OverRanks) *model.OverRanks {
	byOutside := slices.Clone(j.ranks.all)
	lists.SortBy(byOutside, func(r model.RankTime) time.Duration { return r.Outside })
	rank := byOutside[0]
	if j.ranks.caused > j.Communication.Total.Unsplit && j.waitMatters(j.ranks.caused, leastCommonShare) {
		rank = lists.Largest(byOutside, 1, func(r model.RankTime) time.Duration { return r.Caused })[0]
	}
	least := byOutside[len(byOutside)-1].Outside
	if !j.isSlow(rank.Outside, max(j.ranks.meanOutside, j.ranks.usualOutside)) || !j.waitMatters(rank.Outside-least, leastCommonShare) {
		return nil
	}
	if j.isDueToRecorder(rank.Rank, rank.Outside-least) || j.isDueToEnding(rank.Rank, rank.Outside-least) {
		return nil
	}
	for _, work := range slowest {
		if work.SlowestRank == rank.Rank && work.Max-work.Mean >= (rank.Outside-j.ranks.meanOutside)/2 {
			return &work
		}
	}
	outside := model.Place{Name: "the code outside MPI"}
	if calls := j.Communication.Calls; len(calls) > 0 {
		outside.Stream = calls[0].Stream
	}
	return &model.OverRanks{
		Construct: model.Construct{Place: outside},
		Min:       least, Mean: j.ranks.meanOutside, Max: rank.Outside, SlowestRank: rank.Rank, SlowestHost: rank.Host,
	}
}

// isDueToEnding reports whether a rank only seems slow because the job stood still at its end, with that rank in no call.
func (j *judge) isDueToEnding(rank int, late time.Duration) bool {
	i := slices.IndexFunc(j.Communication.Stuck, func(s model.Stuck) bool { return s.Rank == rank && s.Outside })
	if i < 0 {
		return false
	}
	// It may have run on after the others were killed.
	life := func(r model.RankTime) time.Duration { return r.Outside + r.Waiting + r.Transfer + r.Unsplit }
	shortest := slices.MinFunc(j.Communication.Ranks, func(a, b model.RankTime) int { return cmp.Compare(life(a), life(b)) })
	return j.Communication.Stuck[i].For+life(j.ranks.recorded[rank])-life(shortest) >= late/2
}

// polledRank is for ranks that sleep between polls, and so wait outside calls. It returns
// the slow work of the rank that their polls were for.
func (j *judge) polledRank(slowest []model.OverRanks) *model.OverRanks {
	// Such polls are brief, so the noise in any other call would outweigh them.
	var polls delay
	for _, w := range j.Communication.Waits {
		if traits.OfStream(w.Call.Stream).KindNamed(w.Call.Kind).Polls {
			polls.sites = append(polls.sites, site{causes: w.Causes}.without(traits.JoinJob))
		}
	}
	awaited, isKnown := polls.culprit()
	if !isKnown {
		return nil
	}
	for _, work := range slowest {
		if work.SlowestRank == awaited.Rank && j.isSlow(work.Max, work.Mean) && j.waitMatters(work.Max-work.Min, leastCommonShare) {
			return &work
		}
	}
	return nil
}

// slowRank needs no share of the cost for each process: the others wait for the slowest.
// Where that waiting has a finding, this would be the same fault.
func (j *judge) slowRank() {
	if j.Job == nil || j.Job.Slow == nil {
		return
	}
	s := j.Job.Slow
	var reported time.Duration
	for _, f := range j.waitFindings {
		if f.Rank == s.SlowestRank {
			reported += f.cost
		}
	}
	if reported > (s.Max-s.Mean)/unexplainedRatio || j.doubtful[s.Construct] {
		return
	}
	j.add(Imbalance, s.Construct, min(s.Max-s.Mean, j.Window), 0,
		fmt.Sprintf("%s spent %s here, the mean of %d ranks %s and the quickest %s",
			words.RankOn(s.SlowestRank, s.SlowestHost), units.Duration(s.Max), j.Job.Ranks, units.Duration(s.Mean), units.Duration(s.Min)),
		"share the work evenly among the ranks; if it is, look at that node and at how its threads are bound")
	j.last().Rank = new(s.SlowestRank)
	waited := j.lossesWhere(func(l *loss) bool { return isOfRanks(l) && (isWait(l) || j.isUnsplit(l)) })
	j.cover(waited)
	if costOf(waited) < j.last().Cost/2 { // most was in calls that the report leaves out, so when is not known
		j.last().Period = ""
	}
	j.evidence.Functions.NameSlowRank(j.last(), s)
}
