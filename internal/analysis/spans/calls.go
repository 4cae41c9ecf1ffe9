package spans

// Calls of a library that passes messages. Their time is none of the program's own, so it is
// kept apart for the track that makes them, and for the spans that they are inside.

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// mostPolls keeps the counts of a damaged trace from overflowing. A year of polling stays below it.
const mostPolls = 1 << 50

// A shorter gap between two calls is only the cost of making the second.
const mostCallGap = 2 * time.Microsecond

// lastCall is that of a track. Its bytes are as its begin gave them.
type lastCall struct {
	bytes uint64
	end   time.Duration
}

// BeginCall takes a library call that has just begun.
func (t *Table) BeginCall(s *Span, o *stream.Occurrence) {
	s.Data.BusyBefore = s.Track.Busy()
	last := t.lastCalls.At(s.Track.Index)
	last.bytes = o.Attrs.Get(stream.KeyBytes).Unsigned()
	if gap := t.Now - last.end; 0 < gap && gap < mostCallGap {
		s.Data.Row.AddCallGap(gap)
	}
}

// EndCall takes one that has been given to [Table.End].
func (t *Table) EndCall(s *Span, o *stream.Occurrence) {
	k := s.Track
	k.InCalls += s.Self
	k.BusyInCalls += min(s.Self, k.Busy()-s.Data.BusyBefore)
	AddCallTime(s.Before, s.Self)

	last := t.lastCalls.At(k.Index)
	last.end = t.Now
	bytes := last.bytes
	if final := o.Attrs.Get(stream.KeyBytes); final.Kind() == metadata.KindUint {
		bytes = final.Unsigned()
	}
	if bytes > 0 && !s.Outside {
		s.Data.Row.AddCallBytes(bytes)
	}
}

// AddCallTime says that calls have lengthened a span, which may be nil, and those that it is inside.
// It stops at a team's member, since what they cost a team depends on its other threads.
func AddCallTime(innermost *Span, length time.Duration) {
	for s := innermost; s != nil; s = s.Before {
		s.Data.InCalls += length
		if s.Class.Role == traits.Member {
			return
		}
	}
}

// countRun counts a span that stands for several calls in a row.
func (t *Table) countRun(s *Span, length time.Duration, calls uint64) {
	calls = min(calls, mostPolls)
	t.Counted = Counted{calls, length, s.Self}
	s.Data.Call.Count += calls
	s.Data.Row.Self += s.Self
	if s.Data.Failed { // only the last of a run can have
		s.Data.Row.AddErrors(1)
	}
	s.Data.Row.AddRun(length, calls, t.instance(s))
}
