package stream

import (
	"sync"
	"sync/atomic"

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

// hash is the same for the begin and the end of a span, which share an entry in Stream.points.
func (o Origin) hash() uint64 {
	return o.Payload.ID().Lo + (uint64(o.Type&^1)<<24|uint64(o.Kind)<<8|uint64(o.Activity))*0x9e3779b97f4a7c15>>32
}

// Point is an [Origin] on a stream, together with a cached list of who subscribes
// to it. Sources make their points once and keep them.
type Point struct {
	route  atomic.Pointer[route] // nil while nobody hears the point
	end    *Point
	stream *Stream
	origin Origin
}

// Point returns the one point of s for o. A nil Payload reads as an empty one.
func (s *Stream) Point(o Origin) *Point {
	if o.Payload == nil {
		o.Payload = &noPayload
	}
	if p := s.findPoint(o); p != nil {
		return p
	}
	return s.addPoint(o)
}

func (s *Stream) findPoint(o Origin) *Point {
	p := s.points.Find(o.hash(), func(p *Point) bool { return p.origin == o || p.end != nil && p.end.origin == o })
	if p != nil && p.origin.Type != o.Type {
		return p.end
	}
	return p
}

func (s *Stream) addPoint(o Origin) *Point {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if p := s.findPoint(o); p != nil {
		return p
	}
	p := s.newPoint(o)
	p.reroute(s.audience.Load())
	s.points.Add(o.hash(), p)
	return p
}

// newPoint makes a point and, if it opens a span, its end.
func (s *Stream) newPoint(o Origin) *Point {
	if !o.Type.IsBegin() {
		return &Point{stream: s, origin: o}
	}
	closing := o
	closing.Type = o.Type.End()
	if end := s.findPoint(closing); end != nil { // it was asked for first
		return &Point{stream: s, origin: o, end: end}
	}
	pair := &[2]Point{{stream: s, origin: o}, {stream: s, origin: closing}} // 80 bytes, where two allocations take 96
	pair[0].end = &pair[1]
	return &pair[0]
}

// reroute works out who hears p and its end. It needs Registry.mu.
func (p *Point) reroute(a *audience) {
	if p.end != nil {
		p.end.route.Store(a.routeFor(p.end))
	}
	p.route.Store(a.routeFor(p))
}

var noPayload payload.Interned

// Stream returns the stream that p belongs to.
func (p *Point) Stream() *Stream { return p.stream }

// Origin returns what p was made from.
func (p *Point) Origin() Origin { return p.origin }

// Enabled reports whether anyone subscribes to p or, if p opens a span, its end. It is
// one inlined load.
func (p *Point) Enabled() bool { return p.route.Load() != nil }

// End returns the point that closes what p opens, or nil if it opens nothing.
func (p *Point) End() *Point { return p.end }

// Notify tells p's subscribers that it is happening now, on the calling
// goroutine. id pairs the begin of a span with its end, and parent is the ID of
// the span that caused it; either may be zero. Notify allocates nothing.
func (p *Point) Notify(id, parent uint64, attrs ...metadata.Attr) {
	// The time goes into loads that wait for each other, so the usual cases have
	// fields of their own.
	switch r := p.route.Load(); {
	case r == nil:
	case r.onlySite != nil:
		r.onlySite.Write(id, parent, attrs)
	case r.onlyHandler != nil && parent == 0 && len(attrs) == 0:
		r.callOnlyHandler(p, id)
	default:
		p.notifyAll(r, id, parent, attrs)
	}
}

func (p *Point) notifyAll(r *route, id, parent uint64, attrs []metadata.Attr) {
	for _, site := range r.recorded {
		site.Write(id, parent, attrs)
	}
	if len(r.listeners) == 0 {
		return
	}
	n := Notification{point: p, id: id, time: r.stamp()}
	if len(attrs) == 0 && parent == 0 {
		r.deliver(n)
	} else {
		r.deliverDetail(n, parent, attrs)
	}
}

// deliverDetail copies attrs. Handing them on would move every caller's arguments
// to the heap, even when nobody listens.
func (r *route) deliverDetail(n Notification, parent uint64, attrs []metadata.Attr) {
	detail := detailPool.Get().(*Occurrence)
	if cap(detail.Attrs) < len(attrs) {
		detail.Attrs = make(metadata.Set, len(attrs))
	}
	detail.Parent, detail.Attrs = parent, detail.Attrs[:len(attrs)]
	for i, to := 0, detail.Attrs; i < len(attrs); i++ { // by field: a wider load of what was just stored would stall
		to[i].Key, to[i].Value = attrs[i].Key, attrs[i].Value
	}
	n.detail = detail
	r.deliver(n)
	detailPool.Put(detail)
}

var detailPool = sync.Pool{New: func() any { return new(Occurrence) }}

// Replay tells p's subscribers that it happened at another time or place. The
// caller may reuse o afterwards. Such notifications are not recorded.
func (p *Point) Replay(o *Occurrence) {
	r := p.route.Load()
	if r == nil {
		return
	}
	if r.onlyReader != nil {
		r.onlyReader.ReadOccurrence(p, o)
	} else {
		r.replay(Notification{point: p, detail: o, id: o.ID, time: int64(o.Time)})
	}
}

// reader is a Handler of weft's own that takes a replay as it is given. That saves a tenth of the
// time of a report. It is not detached if it panics, so whoever replays to it must recover.
type reader interface {
	ReadOccurrence(p *Point, o *Occurrence)
}

func (r *route) replay(n Notification) {
	if r.onlyHandler == nil {
		r.deliver(n)
		return
	}
	returned := false
	defer func() { // as in listener.call, which would cost a call more
		if !returned {
			r.listeners[0].survive(recover())
		}
	}()
	r.onlyHandler.Notify(n)
	returned = true
}
