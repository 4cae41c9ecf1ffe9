// Package timeline lays a trace out as viewers need it: spans that nest on lanes,
// flows between them, counters of memory, and the program's metrics.
//
// A span is written when it has ended, since only then is it known whether it
// nests. Viewers sort by time, and keep the order of the file where times are equal.
// So the begin of a span is held back while one around it that began at the same
// time is still open.
//
// Files after the first may be laid out in parallel. Each is then a part, with a timeline
// and a writer of its own, whose output waits in a spool.
package timeline

import (
	"fmt"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Writer is a format. It is told of each process and lane before anything on it,
// and of a lane again if that gets another name.
type Writer interface {
	Process(p *Process)
	Lane(l *Lane)
	// Begin and End are given a span that is whole. Its end may come first.
	Begin(s *Slice)
	End(s *Slice)
	Instant(s *Slice)
	Counter(l *Lane, at time.Duration, bytes int64)
	// Level is for a lane that IsMetric.
	Level(l *Lane, at time.Duration, level float64)
	Sample(s Sample)
	// Note is about the whole trace.
	Note(at time.Duration, text string)

	// NewPart returns a writer to a spool, and may be called on any goroutine. That is told
	// of no process or note, and leaves all that has the ID of a process, a thread or a message to the spool.
	NewPart(number int, out *spool.Spool) Writer
	// A Consumer takes the content of such a spool.
	spool.Consumer
}

// Slice is a span or an instant on a lane.
type Slice struct {
	spans.Event
	Lane    *Lane
	In, Out []uint64 // the IDs of its flows
	// Sent are the flows that leave its begin, and Received those that reach its end.
	Sent, Received []spool.Flow

	steps         []traffic.Step // until it is written
	track         *track
	graph         *graph   // nil unless flows can find it
	before, after *Slice   // of the open ones on the track's own lane
	aside         bool     // it goes on another
	held          []*Slice // those whose begins wait for this one's
}

var (
	keyInferred  = metadata.NewKey("inferred")
	keyTruncated = metadata.NewKey("truncated")
)

// AppendArguments appends the attributes of s, and what weft knows of it.
func (s *Slice) AppendArguments(all metadata.Set) metadata.Set {
	all = append(all, s.Attrs...)
	if s.Inferred {
		all = append(all, keyInferred.Bool(true))
	}
	if s.Truncated {
		all = append(all, keyTruncated.Bool(true))
	}
	return all
}

// delay is how many steps a write waits, in which a flow can still be tied to its span.
const delay = 1 << 16

// write is one call of the Writer.
type write struct {
	slice *Slice
	is    writeKind
	lane  *Lane // of a counter
	at    time.Duration
	bytes int64
	level float64
}

type writeKind uint8

const (
	begin writeKind = iota
	end
	instant
	counter
	level
	nothing
)

// Timeline is a subscriber that is not safe for concurrent use.
type Timeline struct {
	*spans.Reader[*Slice]
	goruntime.Hearer
	writer    Writer
	selection subscriber.Selection
	spools    *spool.Set // nil in a part
	isPart    bool

	queue  []write // grows to delay, and is then a ring
	oldest int     // in the queue
	lanes
	flows flows
	memory
	metrics  metrics
	observed observed

	jobs      traffic.Jobs
	following map[*stream.Process]*rank
	ledger    ledger
}

// New returns a timeline that writes to w. Its parts wait in spools.
func New(w Writer, selection subscriber.Selection, spools *spool.Set) *Timeline {
	t := newTimeline(w, selection, 0)
	t.spools = spools
	return t
}

func newTimeline(w Writer, selection subscriber.Selection, part int) *Timeline {
	t := &Timeline{writer: w, selection: selection, isPart: part > 0, lanes: newLanes(part), memory: newMemory()}
	t.flows = newFlows(t.firstKey)
	t.metrics.byProcess = make(map[*stream.Process]map[trace.MetricKey]*metric)
	t.following = make(map[*stream.Process]*rank)
	t.Reader = spans.NewReader(t, selection)
	return t
}

func (t *Timeline) enqueue(w write) {
	if len(t.queue) < delay {
		t.queue = append(t.queue, w)
		return
	}
	t.perform(t.queue[t.oldest])
	t.queue[t.oldest] = w
	t.oldest = (t.oldest + 1) % delay
}

// flush writes all that waits. No span of the processes so far may follow.
func (t *Timeline) flush() {
	t.showEarlierMemory()
	t.showEarlierMetrics()
	for i := range t.queue {
		t.perform(t.queue[(t.oldest+i)%len(t.queue)])
	}
	t.queue, t.oldest = nil, 0
	t.showAllObserved()
	t.flows.drop(func(*stream.Process) bool { return true })
	t.dropEndedFollowers()
}

func (t *Timeline) perform(w write) {
	if w.is == nothing {
		return
	}
	if w.is == counter {
		t.describe(w.lane)
		t.writer.Counter(w.lane, w.at, w.bytes)
		return
	}
	if w.is == level {
		t.describe(w.lane)
		t.writer.Level(w.lane, w.at, w.level)
		return
	}
	t.describe(w.slice.Lane)
	t.tieMessages(w.slice)
	switch w.is {
	case begin:
		w.slice.refuseFlows()
		t.writer.Begin(w.slice)
	case end:
		t.writer.End(w.slice)
	default:
		w.slice.refuseFlows()
		t.writer.Instant(w.slice)
	}
}

func (t *Timeline) describe(l *Lane) {
	if l.described {
		return
	}
	l.described = true
	if !l.Process.described && !t.isPart { // those of a part are written when it is merged
		t.writer.Process(l.Process)
	}
	l.Process.described = true
	if l.Beside != nil {
		t.describe(l.Beside)
	}
	t.writer.Lane(l)
}

// Begin is for the reader.
func (t *Timeline) Begin(s, _ *spans.Span[*Slice]) {
	if s.Class.Role == traits.Release {
		t.release(&s.Event)
	}
	if s.Type == stream.Thread {
		t.rename(s.Track, s.Name)
	}
	t.followerOf(&s.Event) // which learns when the first call began
	if s.Shown {
		s.Data = &Slice{Event: s.Event, track: t.track(s.Track)}
		s.Data.track.push(s.Data)
	}
	t.flows.begin(&s.Event, s.Data)
}

// End is for the reader.
func (t *Timeline) End(s *spans.Span[*Slice]) {
	if s.Class.Role == traits.Alloc {
		t.allocate(&s.Event)
	}
	var steps []traffic.Step
	if follower := t.followerOf(&s.Event); follower != nil {
		steps = follower.End(&s.Event)
	}
	if s.Data != nil {
		s.Data.Event = kept(&s.Event)
		t.keepSteps(s.Data, steps)
		t.place(s.Data)
	}
}

// Instant is for the reader. An edge is shown as a flow, and what tells of messages as a part of its call.
func (t *Timeline) Instant(e *spans.Event) {
	if e.Class.Role == traits.Metric && t.update(e) {
		return
	}
	if e.Class.Role == traits.TrackName {
		t.rename(e.Track, e.Name)
	}
	if follower := t.followerOf(e); follower != nil {
		follower.Instant(e)
	}
	if e.Type == stream.EdgeCreate {
		t.flows.edge(e)
	} else if e.Shown && !e.Class.Role.IsMessaging() {
		s := &Slice{Event: kept(e), Lane: t.track(e.Track).own}
		t.flows.instant(s)
		t.enqueue(write{slice: s, is: instant})
	}
}

// rename has a lane that has been described already described again, with what is next written on it.
func (t *Timeline) rename(track stream.Track, name string) {
	lane := t.track(track).own
	lane.Name = fmt.Sprint(name, " ", track.ID)
	lane.described = false
}

// kept returns a copy of e that stays valid.
func kept(e *spans.Event) spans.Event {
	c := *e
	c.Attrs = append(metadata.Set(nil), e.Attrs...)
	return c
}

// Finish writes what is left, and returns what the user should know of the export.
func (t *Timeline) Finish(summary recording.Summary) (notes []string) {
	t.flush()
	if t.flows.unlinked > 0 {
		notes = append(notes, fmt.Sprintf("%d flows are not drawn: one of their ends has no span here, or ended long before the other", t.flows.unlinked))
	}
	for _, process := range t.inOrder {
		if process.rank != nil {
			t.ledger.add(process.rank)
		}
	}
	notes = append(notes, t.ledger.notes()...)
	from, to := t.selection.Window()
	t.writer.Note(from, fmt.Sprint("the export starts at ", from)) // viewers count from their first event
	for _, note := range append(notes, summary.Notes...) {
		t.writer.Note(min(summary.Wall, to), note)
	}
	return notes
}
