package stream

import (
	"slices"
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

// Enabled reports whether anyone hears p. It is one inlined load.
func (p *Point) Enabled() bool { return p.route.Load() != nil }

// Notify tells those who hear p that it is happening now, on the calling
// goroutine. id pairs the begin of a span with its end, and parent is the ID of
// the span that caused it; either may be zero. Notify allocates nothing.
func (p *Point) Notify(id, parent uint64, attrs ...metadata.Attr) {
	r := p.route.Load()
	if r == nil {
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
	detailPool.Put(n.detail)
}

var detailPool = sync.Pool{New: func() any { return new(Occurrence) }}

// Replay tells those who hear p that it happened at another time or place. The
// caller may reuse o afterwards.
func (p *Point) Replay(o *Occurrence) {
	if r := p.route.Load(); r != nil {
		r.deliver(Notification{point: p, detail: o, id: o.ID, time: int64(o.Time)})
	}
}

// audience is those who listen to a stream.
type audience struct {
	listeners []*listener
	routes    []*route // shared between points; guarded by Registry.mu
}

// route is those who hear a point.
type route struct {
	listeners []*listener
	timed     bool
}

// routeFor needs Registry.mu.
func (a *audience) routeFor(p *Point) *route {
	hearers := make([]*listener, 0, 8)
	timed := false
	for _, l := range a.listeners {
		if l.hearsType(p.origin.Type) && (l.Accept == nil || l.Accept(p)) {
			hearers, timed = append(hearers, l), timed || l.Timed
		}
	}
	if len(hearers) == 0 {
		return nil
	}
	for _, r := range a.routes {
		if slices.Equal(r.listeners, hearers) {
			return r
		}
	}
	r := &route{listeners: slices.Clone(hearers), timed: timed}
	a.routes = append(a.routes, r)
	return r
}

func (r *route) deliver(n Notification) {
	for _, l := range r.listeners {
		l.call(n)
	}
}

func (l *listener) call(n Notification) {
	returned := false
	defer func() {
		if !returned { // testing a flag is cheaper than calling recover
			l.survive(recover())
		}
	}()
	l.Handler.Notify(n)
	returned = true
}
