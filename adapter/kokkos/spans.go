package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// span is open. Kokkos lets any thread end it, so it is in two lists: that of the
// thread that began it, and that of the spans that the same signal would end.
type span struct {
	key    spanKey
	owner  *thread
	point  *stream.Point
	id     uint64
	onList [lists]struct{ earlier, later *span }
}

// spanKey is all that an end says of its span: the kind of its begin, and an ID, which
// is Kokkos's or the probe's or else the track's. One word suits a table.
type spanKey = uint64

func keyOf(begin record.Kind, id uint64) spanKey { return id<<8 | uint64(begin-initialize) }

func beginOf(k spanKey) record.Kind { return initialize + record.Kind(uint8(k)) }

// The lists that a span is in.
const (
	ofThread = iota
	ofKey
	lists
)

// link makes s the last of a list.
func (s *span) link(list int, last *span) *span {
	if s.onList[list].earlier = last; last != nil {
		last.onList[list].later = s
	}
	return s
}

// unlink takes s out of a list, and returns the last of those that are left.
func (s *span) unlink(list int, last *span) *span {
	links := s.onList[list]
	if links.earlier != nil {
		links.earlier.onList[list].later = links.later
	}
	if links.later == nil {
		return links.earlier
	}
	links.later.onList[list].earlier = links.earlier
	return last
}

// ownKey is the key of the regions or the copies of t, whose ends have no ID.
func (t *thread) ownKey(begin record.Kind) spanKey { return keyOf(begin, t.track.Track.ID) }

func (t *thread) begin(key spanKey, point *stream.Point, attrs ...metadata.Attr) {
	adapter.OpenSpans.Admit(t.spans)
	t.spans++
	s := t.spare
	if t.spare = nil; s == nil {
		s = new(span)
	}
	*s = span{key: key, owner: t, point: point, id: t.NewID()}
	t.last = s.link(ofThread, t.last)
	t.open.Set(key, s.link(ofKey, t.open.Get(key)))
	t.track.Notify(point, s.id, 0, adapter.Signalled, attrs...)
}

// end closes s on the track where it began.
func (p *process) end(s *span, certainty adapter.Certainty, attrs ...metadata.Attr) {
	s.owner.track.Notify(s.point.End(), s.id, 0, certainty, attrs...)
	s.owner.last = s.unlink(ofThread, s.owner.last)
	if last := s.unlink(ofKey, p.open.Get(s.key)); last != nil {
		p.open.Set(s.key, last)
	} else {
		p.open.Delete(s.key)
	}
	p.spare = s
	p.spans--
}

// endUnmatched handles an end for which no span is open. The span may have been
// closed already; if not, it gets a begin.
func (t *thread) endUnmatched(key spanKey, name string, attrs ...metadata.Attr) {
	if t.closedEarly[key] > 0 {
		if t.closedEarly[key]--; t.closedEarly[key] == 0 {
			delete(t.closedEarly, key)
		}
		return
	}
	id, point := t.NewID(), t.point(beginOf(key), name)
	t.track.Notify(point, id, 0, adapter.Truncated)
	t.track.Notify(point.End(), id, 0, adapter.Truncated, attrs...)
}

// finish handles the signal that the last span with a key has ended.
func (t *thread) finish(key spanKey, name string) {
	if s := t.open.Get(key); s != nil {
		t.end(s, adapter.Signalled)
	} else {
		t.endUnmatched(key, name)
	}
}

// abandon closes those spans of t, back to but without first, for which keep is
// false. Should their ends yet come, they are passed over.
func (t *thread) abandon(first *span, keep func(begin record.Kind) bool) {
	for s := t.last; s != first; {
		earlier := s.onList[ofThread].earlier
		if key := s.key; !keep(beginOf(key)) {
			if beginOf(key) == copyBegin {
				key = anyCopy
			}
			if !t.ended || beginOf(key) != push { // only its own thread can pop a region
				t.closedEarly[key]++
			}
			t.end(s, adapter.Truncated)
		}
		s = earlier
	}
}

// anyCopy stands for a copy of any thread.
var anyCopy = keyOf(copyBegin, 1<<56-1)

// overlaps reports whether spans of a kind need not nest with others.
func overlaps(begin record.Kind) bool { return begin == sectionStart || begin == contextBegin }

// pop also closes the kernels, fences and copies in the region that an exception left open.
func (t *thread) pop() {
	key := t.ownKey(push)
	if region := t.open.Get(key); region != nil {
		t.abandon(region, overlaps)
	}
	t.finish(key, adapter.Unknown)
}

// endCopy closes this thread's last copy or, if it has none, the one that began last.
func (t *thread) endCopy() {
	last := t.open.Get(t.ownKey(copyBegin))
	if last == nil {
		for _, other := range t.threads {
			if s := t.open.Get(other.ownKey(copyBegin)); s != nil && (last == nil || s.id > last.id) {
				last = s
			}
		}
	}
	if last != nil {
		t.end(last, adapter.Signalled)
	} else {
		t.endUnmatched(anyCopy, adapter.Unknown)
	}
}
