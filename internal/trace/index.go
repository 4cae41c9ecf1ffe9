package trace

import "github.com/weft/weft/stream"

// index finds the begin of an end in constant time, on average. Most ends are of the span
// that began last on their track. Only when one is not are the open spans entered here,
// each at most once. On a track, those that are not entered are above those that are.
type index[T any] struct {
	byKey     map[indexKey]*Span[T]
	unindexed []*Track[T]
	types     []stream.Type // of all that have been entered
}

type indexKey struct {
	process *stream.Process
	id      uint64
	begin   stream.Type // one retained event gives spans of several types the same ID
	track   uint64      // only for a span with no ID
}

func keyOf(on stream.Track, id uint64, begin stream.Type) indexKey {
	key := indexKey{process: on.Process, id: id, begin: begin}
	if id == 0 {
		key.track = on.ID
	}
	return key
}

func (s *Span[T]) key() indexKey { return keyOf(s.Track.Track, s.ID, s.Class.Type) }

// postpone notes that a track has a span that is not entered.
func (x *index[T]) postpone(k *Track[T]) {
	if !k.unindexed {
		k.unindexed = true
		x.unindexed = append(x.unindexed, k)
	}
}

// find returns the last span to have begun with a key, or nil.
func (x *index[T]) find(key indexKey) *Span[T] {
	x.enterAll()
	return x.byKey[key]
}

// maxSearched bounds the search among spans with one key.
const maxSearched = 16

// findEnded is like find, but prefers a span that end closes: spans with no ID share their
// key, and so may those of sources that number their spans apart.
func (x *index[T]) findEnded(key indexKey, end *stream.Point) *Span[T] {
	last := x.find(key)
	for s, searched := last, 0; s != nil && searched < maxSearched; s, searched = s.shadowed, searched+1 {
		if s.end == end {
			return s
		}
	}
	return last
}

func (x *index[T]) enterAll() {
	for _, k := range x.unindexed {
		var first *Span[T]
		for s := k.Last; s != nil && !s.indexed; s = s.Before {
			first = s
		}
		for s := first; s != nil; s = s.after {
			x.enter(s)
		}
		k.unindexed = false
	}
	x.unindexed = x.unindexed[:0]
}

func (x *index[T]) enter(s *Span[T]) {
	if x.byKey == nil {
		x.byKey = make(map[indexKey]*Span[T])
	}
	key := s.key()
	x.noteType(key.begin)
	s.indexed = true
	s.shadowed = x.byKey[key]
	x.byKey[key] = s
}

func (x *index[T]) remove(s *Span[T]) {
	key := s.key()
	switch later := x.byKey[key]; {
	case later != s:
		for later.shadowed != s {
			later = later.shadowed
		}
		later.shadowed = s.shadowed
	case s.shadowed != nil:
		x.byKey[key] = s.shadowed
	default:
		delete(x.byKey, key)
	}
	s.indexed = false
	s.shadowed = nil
}
