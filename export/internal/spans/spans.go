// Package spans pairs begins with ends for the exports, and holds them within a
// selection. Its memory follows the open spans.
package spans

import (
	"slices"
	"time"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Event is a span, or an instant, which ends when it begins. Its times are held within the window.
type Event struct {
	*Point
	Track      stream.Track
	ID, Parent uint64
	Begin, End time.Duration
	// Self is the time for which it was the last to have begun on its track. As in
	// the report, what is in the background has only what no other span takes.
	Self time.Duration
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
	Data T

	before, after *Span[T] // on its track
	track         *track[T]
	shadowed      *Span[T] // an earlier one with the same key
	outermost     bool     // it began before the trace, and so before all that is open
}

// Outer returns the open span that s began in, or nil. Those in the background do not count.
func (s *Span[T]) Outer() *Span[T] {
	if s.before == nil || s.before.background || s.outermost {
		return nil
	}
	return s.before
}

// Handler is an export. It is told of everything, shown or not, and may keep what it is given.
type Handler[T any] interface {
	Begin(s *Span[T])
	End(s *Span[T])
	Instant(e *Event)
}

// track is kept only while spans are open on it.
type track[T any] struct {
	last    *Span[T]
	updated time.Duration
}

func (k *track[T]) advance(now time.Duration) {
	if now > k.updated {
		k.last.Self += now - k.updated
		k.updated = now
	}
}

type key struct {
	process   *stream.Process
	end       stream.Type
	id, track uint64 // the track counts only for a span with no ID
}

func keyOf(n stream.Notification) key {
	if n.ID() == 0 {
		return key{n.Track().Process, n.Type().End(), 0, n.Track().ID}
	}
	return key{n.Track().Process, n.Type().End(), n.ID(), 0}
}

// Pairer is a subscriber that is not safe for concurrent use.
type Pairer[T any] struct {
	handler   Handler[T]
	selection subscriber.Selection
	points    map[*stream.Point]*Point
	tracks    map[stream.Track]*track[T]
	open      map[key]*Span[T]
	anyShown  bool
}

// NewPairer returns a subscriber that tells handler of spans and instants.
func NewPairer[T any](handler Handler[T], selection subscriber.Selection) *Pairer[T] {
	return &Pairer[T]{
		handler: handler, selection: selection,
		points: make(map[*stream.Point]*Point), tracks: make(map[stream.Track]*track[T]), open: make(map[key]*Span[T]),
	}
}

// IsEmpty reports whether nothing has been shown.
func (p *Pairer[T]) IsEmpty() bool { return !p.anyShown }

// Notify takes in one notification.
func (p *Pairer[T]) Notify(n stream.Notification) {
	point := p.points[n.Point()]
	if point == nil {
		point = newPoint(n.Point(), p.selection)
		p.points[n.Point()] = point
	}
	from, to := p.selection.Window()
	now, early, late := min(max(n.Time(), from), to), n.Time() < from, n.Time() > to
	if point.isEnd {
		p.end(n, now, early, late)
		return
	}
	e := Event{
		Point: point, Track: n.Track(), ID: n.ID(), Parent: n.Parent(), Begin: now, End: now, Attrs: slices.Clone(n.Attrs()),
		Inferred: n.Inferred(), Truncated: n.Truncated() || early, Shown: point.Selected && !late,
	}
	if point.isBegin {
		p.begin(keyOf(n), &Span[T]{Event: e, outermost: n.Truncated() && n.Kind() == ompt.InitialTask})
		return
	}
	e.Shown = e.Shown && !early
	p.anyShown = p.anyShown || e.Shown && e.Stream != recording.Stream
	p.handler.Instant(&e)
}

func (p *Pairer[T]) begin(key key, s *Span[T]) {
	s.shadowed, p.open[key] = p.open[key], s
	k := p.tracks[s.Track]
	if k == nil {
		k = &track[T]{updated: s.Begin}
		p.tracks[s.Track] = k
	} else {
		k.advance(s.Begin)
	}
	s.track, s.before = k, k.last
	for s.background && s.before != nil && !s.before.background { // beneath the others, to take no time from them
		s.before, s.after = s.before.before, s.before
	}
	if s.before != nil {
		s.before.after = s
	}
	if s.after != nil {
		s.after.before = s
	} else {
		k.last = s
	}
	p.handler.Begin(s)
}

func (p *Pairer[T]) end(n stream.Notification, now time.Duration, early, late bool) {
	key := keyOf(n)
	s := p.open[key]
	if s == nil { // it began before the export was subscribed
		return
	}
	if p.open[key] = s.shadowed; s.shadowed == nil {
		delete(p.open, key)
	}
	s.End, s.Shown = max(now, s.Begin), s.Shown && !early
	s.Inferred, s.Truncated = s.Inferred || n.Inferred(), s.Truncated || n.Truncated() || late
	for _, attr := range n.Attrs() {
		if i := slices.IndexFunc(s.Attrs, func(a metadata.Attr) bool { return a.Key == attr.Key }); i >= 0 {
			s.Attrs[i] = attr
		} else {
			s.Attrs = append(s.Attrs, attr)
		}
	}
	p.anyShown = p.anyShown || s.Shown
	s.track.advance(now)
	p.unlink(s)
	p.handler.End(s)
}

func (p *Pairer[T]) unlink(s *Span[T]) {
	if s.before != nil {
		s.before.after = s.after
	}
	if s.after != nil {
		s.after.before = s.before
	} else if s.track.last = s.before; s.before == nil {
		delete(p.tracks, s.Track)
	}
	s.before, s.after, s.shadowed, s.track = nil, nil, nil, nil // so that keeping s keeps no other
}
