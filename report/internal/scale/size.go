package scale

// How many ranks and threads a run had.

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// leastBusyShare is how busy threads must be to count where no runtime tells of them: all
// together as a share of the first thread's time, and each as a share of the busiest's.
const leastBusyShare = 0.1

func newRun(in Input) *run {
	r := &run{Result: in.Result, name: in.Name, ranksRead: 1}
	if r.Communication != nil {
		r.ranksRead = max(r.ranksRead, r.Communication.Total.Ranks)
	}
	if r.Job != nil {
		r.ranksRead = max(r.ranksRead, r.Job.Ranks)
		r.ranks = r.Job.Size
	}
	byRank := threadsByRank(r.Threads)
	r.ranksRead = max(r.ranksRead, len(byRank)) // ranks that have only samples make no job
	r.ranks = max(r.ranks, r.ranksRead)

	r.threads = cmp.Or(in.Threads, toldThreads(r.Result))
	if r.threads > 0 {
		return r
	}
	if len(byRank) == 0 {
		byRank[0] = r.Threads
	}
	for _, threads := range byRank {
		r.threads = max(r.threads, busyThreads(threads))
	}
	r.isEstimated = r.threads > 1
	return r
}

func threadsByRank(threads []model.Thread) map[int][]model.Thread {
	byRank := make(map[int][]model.Thread)
	for _, t := range threads {
		if t.Rank != nil {
			byRank[*t.Rank] = append(byRank[*t.Rank], t)
		}
	}
	return byRank
}

func kindOf(c model.Construct) traits.Kind { return traits.OfStream(c.Stream).KindNamed(c.Kind) }

// toldThreads returns the width of the widest team, or 0 if there was none.
func toldThreads(r *model.Result) (widest int) {
	if r.Efficiency != nil && r.Efficiency.Threads > 1 {
		return r.Efficiency.Threads
	}
	// Teams of one thread have no efficiency, nor have those whose barriers were not recorded.
	members := make(map[model.Place]uint64)
	for _, s := range r.Spans {
		if kindOf(s.Construct).Role == traits.Member {
			members[s.Place] += s.Count
		}
	}
	for _, s := range r.Spans {
		if kindOf(s.Construct).Role == traits.Region {
			widest = max(widest, int(math.Round(float64(members[s.Place])/float64(s.Count))))
		}
	}
	return widest
}

// busyThreads counts those that the system saw compute. It leaves out helpers, and a first thread that mostly waits for the others.
func busyThreads(threads []model.Thread) int {
	threads = slices.DeleteFunc(slices.Clone(threads), func(t model.Thread) bool { return t.Scheduling == nil || t.Others })
	if len(threads) == 0 {
		return 1
	}
	busy := func(t model.Thread) time.Duration { return t.Scheduling.Running + t.Scheduling.Queued }
	firstIndex := max(0, slices.IndexFunc(threads, func(t model.Thread) bool { return t.TID == uint64(t.PID) }))
	first := threads[firstIndex]
	others := slices.Delete(threads, firstIndex, firstIndex+1)
	var sum, most time.Duration
	for _, t := range others {
		sum += busy(t)
		most = max(most, busy(t))
	}
	if sum <= times(busy(first), leastBusyShare) {
		return 1
	}
	count := 0
	for _, t := range others {
		if busy(t) >= times(most, leastBusyShare) {
			count++
		}
	}
	if worksBeside := first.Scheduling.Blocked < most/2; worksBeside {
		count++
	}
	return count
}
