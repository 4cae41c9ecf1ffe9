// Package spans pairs begins with ends, and sums the spans up by construct, by call
// path and by track. The other analyses build on it. Its memory follows the
// constructs and the open spans, not the length of the trace.
//
// A window is applied by holding the clock at its edges: everything is followed,
// and no time passes outside.
package spans

import (
	"time"

	"github.com/weft/weft/adapter/kokkos"
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Table is not safe for concurrent use.
type Table struct {
	// Now is the time of the current notification, held within the window. Early
	// and Late say that it is really before or after that.
	Now         time.Duration
	Early, Late bool
	from, to    time.Duration
	recent      *Track
	// Resumed says that the trace holds only the end of a run.
	Resumed bool

	Rows      []*Row // all three in order of first appearance
	Processes []*Process
	Kept      []*Track

	selection subscriber.Selection
	points    map[*stream.Point]*Point
	byKey     map[rowKey]*Row
	suspended map[spanKey]parts
	openSpans
	tree

	byProcess                map[*stream.Process]*Process
	tracks                   map[stream.Track]*Track
	spareTracks              []*Track
	trackIndexes, goroutines int
	others                   [2 * classes]time.Duration // what forgotten tracks spent

	nearby [256]*Track
	cache  [1024]*Point
}

type spanKey struct {
	process *stream.Process
	id      uint64
}

// parts sums up the spans so far of work that is done in several.
type parts struct {
	length, self time.Duration
	inside       bool
}

// NewTable returns an empty table.
func NewTable(selection subscriber.Selection) *Table {
	t := &Table{
		selection: selection, points: make(map[*stream.Point]*Point), byKey: make(map[rowKey]*Row),
		suspended: make(map[spanKey]parts), byProcess: make(map[*stream.Process]*Process), tracks: make(map[stream.Track]*Track),
		openSpans: openSpans{index: make(map[indexKey]*Span)},
		tree:      newTree(len(selection.Streams)+len(selection.Names) == 0),
	}
	t.from, t.to = selection.Window()
	return t
}

// SetTime is called first for each notification.
func (t *Table) SetTime(now time.Duration) {
	t.Now, t.Early, t.Late = min(max(now, t.from), t.to), now < t.from, now > t.to
}

// Inside reports whether the current notification is in the window.
func (t *Table) Inside() bool { return !t.Early && !t.Late }

// From returns the start of the window.
func (t *Table) From() time.Duration { return t.from }

// Narrowed reports whether only some streams or names are selected.
func (t *Table) Narrowed() bool { return !t.root.selected }

// Begin opens a span.
func (t *Table) Begin(n stream.Notification, p *Point) *Span {
	on := n.Track()
	k := t.Find(on)
	if k == nil {
		k = t.newTrack(on)
	}
	t.recent = k
	k.Advance(t.Now)
	s := t.push(k, p, n.ID())
	p.Row.enter(t.Now)
	s.Parent, s.Begin, s.busyBefore, s.Mutex, s.bin = n.Parent(), t.Now, k.Busy(), p.mutex, p.class
	s.Headless = n.Truncated()
	s.Truncated, s.Outside = s.Headless || t.Early, t.Late
	for i, attrs := 0, n.Attrs(); i < len(attrs); i++ {
		switch attr := &attrs[i]; attr.Key {
		case stream.KeyResumed:
			s.Resumed, _ = attr.Value.Bool()
		case ompt.KeyWaitID:
			s.Mutex = attr.Value.Unsigned()
		case ompt.KeySequential:
			s.Sequential, _ = attr.Value.Bool()
		case kokkos.KeyFenced:
			s.Fenced, _ = attr.Value.Bool()
		case stream.KeyLaunchOnly:
			if s.LaunchOnly, _ = attr.Value.Bool(); s.LaunchOnly {
				p.Row.LaunchOnly, s.bin = true, Overhead
			}
		}
	}
	switch {
	case p.background:
		if s.Depth, s.Call, s.bin = -1, t.root, k.bare; p.Type == stream.Thread {
			k.name = p.Row.Name
		}
		if p.standsBy() {
			s.bin += Idle - s.bin%classes
		}
		k.selected = k.selected || p.Row.Selected
	case s.Before == nil || s.Headless && p.Role == InitialTask: // which began before all that is open
		t.Place(s, t.root)
	default:
		s.Depth = s.Before.Depth + 1
		t.Place(s, s.Before.Call)
	}
	return s
}

// End returns the span that n closes, which may be on another track, or nil if
// that began before the table was subscribed. The caller must then [Table.Remove] it.
func (t *Table) End(n stream.Notification) *Span {
	on := n.Track()
	var s *Span
	if k := t.Find(on); k != nil && k.Last != nil && k.Last.ID == n.ID() && k.Last.Point.Type|1 == n.Type() {
		s = k.Last
	} else if s = t.Open(on, n.ID(), n.Type()&^1); s == nil {
		return nil
	}
	s.Track.Advance(t.Now)
	s.Truncated, s.Outside = s.Truncated || n.Truncated() || t.Late, s.Outside || t.Early
	for i, attrs := 0, n.Attrs(); i < len(attrs); i++ {
		if attrs[i].Key == stream.KeySuspended {
			s.Suspended, _ = attrs[i].Value.Bool()
		}
	}
	if n.Truncated() && !s.Headless && s.Point.Row.Stream == kokkos.Stream && (s.Point.Role == Unit || s.Point.Role == Transfer) {
		s.Abandoned, s.Point.Row.Abandoned = true, true
	}
	if s.Point.standsBy() {
		s.Self = 0
	}
	s.Point.Row.leave(t.Now)
	s.Call.self += s.Self
	length := max(0, t.Now-s.Begin)
	if s.Resumed || s.Suspended {
		t.addPart(s, length)
	} else if !s.Outside {
		s.Call.count++
		s.Point.Row.Add(s.instance(), length, s.Self)
	}
	return s
}

// addPart counts work once, when its last part ends.
func (t *Table) addPart(s *Span, length time.Duration) {
	key, sum := spanKey{s.Track.Process, s.ID}, parts{length, s.Self, !s.Outside}
	if s.Resumed {
		earlier := t.suspended[key]
		sum = parts{sum.length + earlier.length, sum.self + earlier.self, sum.inside || earlier.inside}
		delete(t.suspended, key)
	}
	if s.Suspended {
		t.suspended[key] = sum
	} else if sum.inside {
		s.Call.count++
		s.Point.Row.Add(s.instance(), sum.length, sum.self)
	}
}

// Remove takes a span that has ended off its track.
func (t *Table) Remove(s *Span) {
	if t.remove(s); s.Track.Last == nil && !s.Track.Kept {
		t.forget(s.Track)
	}
}
