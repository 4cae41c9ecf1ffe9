package forward

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// spans pairs ends with begins. A span may end on another thread, even after its
// own has gone, so what is left open is closed only with the process.
type spans struct {
	open  map[spanKey]*span // the latest with each key
	taken map[idKey]bool    // by an open span
	begun uint64
	count int // of those in open
}

// spanKey is what XPTI has a begin and its end share.
type spanKey struct {
	stream          *stream.Stream
	end             stream.Type
	event, instance uint64
	thread          *Thread // only if there is no instance
}

type idKey struct {
	end stream.Type
	id  uint64
}

type span struct {
	key           spanKey
	end           *stream.Point // nil once it has been closed at a gap; its real end is then discarded
	id, order     uint64
	thread        *Thread
	before, after *span // on that thread
	older, newer  *span // with the same key
}

func newSpans() spans { return spans{open: make(map[spanKey]*span), taken: make(map[idKey]bool)} }

// Replay notifies of n as point, and returns the ID that it got. A span gets a new
// one if id is zero or in use. An end gets the point and the ID of its begin.
func (t *Thread) Replay(n *Notice, point *stream.Point, id, parent uint64, attrs ...metadata.Attr) uint64 {
	origin := point.Origin()
	key := spanKey{stream: point.Stream(), end: origin.Type | 1, event: n.Event, instance: n.Instance}
	if n.Instance == 0 && n.Event == 0 {
		key.thread = t
	}
	switch {
	case point.End() != nil:
		s := t.begin(key, point.End(), id)
		t.Track.Notify(point, s.id, parent, adapter.Signalled, attrs...)
		return s.id
	case !origin.Type.IsEnd():
		t.Track.Notify(point, id, parent, adapter.Signalled, attrs...)
		return id
	}
	s, certainty := t.find(key), adapter.Signalled
	if s == nil {
		origin.Type &^= 1
		s, certainty = t.begin(key, point, id), adapter.Truncated
		t.Track.Notify(point.Stream().Point(origin), s.id, parent, certainty)
	}
	t.forget(s)
	t.close(s, certainty, attrs...)
	return s.id
}

func (p *spans) forget(s *span) {
	p.count--
	if s.older != nil {
		s.older.newer = s.newer
	}
	switch {
	case s.newer != nil:
		s.newer.older = s.older
	case s.older != nil:
		p.open[s.key] = s.older
	default:
		delete(p.open, s.key)
	}
}

func (t *Thread) begin(key spanKey, end *stream.Point, id uint64) *span {
	if id == 0 || t.taken[idKey{key.end, id}] {
		id = t.NewID()
	} else {
		t.taken[idKey{key.end, id}] = true
	}
	adapter.OpenSpans.Admit(t.count)
	t.begun++
	t.count++
	s := &span{key: key, end: end, id: id, order: t.begun, thread: t, before: t.last, older: t.open[key]}
	if s.older != nil {
		s.older.newer = s
	}
	if t.last != nil {
		t.last.after = s
	}
	t.open[key], t.last = s, s
	return s
}

// find prefers the thread's innermost span, since the threads of a team may all give the same
// event and instance. It allows for XPTI's own helpers, which give each notification a new instance.
func (t *Thread) find(key spanKey) *span {
	if t.last != nil && t.last.key == key {
		return t.last
	}
	if s := t.open[key]; s != nil || key.event == 0 || t.last == nil {
		return s
	}
	if key.instance = t.last.key.instance; key == t.last.key {
		return t.last
	}
	return nil
}

func (t *Thread) close(s *span, certainty adapter.Certainty, attrs ...metadata.Attr) {
	if s.end == nil {
		return
	}
	t.Track.Notify(s.end, s.id, 0, certainty, attrs...)
	delete(t.taken, idKey{s.key.end, s.id})
	if s.before != nil {
		s.before.after = s.after
	}
	if s.after != nil {
		s.after.before = s.before
	} else {
		s.thread.last = s.before
	}
	s.end, s.before, s.after = nil, nil, nil
}

// Unwind closes the thread's innermost spans, as far as they are of one stream. Their
// real ends are discarded, if those come.
func (t *Thread) Unwind(of *stream.Stream) {
	for t.last != nil && t.last.key.stream == of {
		t.close(t.last, adapter.Inferred)
	}
}

func (t *Thread) closeOwn() {
	for t.last != nil {
		t.close(t.last, adapter.Truncated)
	}
}

func (p *Process) closeAll() {
	var left []*span
	for _, s := range p.open {
		for ; s != nil; s = s.older {
			left = append(left, s)
		}
	}
	slices.SortFunc(left, func(a, b *span) int { return cmp.Compare(b.order, a.order) })
	for _, s := range left {
		s.thread.close(s, adapter.Truncated)
	}
}
