package stream

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/clock"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
)

// Origin is the part of a notification that is the same each time.
type Origin struct {
	Type     Type
	Kind     Kind
	Activity Activity
	Payload  *payload.Interned
}

// Point is an [Origin] on a stream, together with a cached answer to who hears
// it. Sources make their points once and keep them.
type Point struct {
	route  atomic.Pointer[route] // nil while nobody hears the point
	stream *Stream
	origin Origin
}

// Point returns the one point of s for o. A nil Payload reads as an empty one.
func (s *Stream) Point(o Origin) *Point {
	if o.Payload == nil {
		o.Payload = &noPayload
	}
	if p, ok := s.points.Load(o); ok {
		return p
	}
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	p := &Point{stream: s, origin: o}
	p.route.Store(s.audience.Load().routeFor(p))
	p, _ = s.points.LoadOrStore(o, p)
	return p
}

var noPayload payload.Interned

// Stream returns the stream that p belongs to.
func (p *Point) Stream() *Stream { return p.stream }

// Origin returns what p was made from.
func (p *Point) Origin() Origin { return p.origin }

// Enabled reports whether anyone hears p or, if p opens a span, its end. It is
// one inlined load.
func (p *Point) Enabled() bool { return p.route.Load() != nil }

// Notify tells those who hear p that it is happening now, on the calling
// goroutine. id pairs the begin of a span with its end, and parent is the ID of
// the span that caused it; either may be zero. Notify allocates nothing.
func (p *Point) Notify(id, parent uint64, attrs ...metadata.Attr) {
	r := p.route.Load()
	if r == nil {
		return
	}
	for _, site := range r.recorded {
		site.Write(id, parent, attrs)
	}
	if len(r.listeners) == 0 {
		return
	}
	n := Notification{point: p, id: id, time: unstamped}
	if r.timed {
		n.time = clock.Now()
	}
	if len(attrs) == 0 && parent == 0 {
		r.deliver(n)
		return
	}
	// Handing on attrs itself would move every caller's arguments to the heap,
	// even when nobody listens.
	n.detail = detailPool.Get().(*Occurrence)
	n.detail.Parent, n.detail.Attrs = parent, append(n.detail.Attrs[:0], attrs...)
	r.deliver(n)
	clear(n.detail.Attrs) // or the pool would keep their strings alive
	detailPool.Put(n.detail)
}

var detailPool = sync.Pool{New: func() any { return new(Occurrence) }}

// Replay tells those who hear p that it happened at another time or place. The
// caller may reuse o afterwards. Such notifications are not recorded.
func (p *Point) Replay(o *Occurrence) {
	if r := p.route.Load(); r != nil {
		r.deliver(Notification{point: p, detail: o, id: o.ID, time: int64(o.Time)})
	}
}
