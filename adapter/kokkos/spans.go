package kokkos

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Kokkos lets any thread end a span. Its end is replayed on the track where it began.

// keyOf returns all that an end says of its span: the kind of its begin, and Kokkos's or the probe's ID.
func keyOf(begin record.Kind, id uint64) adapter.SpanKey {
	return adapter.SpanKey{Class: uint64(begin), ID: id}
}

// ownKey is the key of the regions or the copies of t, whose ends have no ID.
func (t *thread) ownKey(begin record.Kind) adapter.SpanKey { return keyOf(begin, t.track.Track.ID) }

// anyCopy stands for a copy of any thread.
var anyCopy = keyOf(copyBegin, math.MaxUint64)

func beginOf(key adapter.SpanKey) record.Kind { return record.Kind(key.Class) }

// overlaps reports whether a span need not nest with others.
func overlaps(s *adapter.Span) bool {
	return beginOf(s.Key) == sectionStart || beginOf(s.Key) == contextBegin
}

func (t *thread) begin(key adapter.SpanKey, point *stream.Point, attrs ...metadata.Attr) {
	t.spans.Begin(&t.stack, key, point, t.NewID(), 0, attrs...)
}

// finish handles the signal that the last span with a key has ended. The name is for one that never began.
func (t *thread) finish(key adapter.SpanKey, name string, attrs ...metadata.Attr) {
	if s := t.spans.Find(key); s != nil {
		t.spans.End(s, adapter.Signalled, attrs...)
	} else if !t.spans.DiscardLateEnd(key) {
		t.track.NotifyUnmatched(t.point(beginOf(key), name), t.NewID(), 0, attrs...)
	}
}

// truncate closes a span of t. Should its end yet come, that is discarded.
func (t *thread) truncate(s *adapter.Span) {
	switch begin := beginOf(s.Key); {
	case begin == copyBegin:
		t.spans.ExpectLateEnd(anyCopy)
		t.spans.End(s, adapter.Truncated)
	case begin == push && t.ended: // only its own thread can pop a region
		t.spans.End(s, adapter.Truncated)
	default:
		t.spans.EndEarly(s, adapter.Truncated)
	}
}

// Gap closes whatever may have ended in it.
func (t *thread) Gap() {
	for s := range t.stack.All() {
		t.truncate(s)
	}
}

// End leaves open what another thread may yet end, until no thread is left.
func (t *thread) End() {
	t.ended = true
	t.running--
	if t.running == 0 {
		t.truncateAll()
	}
	for s := range t.stack.All() {
		if beginOf(s.Key) != copyBegin && !overlaps(s) {
			t.truncate(s)
		}
	}
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other.ended && other.stack.Innermost() == nil })
}

func (p *process) truncateAll() {
	for _, t := range p.threads {
		t.Gap()
	}
}

// pop also closes the kernels, fences and copies in the region that an exception left open.
func (t *thread) pop() {
	key := t.ownKey(push)
	region := t.spans.Find(key)
	if region == nil {
		t.finish(key, adapter.Unknown)
		return
	}
	for s := range t.stack.All() {
		if s == region {
			break
		}
		if !overlaps(s) {
			t.truncate(s)
		}
	}
	t.spans.End(region, adapter.Signalled)
}

// endCopy closes this thread's last copy or, if it has none, the one that began last.
func (t *thread) endCopy() {
	s := t.spans.Find(t.ownKey(copyBegin))
	if s == nil {
		s = t.latestCopy()
	}
	if s != nil {
		t.spans.End(s, adapter.Signalled)
	} else {
		t.finish(anyCopy, adapter.Unknown)
	}
}

// latestCopy returns nil if no thread is in one.
func (p *process) latestCopy() (latest *adapter.Span) {
	for _, t := range p.threads {
		s := p.spans.Find(t.ownKey(copyBegin))
		if s != nil && (latest == nil || s.ID > latest.ID) {
			latest = s
		}
	}
	return latest
}
