package spans

import (
	"time"

	"github.com/weft/weft/stream"
)

// Span is valid from its begin until it is removed.
type Span struct {
	Point  *Point
	Track  *Track
	Call   *Call
	Before *Span // on the track
	after  *Span

	ID, Parent  uint64
	Begin, Self time.Duration
	// Mutex is the lock that it holds or waits for, or 0.
	Mutex      uint64
	busyBefore time.Duration
	shadowed   *Span // an earlier one with the same key

	// Depth is how many spans it is inside, or -1 in the background.
	Depth int32
	bin   Class // as Track.bare
	// Outside says, at its end, that none of it is in the window.
	Truncated, Outside bool
	// Headless says that the trace lacks its begin, which was at some earlier time.
	Headless bool
	// Abandoned says, at the end of a kernel or a copy of Kokkos's, that it had none. If it
	// threw, its length takes in what ran afterwards.
	Abandoned          bool
	Resumed, Suspended bool
	// Fenced says that its thread waited in it for a device.
	LaunchOnly, Fenced bool
	// Sequential says that it is a league whose teams run one after another.
	Sequential bool
	indexed    bool
}

// Class returns how its self time counts.
func (s *Span) Class() Class { return s.bin % classes }

// Selected reports whether it, or one that it is inside, is of a selected row.
func (s *Span) Selected() bool { return s.bin < classes }

// Busy returns the busy time of its track since it began.
func (s *Span) Busy() time.Duration { return s.Track.Busy() - s.busyBefore }

func (s *Span) instance() Instance {
	return Instance{Track: s.Track, Begin: s.Begin, Truncated: s.Truncated}
}

// openSpans finds the begin of an end in constant time, on average. Most ends are
// of the span that began last on their track. Only when one is not are the open
// spans entered in an index, each at most once.
type openSpans struct {
	index     map[indexKey]*Span
	unindexed []*Track // those that may have spans that are not in the index
	spare     *Span
}

// One retained event gives spans of several types the same ID.
type indexKey struct {
	spanKey
	begin stream.Type
	track uint64 // for a span with no ID
}

func keyOf(on stream.Track, id uint64, begin stream.Type) indexKey {
	if id == 0 {
		return indexKey{spanKey{on.Process, id}, begin, on.ID}
	}
	return indexKey{spanKey{on.Process, id}, begin, 0}
}

// push returns a blank span. One in the background goes beneath the others, so
// that it takes no time from them.
func (o *openSpans) push(k *Track, p *Point, id uint64) *Span {
	s := o.spare
	if s == nil {
		s = new(Span)
	}
	o.spare = s.Before
	*s = Span{}
	s.Point, s.Track, s.ID, s.Before = p, k, id, k.Last
	if p.background {
		o.indexAll() // those that are not in the index must stay on top
		for s.Before != nil && !s.Before.Point.background {
			s.Before, s.after = s.Before.Before, s.Before
		}
		o.enter(s)
	} else if !k.unindexed {
		k.unindexed, o.unindexed = true, append(o.unindexed, k)
	}
	if s.Before != nil {
		s.Before.after = s
	}
	if s.after != nil {
		s.after.Before = s
	} else {
		k.Last = s
	}
	return s
}

// Open returns the open span of a type with an ID, on any track of a process, or nil.
func (o *openSpans) Open(on stream.Track, id uint64, begin stream.Type) *Span {
	o.indexAll()
	return o.index[keyOf(on, id, begin)]
}

func (o *openSpans) indexAll() {
	for _, k := range o.unindexed {
		var first *Span
		for s := k.Last; s != nil && !s.indexed; s = s.Before {
			first = s
		}
		for s := first; s != nil; s = s.after {
			o.enter(s)
		}
		k.unindexed = false
	}
	o.unindexed = o.unindexed[:0]
}

func (o *openSpans) enter(s *Span) {
	key := keyOf(s.Track.Track, s.ID, s.Point.Type)
	s.indexed, s.shadowed, o.index[key] = true, o.index[key], s
}

func (o *openSpans) remove(s *Span) {
	if s.indexed {
		o.unindex(keyOf(s.Track.Track, s.ID, s.Point.Type), s)
	}
	if s.Before != nil {
		s.Before.after = s.after
	}
	if s.after != nil {
		s.after.Before = s.Before
	} else {
		s.Track.Last = s.Before
	}
	s.Before, o.spare = o.spare, s
}

func (o *openSpans) unindex(key indexKey, s *Span) {
	switch later := o.index[key]; {
	case later != s:
		for later.shadowed != s {
			later = later.shadowed
		}
		later.shadowed = s.shadowed
	case s.shadowed != nil:
		o.index[key] = s.shadowed
	default:
		delete(o.index, key)
	}
}
