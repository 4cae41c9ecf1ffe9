package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/dumpline"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// matcher is a Matcher with what it made of the current event.
type matcher struct {
	*Matcher
	number int
	typed  bool
	// seesInstants says that it may match those inside a library's calls.
	seesInstants bool
	// isOfPoints says that it has no condition on what differs among the events of a point.
	isOfPoints bool

	fitAt      uint64 // the last event that fitted it, whatever its duration
	matchedAt  uint64 // the last that matched
	declined   error  // why a function did not take the event declinedAt
	declinedAt uint64
	witness    witness
}

// feed turns notifications into events, and tries every matcher on each, once.
type feed struct {
	event                      // the current one
	live   stream.Notification // that one as it came
	span   *span               // that it begins or ends, or nil
	thread stream.Track        // whose it is, for a rule that holds per thread

	matchers map[*Matcher]*matcher
	points   map[*stream.Point]*point
	classes  traits.Classes
	tracker  *trace.Tracker[span]
	job      job
	history  history
	format   dumpline.Format // of the events that messages quote
}

// span is what is kept of a begin until its end.
type span struct {
	number uint64 // of the begin
	begin  *stream.Point
	time   time.Duration
	attrs  metadata.Set
	timed  bool       // its begin fitted a matcher that asks for a duration
	fitted []*matcher // all that it fitted
	lent   []*matcher // those whose attributes an instant inside it had
}

// keptTracks is how many the tracker keeps while nothing is open on them. Making one anew
// for each outermost span takes a tenth of a check's time.
const keptTracks = 1024

func newFeed() *feed {
	tracker := trace.NewTracker[span](subscriber.Selection{})
	tracker.OnTrack = func(k *trace.Track[span]) { k.Kept = k.Index < keptTracks }
	return &feed{
		matchers: make(map[*Matcher]*matcher),
		points:   make(map[*stream.Point]*point),
		tracker:  tracker,
		format:   dumpline.Format{Short: true},
	}
}

// compile returns the one matcher for m, or nil for nil. All come before the first event.
func (f *feed) compile(m *Matcher) *matcher {
	if m != nil && f.matchers[m] == nil {
		f.matchers[m] = &matcher{
			Matcher: m, number: len(f.matchers), typed: m.has(Type), seesInstants: m.takesInstants(),
			isOfPoints: !slices.ContainsFunc(m.Conditions, func(c Condition) bool { return c.Field > Offset }),
		}
	}
	return f.matchers[m]
}

func (f *feed) matches(m *matcher) bool { return m.matchedAt == f.number }

// mayMatchLater reports whether the current event begins a span that m takes if it lasts, or ends, as it should.
func (f *feed) mayMatchLater(m *matcher) bool {
	return m.Duration != nil && f.isBegin && m.fitAt == f.number || f.mayLearnAttrs(m)
}

// endsSpan reports whether the current event is the end of a span whose begin was seen.
func (f *feed) endsSpan() bool { return f.isEnd && f.span != nil }

// beginFitted reports whether the current event ends a span whose begin fitted m.
func (f *feed) beginFitted(m *matcher) bool { return f.endsSpan() && slices.Contains(f.span.fitted, m) }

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
		known = f.newPoint(p)
		f.points[p] = known
	}
	return known
}

func (f *feed) newPoint(source *stream.Point) *point {
	class := f.classes.Of(source)
	p := &point{
		source: source, class: class, stream: class.Stream, typ: class.Type, kind: class.Kind,
		place: source.Origin().Payload.Payload(), isBegin: class.Opens, isEnd: class.Ends, fixed: isFixed(class.Stream),
		isCall: class.Declared.Role.IsLibraryCall(),
	}
	e := &event{point: p}
	for _, m := range f.matchers {
		if class.Role.IsMessaging() && !m.seesInstants {
			continue
		}
		if class.Role.IsFromOutside() && !m.namesSamples() {
			continue
		}
		m.witness.meet(m.Matcher, e)
		if m.fitsPoint(e) {
			p.fitting = append(p.fitting, m)
		}
	}
	return p
}

// take makes n the current event.
func (f *feed) take(n stream.Notification) {
	f.live, f.span = n, nil
	f.event = event{
		point: f.pointOf(n.Point()), number: f.number + 1, time: n.Time(), track: n.Track(), id: n.ID(), parent: n.Parent(),
		inferred: n.Inferred(), truncated: n.Truncated(), attrs: n.Attrs(),
	}
	f.thread = f.track
	if f.track.Kind == stream.SystemTrack {
		f.joinThread()
	}
	if f.number == 1 {
		f.format.Home = f.track.Process.Host
	}
	if f.track.Process != f.job.latest {
		f.job.meet(f.track.Process)
	}
	switch {
	case f.isBegin:
		f.beginSpan()
	case f.isEnd:
		f.endSpan()
	case f.class.Role == traits.Communicator:
		f.job.define(f.attrs)
	case f.class.Role.IsMessaging():
		f.lendAttrs()
	}
	for _, m := range f.fitting {
		f.try(m)
	}
	f.history.add(&f.event)
}

// joinThread has a sample count as of the thread that has the spans, if there is one.
func (f *feed) joinThread() {
	if thread, exists := samples.ThreadTrack(&stream.Occurrence{Track: f.track, Attrs: f.attrs}); exists {
		f.thread = thread
	}
}

// The tracker only pairs. It is not told the time, since no rule asks for self time.
func (f *feed) beginSpan() {
	s := &f.tracker.Begin(f.live, f.class).Data
	*s = span{number: f.number, begin: f.source, time: f.time, attrs: append(s.attrs[:0], f.attrs...), fitted: s.fitted[:0], lent: s.lent[:0]}
	f.span = s
}

func (f *feed) endSpan() {
	s := f.tracker.End(f.live)
	if s == nil {
		return
	}
	f.tracker.Remove(s) // it can be read until the next begin
	f.span = &s.Data
	f.span.attrs = trace.MergeAttrs(f.span.attrs, f.attrs)
	f.attrs = f.span.attrs
	f.parent = cmp.Or(f.parent, s.Parent)
	f.length = max(0, f.time-f.span.time)
	f.cutShort = s.Truncated
}

func (f *feed) try(m *matcher) {
	if !m.isOfPoints { // or else it has no attribute to doubt
		m.witness.see(m.Matcher, &f.event)
	}
	fits := m.isOfPoints || m.fitsOccurrence(&f.event) && (m.fitsAttrs(&f.event) || f.hasLent(m))
	if !fits || !f.accepts(m) {
		return
	}
	m.fitAt = f.number
	if f.isBegin {
		f.span.fitted = append(f.span.fitted, m)
		f.span.timed = f.span.timed || m.Duration != nil
	}
	if m.Duration == nil || f.endsSpan() && m.fitsDuration(&f.event) {
		m.matchedAt = f.number
	}
}

// accepts decides on an event that meets the conditions of m. It asks m's functions, and takes a span only once.
func (f *feed) accepts(m *matcher) bool {
	switch {
	case !f.isEnd || m.typed && m.Duration == nil:
		m.declined, m.declinedAt = m.ask(f.live), f.number
		return m.declined == nil && !m.isMadeUp(&f.event)
	case m.Duration != nil: // a function is asked of the begin, since the notification of an end lacks its attributes
		return f.beginFitted(m) || len(m.Where) == 0
	default:
		return !f.beginFitted(m) && len(m.Where) == 0
	}
}
