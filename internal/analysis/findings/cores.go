package findings

import (
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/report/model"
)

const (
	// Averages can make a job seem to want a little more than it has. So this share of its waits must be its own doing.
	leastOwnShare = 0.2
	// Waits that were not are worth a note from this share of the window.
	leastNotedShare = 0.1
	// The delays of ranks add up if they take turns, but hardly to more than so many times the worst.
	mostTurns = 2
	// Waits are not taken out of other costs exactly. So one part in so many stays in the time that those are shares of.
	doubtRatio = 10
	// A team that is bound to fewer CPUs than it has threads need cost only this.
	leastOfBinding = time.Millisecond
)

// delayOf returns how much later waits for a CPU made a process. Inside a call, they delay it only once it need not wait for others.
func delayOf(p *cores.Process, rank model.RankTime) time.Duration {
	return p.Lost + min(p.QueuedInCalls, rank.Transfer+rank.Unsplit)
}

func (j *judge) delayOf(p *cores.Process) time.Duration {
	if !p.Ranked {
		return p.Lost
	}
	return delayOf(p, j.ranks.byNumber[p.Rank])
}

// lostToCPUs returns the wall time that a CPU for each thread would save.
func (j *judge) lostToCPUs() time.Duration {
	job := j.evidence.Cores
	lost := job.Wall(j.delayOf)
	if j.ranks.count < 2 {
		return min(lost, j.Window)
	}
	var all, mostOutside time.Duration
	for _, p := range job.Processes {
		all += j.delayOf(p)
	}
	for _, r := range j.ranks.all {
		mostOutside = max(mostOutside, r.Outside)
	}
	meanLength := j.ranks.total / time.Duration(j.ranks.count)
	return max(0, min(all, mostTurns*lost, meanLength-mostOutside, j.Window))
}

// worstCrowd returns the one that delayed the most, or nil, and the share of all delays that the job brought on itself.
func (j *judge) worstCrowd() (worst *cores.Crowd, own float64) {
	job := j.evidence.Cores
	byCrowd := make(map[*cores.Crowd]float64)
	var all float64
	for _, p := range job.Processes {
		delay, c := float64(j.delayOf(p)), job.Crowds[p]
		all += delay
		own += delay * c.Own()
		byCrowd[c] += delay * c.Own()
		if byCrowd[c] > byCrowd[worst] {
			worst = c
		}
	}
	return worst, own / max(all, 1)
}

// lostToCrowd returns the worst, or nil, and what the job's own crowds cost.
func (j *judge) lostToCrowd() (*cores.Crowd, time.Duration) {
	crowd, own := j.worstCrowd()
	if own < leastOwnShare {
		return nil, 0
	}
	return crowd, time.Duration(own * float64(j.lost))
}

// CrowdedShare returns the share of its waits for a CPU that a job or its quota brought about.
func CrowdedShare(r *model.Result, e Evidence) float64 {
	j := newJudge(r, e)
	return ratio(j.lostToOwnThreads(), j.lost)
}

func (j *judge) lostToOwnThreads() time.Duration {
	_, ofCrowd := j.lostToCrowd()
	return min(ofCrowd+j.lostToQuota(), j.lost)
}

func (j *judge) oversubscription() {
	job := j.evidence.Cores
	if len(job.Processes) == 0 || j.isNarrowed() {
		return
	}
	crowd, ofCrowd := j.lostToCrowd()
	ofQuota := j.lostToQuota()
	crowded := j.lossesOf(model.LossCrowding)
	switch {
	case j.lossMatters(ofQuota, leastCost) && ofQuota >= ofCrowd/2:
		j.addQuota(job.Quota, j.asInLedger(ofQuota, model.LossCrowding))
		j.cover(crowded)
	case crowd != nil && j.lossMatters(ofCrowd, leastCostOf(crowd)):
		j.addCrowd(crowd, j.asInLedger(ofCrowd, model.LossCrowding))
		j.cover(crowded)
	}
	rest := j.lost - ofCrowd - ofQuota
	for _, l := range j.losses {
		rest -= l.Queued
	}
	if rest >= leastWait && j.isShareOfActive(rest, leastNotedShare) {
		j.Displaced = j.asInLedger(rest, model.LossDisplaced)
	}
}

// asInLedger returns the ledger's figure for some waits for a CPU, unless most of those were in threads or times that it does not cover.
func (j *judge) asInLedger(estimate time.Duration, cause string) time.Duration {
	if cost := costOf(j.lossesOf(cause)); cost >= estimate/2 {
		return cost
	}
	return estimate
}

// lostToQuota allows for a kernel that does not count being throttled as waiting for a CPU.
func (j *judge) lostToQuota() time.Duration {
	q := j.evidence.Cores.Quota
	if q == nil {
		return 0
	}
	least := q.Throttled / time.Duration(max(q.Threads, q.MostAtOnce))
	return min(max(min(j.lost, q.Throttled), least), j.Window)
}

// leastCostOf lets a short run do where the widths of a team and of its binding leave no doubt.
func leastCostOf(c *cores.Crowd) time.Duration {
	if c.HasTeamTooWide && c.IsBound() {
		return leastOfBinding
	}
	return leastCost
}

// lossMatters asks more of a job of several ranks, as the findings of waits do.
func (j *judge) lossMatters(cost, least time.Duration) bool {
	if j.ranks.count > 1 {
		least = leastWait
	}
	return cost >= least && j.isShareOfActive(cost, leastCommonShare)
}

func (j *judge) isShareOfActive(cost time.Duration, share float64) bool {
	return float64(cost) >= share*float64(j.evidence.Active)
}

func (j *judge) isNarrowed() bool { return len(j.Selection.Streams)+len(j.Selection.Names) > 0 }

// delayedPlace returns the region that lost most of the time, or else a place with a name.
func (j *judge) delayedPlace(name string) model.Construct {
	job := j.evidence.Cores
	byRegion := make(map[model.Place]time.Duration)
	var all time.Duration
	var worst model.Place
	for _, p := range job.Processes {
		all += j.delayOf(p)
		byRegion[p.Region] += p.InRegion
		if byRegion[p.Region] > byRegion[worst] {
			worst = p.Region
		}
	}
	if byRegion[worst] > all/2 {
		return model.Construct{Place: worst}
	}
	return model.Construct{Place: model.Place{Stream: job.Stream, Name: name}}
}

// unplacedIn returns for how long a thread may have waited for a CPU in the slowest span of a series, without its length knowing.
func (j *judge) unplacedIn(s series) time.Duration {
	for _, p := range j.evidence.Cores.Processes {
		if p.Process == s.Slowest.Process {
			return p.UnplacedAround(s.Slowest.Begin, s.Slowest.Begin+max(s.Max(), s.row.Max()))
		}
	}
	return 0
}
