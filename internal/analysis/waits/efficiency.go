package waits

import (
	"time"

	"github.com/weft/weft/report/model"
)

const (
	// mostUneven is how much more of a job's length one rank's trace may lack than another's.
	mostUneven = 0.1
	// mostUnsplit is the share of the ranks' time that may be unsplit, for serialisation to be told from transfer.
	mostUnsplit = 0.02
)

// lengths are what the efficiencies are ratios of, added up over jobs. Each is at most the next.
type lengths struct {
	meanUseful, mostUseful, ideal, actual float64
	meanUnsplit                           float64
	// uneven is the most by which the unseen times of two ranks differ.
	uneven time.Duration
}

// add takes a job and the length of its critical path. That starts where a rank has joined, so
// the job is not charged for ranks that joined at different times.
func (l *lengths) add(ranks []*rank, path time.Duration) {
	var mostUseful, ideal, mostUnseen time.Duration
	leastUnseen := ranks[0].final.unseen
	for _, r := range ranks {
		l.meanUseful += float64(r.final.useful) / float64(len(ranks))
		l.meanUnsplit += float64(r.final.unsplit) / float64(len(ranks))
		mostUseful = max(mostUseful, r.final.useful)
		ideal = max(ideal, r.final.ideal)
		leastUnseen = min(leastUnseen, r.final.unseen)
		mostUnseen = max(mostUnseen, r.final.unseen)
	}
	l.mostUseful += float64(mostUseful)
	l.ideal += float64(ideal)
	l.actual += float64(max(path, ideal))
	l.uneven += mostUnseen - leastUnseen
}

// efficiency returns nil if there was no time to judge, or if the ranks cannot be compared.
func (l *lengths) efficiency(ranks int) (_ *model.RankEfficiency, notes []string) {
	if l.mostUseful == 0 {
		return nil, nil
	}
	if float64(l.uneven) > mostUneven*l.actual {
		return nil, []string{"the ranks' traces have pauses or gaps of different lengths, so the efficiency across ranks is left out"}
	}
	mean := min(l.meanUseful, l.mostUseful) // which only rounding can pass
	return &model.RankEfficiency{
		Ranks: ranks, Parallel: mean / l.actual, LoadBalance: mean / l.mostUseful,
		Serialisation: l.mostUseful / l.ideal, Transfer: l.ideal / l.actual, Unsplit: l.meanUnsplit > mostUnsplit*l.actual,
	}, nil
}
