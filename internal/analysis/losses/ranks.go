package losses

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// Ranks is what the ranks of a job lost in calls that pass messages.
type Ranks struct {
	// Efficiency leaves out waits for a CPU. If it is nil, the rest is not used.
	Efficiency *model.RankEfficiency
	// Length is that of the job, from joining it to leaving it.
	Length        time.Duration
	Communication *model.Communication
	// Calls has the row of each call.
	Calls map[model.Construct]*rows.Row
}

// entries returns what the mean rank lost.
func (r *Ranks) entries() (all []Entry) {
	ranks := time.Duration(r.Efficiency.Ranks)
	for _, w := range r.Communication.Waits {
		if row := r.Calls[w.Call]; row.Class.Role != traits.JoinJob {
			all = append(all, Entry{Cause: w.Kind, Row: row, Cost: w.Waited / ranks, When: whenIn(row, w.Worst, w.Longest)})
		}
	}
	for _, call := range r.Communication.Calls {
		if row := r.Calls[call.Construct]; row.Class.Role == traits.Communication {
			all = append(all, Entry{Cause: model.LossTransfer, Row: row, Cost: (call.Transfer + call.Unsplit) / ranks, When: whenIn(row, 0, 0)})
		}
	}
	return all
}

// whenIn takes the longest of some losses to have been in the slowest call. What follows the program's last work is not one-time work.
func whenIn(call *rows.Row, longest, total time.Duration) When {
	if call.Class.Role == traits.LeaveJob {
		return When{}
	}
	_, last := call.Extent()
	return When{total: total, longest: longest, longestEnd: call.Slowest.Begin + call.Max(), lastEnd: last}
}
