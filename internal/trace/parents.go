package trace

// In a program's own streams, a span belongs under the parent that it names. That need not be the
// span beneath it on its track, which may be a sibling that another goroutine will end.

import (
	"slices"

	"github.com/weft/weft/internal/recent"
	"github.com/weft/weft/stream"
)

// noteParent takes a span that has just begun, and names a parent.
func (t *Tracker[T]) noteParent(s *Span[T]) {
	before := s.Before
	if before != nil && before.ID == s.Parent {
		before.isCovered = false
		return
	}
	s.Apart = true
	if before != nil && !before.isCovered && before.Class.Instrumented && !before.Class.Background {
		before.isCovered = true
		before.notOwn = t.Now - before.Begin - before.Self
	}
}

// uncover takes a span that is ending while a later one is open on its track, or on another track.
// So it ran beside the spans that covered it, and their time is not taken from its own.
func (t *Tracker[T]) uncover(s *Span[T]) {
	s.Track.Advance(t.Now)
	s.Self = max(s.Self, t.Now-s.Begin-s.notOwn)
}

// OpenParent returns the parent of a span that is Apart, or nil if that is not open.
func (t *Tracker[T]) OpenParent(s *Span[T]) *Span[T] {
	t.index.enterAll()
	for _, begin := range t.index.types {
		parent := t.index.byKey[keyOf(s.Track.Track, s.Parent, begin)]
		if parent != nil && parent != s && !parent.Class.Background {
			return parent
		}
	}
	return nil
}

func (x *index[T]) noteType(begin stream.Type) {
	if !slices.Contains(x.types, begin) {
		x.types = append(x.types, begin)
	}
}

// EndedParents keeps a value for each of the last [recent.Size] spans that ended, for
// children that begin later. The zero value is empty.
type EndedParents[V any] struct {
	values recent.Table[*stream.Process, V]
}

// Add takes a span that has ended.
func (e *EndedParents[V]) Add(of *stream.Process, id uint64, value V) {
	e.values.Add(of, id, value)
}

// Find takes the parent that a span names.
func (e *EndedParents[V]) Find(of *stream.Process, parent uint64) (value V, isKnown bool) {
	return e.values.Find(of, parent)
}
