package forward

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// A span may end on another thread, even after its own has gone, so what is left open is
// closed only with the process. An end is replayed on the thread that signals it.

// Replay notifies of n as point, and returns the ID of what that begins. A span gets a new
// one if id is zero or in use. An end gets the point and the ID of its begin.
func (t *Thread) Replay(n *Notice, point *stream.Point, id, parent uint64, attrs ...metadata.Attr) uint64 {
	switch {
	case point.End() != nil:
		id = t.claimID(point.End(), id)
		t.spans.Begin(&t.stack, t.keyOf(n, point.End()), point, id, parent, attrs...)
	case point.Origin().Type.IsEnd():
		t.end(n, point, id, parent, attrs)
	default:
		t.Track.Notify(point, id, parent, adapter.Signalled, attrs...)
	}
	return id
}

// The Class of a span's key is the type of its end, with these above it.
const (
	pairedByThread = 1 << 16
	streamShift    = 17
)

// keyOf returns what XPTI has a begin and its end share: the stream, the type, the event and
// the instance. Spans with neither an event nor an instance nest on their thread.
func (t *Thread) keyOf(n *Notice, end *stream.Point) adapter.SpanKey {
	class := t.numberOf(end.Stream())<<streamShift | uint64(end.Origin().Type)
	if n.Event == 0 && n.Instance == 0 {
		return adapter.SpanKey{Class: class | pairedByThread, ID: t.Track.Track.ID}
	}
	return adapter.SpanKey{Class: class, ID: n.Event, Instance: n.Instance}
}

func (p *Process) numberOf(s *stream.Stream) uint64 {
	if i := slices.Index(p.streams, s); i >= 0 {
		return uint64(i)
	}
	p.streams = append(p.streams, s)
	return uint64(len(p.streams) - 1)
}

// spanID is an ID that the program gave, which no two open spans of a type may have.
type spanID struct {
	end stream.Type
	id  uint64
}

// claimID returns the ID for a new span: the wanted one if it is free.
func (p *Process) claimID(end *stream.Point, wanted uint64) uint64 {
	key := spanID{end.Origin().Type, wanted}
	if wanted == 0 || p.claimed[key] {
		return p.NewID()
	}
	p.claimed[key] = true
	return wanted
}

func (p *Process) releaseID(end *stream.Point, id uint64) {
	if len(p.claimed) > 0 {
		delete(p.claimed, spanID{end.Origin().Type, id})
	}
}

func (t *Thread) end(n *Notice, point *stream.Point, id, parent uint64, attrs []metadata.Attr) {
	key := t.keyOf(n, point)

	// The thread's innermost span comes first, since the threads of a team may all give the same key.
	innermost := t.stack.Innermost()
	if innermost != nil && innermost.Key == key {
		t.close(innermost, attrs)
		return
	}
	if t.spans.DiscardLateEnd(key) {
		return
	}
	if s := t.spans.Find(key); s != nil {
		t.close(s, attrs)
		return
	}
	// XPTI's own helpers give each notification of an event a new instance.
	if n.Event != 0 && innermost != nil && innermost.Key.Class == key.Class && innermost.Key.ID == key.ID {
		t.close(innermost, attrs)
		return
	}
	if t.ended.DiscardSecondEnd(t.Process.Replay, key, len(attrs) > 0) {
		return
	}
	id = t.claimID(point, id)
	t.Track.NotifyUnmatched(adapter.BeginOf(point), id, parent, attrs...)
	t.releaseID(point, id)
}

func (t *Thread) close(s *adapter.Span, attrs []metadata.Attr) {
	t.Track.Notify(s.End, s.ID, 0, adapter.Signalled, attrs...)
	if isOfHeader := s.Key.ID == 0; isOfHeader { // weft.h gives each span an instance, and no event
		t.ended.Add(s.Key, s.End)
	}
	t.releaseID(s.End, s.ID)
	t.spans.Remove(s)
}

// closeEarly discards the span's real end, if that comes.
func (p *Process) closeEarly(s *adapter.Span, certainty adapter.Certainty) {
	p.releaseID(s.End, s.ID)
	p.spans.EndEarly(s, certainty)
}

// Unwind closes the thread's innermost spans, as far as they are of one stream. Their
// real ends are discarded, if those come.
func (t *Thread) Unwind(of *stream.Stream) {
	for s := range t.stack.All() {
		if s.End.Stream() != of {
			return
		}
		t.closeEarly(s, adapter.Inferred)
	}
}

func (p *Process) closeAll() {
	for _, s := range p.spans.All() {
		p.spans.End(s, adapter.Truncated)
	}
}
