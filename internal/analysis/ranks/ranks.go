// Package ranks compares the ranks of a job. It keeps a number for each construct that a rank ran.
package ranks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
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
	row *rows.Row
	// outside is time less the library calls inside its spans, and own is that less their waits for a CPU.
	time, outside, own time.Duration
}

// Of returns the summary of one process, given how much of its threads' busy time was unplaced waits for a CPU.
func Of(table *spans.Table, unplaced cores.Share) *Summary {
	if _, hasSpans := table.Life(); !hasSpans || !table.Process.Ranked {
		return new(Summary)
	}
	p := process{Process: table.Process}
	for _, row := range table.Rows.All {
		if row.Selected && row.Count > 0 && row.Class.Activity != stream.Background {
			whole := table.KnownTotal(row)
			own := max(0, whole-row.InCalls()-row.Delay())
			p.totals = append(p.totals, total{row, whole, max(0, whole-row.InCalls()), own - series.Part(own, unplaced.Likely, unplaced.Busy)})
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

// Result returns a job that is nil unless there are ranks, and has no slow one. chosen, unless it
// is nil, says which were to be read. It lists at most so many constructs, or all for 0.
func (s *Summary) Result(set *rows.Set, chosen []recording.RankRange, most int) (*model.Job, *Comparison) {
	if len(s.processes) == 0 {
		return nil, new(Comparison)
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

	c := newComparison(set, len(present), byRank[present[0]][0].Process)
	for _, rank := range present {
		c.addRank(byRank[rank])
	}
	compared := c.rowsRun()
	for _, row := range lists.Largest(compared, most, c.whole.excess) {
		job.Spans = append(job.Spans, c.whole.result(row))
	}
	job.SpansLeftOut = len(compared) - len(job.Spans)
	return job, c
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
