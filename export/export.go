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
// docs/exports.md describes the formats.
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
func NewPerfetto(w io.Writer, selection subscriber.Selection) *Export {
	out, spools := bufio.NewWriterSize(w, bufferSize), spool.Beside(w)
	t := timeline.New(perfetto.NewWriter(out), selection, spools)
	return &Export{format: t, cleanUp: spools.Close, finish: func(summary recording.Summary) ([]string, error) {
		notes := t.Finish(summary)
		return notes, out.Flush()
	}}
}

// NewChrome returns an export of the JSON of Chrome's trace viewer.
func NewChrome(w io.Writer, selection subscriber.Selection) *Export {
	out, spools := bufio.NewWriterSize(w, bufferSize), spool.Beside(w)
	writer := chrome.NewWriter(out, spools)
	t := timeline.New(writer, selection, spools)
	return &Export{format: t, cleanUp: spools.Close, finish: func(summary recording.Summary) ([]string, error) {
		notes := t.Finish(summary)
		return notes, cmp.Or(writer.Finish(), out.Flush())
	}}
}

// NewPprof returns an export of a profile for pprof.
func NewPprof(w io.Writer, selection subscriber.Selection) *Export {
	p := pprof.New(selection)
	return &Export{format: p, finish: func(summary recording.Summary) ([]string, error) { return p.Notes(), p.Write(w, summary) }}
}

// NewParquet returns an export of Parquet tables into a folder, which it makes if
// need be. They take the place of those that are there for the same ranks or processes.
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
