package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// matcher is a Matcher with what it made of the current event.
type matcher struct {
	*Matcher
	number     int
	typed      bool
	fitAt      uint64 // the last event that fitted it, whatever its duration
	matchedAt  uint64 // the last that matched
	declined   error  // why a function did not take the event declinedAt
	declinedAt uint64
	witness    witness
}

// feed turns notifications into events, and tries every matcher on each, once.
type feed struct {
	event                     // the current one
	live  stream.Notification // that one as it came
	span  *span               // that it begins or ends, or nil

	matchers map[*Matcher]*matcher
	points   map[*stream.Point]*point
	open     map[spanKey]*span
	spare    *span
	history  history
}

// span is what is kept of a begin until its end.
type span struct {
	number    uint64 // of the begin
	time      time.Duration
	parent    uint64
	attrs     metadata.Set
	truncated bool
	timed     bool       // its begin fitted a matcher that asks for a duration
	fitted    []*matcher // all that it fitted
	shadowed  *span      // an earlier one with the same key, or the next spare
}

type spanKey struct {
	process   *stream.Process
	end       *point
	id, track uint64 // the track counts only for a span with no ID
}

func newFeed() *feed {
	return &feed{matchers: make(map[*Matcher]*matcher), points: make(map[*stream.Point]*point), open: make(map[spanKey]*span)}
}

// compile returns the one matcher for m, or nil for nil. All come before the first event.
func (f *feed) compile(m *Matcher) *matcher {
	if m != nil && f.matchers[m] == nil {
		f.matchers[m] = &matcher{Matcher: m, number: len(f.matchers), typed: m.has(Type)}
	}
	return f.matchers[m]
}

func (f *feed) matches(m *matcher) bool { return m.matchedAt == f.number }

// mayMatchLater reports whether the current event begins a span that m takes if it lasts as it should.
func (f *feed) mayMatchLater(m *matcher) bool {
	return m.Duration != nil && f.isBegin && m.fitAt == f.number
}

// bytes returns the size that the current event gives.
func (f *feed) bytes() (n uint64, given bool) {
	v := f.attrs.Get(stream.KeyBytes)
	if signed, ok := v.Int(); ok {
		return uint64(max(signed, 0)), true
	}
	return v.Uint()
}

func (f *feed) pointOf(p *stream.Point) *point {
	known := f.points[p]
	if known == nil {
		o := p.Origin()
		known = &point{
			source: p, stream: p.Stream().Name(), typ: o.Type, kind: o.Kind, place: o.Payload.Payload(),
			isBegin: o.Type.IsBegin(), isEnd: o.Type.IsEnd(), fixed: isFixed(p.Stream().Name()),
		}
		for _, m := range f.matchers {
			e := &event{point: known}
			if m.witness.meet(m.Matcher, e); m.fitsPoint(e) {
				known.fitting = append(known.fitting, m)
			}
		}
		f.points[p] = known
	}
	return known
}

// take makes n the current event.
func (f *feed) take(n stream.Notification) {
	if f.span != nil && f.isEnd {
		f.span.shadowed, f.spare = f.spare, f.span
	}
	f.live, f.span = n, nil
	f.event = event{
		point: f.pointOf(n.Point()), number: f.number + 1, time: n.Time(), track: n.Track(), id: n.ID(), parent: n.Parent(),
		inferred: n.Inferred(), truncated: n.Truncated(), attrs: n.Attrs(),
	}
	if f.isBegin {
		if f.end == nil {
			f.end = f.pointOf(n.Point().End())
		}
		f.beginSpan(f.end)
	} else if f.isEnd {
		f.endSpan()
	}
	for _, m := range f.fitting {
		f.try(m)
	}
	f.history.add(&f.event)
}

func (f *feed) try(m *matcher) {
	beginFitted := f.isEnd && f.span != nil && slices.Contains(f.span.fitted, m)
	m.witness.see(m.Matcher, &f.event)
	fits := m.fitsEvent(&f.event)
	switch {
	case !fits:
	case !f.isEnd || m.typed && m.Duration == nil:
		m.declined, m.declinedAt = m.ask(f.live), f.number
		fits = m.declined == nil && !m.isMadeUp(&f.event)
	case m.Duration != nil: // a function is asked of the begin, since the notification of an end lacks its attributes
		fits = beginFitted || len(m.Where) == 0
	default:
		fits = !beginFitted && len(m.Where) == 0
	}
	if !fits {
		return
	}
	if m.fitAt = f.number; f.isBegin {
		f.span.fitted, f.span.timed = append(f.span.fitted, m), f.span.timed || m.Duration != nil
	}
	if m.Duration == nil || f.isEnd && f.span != nil && m.fitsDuration(&f.event) {
		m.matchedAt = f.number
	}
}

func (f *feed) key(end *point) spanKey {
	if f.id == 0 {
		return spanKey{f.track.Process, end, 0, f.track.ID}
	}
	return spanKey{f.track.Process, end, f.id, 0}
}

func (f *feed) beginSpan(end *point) {
	s, key := f.spare, f.key(end)
	if s == nil {
		s = new(span)
	}
	f.spare = s.shadowed
	*s = span{
		number: f.number, time: f.time, parent: f.parent, attrs: append(s.attrs[:0], f.attrs...),
		truncated: f.truncated, fitted: s.fitted[:0], shadowed: f.open[key],
	}
	f.open[key], f.span = s, s
}

func (f *feed) endSpan() {
	key := f.key(f.point)
	if f.span = f.open[key]; f.span == nil {
		return
	}
	if f.span.shadowed != nil {
		f.open[key] = f.span.shadowed
	} else {
		delete(f.open, key)
	}
	f.span.attrs = append(f.span.attrs, f.attrs...) // of two with one key, the last counts
	f.attrs, f.parent = f.span.attrs, cmp.Or(f.parent, f.span.parent)
	f.length, f.cutShort = max(0, f.time-f.span.time), f.truncated || f.span.truncated
}
