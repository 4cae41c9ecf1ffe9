package findings

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/report/model"
)

// WithoutQueued returns the efficiency that the ranks would have had with a CPU for each thread, and the share
// of the job's length that this leaves. Without an efficiency, or the scheduling of a rank, it returns what was measured and nil.
func WithoutQueued(r *model.Result, e Evidence, measured *model.RankEfficiency) (_ *model.RankEfficiency, scheduling *float64) {
	isRanked := func(p *cores.Process) bool { return p.Ranked }
	if measured == nil || !slices.ContainsFunc(e.Cores.Processes, isRanked) {
		return measured, nil
	}
	j := newJudge(r, e)
	var most, mostRecorded time.Duration
	for _, rank := range j.ranks.all {
		most = max(most, rank.Outside)
		mostRecorded = max(mostRecorded, j.ranks.recorded[rank.Rank].Outside)
	}
	if most == 0 {
		return measured, nil
	}
	meanRecorded := r.Communication.Total.Outside / time.Duration(j.ranks.count)
	leftOfMean, leftOfMost := ratio(j.ranks.meanOutside, meanRecorded), ratio(most, mostRecorded)
	communication := measured.Serialisation * measured.Transfer
	// The job is no shorter than the busiest rank's own work.
	left := max(1-ratio(j.lost, meanRecorded)*measured.Parallel, communication*leftOfMost)

	own := *measured
	own.LoadBalance = min(1, measured.LoadBalance*leftOfMean/leftOfMost)
	if 0 < communication && communication < 1 { // which of the two the waits fell in is not known
		power := max(0, math.Log(communication*leftOfMost/left)/math.Log(communication))
		own.Serialisation = math.Pow(measured.Serialisation, power)
		own.Transfer = math.Pow(measured.Transfer, power)
	}
	own.Parallel = own.LoadBalance * own.Serialisation * own.Transfer
	return &own, &left
}

func ratio(part, whole time.Duration) float64 { return float64(part) / float64(max(whole, 1)) }
