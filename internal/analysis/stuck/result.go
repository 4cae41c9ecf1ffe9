package stuck

import (
	"slices"
	"time"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
)

const (
	// Ranks that are merely exchanging messages do not wait for each other this long.
	leastDeadlock = 200 * time.Millisecond
	// A job hung if no rank had begun or ended a call for this long.
	leastHang = time.Second
)

// Result returns nil and an empty list unless some rank was in a call when the job ended.
func (s *Summary) Result(trace recording.Summary) (*model.Ending, []model.Stuck) {
	j := newJob(s)
	j.lacksEnd = !trace.Complete || trace.Unfinished
	end, hasCalls := j.end()
	if s.isCut || !hasCalls {
		return nil, []model.Stuck{}
	}
	entries, cycle := j.list(end)
	ending := &model.Ending{Kind: model.Interrupted, Still: max(0, end-j.lastMove())}
	aborter := slices.IndexFunc(j.numbers, func(number int32) bool { return j.byNumber[number].hasAborted })
	switch {
	case cycle != nil: // whatever the traces lack could not have freed those ranks
		ending.Kind = model.Deadlock
		ending.Cycle = cycle
	case aborter >= 0:
		ending.Kind = model.Aborted
		ending.Rank = new(int(j.numbers[aborter]))
	case j.lacksEnd && slices.ContainsFunc(entries, isLongCall):
		ending.Kind = model.CutShort
	case j.lacksEnd:
		return nil, []model.Stuck{}
	case ending.Still >= leastHang && wasKilled(trace.Exit):
		ending.Kind = model.Hang
	}
	return ending, entries
}

func isLongCall(s model.Stuck) bool { return !s.Outside && s.For >= leastDeadlock }

// endOf returns when a rank's state is taken, given the end of the job.
func (j *job) endOf(r *rank, end time.Duration) time.Duration {
	switch {
	case !j.lacksEnd:
		return end
	case len(r.calls) > 0:
		return r.calls[0].end
	default:
		return r.seenUntil
	}
}

// end returns when the first rank that was in a call ended.
func (j *job) end() (end time.Duration, hasCalls bool) {
	for _, r := range j.byNumber {
		for _, c := range r.calls {
			if !hasCalls || c.end < end {
				end = c.end
			}
			hasCalls = true
		}
	}
	return end, hasCalls
}

// lastMove returns when any rank last began or ended a call.
func (j *job) lastMove() (last time.Duration) {
	for _, r := range j.byNumber {
		last = max(last, r.lastReturn)
		for _, c := range r.calls {
			last = max(last, c.begin)
		}
	}
	return last
}

// wasKilled reports whether a command was ended from outside, as far as its exit tells. Launchers, shells
// and timeout pass a signal on as a status. After SIGKILL to a whole job, there is no exit.
func wasKilled(exit *recording.Exit) bool {
	const hangUp, interrupt, kill, alarm, terminate, cpuLimit = 1, 2, 9, 14, 15, 24
	const timedOut, signalled = 124, 128
	if exit == nil || exit.Status == timedOut {
		return true
	}
	return slices.Contains([]int{hangUp, interrupt, kill, alarm, terminate, cpuLimit}, exit.Status-signalled)
}

// list returns the entries of the report, and a cycle or nil.
func (j *job) list(end time.Duration) (entries []model.Stuck, cycle []int) {
	blockersOf, graph := j.trace(end)
	isAwaited := make(map[int32]bool)
	for on := range graph.ofBlockers {
		for _, number := range on.ranks {
			isAwaited[number] = true
		}
	}
	for _, number := range j.numbers {
		r := j.byNumber[number]
		end := j.endOf(r, end)
		if len(r.calls) == 0 && (!r.hasLeft || isAwaited[number]) {
			entries = append(entries, model.Stuck{Rank: int(number), Host: r.host, Call: r.lastCall, For: max(0, end-r.lastReturn), Outside: true})
		}
		for i := range r.calls {
			c := &r.calls[i]
			on := blockersOf[c]
			entry := model.Stuck{
				Rank: int(number), Host: r.host, Call: c.Construct, For: c.end - c.begin,
				WaitingFor: on.waitingFor, Detail: on.detail, InCycle: r.isStillIn(c, end) && graph.isInCycle(number, on),
			}
			if entry.InCycle && cycle == nil {
				cycle = graph.cycleFrom(number)
			}
			entries = append(entries, entry)
		}
	}
	return entries, cycle
}

// isStillIn reports whether a rank had long been in a call, and made no other, when the job ended.
func (r *rank) isStillIn(c *call, end time.Duration) bool {
	return !c.mayWork && end-max(c.begin, r.lastReturn) >= leastDeadlock
}

// trace finds whom each call was waiting for. The graph has only the ranks that stood still.
func (j *job) trace(end time.Duration) (map[*call]*blockers, *waitGraph) {
	blockersOf, graph := make(map[*call]*blockers), newWaitGraph()
	for _, number := range j.numbers {
		r := j.byNumber[number]
		for i := range r.calls {
			c := &r.calls[i]
			on := j.blockersOf(r, c)
			blockersOf[c] = on
			if r.isStillIn(c, j.endOf(r, end)) && !on.mayBeServed {
				graph.add(number, on)
			}
		}
	}
	graph.solve()
	return blockersOf, graph
}
