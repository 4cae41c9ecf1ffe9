package analysis

// What differs in a report whose rows are split or narrowed by attributes, or split by the names that spans ended with.

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/report/model"
)

// answerQuery replaces the spans of a report, and its trees if there are conditions. It does nothing to another report.
func (s *Summary) answerQuery(r *model.Result, keep int) {
	query := s.options.Query
	if !query.IsAsked() && !s.requests.IsAmended() {
		return
	}
	r.By, r.Where = query.Texts()
	if len(query.Where) > 0 {
		r.TopDown, r.BottomUp = s.requests.Narrowed(&s.Rows.Tree).Views()
	}
	groups, notes := s.requests.Groups(s.Rows.All)
	r.Notes = append(r.Notes, notes...)
	shown := lists.Largest(groups, keep, func(g *requests.Group) time.Duration { return g.Self })
	r.SpansLeftOut = len(groups) - len(shown)
	r.Spans, r.Covered = make([]model.Span, len(shown)), nil
	moved, clocks := s.transfers.BytesByRow(), s.clocks()
	for i, g := range shown {
		span := g.Span()
		span.By = g.By
		span.Name = cmp.Or(g.NewName, span.Name)
		span.Bytes += moved[g.Row]
		span.Slowest.At = clocks[g.Slowest.Process].Began(g.Slowest.Begin)
		r.Spans[i] = span
		if !query.IsAsked() {
			r.Covered = append(r.Covered, g.Covered())
		}
	}
}
