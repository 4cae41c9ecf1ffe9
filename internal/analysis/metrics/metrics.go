// Package metrics sums up counters and gauges.
package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// mostCurves is how many of the program's own metrics are drawn, and also how many of Go's runtime.
const mostCurves = 24

// Metric is a counter or a gauge of one process.
type Metric struct {
	trace.MetricKey
	Process *stream.Process
	Curve   *Curve // nil unless it is drawn

	updates            uint64
	level, least, most float64
	// area adds up the levels over the nanoseconds from since to until, which are readings of the window's clock.
	area         float64
	since, until time.Duration
}

func (m *Metric) isOfRuntime() bool { return m.Stream == goruntime.Stream }

// start gives the first level in the window, at a time of the trace.
func (m *Metric) start(at time.Duration, level float64) {
	m.level = level
	m.least, m.most = level, level
	m.Curve.start(at, level)
}

func (m *Metric) set(at time.Duration, level float64) {
	m.level = level
	m.least, m.most = min(m.least, level), max(m.most, level)
	m.Curve.set(at, level)
}

// holdUntil lets time pass at the present level.
func (m *Metric) holdUntil(now time.Duration) {
	if now <= m.until {
		return
	}
	m.least, m.most = min(m.least, m.level), max(m.most, m.level)
	m.area = trace.Finite(m.area + trace.Finite(m.level*float64(now-m.until)))
	m.until = now
}

func (m *Metric) mean() float64 {
	if m.until == m.since {
		return m.level
	}
	return max(m.least, min(m.area/float64(m.until-m.since), m.most))
}

// Metrics follows those of one process.
type Metrics struct {
	// MaxProcs is the most that GOMAXPROCS was, whatever the selection, or 0.
	MaxProcs int

	table    *spans.Table
	pictured bool
	byKey    map[trace.MetricKey]*Metric
	inOrder  []*Metric
	curves   budget
	isFull   bool
}

// budget counts the curves that are kept.
type budget struct{ own, ofRuntime int }

func (b *budget) admits(m *Metric) bool {
	count := &b.own
	if m.isOfRuntime() {
		count = &b.ofRuntime
	}
	*count++
	return *count <= mostCurves
}

// New keeps curves if it is pictured.
func New(table *spans.Table, pictured bool) *Metrics {
	return &Metrics{table: table, pictured: pictured, byKey: make(map[trace.MetricKey]*Metric)}
}

// Update takes a notification of a counter or a gauge.
func (ms *Metrics) Update(o *stream.Occurrence, point *spans.Point) {
	value, ok := trace.ValueOf(o.Attrs)
	key := trace.MetricKey{Stream: point.Class.Stream, Name: point.Row.Name(), Type: point.Class.Type}
	if ok && key.Stream == goruntime.Stream && key.Name == goruntime.MaxProcs {
		ms.MaxProcs = max(ms.MaxProcs, int(value))
	}
	t := ms.table
	lastsIntoWindow := t.Early && key.Type == stream.Gauge
	if !ok || !point.Row.Selected || !t.Inside() && !lastsIntoWindow {
		return
	}
	m, isNew := ms.find(key)
	if m == nil {
		return
	}
	m.holdUntil(t.Now)
	switch hasNoPast := isNew || t.Early && m.updates == 0 && m.until == m.since; {
	case hasNoPast:
		m.start(t.Next(o.Time), value)
	case t.Early: // between two parts of the window, where only the last level counts
		m.level = value
		m.Curve.set(o.Time, value)
	default:
		m.set(o.Time, key.After(m.level, value))
	}
	if t.Inside() {
		m.updates++
	}
}

// find returns nil if there are too many.
func (ms *Metrics) find(key trace.MetricKey) (m *Metric, isNew bool) {
	if known := ms.byKey[key]; known != nil {
		return known, false
	}
	if len(ms.inOrder) >= trace.MostMetrics && key.Stream != goruntime.Stream {
		ms.isFull = true
		return nil, false
	}
	m = &Metric{MetricKey: key, Process: ms.table.Process, since: ms.table.Now, until: ms.table.Now}
	if ms.pictured && ms.curves.admits(m) {
		m.Curve = new(Curve)
	}
	ms.byKey[key] = m
	ms.inOrder = append(ms.inOrder, m)
	return m, true
}

// Summary has the metrics of some processes. The zero value has none.
type Summary struct {
	all    []Metric
	curves budget
	isFull bool
}

// Summary shares the curves.
func (ms *Metrics) Summary() Summary {
	s := Summary{curves: ms.curves, isFull: ms.isFull}
	for _, m := range ms.inOrder {
		ended := *m
		ended.holdUntil(ms.table.Now)
		s.all = append(s.all, ended)
	}
	return s
}

// Merge adds another summary.
func (s *Summary) Merge(other Summary) {
	s.isFull = s.isFull || other.isFull
	for _, m := range other.all {
		if m.Curve != nil && !s.curves.admits(&m) {
			m.Curve = nil
		}
		s.all = append(s.all, m)
	}
}

// Sorted returns the program's own and then the runtime's, by stream and name.
func (s *Summary) Sorted() []Metric {
	group := func(m Metric) int {
		if m.isOfRuntime() {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(s.all), func(a, b Metric) int {
		return cmp.Or(cmp.Compare(group(a), group(b)), cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Name, b.Name))
	})
}

// Result is in the order of [Summary.Sorted].
func (s *Summary) Result(window time.Duration) (all []model.Metric, notes []string) {
	for _, m := range s.Sorted() {
		all = append(all, m.Result(window))
	}
	if s.isFull {
		notes = append(notes, fmt.Sprintf("a process has more than %d counters and gauges; the later ones are left out", trace.MostMetrics))
	}
	return all, notes
}

// Result takes the length of the window.
func (m *Metric) Result(window time.Duration) model.Metric {
	r := model.Metric{
		Stream: m.Stream, Name: m.Name, Kind: m.Type.String(), PID: m.Process.PID, Rank: words.Rank(m.Process), Host: m.Process.Host,
		Updates: m.updates, Value: m.level, Min: m.least, Max: m.most, Mean: m.mean(),
	}
	if m.Type == stream.Counter {
		r.Mean = trace.Finite(m.level / max(window, 1).Seconds())
	}
	return r
}

// Runtime has the figures of Go's runtime in one process, by name: the totals of its counters, and the means of its gauges.
type Runtime struct {
	Process *stream.Process
	Figures map[string]float64
}

// Runtimes returns one for each process that has such figures.
func (s *Summary) Runtimes() (all []Runtime) {
	for _, m := range s.all {
		if !m.isOfRuntime() {
			continue
		}
		if len(all) == 0 || all[len(all)-1].Process != m.Process { // those of a process are together
			all = append(all, Runtime{m.Process, make(map[string]float64)})
		}
		figure := m.mean()
		if m.Type == stream.Counter {
			figure = m.level
		}
		all[len(all)-1].Figures[m.Name] = figure
	}
	return all
}
