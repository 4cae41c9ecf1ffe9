// Package spans gives the exports whole spans and instants from the span layer, and says
// which of them a selection shows.
package spans

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Event is a span, or an instant, which ends when it begins. Its times are held within the window.
type Event struct {
	*Point
	Track            stream.Track
	ID, Parent       uint64
	Begin, End, Self time.Duration
	// Notified is the time of its latest notification, which may be outside the window.
	Notified time.Duration
	// Attrs are those of the begin, with those of the end in their place or after them.
	Attrs metadata.Set

	Inferred  bool
	Truncated bool // the trace or the window lacks its begin or its end
	// Shown says that it is selected and not outside the window. Of a span, that is final when it ends.
	Shown bool
}

// Span is an open span, with what an export keeps of it.
type Span[T any] struct {
	Event
	// LacksParent says that it belongs under a parent that is not open.
	LacksParent bool
	Data        T
}

// Handler is an export. It is told of everything, shown or not. It may keep a Point, but must
// copy an Event and its Attrs, which are used again.
type Handler[T any] interface {
	// Begin is also given the open span that s belongs under, or nil: its parent, or else the one that it began in.
	Begin(s, outer *Span[T])
	End(s *Span[T])
	Instant(e *Event)
	// Observe takes samples and scheduling, which are not among the instants.
	Observe(o *Observation[T])
}

// Reader is a subscriber that is not safe for concurrent use.
type Reader[T any] struct {
	// AnyShown says that something of the program's has been shown.
	AnyShown bool

	handler     Handler[T]
	selection   subscriber.Selection
	tracker     *trace.Tracker[Span[T]]
	classes     traits.Classes
	points      map[*stream.Point]*Point
	instant     Event
	observation Observation[T]
	notified    time.Duration
}

// NewReader returns a subscriber that tells handler of spans and instants.
func NewReader[T any](handler Handler[T], selection subscriber.Selection) *Reader[T] {
	return &Reader[T]{
		handler: handler, selection: selection,
		tracker: trace.NewTracker[Span[T]](selection), points: make(map[*stream.Point]*Point),
	}
}

// IsEmpty reports whether nothing has been shown.
func (r *Reader[T]) IsEmpty() bool { return !r.AnyShown }

// Innermost returns the open span that began last on a track, or nil. Those in the background do not count.
func (r *Reader[T]) Innermost(track stream.Track) *Span[T] {
	k := r.tracker.Find(track)
	if k == nil || k.Last == nil || k.Last.Class.Background {
		return nil
	}
	return &k.Last.Data
}

// Notify takes in one notification.
func (r *Reader[T]) Notify(n stream.Notification) {
	r.notified = n.Time()
	r.tracker.SetTime(r.notified)
	if n.Type().IsEnd() {
		r.end(n)
		return
	}
	point := r.points[n.Point()]
	if point == nil {
		point = newPoint(n.Point().Origin(), r.classes.Of(n.Point()), r.selection)
		r.points[n.Point()] = point
	}
	switch {
	case point.Class.Opens:
		r.begin(n, point)
	case n.Track().Kind == stream.SystemTrack:
		r.observe(n, point)
	default:
		r.signal(n, point)
	}
}

// start overwrites e, but for the room that its attributes had.
func (r *Reader[T]) start(e *Event, n stream.Notification, point *Point) {
	*e = Event{
		Point: point, Track: n.Track(), ID: n.ID(), Parent: n.Parent(), Begin: r.tracker.Now, End: r.tracker.Now, Notified: r.notified,
		Attrs: append(e.Attrs[:0], n.Attrs()...), Inferred: n.Inferred(), Truncated: n.Truncated(),
	}
}

func (r *Reader[T]) signal(n stream.Notification, point *Point) {
	e := &r.instant
	r.start(e, n, point)
	e.Shown = point.Selected && r.tracker.Inside()
	if e.Shown && e.Stream != recording.Stream {
		r.AnyShown = true
	}
	r.handler.Instant(e)
}

func (r *Reader[T]) begin(n stream.Notification, point *Point) {
	tracked := r.tracker.Begin(n, point.Class)
	s := &tracked.Data
	r.start(&s.Event, n, point)
	s.Shown = point.Selected && !tracked.Outside
	s.Data = *new(T)
	around := tracked.Outer()
	s.LacksParent = false
	if tracked.Apart {
		parent := r.tracker.OpenParent(tracked)
		s.LacksParent = parent == nil
		around = cmp.Or(parent, around)
	}
	var outer *Span[T]
	if around != nil {
		outer = &around.Data
	}
	r.handler.Begin(s, outer)
}

func (r *Reader[T]) end(n stream.Notification) {
	tracked := r.tracker.End(n)
	if tracked == nil { // it began before the export was subscribed
		return
	}
	s := &tracked.Data
	s.End = max(r.tracker.Now, s.Begin)
	s.Notified = r.notified
	s.Self = tracked.Self
	s.Attrs = trace.MergeAttrs(s.Attrs, n.Attrs())
	s.Truncated = tracked.Truncated
	s.Shown = s.Selected && !tracked.Outside
	// A replay that stops after the window makes up the ends of what is open.
	if isStandIn := r.tracker.Late && n.Truncated(); n.Inferred() && !isStandIn {
		s.Inferred = true
	}
	r.AnyShown = r.AnyShown || s.Shown
	r.handler.End(s)
	r.tracker.Remove(tracked)
}
