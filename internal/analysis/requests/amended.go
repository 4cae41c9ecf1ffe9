package requests

// OpenTelemetry lets a program rename a span, and say when it started and ended. By then the span has
// its row, so the row is split: each name has a group, which takes the lengths that the program gave.

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
)

// renamedMark comes before a group's own name, at the end of its key. No index of a query's key is written so.
const renamedMark = "\x80\x00"

func mayBeAmended(s *spans.Span) bool { return s.Class.Stream == otel.Stream }

// IsAmended reports whether a program has renamed a span or given its times, so that groups must stand in for rows.
func (s *Summary) IsAmended() bool { return s.isAmended }

// newName returns "" for a span that has the name of its row.
func newName(s *spans.Span, attrs metadata.Set) string {
	if !mayBeAmended(s) {
		return ""
	}
	return textOf(attrs.Get(otel.KeyName))
}

func appendName(key []byte, name string) []byte {
	if name == "" {
		return key
	}
	return append(append(key, renamedMark...), name...)
}

// withGivenTimes returns what to count of the span that has just ended. One that is cut keeps the length that was seen.
func (r *Requests) withGivenTimes(s *spans.Span, attrs metadata.Set) (_ spans.Counted, isChanged bool) {
	counted := r.table.Counted
	if !mayBeAmended(s) || s.Truncated {
		return counted, false
	}
	start, hasStart := attrs.Get(otel.KeyStartTime).Int()
	end, hasEnd := attrs.Get(otel.KeyEndTime).Int()
	if !hasStart && !hasEnd {
		return counted, false
	}
	began := r.table.Process.Origin.Add(r.table.Clock.Began(s.Begin))
	from, to := began, began.Add(counted.Length)
	if hasStart {
		from = time.Unix(0, start)
	}
	if hasEnd {
		to = time.Unix(0, end)
	}
	inChildren := counted.Length - counted.Self
	counted.Length = min(max(to.Sub(from), 0), longestGiven)
	counted.Self = max(counted.Length-inChildren, 0)
	return counted, true
}

// longestGiven keeps totals from overflowing if a program gives a time such as the start of 1970.
const longestGiven = 24 * time.Hour
