// Package spans follows the spans of one process for the analyses. To the span layer it adds
// each span's row and call, what its attributes mean, and which tracks a report shows.
package spans

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Span is one of the span layer's, with the analyses' data.
type Span = trace.Span[Data]

// Track is one of the span layer's, with such spans.
type Track = trace.Track[Data]

// Data is what the analyses know of a span.
type Data struct {
	Row  *rows.Row
	Call *rows.Call
	// Mutex is the lock that it holds or waits for, or 0.
	Mutex uint64
	// BusyBefore is the busy time of its track when a unit or a library call began.
	BusyBefore time.Duration
	// InCalls is how much longer library calls have made it.
	InCalls time.Duration
	// Delay is how much longer waits for a CPU have made it, outside those calls.
	Delay time.Duration
	// rows has at least those of itself and the spans that it began inside. nest is nil unless its row repeats on its track.
	rows rowBits
	nest *nest
	// These are of a member: its last barrier or construct, and its self time when that began.
	lastWork   *rows.Row
	selfBefore time.Duration
	// selfDelay is the part of Delay that fell in its own code since then.
	selfDelay time.Duration

	// Request is for package requests, and is 0 at first.
	Request int32

	Resumed, Suspended bool
	LaunchOnly         bool
	Failed             bool
	// Fenced and Sequential are as in [traits.Keys].
	Fenced, Sequential bool
	// Threw says, at its end, that it signalled none. Its length then takes in what ran afterwards.
	Threw bool
	// Sampled says that the analysis of functions holds samples for it, and must be told of its end.
	Sampled bool
}

// Table is not safe for concurrent use.
type Table struct {
	trace.Tracker[Data]
	Rows    *rows.Set
	Process *stream.Process
	// Resumed says that the trace holds only the end of the process's run.
	Resumed bool
	// HasGoroutines says that some of its tracks have been those of goroutines.
	HasGoroutines bool
	// Counted is of the span that ended last.
	Counted Counted
	// OnFault is nil unless a timeline is drawn.
	OnFault func(Fault)

	points    points
	tracks    tracks
	suspended map[uint64]parts // by ID
	thrown    map[*rows.Row]time.Duration
	lastCalls Indexed[lastCall] // by track

	endedParents trace.EndedParents[*rows.Call]

	spareNests Spares[nest]
	unmarked   *traits.Class // nil until there is such work
}

// parts sums up the spans so far of work that is done in several.
type parts struct {
	length, self, inCalls, delay time.Duration
	repeats                      rows.Repeats
	inside, failed               bool
}

// NewTable returns an empty table.
func NewTable(process *stream.Process, selection subscriber.Selection) *Table {
	t := &Table{
		Tracker: *trace.NewTracker[Data](selection), Rows: rows.NewSet(selection), Process: process,
		points:    newPoints(),
		suspended: make(map[uint64]parts), thrown: make(map[*rows.Row]time.Duration),
	}
	t.OnTrack = t.addTrack
	return t
}

// SetStart comes before any span. The first thread of the process is taken to have run since
// start, or since its first span if that is earlier.
func (t *Table) SetStart(start time.Duration) { t.tracks.start = t.Hold(start) }

// Begin opens a span on a track, which is nil if it is not known.
func (t *Table) Begin(k *Track, o *stream.Occurrence, p *Point) *Span {
	s := t.BeginOn(k, p.source, o, p.Class)
	s.Data = Data{Row: p.Row, Mutex: p.mutex}
	p.Row.Enter(t.Now)
	under, inside := t.callerOnTrack(s), s.Before
	if s.Apart {
		under, inside = t.callerApart(s)
	}
	if mayRepeat := noteRow(s, inside); mayRepeat {
		t.joinNest(s, inside)
	}
	if hasTraits(o.Attrs) {
		readTraits(s, o.Attrs)
	}
	if p.Class.Background {
		t.placeInBackground(s)
		return s
	}
	if p.under != under {
		p.under, p.call = under, t.Rows.Under(under, p.Row)
	}
	s.Data.Call = p.call
	if t.Rows.Narrowed() || !s.Track.Shown {
		t.applySelection(s)
	}
	return s
}

// hasTraits reports whether readTraits would find anything. It makes no call, and so takes half the time.
func hasTraits(begin metadata.Set) bool {
	for i := range begin {
		if attr := &begin[i]; attr.Key == stream.KeyError || attr.Key == traits.KeyMutex || attr.Value.Kind() == metadata.KindBool {
			return true
		}
	}
	return false
}

func readTraits(s *Span, begin metadata.Set) {
	for i := range begin {
		if attr := &begin[i]; attr.Key == stream.KeyError {
			s.Data.Failed = traits.IsError(attr.Value)
		} else if attr.Value.Kind() == metadata.KindBool {
			readFlag(s, attr)
		} else if attr.Key == traits.KeyMutex {
			s.Data.Mutex = attr.Value.Unsigned()
		}
	}
}

func readFlag(s *Span, attr *metadata.Attr) {
	if isSet, _ := attr.Value.Bool(); !isSet {
		return
	}
	switch own := &s.Class.Runtime.Keys; attr.Key {
	case stream.KeyResumed:
		s.Data.Resumed = true
	case own.Sequential:
		s.Data.Sequential = true
	case own.Fenced:
		s.Data.Fenced = true
	case stream.KeyLaunchOnly:
		s.Data.LaunchOnly = true
		s.Data.Row.LaunchOnly = true
		if !s.Class.Background {
			s.CountAs(traits.Overhead, true)
		}
	}
}

// Place puts a span that has just begun under a call, which may be another track's.
func (t *Table) Place(s *Span, under *rows.Call) {
	s.Data.Call = t.Rows.Under(under, s.Data.Row)
	t.applySelection(s)
}

