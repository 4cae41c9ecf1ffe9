package ompt

import (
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
	t.open = append(t.open, span{})
	open := t.open
	s := &open[depth]
	s.class = c
	s.id = id
	s.at = at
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
	s.point = t.point(c, at)
	return s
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

// closeTop ends the innermost open span.
func (t *thread) closeTop(certainty adapter.Certainty) { t.closeTo(len(t.open)-1, certainty) }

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

// closeTo ends open spans until depth are left. The last of them gets attrs.
func (t *thread) closeTo(depth int, certainty adapter.Certainty, attrs ...metadata.Attr) {
	for len(t.open) > depth {
		s := t.top() // nothing is opened on this thread before it has been read
		t.open = t.open[:len(t.open)-1]
		sure := max(certainty, s.floor)
		if len(t.open) > depth {
			sure = max(sure, adapter.Inferred)
		}
		switch {
		case s.class == taskSpan:
			t.endPart(s, sure)
		case len(t.open) == depth && len(attrs) > 0:
			t.track.Notify(s.point.End(), s.id, 0, sure, attrs...)
		default:
			if s.region != nil && s.class != implicitTaskSpan {
				t.release(s.region, max(certainty, adapter.Inferred))
			}
			t.track.NotifyWith(s.point.End(), s.id, 0, sure, s.variant)
		}
	}
}

// endInnermost handles the runtime's signal that a span of a class has ended.
func (t *thread) endInnermost(c class, certainty adapter.Certainty, attrs ...metadata.Attr) {
	if i := t.find(c); i >= 0 {
		t.closeTo(i, certainty, attrs...)
	} else {
		t.endUnmatched(c)
	}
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
