package ranks

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Comparison sums up each row over the ranks. The zero value has none.
type Comparison struct {
	rows []*rows.Row
	// outside leaves out the time in library calls, and own also waits for a CPU.
	whole, outside, own sums
}

type sums struct {
	byRow  []overRanks
	ranks  int
	lowest *stream.Process
}

// overRanks sums up the ranks that ran a row.
type overRanks struct {
	min, max, sum time.Duration
	slowest       *stream.Process
	ranks         int
}

func newComparison(set *rows.Set, ranks int, lowest *stream.Process) *Comparison {
	empty := func() sums { return sums{make([]overRanks, len(set.All)), ranks, lowest} }
	return &Comparison{set.All, empty(), empty(), empty()}
}

// addRank takes the processes of one rank. Ranks come in order.
func (c *Comparison) addRank(processes []process) {
	totals := processes[0].totals
	if len(processes) > 1 {
		totals = addUp(processes)
	}
	for _, t := range totals {
		c.whole.byRow[t.row.Index].add(t.time, processes[0].Process)
		c.outside.byRow[t.row.Index].add(t.outside, processes[0].Process)
		c.own.byRow[t.row.Index].add(t.own, processes[0].Process)
	}
}

func addUp(processes []process) (sums []total) {
	byRow := make(map[*rows.Row]total)
	for _, p := range processes {
		for _, t := range p.totals {
			sum := byRow[t.row]
			byRow[t.row] = total{t.row, sum.time + t.time, sum.outside + t.outside, sum.own + t.own}
		}
	}
	for _, sum := range byRow {
		sums = append(sums, sum)
	}
	return sums
}

func (o *overRanks) add(spent time.Duration, by *stream.Process) {
	if o.ranks == 0 || spent < o.min {
		o.min = spent
	}
	if spent > o.max {
		o.max, o.slowest = spent, by
	}
	o.sum += spent
	o.ranks++
}

func (c *Comparison) rowsRun() []*rows.Row {
	return slices.DeleteFunc(slices.Clone(c.rows), func(row *rows.Row) bool { return c.whole.byRow[row.Index].ranks == 0 })
}

// SlowestWork returns, for each rank that is the slowest in some work, that in which it is furthest
// above the mean. The furthest comes first. Time in library calls and waits for a CPU are left out.
func (c *Comparison) SlowestWork() (slowest []model.OverRanks) {
	if c.whole.ranks < 2 {
		return nil
	}
	var worst []*rows.Row
	places := make(map[*stream.Process]int) // in worst
	for _, row := range c.rowsRun() {
		isWork := row.Class.MeasuresWall() && !row.BeneathKernel
		rank := c.own.byRow[row.Index].slowest
		switch place, exists := places[rank]; {
		case !isWork:
		case !exists:
			places[rank] = len(worst)
			worst = append(worst, row)
		case c.own.excess(row) > c.own.excess(worst[place]):
			worst[place] = row
		}
	}
	lists.SortBy(worst, c.own.excess)
	for _, row := range worst {
		slowest = append(slowest, c.own.result(row))
	}
	return slowest
}

// AsRecorded puts the waits for a CPU back into some work, unless they make another rank the slowest there. It takes nil.
func (c *Comparison) AsRecorded(work *model.OverRanks) *model.OverRanks {
	if work == nil {
		return nil
	}
	for _, row := range c.rowsRun() {
		if recorded := c.outside.result(row); recorded.Construct == work.Construct && recorded.SlowestRank == work.SlowestRank {
			return &recorded
		}
	}
	return work
}

// Most returns the most time that one rank spent in a row, or 0 if there are no ranks.
func (c *Comparison) Most(row *rows.Row) time.Duration {
	if c.whole.ranks == 0 {
		return 0
	}
	return c.whole.byRow[row.Index].max
}

func (s *sums) mean(row *rows.Row) time.Duration {
	return s.byRow[row.Index].sum / time.Duration(s.ranks)
}

func (s *sums) excess(row *rows.Row) time.Duration { return s.byRow[row.Index].max - s.mean(row) }

func (s *sums) result(row *rows.Row) model.OverRanks {
	o := s.byRow[row.Index]
	if o.ranks < s.ranks {
		o.min = 0
	}
	if o.slowest == nil {
		o.slowest = s.lowest
	}
	return model.OverRanks{
		Construct: row.Construct(), Min: o.min, Mean: s.mean(row), Max: o.max, SlowestRank: o.slowest.Rank, SlowestHost: o.slowest.Host,
	}
}
