package ompt

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// span is open on a thread.
type span struct {
	class   class
	floor   adapter.Certainty // its end is at best this sure
	closing bool              // it is the inferred barrier at the end of a region, or a share that has reached that
	inTask  int32             // the depth of the innermost task's span, which may be this; 0 if there is none
	at      *place
	point   *stream.Point
	id      uint64
	group   uint64           // the ID of the taskgroup or region that outlasts the tasks created here
	variant [1]metadata.Attr // which sort of synchronisation or work it is; its end says so too
	hidden  uint64           // of a team: the key of the region in which libomp runs it
	region  *region          // of a parallel region or an implicit task
	task    *task            // of an explicit task, or an implicit one that has needed it
}

func (s *span) isImplicit() bool { return s.class == implicitTaskSpan || s.class == initialTaskSpan }

// isFrame reports whether it holds all else that its thread does.
func (s *span) isFrame() bool {
	return s.class == threadSpan || s.class == initialTaskSpan || s.class == pausedSpan || s.class == standbySpan
}

func (s *span) isTask() bool { return s.isImplicit() || s.class == taskSpan }

// begin opens a span. The result is valid until the next one is opened.
func (t *thread) begin(c class, at *place, parent uint64, certainty adapter.Certainty, attrs ...metadata.Attr) *span {
	return t.beginWithID(t.NewID(), c, at, parent, certainty, attrs...)
}

func (t *thread) beginWithID(id uint64, c class, at *place, parent uint64, certainty adapter.Certainty, attrs ...metadata.Attr) *span {
	adapter.Depth.Admit(len(t.open))
	point, floor, inTask, group := t.point(c, at), adapter.Signalled, int32(0), uint64(0)
	if top := t.top(); top != nil {
		floor, inTask, group = top.floor, top.inTask, top.group
	}
	switch c {
	case taskgroupSpan:
		group = id
	case implicitTaskSpan:
		group = parent
	}
	t.track.Notify(point, id, parent, certainty, attrs...)
	t.open = append(t.open, span{})
	s := &t.open[len(t.open)-1]
	s.class, s.floor, s.at, s.point, s.id = c, floor, at, point, id
	s.group = group
	if s.inTask = inTask; s.isTask() {
		s.inTask = int32(len(t.open))
	}
	return s
}

// beginVariant opens a span whose end repeats its first attribute.
func (t *thread) beginVariant(c class, at *place, attrs ...metadata.Attr) {
	variant := &t.begin(c, at, 0, adapter.Signalled, attrs...).variant[0]
	variant.Key, variant.Value = attrs[0].Key, attrs[0].Value // a wider load of what was just stored would stall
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
		if s := &t.open[i]; s.class == c {
			return i
		} else if s.isImplicit() {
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
		case s.variant[0].Key != (metadata.Key{}):
			t.track.Notify(s.point.End(), s.id, 0, sure, s.variant[:]...)
		default:
			if s.region != nil && s.class != implicitTaskSpan {
				t.release(s.region, max(certainty, adapter.Inferred))
			}
			t.track.Notify(s.point.End(), s.id, 0, sure)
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
