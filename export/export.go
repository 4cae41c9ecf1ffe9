// Package export holds subscribers that write notifications out for people and
// for other programs:
//
//	f, e := xpti.New(), export.NewPerfetto(file, subscriber.Selection{})
//	f.Subscribe(e, subscriber.Options{})
//	summary, err := recording.Replay(f, "app.weft")
//	...
//	notes, err := e.Finish(summary)
//
// [Export.Replay] takes the place of the framework, and reads many files in parallel.
//
// They write as they go, in memory that does not grow with the length of the trace.
// Bytes that are not UTF-8 become U+FFFD.
//
// Every format but OTLP has the trace's samples and scheduling, and so also has the shells and
// launchers that raised no events. A selection matches a sample by its innermost function, and
// keeps its whole stack. docs/exports.md introduces the formats, and lists the Parquet columns.
package export

import (
	"bufio"
	"cmp"
	"io"
	"sync"

	"github.com/weft/weft/export/internal/chrome"
	"github.com/weft/weft/export/internal/parquet"
	"github.com/weft/weft/export/internal/perfetto"
	"github.com/weft/weft/export/internal/pprof"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/spool"
	"github.com/weft/weft/export/internal/timeline"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Export is a subscriber that writes another tool's format. It is safe for
// concurrent use. A span that has not ended by [Export.Finish] is left out.
type Export struct {
	hearer //nolint:unused // it is found by its method

	mu      sync.Mutex
	format  format // nil once it is over
	finish  func(recording.Summary) ([]string, error)
	cleanUp func() // may be nil
	used    bool   // it has been notified, or has replayed
	// interrupt makes a long finish fail soon. It is called without the lock, and may be nil.
	interrupt func()
}

type hearer = goruntime.Hearer //nolint:unused // it keeps the field unexported

type format interface {
	subscriber.Subscriber
	IsEmpty() bool
	// NewPart returns the share of a file after the first. It may be called on any goroutine.
	NewPart(number int) spans.Part
}

const bufferSize = 64 << 10

// NewPerfetto returns an export of Perfetto's protobuf.
//
// A process is named with its rank and host. Thread IDs are made up, since those of different hosts
// collide, and so is a PID that is already taken. A slice has its location, and the attributes of its
// begin and its end. Spans that overlap without nesting, such as locks, go on further tracks named
// "overlapping". Scheduling has a further track too, and samples are in the table perf_sample, without
// lines. No selection hides lost events, stalls or damage, and the trace's notes are at its end.
//
// Flows show dependences, the creation of tasks, and parents on other tracks. A flow is left out, and
// counted in a note, if one end has no span, or ended some 30,000 spans before the other began.
//
// A message is a flow from the call that sent it to the call that completed its receive. A call with
// one peer has the arguments peer, tag and bytes. Any other lists up to 32 each of messages_sent,
// messages_received, requests_completed (earlier sends and collectives) and, if it never returned,
// requests_awaited. It is not known which message a receive got, and so there is no flow, if an earlier
// receive that could have got it was still pending at a gap, at the end of the window, or after 16,384
// such receives or some 30,000 calls.
func NewPerfetto(w io.Writer, selection subscriber.Selection) *Export {
	out, spools := bufio.NewWriterSize(w, bufferSize), spool.Beside(w)
	t := timeline.New(perfetto.NewWriter(out), selection, spools)
	return &Export{format: t, cleanUp: spools.Close, finish: func(summary recording.Summary) ([]string, error) {
		notes := t.Finish(summary)
		return notes, out.Flush()
	}}
}

// NewChrome returns an export of the JSON of Chrome's trace viewer, laid out as for [NewPerfetto].
// Integers above 2^53 are strings. Samples are in the lists samples and stackFrames, which Chrome's
// own viewer reads and Perfetto does not.
func NewChrome(w io.Writer, selection subscriber.Selection) *Export {
	out, spools := bufio.NewWriterSize(w, bufferSize), spool.Beside(w)
	writer := chrome.NewWriter(out, spools)
	t := timeline.New(writer, selection, spools)
	return &Export{format: t, cleanUp: spools.Close, finish: func(summary recording.Summary) ([]string, error) {
		notes := t.Finish(summary)
		return notes, cmp.Or(writer.Finish(), out.Flush())
	}}
}

// NewPprof returns an export of a profile for pprof. It has stacks of spans and sampled call stacks.
// Each value is in only one of the two, so no time counts twice. The default value is time if there
// are spans, or else cpu, or else running.
//
// A stack of spans is those that were open on a track, each named "NAME [KIND]", with its line.
// Recursion is folded, and only the innermost 256 are kept. A call stack that was sampled in a span
// has the labels stream, activity and span of the innermost one.
//
// A large profile gives up detail, and a note says so. After 65,536 stacks of spans, later ranks are
// added up without the labels rank and host. After 131,072 call stacks with distinct labels, later ones
// have none. After 131,072 distinct frames, a new stack has only its innermost function.
func NewPprof(w io.Writer, selection subscriber.Selection) *Export {
	p := pprof.New(selection)
	return &Export{format: p, finish: func(summary recording.Summary) ([]string, error) { return p.Notes(), p.Write(w, summary) }}
}

// NewParquet returns an export of Parquet tables into a folder, which it makes if
// need be. They take the place of those that are there for the same ranks or processes.
//
// The tables of samples and scheduling are there only if the trace was sampled. A process that raised
// no events, such as a shell, is only in those, and its name starts with "sampled-". In the table
// scheduling, a window shortens start_ns and duration_ns, and leaves the totals whole.
//
// In the table processes, complete is false if the export's traces lack events. In samples, cpu_ns or page_faults
// is what the sample stands for, frame is its innermost, and the span is the innermost that was open. A frame's depth
// counts from 0, where caller is null. In scheduling, preempted is for off_cpu, and running_ns and queued_ns are for
// cpu_usage, which includes the time of off_cpu.
//
// In the table spans, all parts of a suspended task but the last are suspended. Summed lengths count
// recursion each time. A span of MPI's with calls among its attrs is a run of so many polls.
//
// The table messages has a row for each side of a message, with the ranks of the world and the real
// tag, even after a wildcard. A receive that got no message has no row. The world's comm is 1, and
// sequence counts from 1, or is null if it is not known. A call's columns are null if the trace lacks
// it, as when a send is never waited for. A selection keeps the rows of which it has either call.
func NewParquet(dir string, selection subscriber.Selection) (*Export, error) {
	f, err := parquet.New(dir, selection)
	if err != nil {
		return nil, err
	}
	return &Export{format: f, cleanUp: f.Abandon, finish: func(summary recording.Summary) ([]string, error) { return nil, f.Finish(summary) }}, nil
}

// Notify takes in one notification.
func (e *Export) Notify(n stream.Notification) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.format == nil {
		return
	}
	e.used = true
	if n.Stream().Name() != goruntime.Stream || goruntime.IsHearer(e.format) {
		e.format.Notify(n)
	}
}

// Finish writes the rest, and returns what the format could not show, and the first
// error of any write. It does nothing if the export is over.
func (e *Export) Finish(summary recording.Summary) (notes []string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.format == nil {
		return nil, nil
	}
	if e.format.IsEmpty() {
		notes = append(notes, "the export is empty: the trace has nothing of what was asked for")
	}
	defer e.end()
	more, err := e.finish(summary)
	return append(notes, more...), err
}

// Abandon ends an export that has not been finished, and removes any files that it has made.
func (e *Export) Abandon() {
	if e.interrupt != nil {
		e.interrupt()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.format != nil {
		e.end()
	}
}

func (e *Export) end() {
	e.format = nil
	if e.cleanUp != nil {
		e.cleanUp()
	}
}
