package adapter

import (
	"cmp"
	"iter"
	"slices"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Spans is the table of the spans that one source has open in one process. It pairs ends
// with begins. The zero value is empty.
//
// A span is found in two ways: by its key, from any thread, and on the [Stack] of the
// track that began it. Several spans may have one key, and the latest is found first. So
// push and pop need only a key that holds the track's ID.
//
// A decoder handles an end like this:
//
//	if s := spans.Find(key); s != nil {
//		spans.End(s, Signalled)
//	} else if !spans.DiscardLateEnd(key) {
//		track.NotifyUnmatched(unknown, track.NewID(), 0)
//	}
//
// and calls [Spans.Truncate] at a gap and at the end of a track.
type Spans struct {
	// Most spans end soon, and searching a few costs less than a map does. So a span
	// is indexed only when it is crowded out. All indexed spans are older than these.
	recent  []*Span           // the latest last
	indexed map[SpanKey]*Span // the latest with each key

	lateEnds map[SpanKey]int // still to come, of spans older than any open one with the key
	free     *Span           // a list, through outer
	count    int
	begun    uint64
}

// maxRecent is how many spans may wait to be indexed.
const maxRecent = 16

// SpanKey is what a begin and its end have in common. The decoder chooses what the fields hold.
type SpanKey struct {
	Class    uint64 // which sort of span it is
	ID       uint64 // the runtime's number for it or, if it has none, its track's
	Instance uint64 // tells apart those with one ID, if need be
}

// is does what == does, which would copy both keys first.
func (k *SpanKey) is(other SpanKey) bool {
	return k.ID == other.ID && k.Class == other.Class && k.Instance == other.Instance
}

// Span is an open span. It must not be used once it has left the table.
type Span struct {
	Key SpanKey
	ID  uint64        // as subscribers see it
	End *stream.Point // closes it
	Tag uint64        // is the decoder's to use, and 0 at first

	stack        *Stack
	trackID      uint64
	outer, inner *Span // on the stack
	older, newer *Span // with the same key, once it is indexed
	order        uint64
	lateEnds     int // still to come, of spans with its key that began between it and newer
}

// Stack is the open spans that began on a track. They may end in any order.
// A decoder with too many tracks to keep may use one stack, and change the track's ID.
type Stack struct {
	Track     *Track
	innermost *Span
}

// Innermost returns the span that began last, or nil.
func (st *Stack) Innermost() *Span { return st.innermost }

// All yields the spans, the innermost first. The loop may end the span that it is given.
func (st *Stack) All() iter.Seq[*Span] {
	return func(yield func(*Span) bool) {
		for s := st.innermost; s != nil; {
			outer := s.outer
			if !yield(s) {
				return
			}
			s = outer
		}
	}
}

// Stack returns the stack on which s began.
func (s *Span) Stack() *Stack { return s.stack }

// Len returns how many spans are open.
func (t *Spans) Len() int { return t.count }

// Begin opens a span, and notifies of its begin. It ends the replay if that exceeds [OpenSpans].
func (t *Spans) Begin(on *Stack, key SpanKey, begin *stream.Point, id, parent uint64, attrs ...metadata.Attr) *Span {
	s := t.Add(on, key, begin, id)
	on.Track.Notify(begin, id, parent, Signalled, attrs...)
	return s
}

// Add is [Spans.Begin] for a decoder that notifies of the begin itself.
func (t *Spans) Add(on *Stack, key SpanKey, begin *stream.Point, id uint64) *Span {
	OpenSpans.Admit(t.count)
	t.count++
	t.begun++

	s := t.free
	if s == nil {
		s = new(Span)
	}
	t.free = s.outer
	s.Key = key
	s.ID = id
	s.End = begin.End()
	s.Tag = 0
	s.order = t.begun
	on.push(s)

	if len(t.recent) == maxRecent {
		t.indexRecent()
	}
	t.recent = append(t.recent, s)
	return s
}

// Find returns the latest open span with a key, or nil.
func (t *Spans) Find(key SpanKey) *Span {
	for i := len(t.recent) - 1; i >= 0; i-- {
		if s := t.recent[i]; s.Key.is(key) {
			return s
		}
	}
	return t.indexed[key]
}

// WithKey yields the open spans with a key, the latest first. The loop must not change the table.
func (t *Spans) WithKey(key SpanKey) iter.Seq[*Span] {
	return func(yield func(*Span) bool) {
		for _, s := range slices.Backward(t.recent) {
			if s.Key.is(key) && !yield(s) {
				return
			}
		}
		for s := t.indexed[key]; s != nil; s = s.older {
			if !yield(s) {
				return
			}
		}
	}
}

// All returns the open spans of every stack, the latest first.
func (t *Spans) All() []*Span {
	all := slices.Clone(t.recent)
	for _, latest := range t.indexed {
		for s := latest; s != nil; s = s.older {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *Span) int { return cmp.Compare(b.order, a.order) })
	return all
}

// End closes s, and notifies of that on the track where it began.
func (t *Spans) End(s *Span, certainty Certainty, attrs ...metadata.Attr) {
	track := s.stack.Track
	if track.Track.ID != s.trackID {
		original := *track
		original.Track.ID = s.trackID
		track = &original
	}
	track.Notify(s.End, s.ID, 0, certainty, attrs...)
	t.Remove(s)
}

// EndEarly is [Spans.End] for a span whose real end may yet come. See [Spans.DiscardLateEnd].
func (t *Spans) EndEarly(s *Span, certainty Certainty) {
	t.indexRecent()
	s.lateEnds++
	t.End(s, certainty)
}

// Truncate ends all spans of a stack early, the innermost first, because their ends may be lost.
func (t *Spans) Truncate(stack *Stack) {
	for s := range stack.All() {
		t.EndEarly(s, Truncated)
	}
}

// ExpectLateEnd is for a span that is not in the table, and whose end is to be discarded.
// That happens once no span with the key is open.
func (t *Spans) ExpectLateEnd(key SpanKey) { t.addLateEnds(key, 1) }

// ExpectsLateEnd reports whether the latest begin with a key is that of a span that was ended early.
func (t *Spans) ExpectsLateEnd(key SpanKey) bool {
	if s := t.Find(key); s != nil {
		return s.lateEnds > 0
	}
	return t.lateEnds[key] > 0
}

// DiscardLateEnd takes an end, and reports whether it was a late one: its span has had an end already.
func (t *Spans) DiscardLateEnd(key SpanKey) bool {
	if !t.ExpectsLateEnd(key) {
		return false
	}
	if s := t.Find(key); s != nil {
		s.lateEnds--
	} else {
		t.addLateEnds(key, -1)
	}
	return true
}

func (t *Spans) addLateEnds(key SpanKey, count int) {
	// Many never come, so all are forgotten if there are too many. One that then comes has no begin.
	if t.lateEnds == nil || count > 0 && len(t.lateEnds) >= OpenSpans.Most {
		t.lateEnds = make(map[SpanKey]int)
	}
	t.lateEnds[key] += count
	if t.lateEnds[key] == 0 {
		delete(t.lateEnds, key)
	}
}

// Remove takes s out of the table, for a decoder that notifies of the end itself.
func (t *Spans) Remove(s *Span) {
	if last := len(t.recent) - 1; last >= 0 && t.recent[last] == s {
		t.recent = t.recent[:last]
	} else if i := slices.Index(t.recent, s); i >= 0 {
		t.recent = slices.Delete(t.recent, i, i+1)
	} else {
		t.unindex(s)
	}
	s.stack.remove(s)
	t.count--
	s.outer = t.free
	t.free = s
}

func (t *Spans) indexRecent() {
	if t.indexed == nil {
		t.indexed = make(map[SpanKey]*Span)
	}
	for _, s := range t.recent {
		s.older = t.indexed[s.Key]
		if s.older != nil {
			s.older.newer = s
		}
		t.indexed[s.Key] = s
	}
	t.recent = t.recent[:0]
}

// unindex hands the late ends of s on to what is older.
func (t *Spans) unindex(s *Span) {
	if s.older != nil {
		s.older.newer = s.newer
		s.older.lateEnds += s.lateEnds
	} else if s.lateEnds > 0 {
		t.addLateEnds(s.Key, s.lateEnds)
	}
	switch {
	case s.newer != nil:
		s.newer.older = s.older
	case s.older != nil:
		t.indexed[s.Key] = s.older
	default:
		delete(t.indexed, s.Key)
	}
	s.older, s.newer = nil, nil
	s.lateEnds = 0
}

func (st *Stack) push(s *Span) {
	s.stack = st
	s.trackID = st.Track.Track.ID
	s.outer, s.inner = st.innermost, nil
	if s.outer != nil {
		s.outer.inner = s
	}
	st.innermost = s
}

func (st *Stack) remove(s *Span) {
	if s.outer != nil {
		s.outer.inner = s.inner
	}
	if s.inner != nil {
		s.inner.outer = s.outer
	} else {
		st.innermost = s.outer
	}
}

// NotifyUnmatched handles an end whose begin is not in the trace. The span begins and
// ends now, as truncated. Its end gets attrs.
func (t *Track) NotifyUnmatched(begin *stream.Point, id, parent uint64, attrs ...metadata.Attr) {
	t.Notify(begin, id, parent, Truncated)
	t.Notify(begin.End(), id, 0, Truncated, attrs...)
}

// BeginOf returns the point that opens what end closes.
func BeginOf(end *stream.Point) *stream.Point {
	origin := end.Origin()
	origin.Type &^= 1
	return end.Stream().Point(origin)
}
