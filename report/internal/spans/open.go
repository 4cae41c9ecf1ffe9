package spans

import (
	"time"

	"github.com/weft/weft/stream"
)

// openSpans finds the begin of an end in constant time, on average. Most ends are
// of the span that began last on their track. Only when one is not are the open
// spans entered in an index, each at most once.
type openSpans struct {
	tracks    map[stream.Track]*track
	recent    *track
	index     map[indexKey]*span
	unindexed []*track // those that may have spans that are not in the index

	spareTracks []*track
	spareSpans  *span
}

// One retained event gives spans of several types the same ID.
type indexKey struct {
	spanKey
	end   stream.Type
	track uint64 // for a span with no ID
}

// track is kept only while spans are open on it.
type track struct {
	stream.Track
	last      *span
	updated   time.Duration
	slept     time.Duration
	unindexed bool
}

type span struct {
	track         *track
	before, after *span // on the track, in order of beginning
	shadowed      *span // an earlier one with the same key
	id, parent    uint64
	end           stream.Type
	indexed       bool

	row                        *Row
	begin, self, sleptBefore   time.Duration
	sleeps, truncated, resumed bool
}

func newOpenSpans() openSpans {
	return openSpans{tracks: make(map[stream.Track]*track), index: make(map[indexKey]*span)}
}

func keyOf(on stream.Track, id uint64, end stream.Type) indexKey {
	if id == 0 {
		return indexKey{spanKey{on.Process, id}, end, on.ID}
	}
	return indexKey{spanKey{on.Process, id}, end, 0}
}

// advance gives the time since the last event to the span that began last. So
// self times add up to the time covered, even where spans do not nest.
func (k *track) advance(now time.Duration) {
	if k.last != nil && now > k.updated {
		if k.last.self += now - k.updated; k.last.sleeps {
			k.slept += now - k.updated
		}
	}
	k.updated = max(k.updated, now)
}

func (o *openSpans) track(id stream.Track) *track {
	if o.recent == nil || o.recent.Track != id {
		o.recent = o.tracks[id]
	}
	return o.recent
}

func (o *openSpans) push(on stream.Track, id uint64, end stream.Type, now time.Duration) *span {
	k := o.track(on)
	if k == nil {
		if len(o.spareTracks) == 0 {
			o.spareTracks = append(o.spareTracks, new(track))
		}
		k, o.spareTracks = o.spareTracks[len(o.spareTracks)-1], o.spareTracks[:len(o.spareTracks)-1]
		*k = track{Track: on, unindexed: k.unindexed}
		o.tracks[on], o.recent = k, k
	}
	if !k.unindexed {
		k.unindexed, o.unindexed = true, append(o.unindexed, k)
	}
	k.advance(now)

	if o.spareSpans == nil {
		o.spareSpans = new(span)
	}
	s := o.spareSpans
	o.spareSpans = s.before
	*s = span{track: k, before: k.last, id: id, end: end, begin: now, sleptBefore: k.slept}
	if k.last != nil {
		k.last.after = s
	}
	k.last = s
	return s
}

// find returns the span that an end closes, which may be on another track, or nil.
func (o *openSpans) find(on stream.Track, id uint64, end stream.Type) *span {
	if k := o.track(on); k != nil && k.last.id == id && k.last.end == end {
		return k.last
	}
	for _, k := range o.unindexed {
		var first *span
		for s := k.last; s != nil && !s.indexed; s = s.before {
			first = s
		}
		for s := first; s != nil; s = s.after {
			key := keyOf(k.Track, s.id, s.end)
			s.indexed, s.shadowed, o.index[key] = true, o.index[key], s
		}
		k.unindexed = false
	}
	o.unindexed = o.unindexed[:0]
	return o.index[keyOf(on, id, end)]
}

func (o *openSpans) remove(s *span) {
	k := s.track
	if s.indexed {
		o.unindex(keyOf(k.Track, s.id, s.end), s)
	}
	if s.before != nil {
		s.before.after = s.after
	}
	if s.after != nil {
		s.after.before = s.before
	} else if k.last = s.before; k.last == nil {
		delete(o.tracks, k.Track)
		o.recent, o.spareTracks = nil, append(o.spareTracks, k)
	}
	s.before, o.spareSpans = o.spareSpans, s
}

func (o *openSpans) unindex(key indexKey, s *span) {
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
