package ompt

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// OpenMP's spans are not in an [adapter.Spans]. They nest strictly and have no keys: an end
// names only a class, and closes all that is inside the innermost span of that class. A task
// that is suspended takes the spans inside it along, perhaps to another thread. So each
// thread has a plain stack, which is searched and cut by depth.

// span is open on a thread.
type span struct {
	class   class
	floor   adapter.Certainty // its end is at best this sure
	closing bool              // it is the inferred barrier at the end of a region, or a share that has reached that
	inTask  int32             // the depth of the innermost task's span, which may be this; 0 if there is none
	at      *place
	point   *stream.Point
	id      uint64
	group   uint64        // the ID of the taskgroup or region that outlasts the tasks created here
	variant adapter.Attrs // its end repeats this
	hidden  uint64        // of a team: the key of the region in which libomp runs it
	region  *region       // of a parallel region or an implicit task
	task    *task         // of an explicit task, or an implicit one that has needed it
}

func (s *span) isImplicit() bool { return s.class == implicitTaskSpan || s.class == initialTaskSpan }

// isFrame reports whether it holds all else that its thread does.
func (s *span) isFrame() bool {
	return s.class == threadSpan || s.class == initialTaskSpan || s.class == pausedSpan || s.class == standbySpan
}

func (s *span) isTask() bool { return s.isImplicit() || s.class == taskSpan }

// push opens a span, of which the caller is to notify. The result is valid until the next one is opened.
func (t *thread) push(c class, at *place, id uint64) *span {
	depth := len(t.open)
	adapter.Depth.Admit(depth)
	point := at.points[c]
	if point == nil || depth == cap(t.open) {
		return t.makeRoomAndPush(c, at, id)
	}
	t.open = t.open[:depth+1]
	open := t.open
	s := &open[depth]
	*s = span{}
	s.at, s.point = at, point
	s.class = c
	s.id = id
	if depth > 0 {
		outer := &open[depth-1]
		s.floor = outer.floor
		s.inTask = outer.inTask
		s.group = outer.group
	}
	if s.isTask() {
		s.inTask = int32(depth + 1)
	}
	if c == taskgroupSpan {
		s.group = id
	}
	return s
}

// makeRoomAndPush is apart so that push need keep nothing over a call.
func (t *thread) makeRoomAndPush(c class, at *place, id uint64) *span {
	t.point(c, at)
	t.open = slices.Grow(t.open, 1)
	return t.push(c, at, id)
}

// begin is push with a new ID, and notifies.
func (t *thread) begin(c class, at *place, parent uint64, certainty adapter.Certainty, attrs ...metadata.Attr) *span {
	s := t.push(c, at, t.NewID())
	t.track.Notify(s.point, s.id, parent, certainty, attrs...)
	return s
}

// beginVariant is begin for a span whose attributes start with a variant.
func (t *thread) beginVariant(c class, at *place, certainty adapter.Certainty, variant, attrs adapter.Attrs) *span {
	s := t.push(c, at, t.NewID())
	s.variant = variant
	t.track.NotifyWith(s.point, s.id, 0, certainty, attrs)
	return s
}

func (t *thread) instant(c class, at *place, attrs ...metadata.Attr) {
	t.track.Notify(t.point(c, at), 0, 0, adapter.Signalled, attrs...)
}

// top returns the innermost open span, or nil.
func (t *thread) top() *span {
	if len(t.open) == 0 {
		return nil
	}
	return &t.open[len(t.open)-1]
}

// topIs reports whether the innermost open span is of a class.
func (t *thread) topIs(c class) bool { return len(t.open) > 0 && t.open[len(t.open)-1].class == c }

// reach returns how far out a search of the open spans goes. What a runtime refers to is
// among the innermost few, and a file that nests deeply must not make each record slow.
func (t *thread) reach() int { return max(0, len(t.open)-searched) }

// outermost returns the spans among which to search for those that hold all that a thread does.
func (t *thread) outermost() []span { return t.open[:min(len(t.open), searched)] }

const searched = 256

// find returns the index of the innermost span of a class, or -1. It looks no
// further out than the implicit task.
func (t *thread) find(c class) int {
	for i, end := len(t.open)-1, t.reach(); i >= end; i-- {
		s := &t.open[i]
		if s.class == c {
			return i
		}
		if s.isImplicit() {
			break
		}
	}
	return -1
}

// pop takes the innermost span off the stack. It can be read until the next one is opened on this thread.
func (t *thread) pop() *span {
	s := &t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	return s
}

// closeTop ends the innermost open span.
func (t *thread) closeTop(certainty adapter.Certainty) {
	s := t.pop()
	sure := max(certainty, s.floor)
	if s.class == taskSpan {
		t.endPart(s, sure)
		return
	}
	if s.region != nil && s.class != implicitTaskSpan {
		t.release(s.region, max(certainty, adapter.Inferred))
	}
	t.track.NotifyWith(s.point.End(), s.id, 0, sure, s.variant)
}

// closeTopWith gives the end other attributes than the span's variant, if there are any.
func (t *thread) closeTopWith(certainty adapter.Certainty, attrs ...metadata.Attr) {
	if len(attrs) == 0 || t.topIs(taskSpan) {
		t.closeTop(certainty)
		return
	}
	s := t.pop()
	t.track.Notify(s.point.End(), s.id, 0, max(certainty, s.floor), attrs...)
}

// closeInside ends the spans inside the one at an index, because that one is ending.
func (t *thread) closeInside(index int, certainty adapter.Certainty) {
	for len(t.open) > index+1 {
		t.closeTop(max(certainty, adapter.Inferred))
	}
}

// closeTo ends open spans until depth are left.
func (t *thread) closeTo(depth int, certainty adapter.Certainty) {
	t.closeInside(depth, certainty)
	if len(t.open) > depth {
		t.closeTop(certainty)
	}
}

// endInnermost handles the runtime's signal that a span of a class has ended.
func (t *thread) endInnermost(c class, certainty adapter.Certainty) {
	if t.topIs(c) {
		t.closeTop(certainty)
	} else {
		t.endInnermostWith(c, certainty)
	}
}

// endInnermostWith gives that end attributes.
func (t *thread) endInnermostWith(c class, certainty adapter.Certainty, attrs ...metadata.Attr) {
	i := t.find(c)
	if i < 0 {
		t.endUnmatched(c)
		return
	}
	t.closeInside(i, certainty)
	t.closeTopWith(certainty, attrs...)
}

// endUnmatched handles an end for which no span is open.
func (t *thread) endUnmatched(c class) {
	switch {
	case t.closedEarly > 0:
		t.closedEarly--
	case t.hasPaused: // the pause is marked, and explains it
	case t.ended: // by one runtime, and this is the other's
	default:
		t.track.NotifyUnmatched(t.point(c, t.name(adapter.Unknown)), t.NewID(), 0)
	}
}
