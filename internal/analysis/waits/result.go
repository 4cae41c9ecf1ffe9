package waits

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
)

// mostCauses is how many are listed for a wait. In a large job, noise makes every rank a cause.
const mostCauses = 1024

var kindNames = [waitKinds]string{lateSender: model.LateSender, lateReceiver: model.LateReceiver, collectiveWait: model.CollectiveWait}

// writer turns totals into the report's lists. Equals are in order of rank, and then of first appearance.
type writer struct {
	*totals
	constructs map[*rows.Row]*model.Construct
}

func (t *totals) result() Result {
	calls := slices.SortedFunc(maps.Values(t.byCall), func(a, b *callSums) int { return cmp.Compare(a.row.Index, b.row.Index) })
	calls = slices.DeleteFunc(calls, func(c *callSums) bool { return c.Count == 0 && c.CallTime == model.CallTime{} })
	if len(calls) == 0 {
		return Result{}
	}
	w := writer{t, make(map[*rows.Row]*model.Construct)}
	c := &model.Communication{
		Matched: t.matched, Collectives: t.collectives, Unmatched: t.unmatched, Startup: t.startup,
		Calls: w.calls(calls), Waits: w.waits(calls), CriticalPath: w.path(), Stuck: []model.Stuck{},
	}
	c.Ranks = w.ranks(calls)
	efficiency, notes := t.lengths.efficiency(len(c.Ranks))
	return Result{Messages: w.messages(), Communication: c, Efficiency: efficiency, Length: time.Duration(t.lengths.actual), Notes: notes}
}

func (w writer) messages() []model.Traffic {
	all := make([]model.Traffic, 0, len(w.traffic))
	for pair, sum := range w.traffic {
		all = append(all, model.Traffic{From: int(pair[0]), To: int(pair[1]), Count: sum.count, Bytes: sum.bytes})
	}
	slices.SortFunc(all, func(a, b model.Traffic) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Count, a.Count), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return all
}

func (w writer) ranks(calls []*callSums) (all []model.RankTime) {
	caused := make(map[*rankSums]time.Duration)
	for _, c := range calls {
		for kind := range waitKinds {
			for id, sum := range c.waits[kind].byCause {
				caused[w.causes.all[id].rank] += sum.waited
			}
		}
	}
	for _, rank := range slices.Sorted(maps.Keys(w.byRank)) {
		sums := w.byRank[rank]
		sums.Caused = caused[sums]
		all = append(all, sums.RankTime)
	}
	return all
}

func (w writer) calls(calls []*callSums) (all []model.CallSite) {
	for _, c := range calls {
		all = append(all, model.CallSite{
			Construct: c.row.Construct(), Count: c.Count, Total: c.Waiting + c.Transfer + c.Unsplit, CallTime: c.CallTime,
			Messages: c.Messages, Tiny: c.Tiny, Sent: c.Sent, Received: c.Received,
		})
	}
	lists.SortBy(all, func(c model.CallSite) time.Duration { return c.Total })
	return all
}

func (w writer) waits(calls []*callSums) []model.Wait {
	all := []model.Wait{}
	for _, c := range calls {
		for kind := range waitKinds {
			if sums := &c.waits[kind]; sums.Waited > 0 {
				all = append(all, w.wait(c.row, kind, sums))
			}
		}
	}
	lists.SortBy(all, func(wait model.Wait) time.Duration { return wait.Waited })
	return all
}

func (w writer) wait(row *rows.Row, kind waitKind, sums *waitSums) model.Wait {
	wait := sums.Wait
	wait.Kind = kindNames[kind]
	wait.Call = row.Construct()
	wait.Ranks = len(sums.byRank)
	for rank, waited := range sums.byRank {
		if waited > wait.Longest || waited == wait.Longest && rank.Rank < wait.LongestRank {
			wait.Longest = waited
			wait.LongestRank = rank.Rank
		}
	}

	ids := slices.DeleteFunc(slices.Collect(maps.Keys(sums.byCause)), func(id causeID) bool { return id == scattered })
	slices.SortFunc(ids, func(a, b causeID) int {
		return cmp.Or(cmp.Compare(sums.byCause[b].waited, sums.byCause[a].waited), compareCauses(w.causes.all[a], w.causes.all[b]))
	})
	wait.Scattered = wait.Waited
	wait.Causes = []model.Cause{}
	for _, id := range lists.First(ids, mostCauses) {
		sum := sums.byCause[id]
		wait.Causes = append(wait.Causes, model.Cause{Doing: w.doing(w.causes.all[id]), Waited: sum.waited, Indirect: sum.indirect})
		wait.Scattered -= sum.waited
	}
	return wait
}

func (w writer) path() []model.PathShare {
	shares := slices.SortedFunc(maps.Keys(w.onPath), func(a, b cause) int {
		return cmp.Or(cmp.Compare(w.onPath[b], w.onPath[a]), compareCauses(a, b))
	})
	all := []model.PathShare{}
	for _, c := range shares {
		all = append(all, model.PathShare{Doing: w.doing(c), Time: w.onPath[c]})
	}
	return all
}

func compareCauses(a, b cause) int {
	return cmp.Or(cmp.Compare(a.rank.Rank, b.rank.Rank), cmp.Compare(a.doing, b.doing))
}

func (w writer) doing(c cause) model.Doing {
	d := w.doings.all[c.doing]
	return model.Doing{Rank: c.rank.Rank, Host: c.rank.Host, In: w.construct(d.in), After: w.construct(d.after), Before: w.construct(d.before)}
}

// construct returns nil for nil.
func (w writer) construct(row *rows.Row) *model.Construct {
	if row != nil && w.constructs[row] == nil {
		w.constructs[row] = new(row.Construct())
	}
	return w.constructs[row]
}
