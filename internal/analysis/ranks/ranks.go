// Package ranks compares the ranks of a job. It keeps a number for each rank and construct.
package ranks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Ranks is not safe for concurrent use.
type Ranks struct {
	table  *spans.Table
	ranks  map[int]*rank
	recent *rank
}

type rank struct {
	*stream.Process // its first
	// totals are by the index of the row. Most rows of a job are on every rank.
	totals []time.Duration
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table) *Ranks { return &Ranks{table: table, ranks: make(map[int]*rank)} }

// End takes a span of a process that has a rank.
func (r *Ranks) End(s *spans.Span) {
	if p := s.Track.Process; r.recent == nil || r.recent.Rank != p.Rank {
		if r.ranks[p.Rank] == nil {
			r.ranks[p.Rank] = &rank{Process: p}
		}
		r.recent = r.ranks[p.Rank]
	}
	totals, row := r.recent.totals, s.Point.Row.Index
	if row >= len(totals) {
		totals = append(totals, make([]time.Duration, row+1-len(totals))...)
	}
	totals[row] += max(0, r.table.Now-s.Begin)
	r.recent.totals = totals
}

// Result returns nil unless there are ranks. chosen, unless it is nil, says which were to be read.
func (r *Ranks) Result(chosen []recording.RankRange) *model.Job {
	if len(r.ranks) == 0 {
		return nil
	}
	job := &model.Job{Ranks: len(r.ranks), Spans: []model.OverRanks{}}
	ranks := slices.SortedFunc(maps.Values(r.ranks), func(a, b *rank) int { return cmp.Compare(a.Rank, b.Rank) })
	for _, k := range ranks {
		job.Size = max(job.Size, k.Ranks)
	}
	job.Missing = r.missing(max(job.Size, ranks[len(ranks)-1].Rank+1), chosen)
	for _, row := range r.table.Rows {
		if row.Selected && row.Count > 0 && row.Origin.Activity != stream.Background {
			s := compare(row, ranks)
			job.Spans = append(job.Spans, s)
			if len(ranks) > 1 && isWork(row) && (job.Slow == nil || s.Max-s.Mean > job.Slow.Max-job.Slow.Mean) {
				job.Slow = &s
			}
		}
	}
	lists.SortBy(job.Spans, func(s model.OverRanks) time.Duration { return s.Max - s.Mean })
	return job
}

// isWork reports whether a row's total is wall time in which a rank worked. weft does not
// see MPI, so a rank that waits for another does so in its initial task.
func isWork(row *spans.Row) bool {
	if row.Stream == ompt.Stream {
		return !row.Inner && (row.Origin.Kind == ompt.Parallel || row.Origin.Kind == ompt.Target)
	}
	return row.Origin.Activity == stream.Active
}

func compare(row *spans.Row, ranks []*rank) model.OverRanks {
	s := model.OverRanks{Construct: row.Construct, Max: -1}
	var sum time.Duration
	for i, k := range ranks {
		var total time.Duration
		if row.Index < len(k.totals) {
			total = k.totals[row.Index]
		}
		if i == 0 || total < s.Min {
			s.Min = total
		}
		if sum += total; total > s.Max {
			s.Max, s.SlowestRank, s.SlowestHost = total, k.Rank, k.Host
		}
	}
	s.Mean = sum / time.Duration(len(ranks))
	return s
}

// missing returns the ranks below size that have no span, as in "2, 5-7".
func (r *Ranks) missing(size int, chosen []recording.RankRange) string {
	if chosen == nil {
		chosen = []recording.RankRange{{First: 0, Last: size - 1}}
	}
	var ranges []string
	present := append(slices.Sorted(maps.Keys(r.ranks)), size)
	for _, wanted := range chosen {
		for first, end := wanted.First, min(wanted.Last+1, size); first < end; {
			i, _ := slices.BinarySearch(present, first)
			last := min(present[i], end) - 1
			if last == first {
				ranges = append(ranges, fmt.Sprint(first))
			} else if last > first {
				ranges = append(ranges, fmt.Sprint(first, "-", last))
			}
			first = last + 2
		}
	}
	return strings.Join(ranges, ", ")
}