func (t *Table) applySelection(s *Span) {
	if t.Rows.Narrowed() {
		s.CountAs(s.Use(), s.Data.Call.Selected || s.Data.Row.Selected)
	}
	if !s.Track.Shown && s.Selected() && !t.Late {
		s.Track.Shown = true
	}
}

func (t *Table) placeInBackground(s *Span) {
	s.Data.Call = t.Rows.Root
	if s.Class.Type == stream.Thread {
		t.tracks.byIndex[s.Track.Index].name = s.Data.Row.Name()
	}
	if s.Data.Row.Selected {
		s.Track.Shown = true
	}
}

// End adds a span that has ended to its row and its call. The caller must then [Table.Remove] it.
func (t *Table) End(s *Span, o *stream.Occurrence) {
	s.Track.Advance(t.Now)
	t.MarkEnd(s, o.Truncated)
	t.Counted.Spans = 0
	var calls uint64
	for i, attrs := 0, o.Attrs; i < len(attrs); i++ {
		switch attrs[i].Key {
		case stream.KeySuspended:
			s.Data.Suspended, _ = attrs[i].Value.Bool()
		case stream.KeyError:
			s.Data.Failed = traits.IsError(attrs[i].Value)
		case traits.KeyCalls:
			calls = attrs[i].Value.Unsigned()
		}
	}
	length := t.Length(s)
	if o.Truncated && t.hasThrown(s) {
		s.Data.Threw = true
		s.Data.Row.Threw = true
		t.thrown[s.Data.Row] += length
	}
	if s.Class.StandsBy() {
		s.Self = 0
	}
	s.Data.Row.Leave(t.Now)
	s.Data.Call.Self += s.Self
	if s.Class.Instrumented && !s.Class.Background {
		t.endedParents.Add(t.Process, s.ID, s.Data.Call)
	}

	isPart := s.Data.Resumed || s.Data.Suspended
	if s.Data.nest != nil && !isPart {
		s.Data.Row.AddRepeats(t.leaveNest(s))
	}
	switch {
	case isPart:
		t.addPart(s, length)
	case s.Outside:
	case calls > 1 && s.Class.Role.IsLibraryCall():
		t.countRun(s, length, calls)
	default:
		t.count(s, length, s.Self)
	}
}

// Length returns the time since a span began.
func (t *Table) Length(s *Span) time.Duration { return max(0, t.Now-s.Begin) }

// hasThrown is asked of a span with a truncated end.
func (t *Table) hasThrown(s *Span) bool { return CanThrow(s) && !s.BeginMissing && !t.Process.Stopped }

// CanThrow reports whether a span would signal no end if it threw.
func CanThrow(s *Span) bool {
	return s.Class.Runtime.MayThrow && (s.Class.Role == traits.Unit || s.Class.Role == traits.Transfer)
}

// addPart counts work once, when its last part ends.
func (t *Table) addPart(s *Span, length time.Duration) {
	var sum parts
	if s.Data.Resumed {
		sum = t.suspended[s.ID]
		delete(t.suspended, s.ID)
	}
	sum.length += length
	sum.self += s.Self
	sum.inCalls += s.Data.InCalls
	sum.delay += s.Data.Delay
	if s.Data.nest != nil {
		sum.repeats.Add(t.leaveNest(s))
	}
	sum.inside = sum.inside || !s.Outside
	sum.failed = sum.failed || s.Data.Failed
	if s.Data.Suspended {
		t.suspended[s.ID] = sum
		return
	}
	s.Data.Row.AddRepeats(sum.repeats)
	if sum.inside {
		s.Data.InCalls, s.Data.Delay = sum.inCalls, sum.delay
		s.Data.Failed = sum.failed
		t.count(s, sum.length, sum.self)
	}
}

func (t *Table) count(s *Span, length, self time.Duration) {
	t.Counted = Counted{1, length, self}
	s.Data.Call.Count++
	s.Data.Row.Self += self
	if s.Data.Failed {
		s.Data.Row.AddErrors(1)
	}
	if s.Data.Delay|s.Data.InCalls != 0 || s.Data.Row.HasExtraSums() {
		t.countShortened(s, length)
	}
	if isSlowest := s.Data.Row.Add(length, s.Truncated); isSlowest {
		s.Data.Row.SetSlowest(t.instance(s))
	}
}

// countShortened keeps a span's length without library calls, and without waits for a CPU too.
func (t *Table) countShortened(s *Span, length time.Duration) {
	if s.Data.Delay > 0 || s.Data.Row.WasDelayed() {
		s.Data.Row.AddUndelayed(max(0, length-s.Data.InCalls-s.Data.Delay), t.instance(s))
	}
	if s.Data.InCalls > 0 || s.Data.Row.HoldsCalls() {
		s.Data.Row.AddOutsideCalls(max(0, length-s.Data.InCalls), t.instance(s))
	}
}

func (t *Table) instance(s *Span) rows.Instance {
	return rows.Instance{Process: t.Process, Track: s.Track.ID, Begin: s.Begin, Truncated: s.Truncated}
}

// Remove takes a span that has ended off its track, and reports whether that is now forgotten.
func (t *Table) Remove(s *Span) (forgotten bool) {
	forgotten = t.Tracker.Remove(s)
	if forgotten {
		t.tracks.forget(s.Track)
	}
	return forgotten
}

// KnownTotal returns a row's total, without the spans that threw. Later ones may be inside those, and still count.
func (t *Table) KnownTotal(row *rows.Row) time.Duration {
	return min(row.Time(), row.Total-t.thrown[row])
}
