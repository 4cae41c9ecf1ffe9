package spans

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
)

// Counted is what the end of a span has added to its row. Spans is 0 for a part of some work
// but the last, and for a span outside the window. It is more than 1 for a run of polls.
type Counted struct {
	Spans        uint64
	Length, Self time.Duration
}

// AddCounted adds the span that has just ended to a part of its row.
func (t *Table) AddCounted(to *rows.Row, s *Span, counted Counted) {
	to.Self += counted.Self
	if s.Data.Failed {
		to.AddErrors(1)
	}
	if counted.Spans > 1 {
		to.AddRun(counted.Length, counted.Spans, t.instance(s))
		return
	}
	if s.Data.InCalls > 0 || to.HoldsCalls() {
		to.AddOutsideCalls(max(0, counted.Length-s.Data.InCalls), t.instance(s))
	}
	t.AddLength(&to.Lengths, counted.Length, s)
}

// AddLength adds one of a span.
func (t *Table) AddLength(to *rows.Lengths, length time.Duration, s *Span) {
	if isSlowest := to.Add(length, s.Truncated); isSlowest {
		to.SetSlowest(t.instance(s))
	}
}
