// Package report says where the time and the memory went, and what to fix:
//
//	r := report.New()
//	summary, err := r.Replay(recording.ReplayOptions{}, "app.weft")
//	...
//	err = r.Result(summary).WriteText(os.Stdout, 10)
//
// A [Report] is also an ordinary subscriber, for a running program or a replay of one's own.
// docs/views.md shows each view, and docs/findings.md gives the rules of findings.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"sync"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/internal/page"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// Report is a subscriber that analyses all that it hears. It is safe for concurrent use.
type Report struct {
	hearer //nolint:unused // it is found by its method

	options  *options
	mu       sync.Mutex // guards analysis
	analysis *analysis.Analysis
}

type hearer = goruntime.Hearer //nolint:unused // it keeps the field unexported

// Option changes a report as it is made.
type Option func(*options)

type options struct {
	analysis analysis.Options
	source   string
}

// Narrow makes the report one on part of a trace. As a subscriber, it must still hear all of it.
func Narrow(to subscriber.Selection) Option { return func(o *options) { o.analysis.Selection = to } }

// ForHTML has the report keep the timeline and the curves that [Report.WriteHTML] draws.
func ForHTML() Option { return func(o *options) { o.analysis.Pictured = true } }

// WithSource has [Report.WriteHTML] show the source lines around each finding's place. Only regular
// files beneath dir are read, and a file is found there by the end of its path.
func WithSource(dir string) Option { return func(o *options) { o.source = dir } }

// ForTop says that at most n entries of a list will be shown, or all if n is 0. A result then leaves out
// the smallest of very many constructs, and the lists inside the spaces and graphs that come after
// the first n. That saves much memory, and changes no finding.
func ForTop(n int) Option {
	return func(o *options) { o.analysis.Rows = min(max(n, 0), math.MaxInt32) }
}

// New returns an empty report.
func New(with ...Option) *Report {
	r := &Report{options: new(options)}
	r.options.analysis.Logs = spill.New(spill.DefaultMemory)
	for _, option := range with {
		option(r.options)
	}
	r.analysis = analysis.New(r.options.analysis)
	return r
}

// Notify takes in one notification.
func (r *Report) Notify(n stream.Notification) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.analysis.Notify(n)
}

// Replay adds trace files to the report. It is faster than subscribing to [recording.ReplayWith]:
// files are analysed in parallel, and are not read past the window. The result depends on
// neither the order of paths nor the number of cores.
func (r *Report) Replay(options recording.ReplayOptions, paths ...string) (recording.Summary, error) {
	options.To = cmp.Or(options.To, r.options.analysis.Selection.To)
	return recording.ReplayEach(options, r.analyse, paths...)
}

func (r *Report) analyse(file *recording.File) (merge func() error, err error) {
	return r.analyseWith(r.options.analysis, file)
}

func (r *Report) analyseWith(options analysis.Options, file *recording.File) (merge func() error, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the analysis of %s panicked: %v\n%s", file.Path, cause, debug.Stack())
		}
	}()
	f, apart := xpti.New(), analysis.New(options)
	f.Subscribe(apart, subscriber.Options{})
	if err := file.Replay(f); err != nil {
		return nil, err
	}
	summary := apart.Summary()
	return func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.analysis.Add(summary)
		return nil
	}, nil
}

// Result returns the report on the spans that have ended so far.
func (r *Report) Result(summary recording.Summary) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return (*Result)(r.analysis.Summary().Result(summary, r.options.analysis.Rows))
}

// WriteHTML writes the report as one page, of less than 10 MB, that needs no network.
// Its tables have at most top rows, or as many as fit if top is 0. The report must
// have been made with [ForHTML].
func (r *Report) WriteHTML(w io.Writer, title string, summary recording.Summary, top int) error {
	if !r.options.analysis.Pictured {
		return errors.New("the report was made without ForHTML, so it has no timeline")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return page.Write(w, r.analysis.Summary(), summary, page.Options{Title: title, Top: max(top, 0), Source: r.options.source})
}
