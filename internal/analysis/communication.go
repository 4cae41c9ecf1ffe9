package analysis

import (
	"time"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// totalOf adds up what --top may leave out of the lists.
func totalOf(c *model.Communication) model.JobTime {
	total := model.JobTime{Ranks: len(c.Ranks)}
	for _, r := range c.Ranks {
		total.Outside += r.Outside
		total.Waiting += r.Waiting
		total.Transfer += r.Transfer
		total.Unsplit += r.Unsplit
		total.Files += r.Files
		total.Setup += r.Setup
	}
	for _, share := range c.CriticalPath {
		total.CriticalPath += share.Time
	}
	return total
}

// notesOfPauses says how much of the job the figures of its calls leave out.
func (s *Summary) notesOfPauses(ranks int) []string {
	var paused time.Duration
	for _, row := range s.Rows.All {
		if row.Class.Role == traits.Paused && row.Class.Background {
			paused += row.Total
		}
	}
	if paused == 0 {
		return nil
	}
	mean := units.Duration(paused / time.Duration(max(ranks, 1)))
	return []string{"the recording of MPI was paused for " + mean + " of the mean rank's time, which its figures leave out"}
}

func (s *Summary) stallsByRank() map[int]time.Duration {
	stalls := make(map[int]time.Duration)
	for _, p := range s.processes {
		if p.Ranked {
			stalls[p.Rank] += p.stalled
		}
	}
	return stalls
}
