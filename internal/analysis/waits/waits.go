// Package waits replays the message logs of a job's processes together. It finds who waited for whom,
// the root causes of that, the critical path, and the efficiencies.
//
// A receive or a probe waits until the send begins, and a blocked send until the receive is posted. In a collective, a rank
// waits for the last to enter of those it needs: all in a barrier or an all-to-all, the root in a broadcast or a scatter,
// all on the root of a reduce or a gather, and those ahead of it or its sources in a scan or a neighbour collective.
// The rest of a call is transfer. In the ideal replay, transfers and unsplit time take no time, and all ranks start at once.
//
// A job takes two passes, and neither keeps anything in memory for each message:
//
//  1. Matching pairs ends and groups entries. Each dependence that it finds becomes an edge, from the
//     begin of one rank's call to an episode of another's.
//  2. The replay takes the edges in order of time. It advances a rank through its steps only when an
//     edge needs that. So when an edge leaves a rank, all that has kept that rank is already known.
package waits

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/report/model"
)

// Summary is the logs of some processes. The zero value has none.
type Summary struct{ logs []*msglog.Log }

// Of returns the summary of one log, which may be nil.
func Of(log *msglog.Log) Summary {
	if log == nil {
		return Summary{}
	}
	return Summary{[]*msglog.Log{log}}
}

// Merge adds another summary, whose rows have been merged.
func (s *Summary) Merge(other Summary, merged rows.Mapping) {
	for _, theirs := range other.logs {
		log := *theirs
		log.Sites = slices.Clone(log.Sites)
		for i := range log.Sites {
			log.Sites[i].Row = merged.Of(log.Sites[i].Row)
		}
		s.logs = append(s.logs, &log)
	}
}

// Result is empty if the selection has no call.
type Result struct {
	Messages []model.Traffic
	// Communication lacks Stuck.
	Communication *model.Communication
	// Efficiency is also nil if the ranks' traces are not of the same stretch.
	Efficiency *model.RankEfficiency
	// Length is the time that Efficiency is about, added up over the jobs.
	Length time.Duration
	Notes  []string
}

// Tests lower these, so that their few messages spill.
var (
	itemsInMemory = 1 << 13 // about a megabyte for each sorter
	bytesInMemory = spill.DefaultMemory
)

// Result replays the logs, which were written to a store. It does not change the summary.
// Unless drawn is nil, it is given the messages, the waits and the critical path.
func (s *Summary) Result(store *spill.Store, drawn *timeline.Exchanges) Result {
	if len(s.logs) == 0 {
		return Result{}
	}
	sums := newTotals()
	sums.drawn, sums.drawnDoings = drawn, make(map[causeID]*model.Doing)
	err := store.Err()
	for _, j := range splitIntoJobs(s.logs) {
		if err == nil {
			err = cmp.Or(analyse(j, sums), store.Err())
		}
	}
	if err != nil {
		return Result{Notes: []string{"messages were not matched, so nothing is said of them or of waiting: " + err.Error()}}
	}
	return sums.result()
}

func analyse(j *job, sums *totals) error {
	limits := sorted.Limits{Store: spill.New(bytesInMemory), Items: itemsInMemory}
	defer limits.Store.Close()

	all := edges{sorted.NewSorter[edge](limits)}
	matchMessages(j, all, sums, limits)
	matchCollectives(j, all, sums, limits)
	all.Sort()
	if limits.Store.Err() == nil {
		newReplay(j, sums, limits).run(all)
	}
	return limits.Store.Err()
}
