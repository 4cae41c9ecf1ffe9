// Package timeline lays a trace out as viewers need it: spans that nest on lanes,
// flows between them, and counters of memory.
//
// A span is written when it has ended, since only then is it known whether it
// nests. Viewers sort by time, and keep the order of the file where times are equal.
// So the begin of a span is held back while one around it that began at the same
// time is still open.
package timeline

import (
	"fmt"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Writer is a format. It is told of each process and lane before anything on it.
type Writer interface {
	Process(p *Process)
	Lane(l *Lane)
	// Begin and End are given a span that is whole. Its end may come first.
	Begin(s *Slice)
	End(s *Slice)
	Instant(s *Slice)
	Counter(l *Lane, at time.Duration, bytes int64)
	// Note is about the whole trace.
	Note(at time.Duration, text string)
}

// Slice is a span or an instant on a lane.
type Slice struct {
	*spans.Event
	Lane    *Lane
	In, Out []uint64 // the IDs of its flows

	track         *track
	before, after *Slice   // of the open ones on the track's own lane
	aside         bool     // it goes on another
	held          []*Slice // those whose begins wait for this one's
}

var (
	keyInferred  = metadata.NewKey("inferred")
	keyTruncated = metadata.NewKey("truncated")
)

// Arguments returns the attributes of s, and what weft knows of it.
func (s *Slice) Arguments() metadata.Set {
	all := s.Attrs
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
}

type writeKind uint8

const (
	nothing writeKind = iota
	begin
	end
	instant
	counter
)

// Timeline is a subscriber that is not safe for concurrent use.
type Timeline struct {
	*spans.Pairer[*Slice]
	writer    Writer
	selection subscriber.Selection
	queue     []write
	next      int // in the queue, which is a ring
	lanes
	flows flows
	memory
}

// New returns a timeline that writes to w.
func New(w Writer, selection subscriber.Selection) *Timeline {
	t := &Timeline{writer: w, selection: selection, queue: make([]write, delay), lanes: newLanes(), flows: newFlows(), memory: newMemory()}
	t.Pairer = spans.NewPairer(t, selection)
	return t
}

func (t *Timeline) enqueue(w write) {
	oldest := t.queue[t.next]
	t.queue[t.next], t.next = w, (t.next+1)%delay
	if oldest.is == nothing {
		return
	}
	if oldest.slice != nil {
		oldest.lane = oldest.slice.Lane
	}
	t.describe(oldest.lane)
	switch oldest.is {
	case begin:
		t.flows.forget(oldest.slice)
		t.writer.Begin(oldest.slice)
	case end:
		t.writer.End(oldest.slice)
	case instant:
		t.flows.forget(oldest.slice)
		t.writer.Instant(oldest.slice)
	default:
		t.writer.Counter(oldest.lane, oldest.at, oldest.bytes)
	}
}

func (t *Timeline) describe(l *Lane) {
	if !l.Process.described {
		l.Process.described = true
		t.writer.Process(l.Process)
	}
	if l.Beside != nil {
		t.describe(l.Beside)
	}
	if !l.described {
		l.described = true
		t.writer.Lane(l)
	}
}

// Begin is for the pairer.
func (t *Timeline) Begin(s *spans.Span[*Slice]) {
	t.release(&s.Event)
	if s.Type == stream.Thread {
		t.track(s.Track).own.Name = fmt.Sprint(s.Name, " ", s.Track.ID)
	}
	if s.Shown {
		s.Data = &Slice{Event: &s.Event, track: t.track(s.Track)}
		s.Data.track.push(s.Data)
	}
	t.flows.begin(&s.Event, s.Data)
}

// End is for the pairer.
func (t *Timeline) End(s *spans.Span[*Slice]) {
	t.allocate(&s.Event)
	if s.Data != nil {
		t.place(s.Data)
	}
}

// Instant is for the pairer. An edge is shown as a flow.
func (t *Timeline) Instant(e *spans.Event) {
	if e.Type == stream.EdgeCreate {
		t.flows.edge(e)
	} else if e.Shown {
		s := &Slice{Event: e, Lane: t.track(e.Track).own}
		t.flows.instant(s)
		t.enqueue(write{slice: s, is: instant})
	}
}

// Finish writes what is left, and returns what the user should know of the export.
func (t *Timeline) Finish(summary recording.Summary) (notes []string) {
	t.showEarlierMemory()
	for range delay {
		t.enqueue(write{})
	}
	unlinked := t.flows.unlinked
	for _, sources := range t.flows.predecessors {
		unlinked += len(sources)
	}
	if unlinked > 0 {
		notes = append(notes, fmt.Sprintf("%d flows are not drawn: one of their ends has no span here, or ended long before the other", unlinked))
	}
	from, to := t.selection.Window()
	t.writer.Note(from, fmt.Sprint("the export starts at ", from)) // viewers count from their first event
	for _, note := range append(notes, summary.Notes...) {
		t.writer.Note(min(summary.Wall, to), note)
	}
	return notes
}
