// Package report says where the time went. It is an ordinary subscriber:
//
//	f, r := xpti.New(), report.New()
//	f.Subscribe(r, subscriber.Options{})
//	summary, err := recording.Replay(f, "app.weft")
//	...
//	err = r.Result(summary).WriteText(os.Stdout, 0)
package report

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/internal/spans"
	"github.com/weft/weft/stream"
)

// Report is a subscriber that sums up spans. It is safe for concurrent use.
type Report struct {
	mu    sync.Mutex
	table *spans.Table
}

// New returns an empty report.
func New() *Report { return &Report{table: spans.NewTable()} }

// Notify takes in one notification.
func (r *Report) Notify(n stream.Notification) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.table.Notify(n)
}

// Result is a finished report. Its JSON form is what `weft report --json`
// prints. [recording.Summary] documents the fields that come from there.
type Result struct {
	Complete      bool          `json:"complete"`
	Lost          uint64        `json:"lost"`
	Notifications uint64        `json:"notifications"`
	Wall          time.Duration `json:"wall_ns"`
	Stalled       time.Duration `json:"stalled_ns"`
	Notes         []string      `json:"notes"`
	Only          []string      `json:"only,omitempty"`
	Exclude       []string      `json:"exclude,omitempty"`
	Spans         []Span        `json:"spans"` // by self time, the longest first
}

// Span sums up the spans of one stream, kind and payload.
type Span struct {
	Stream string `json:"stream"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Module and Offset locate code that has no line.
	Module string `json:"module,omitempty"`
	Offset uint64 `json:"offset,omitempty"`

	Count uint64 `json:"count"`
	// Truncated is how many of them lack a real begin or end. They are in all
	// the figures, with the length that they are known to have had.
	Truncated uint64 `json:"truncated"`

	Total time.Duration `json:"total_ns"`
	// Self is Total less the time in spans inside them on the same track.
	Self time.Duration `json:"self_ns"`
	Min  time.Duration `json:"min_ns"`
	Max  time.Duration `json:"max_ns"`
	// P50 and P99 are percentiles by nearest rank, within 1%.
	P50 time.Duration `json:"p50_ns"`
	P99 time.Duration `json:"p99_ns"`

	// Bytes is what transfers moved.
	Bytes uint64 `json:"bytes,omitempty"`
	// Imbalance, for what teams of threads ran, is 1 - mean/max of the threads'
	// busy times, each summed over the spans.
	Imbalance *float64 `json:"imbalance,omitempty"`
}

// Result returns the report on the spans that have ended so far.
func (r *Report) Result(summary recording.Summary) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := &Result{
		Complete: summary.Complete, Lost: summary.Lost, Notifications: summary.Notifications,
		Wall: summary.Wall, Stalled: summary.Stalled, Notes: append([]string{}, summary.Notes...), Spans: []Span{},
		Only: summary.Only, Exclude: summary.Exclude,
	}
	for _, row := range r.table.Rows {
		if row.Count == 0 {
			continue
		}
		span := Span{
			Stream: row.Stream, Kind: row.Kind.String(), Name: row.Payload.Name,
			File: row.Payload.File, Line: row.Payload.Line, Module: row.Payload.Module, Offset: row.Payload.Address,
			Count: row.Count, Truncated: row.Truncated, Total: row.Total, Self: row.Self, Bytes: row.Bytes,
			Min: row.Min, Max: row.Max, P50: row.Quantile(0.5), P99: row.Quantile(0.99),
		}
		if imbalance, ok := row.Imbalance(); ok {
			span.Imbalance = &imbalance
		}
		result.Spans = append(result.Spans, span)
	}
	slices.SortStableFunc(result.Spans, func(a, b Span) int { return cmp.Compare(b.Self, a.Self) })
	return result
}
