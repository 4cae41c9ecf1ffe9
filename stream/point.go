package stream

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/capture/sched"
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

// hash is the same for the begin and the end of a span, which share an entry in a stream's tables.
func (o Origin) hash() uint64 {
	numbers := uint64(o.Type&^1)<<24 | uint64(o.Kind)<<8 | uint64(o.Activity)
	address := uint64(uintptr(unsafe.Pointer(o.Payload))) // it is on the heap, so it stays where it is
	const spread = 0x9e3779b97f4a7c15
	return (address + numbers*spread) * spread >> 32
}

// firstPointOf returns the first field of a payload, which package payload keeps for this use. It is 0 until a
// stream makes a point for the payload, and from then on 1 + the index of that in the stream's firstPoints.
func firstPointOf(p *payload.Interned) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(p)) }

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
	if p := s.firstPoint(o.Payload); p != nil && p.origin == o {
		return p
	}
	if p := s.findPoint(o); p != nil {
		return p
	}
	return s.addPoint(o)
}

// firstPoint returns the first point that was made for a payload, if that was on s. Otherwise it returns any point, or nil.
func (s *Stream) firstPoint(of *payload.Interned) *Point {
	return s.firstPoints.At(firstPointOf(of).Load() - 1)
}

func (s *Stream) findPoint(o Origin) *Point {
	if p := s.firstPoint(o.Payload).orEnd(o); p != nil {
		return p
	}
	return s.otherPoints.Find(o.hash(), func(p *Point) bool { return p.orEnd(o) != nil }).orEnd(o)
}

// orEnd returns whichever of p and its end is for o, or nil. p may be nil.
func (p *Point) orEnd(o Origin) *Point {
	if p != nil && p.origin.Type != o.Type {
		p = p.end
	}
	if p == nil || p.origin != o {
		return nil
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
	// A reader that comes between the claim and the addition finds nothing, and then waits for the lock.
	if firstPointOf(o.Payload).CompareAndSwap(0, 1+s.firstPoints.Len()) {
		s.firstPoints.Append(p)
	} else {
		s.otherPoints.Add(o.hash(), p)
	}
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
	case r.onlyHandler == nil:
		p.notifyAll(r, id, parent, attrs)
	case parent == 0 && len(attrs) == 0:
		r.callOnlyHandler(p, id)
	default:
		r.deliverDetail(p, id, parent, attrs)
	}
}

func (p *Point) notifyAll(r *route, id, parent uint64, attrs []metadata.Attr) {
	for _, site := range r.recorded {
		site.Write(id, parent, attrs)
	}
	switch {
	case len(r.listeners) == 0:
	case parent == 0 && len(attrs) == 0:
		r.deliver(Notification{point: p, id: id, time: r.stamp()})
	default:
		r.deliverDetail(p, id, parent, attrs)
	}
}

func (r *route) deliverDetail(p *Point, id, parent uint64, attrs []metadata.Attr) {
	d := takeSpare(sched.Pin())
	sched.Unpin()
	if d == nil {
		d = takeOther()
	}
	d.fill(parent, attrs)
	r.deliverTo(Notification{point: p, detail: &d.Occurrence, id: id, time: r.stamp()})
	d.giveBack()
}

// Replay tells p's subscribers that it happened at another time or place. The
// caller may reuse o afterwards. Such notifications are not recorded.
func (p *Point) Replay(o *Occurrence) {
	if r := p.route.Load(); r != nil { // small enough to be inlined
		r.reader.ReadOccurrence(p, o)
	}
}

// ReadOccurrence is for a route that has other handlers than one reader.
func (r *route) ReadOccurrence(p *Point, o *Occurrence) {
	r.deliverTo(Notification{point: p, detail: o, id: o.ID, time: int64(o.Time)})
}

// reader is a Handler of weft's own that takes a replay as it is given. That saves a tenth of the
// time of a report. It is not detached if it panics, so whoever replays to it must recover.
type reader interface {
	ReadOccurrence(p *Point, o *Occurrence)
}

func (r *route) deliverTo(n Notification) {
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
