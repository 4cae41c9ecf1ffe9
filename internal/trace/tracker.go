// Package trace is the one span layer, beneath the report, the exports, the assertions
// and package subscriber/span. It pairs begins with ends, gives each span its self time,
// holds times within a window, and follows live memory. What it keeps follows the open
// spans, and it allocates nothing once it has seen as many at a time.
//
// For each notification, a reader calls SetTime and then:
//
//	if class := classes.Of(n.Point()); class.Opens {
//		s := tracker.Begin(n, class)
//		s.Data = ...
//	} else if class.Ends {
//		if s := tracker.End(n); s != nil {
//			...
//			tracker.Remove(s)
//		}
//	}
package trace

import (
	"iter"
	"maps"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Tracker follows the open spans of any number of processes, and keeps a T with each.
// It is not safe for concurrent use.
type Tracker[T any] struct {
	Window
	// OnTrack, if set, is told of each new track, before its first span.
	OnTrack func(*Track[T])

	spare       *Span[T] // linked by Before
	index       index[T]
	tracks      map[stream.Track]*Track[T]
	spareTracks []*Track[T]
	nearby      [64]*Track[T] // saves the look-up in tracks, by ID
}

// NewTracker returns a tracker with the window of a selection.
func NewTracker[T any](selection subscriber.Selection) *Tracker[T] {
	return &Tracker[T]{Window: windowOf(selection), tracks: make(map[stream.Track]*Track[T])}
}

// OccurrenceOf returns what differs from one notification of a point to the next, but for the time,
// which may take a reading of the clock. It shares the attributes.
func OccurrenceOf(n stream.Notification) stream.Occurrence {
	return stream.Occurrence{
		ID: n.ID(), Parent: n.Parent(), Track: n.Track(), Attrs: n.Attrs(), Stack: n.Stack(),
		Inferred: n.Inferred(), Truncated: n.Truncated(),
	}
}

// Begin opens a span.
func (t *Tracker[T]) Begin(n stream.Notification, class *traits.Class) *Span[T] {
	o := OccurrenceOf(n)
	return t.BeginOn(t.Find(o.Track), n.Point(), &o, class)
}

// BeginOn is Begin for a reader that has already tried to [Tracker.Find] the track.
func (t *Tracker[T]) BeginOn(k *Track[T], point *stream.Point, o *stream.Occurrence, class *traits.Class) *Span[T] {
	s := t.spare
	if k == nil || s == nil {
		return t.makeRoomAndBegin(k, point, o, class)
	}
	k.Advance(t.Now)
	s.ID, s.Parent = o.ID, o.Parent
	s.Begin, s.Self = t.Now, 0
	s.BeginMissing = o.Truncated
	s.Truncated = s.BeginMissing || t.Early
	s.Outside = t.Late
	s.Apart, s.isCovered = false, false
	s.bin = bin(class.Use)
	s.Depth = 0

	before, end := k.Last, point.End()
	t.spare = s.Before // these pointers are stored together, and so share a test of the write barrier
	s.Class = class
	s.Track = k
	s.end = end
	s.Before, s.after = before, nil
	if class.Background {
		t.putBeneath(s)
		return s
	}
	if class.Role == traits.InitialTask && before != nil && !k.isInTeamRuntime() {
		t.putOutermost(s)
		return s
	}
	k.Last = s
	if before != nil {
		before.after = s
		if !s.IsOutermost() {
			s.Depth = before.Depth + 1
		}
	}
	t.index.postpone(k)
	if s.Parent != 0 && class.Instrumented {
		t.noteParent(s)
	}
	return s
}

// makeRoomAndBegin is for a begin that lacks a track or a spare span.
func (t *Tracker[T]) makeRoomAndBegin(k *Track[T], point *stream.Point, o *stream.Occurrence, class *traits.Class) *Span[T] {
	if k == nil {
		k = t.newTrack(o.Track)
	}
	if t.spare == nil {
		t.spare = new(Span[T])
	}
	return t.BeginOn(k, point, o, class)
}

// putBeneath puts a span in the background, where it has only the time that no other takes.
// That counts as it would with no span.
func (t *Tracker[T]) putBeneath(s *Span[T]) {
	k := s.Track
	s.Depth = -1
	s.bin = k.bare
	if s.Class.StandsBy() {
		s.CountAs(traits.Idle, k.bare.selected())
	}
	t.insertAtBottom(s)
}

// putOutermost puts an initial task beneath the spans that were open when its runtime started. It
// will outlast them, and must neither take their time nor put all that follows inside them.
func (t *Tracker[T]) putOutermost(s *Span[T]) {
	t.insertAtBottom(s)
	for inner := s.after; inner != nil; inner = inner.after {
		inner.Depth++
	}
}

// insertAtBottom puts a span right above the background.
func (t *Tracker[T]) insertAtBottom(s *Span[T]) {
	k := s.Track
	t.index.enterAll() // those that are not entered must stay on top
	before, after := k.Last, (*Span[T])(nil)
	for before != nil && !before.Class.Background {
		before, after = before.Before, before
	}
	k.insert(s, before, after)
	t.index.enter(s)
}

// End returns the span that n closes, which may be on another track, or nil if that began
// before the reader subscribed. It stays on its track until it is given to [Tracker.Remove].
func (t *Tracker[T]) End(n stream.Notification) *Span[T] {
	on := n.Track()
	s := t.Find(on).LastEndedBy(n.Point(), n.ID())
	if s == nil {
		s = t.Search(on, n.Point(), n.ID())
	}
	if s != nil {
		s.Track.Advance(t.Now)
		t.MarkEnd(s, n.Truncated())
	}
	return s
}

// Search returns the open span that an end closes, or nil. It is for an end that [Track.LastEndedBy] has not paired.
func (t *Tracker[T]) Search(on stream.Track, end *stream.Point, id uint64) *Span[T] {
	s := t.index.findEnded(keyOf(on, id, beginOf(end.Origin().Type)), end)
	if s != nil && s.isCovered {
		t.uncover(s)
	}
	return s
}

// MarkEnd is End for a reader that has already found the span, and has advanced its track.
func (t *Tracker[T]) MarkEnd(s *Span[T], truncated bool) {
	beganBeforeGap := s.Begin < t.entered
	if truncated || t.Late || beganBeforeGap {
		s.Truncated = true
	}
	if t.Early && !beganBeforeGap {
		s.Outside = true
	}
}

// beginOf returns the type that an end closes. The two differ in their lowest bit.
func beginOf(end stream.Type) stream.Type { return end &^ 1 }

// Remove takes a span that has ended off its track, and reports whether that is now
// forgotten. Both can still be read until the next begin.
func (t *Tracker[T]) Remove(s *Span[T]) (forgotten bool) {
	k := s.Track
	if s.indexed {
		t.index.remove(s)
	}
	k.unlink(s)
	s.Before = t.spare
	t.spare = s
	if k.Last != nil || k.Kept {
		return false
	}
	t.forget(k)
	return true
}

// Pop is Remove for the usual span, which is the last of a kept track, and reports whether s
// was one. If not, it does nothing. Unlike Remove, it is inlined.
func (t *Tracker[T]) Pop(s *Span[T]) bool {
	if s.indexed || s.after != nil || !s.Track.Kept {
		return false
	}
	if s.Before != nil {
		s.Before.after = nil
	}
	s.Track.Last, s.Before, t.spare = s.Before, t.spare, s
	return true
}

// Open returns the open span of a type with an ID, on any track of a process, or nil.
func (t *Tracker[T]) Open(on stream.Track, id uint64, begin stream.Type) *Span[T] {
	return t.index.find(keyOf(on, id, begin))
}

// Find returns a track, or nil if it is not known.
func (t *Tracker[T]) Find(id stream.Track) *Track[T] {
	if k := t.Nearby(&id); k != nil {
		return k
	}
	return t.lookUp(id)
}

// Nearby is Find for a track that has been found lately, and returns nil for any other. Unlike Find, it is inlined.
func (t *Tracker[T]) Nearby(id *stream.Track) *Track[T] {
	k := t.nearby[id.ID%uint64(len(t.nearby))]
	if k != nil && k.ID == id.ID && k.Kind == id.Kind && k.Process == id.Process { // == would copy both first
		return k
	}
	return nil
}

func (t *Tracker[T]) lookUp(id stream.Track) *Track[T] {
	k := t.tracks[id]
	t.nearby[id.ID%uint64(len(t.nearby))] = k
	return k
}

// Tracks yields the tracks that are known, in any order.
func (t *Tracker[T]) Tracks() iter.Seq[*Track[T]] { return maps.Values(t.tracks) }

func (t *Tracker[T]) newTrack(id stream.Track) *Track[T] {
	var k *Track[T]
	if last := len(t.spareTracks) - 1; last >= 0 {
		k = t.spareTracks[last]
		t.spareTracks = t.spareTracks[:last]
		*k = Track[T]{Index: k.Index, unindexed: k.unindexed}
	} else {
		k = &Track[T]{Index: len(t.tracks)}
	}
	k.Track = id
	k.CountGapsAs(traits.Idle, true, t.Now)
	t.tracks[id] = k
	if t.OnTrack != nil {
		t.OnTrack(k)
	}
	return k
}

// forget keeps memory from growing with the tracks, since goroutines signal no exit.
func (t *Tracker[T]) forget(k *Track[T]) {
	delete(t.tracks, k.Track)
	t.nearby[k.ID%uint64(len(t.nearby))] = nil
	t.spareTracks = append(t.spareTracks, k)
}
