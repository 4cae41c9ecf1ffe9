// Package report says where the time and the memory went, and what to fix. It is an
// ordinary subscriber:
//
//	f, r := xpti.New(), report.New()
//	f.Subscribe(r, subscriber.Options{})
//	summary, err := recording.Replay(f, "app.weft")
//	...
//	err = r.Result(summary).WriteText(os.Stdout, 10)
//
// docs/report.md describes each view, rule and field.
package report

import (
	"errors"
	"io"
	"sync"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/internal/page"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Report is a subscriber that analyses all that it hears. It is safe for concurrent use.
type Report struct {
	mu       sync.Mutex
	analysis *analysis.Analysis
}

// Option changes a report as it is made.
type Option func(*options)

type options struct {
	selection subscriber.Selection
	pictured  bool
}

// Narrow makes the report one on part of a trace. It must still hear all of it.
func Narrow(to subscriber.Selection) Option { return func(o *options) { o.selection = to } }

// ForHTML has the report keep the timeline and the curves that [Report.WriteHTML] draws.
func ForHTML() Option { return func(o *options) { o.pictured = true } }

// New returns an empty report.
func New(with ...Option) *Report {
	var o options
	for _, option := range with {
		option(&o)
	}
	return &Report{analysis: analysis.New(o.selection, o.pictured)}
}

// Notify takes in one notification.
func (r *Report) Notify(n stream.Notification) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.analysis.Notify(n)
}

// Result returns the report on the spans that have ended so far.
func (r *Report) Result(summary recording.Summary) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return (*Result)(r.analysis.Result(summary))
}

// WriteHTML writes the report as one page, of less than 10 MB, that needs no network.
// Its tables have at most top rows, or as many as fit if top is 0. The report must
// have been made with [ForHTML].
func (r *Report) WriteHTML(w io.Writer, title string, summary recording.Summary, top int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.analysis.Timeline == nil {
		return errors.New("the report was made without ForHTML, so it has no timeline")
	}
	return page.Write(w, title, r.analysis.Result(summary), r.analysis, max(top, 0))
}
