// Package span pairs begins with ends, for a profiler that wants whole spans. It is the
// same layer that weft's report, exports and assertions stand on, so their times agree.
package span

import (
	"sync"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Span is a begin with its end. Work that is suspended and resumed has a span for each part.
type Span struct {
	// Point is that of the begin. It has the stream, the type, the kind and the payload.
	Point *stream.Point
	// Track is where it began.
	Track      stream.Track
	ID, Parent uint64

	// Begin and End are held within the window of the selection.
	Begin, End time.Duration
	// Self is the time for which it was the last to have begun on its track. A span in
	// the background has only the time that no other takes.
	Self time.Duration
	// Depth is how many spans of its track it began inside, or -1 in the background.
	Depth int

	// Attrs are those of the begin, with those of the end in their place or after them.
	Attrs metadata.Set
	// Inferred says that weft derived its begin or its end. Truncated says that the trace
	// or the window lacks one of them.
	Inferred, Truncated bool
}

// Name returns the name of the payload.
func (s *Span) Name() string { return s.Point.Origin().Payload.Name() }

// Duration returns the time from its begin to its end.
func (s *Span) Duration() time.Duration { return s.End - s.Begin }

// OnEnd returns a subscriber that calls handle when a span ends that is in the selection.
// Subscribe it to everything, since any span takes self time from the one around it.
//
// Calls of handle do not overlap, so it must not notify a framework that the subscriber
// is attached to. The span and its Attrs are valid only during the call.
func OnEnd(selection subscriber.Selection, handle func(*Span)) subscriber.Subscriber {
	return &pairer{selection: selection, handle: handle, tracker: trace.NewTracker[Span](selection)}
}

type pairer struct {
	selection subscriber.Selection
	handle    func(*Span)

	mu      sync.Mutex // guards the rest, and is held while handle runs
	tracker *trace.Tracker[Span]
	classes traits.Classes
}

func (p *pairer) Notify(n stream.Notification) {
	now := n.Time() // before any wait for the lock
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tracker.SetTime(now)
	switch {
	case n.Type().IsBegin():
		p.begin(n)
	case n.Type().IsEnd():
		p.end(n)
	}
}

func (p *pairer) begin(n stream.Notification) {
	open := p.tracker.Begin(n, p.classes.Of(n.Point()))
	open.Data = Span{
		Point: n.Point(), Track: open.Track.Track, ID: open.ID, Parent: open.Parent, Begin: open.Begin, Depth: int(open.Depth),
		Attrs: append(open.Data.Attrs[:0], n.Attrs()...), Inferred: n.Inferred(),
	}
}

func (p *pairer) end(n stream.Notification) {
	open := p.tracker.End(n)
	if open == nil {
		return
	}
	p.tracker.Remove(open)
	s := &open.Data
	if open.Outside || !p.selection.Includes(open.Class.Stream, s.Name()) {
		return
	}
	s.End = max(p.tracker.Now, s.Begin)
	s.Self = open.Self
	s.Attrs = trace.MergeAttrs(s.Attrs, n.Attrs())
	s.Inferred = s.Inferred || n.Inferred()
	s.Truncated = open.Truncated
	p.handle(s)
}
