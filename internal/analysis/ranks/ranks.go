// Package ranks compares the ranks of a job. It keeps a number for each construct that a rank ran.
package ranks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Summary is the totals of the processes that have ranks. The zero value has none.
type Summary struct{ processes []process }

type process struct {
	*stream.Process
	totals []total
}

type total struct {
	row  *rows.Row
	time time.Duration
}

// Of returns the summary of one process.
func Of(table *spans.Table) *Summary {
	if _, hasSpans := table.Life(); !hasSpans || !table.Process.Ranked {
		return new(Summary)
	}
	p := process{Process: table.Process}
	for _, row := range table.Rows.All {
		if row.Selected && row.Count > 0 && row.Class.Activity != stream.Background {
			p.totals = append(p.totals, total{row, table.KnownTotal(row)})
		}
	}
	return &Summary{[]process{p}}
}

// Merge adds another summary, whose rows have been merged.
func (s *Summary) Merge(other *Summary, merged rows.Mapping) {
	for _, p := range other.processes {
		p.totals = slices.Clone(p.totals)
		for i := range p.totals {
			p.totals[i].row = merged.Of(p.totals[i].row)
		}
		s.processes = append(s.processes, p)
	}
}

// Result returns nil unless there are ranks. chosen, unless it is nil, says which were to
// be read. It lists at most so many constructs, or all for 0.
func (s *Summary) Result(set *rows.Set, chosen []recording.RankRange, most int) *model.Job {
	if len(s.processes) == 0 {
		return nil
	}
	byRank := make(map[int][]process)
	job := &model.Job{Spans: []model.OverRanks{}}
	for _, p := range s.processes {
		byRank[p.Rank] = append(byRank[p.Rank], p)
		job.Size = max(job.Size, p.Ranks)
	}
	present := slices.Sorted(maps.Keys(byRank))
	job.Ranks = len(present)
	job.Missing = missing(present, max(job.Size, slices.Max(present)+1), chosen)

	c := comparison{byRow: make([]overRanks, len(set.All)), ranks: len(present), lowest: byRank[present[0]][0].Process}
	for _, rank := range present {
		c.addRank(byRank[rank])
	}
	compared := slices.DeleteFunc(slices.Clone(set.All), func(row *rows.Row) bool { return c.byRow[row.Index].ranks == 0 })
	for _, row := range lists.Largest(compared, most, c.excess) {
		job.Spans = append(job.Spans, c.result(row))
	}
	job.SpansLeftOut = len(compared) - len(job.Spans)
	if work := slices.DeleteFunc(compared, func(row *rows.Row) bool { return !isWork(row) }); len(work) > 0 && job.Ranks > 1 {
		job.Slow = new(c.result(lists.Largest(work, 1, c.excess)[0]))
	}
	return job
}

// isWork reports whether a row's total is wall time in which a rank worked. weft does not
// see MPI, so a rank that waits for another does so in its initial task.
func isWork(row *rows.Row) bool { return row.Class.MeasuresWall() && !row.BeneathKernel }

type comparison struct {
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

// addRank takes the processes of one rank. Ranks come in order.
func (c *comparison) addRank(processes []process) {
	totals := processes[0].totals
	if len(processes) > 1 {
		totals = addUp(processes)
	}
	for _, t := range totals {
		o := &c.byRow[t.row.Index]
		if o.ranks == 0 || t.time < o.min {
			o.min = t.time
		}
		if t.time > o.max {
			o.max, o.slowest = t.time, processes[0].Process
		}
		o.sum += t.time
		o.ranks++
	}
}

func addUp(processes []process) (sums []total) {
	byRow := make(map[*rows.Row]time.Duration)
	for _, p := range processes {
		for _, t := range p.totals {
			byRow[t.row] += t.time
		}
	}
	for row, time := range byRow {
		sums = append(sums, total{row, time})
	}
	return sums
}

func (c *comparison) mean(row *rows.Row) time.Duration {
	return c.byRow[row.Index].sum / time.Duration(c.ranks)
}

func (c *comparison) excess(row *rows.Row) time.Duration { return c.byRow[row.Index].max - c.mean(row) }

func (c *comparison) result(row *rows.Row) model.OverRanks {
	o := c.byRow[row.Index]
	if o.ranks < c.ranks {
		o.min = 0
	}
	if o.slowest == nil {
		o.slowest = c.lowest
	}
	return model.OverRanks{
		Construct: row.Construct(), Min: o.min, Mean: c.mean(row), Max: o.max, SlowestRank: o.slowest.Rank, SlowestHost: o.slowest.Host,
	}
}

// missing returns the chosen ranks below size that are not present, as in "2, 5-7".
func missing(present []int, size int, chosen []recording.RankRange) string {
	if chosen == nil {
		chosen = []recording.RankRange{{First: 0, Last: size - 1}}
	}
	var gaps []string
	present = append(slices.Clip(present), size)
	for _, wanted := range chosen {
		end := min(wanted.Last+1, size)
		for first := wanted.First; first < end; {
			i, _ := slices.BinarySearch(present, first)
			last := min(present[i], end) - 1
			if last == first {
				gaps = append(gaps, fmt.Sprint(first))
			} else if last > first {
				gaps = append(gaps, fmt.Sprint(first, "-", last))
			}
			first = last + 2 // past the rank that is present
		}
	}
	return strings.Join(gaps, ", ")
}
