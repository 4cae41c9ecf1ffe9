package timeline

import (
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/stream"
)

// metrics has a lane for each counter and gauge.
type metrics struct {
	byProcess map[*stream.Process]map[trace.MetricKey]*metric
	early     []*metric // the gauges that were set only before the window
}

type metric struct {
	lane  *Lane
	level float64
}

// metricOf returns nil if the process has too many.
func (t *Timeline) metricOf(process *stream.Process, key trace.MetricKey) (m *metric, isNew bool) {
	all := t.metrics.byProcess[process]
	if known := all[key]; known != nil || len(all) == trace.MostMetrics {
		return known, false
	}
	if all == nil {
		all = make(map[trace.MetricKey]*metric)
		t.metrics.byProcess[process] = all
	}
	m = &metric{lane: t.newLane(t.process(process), key.Stream+": "+key.Name)}
	m.lane.IsCounter, m.lane.IsMetric = true, true
	all[key] = m
	return m, true
}

// update reports whether it took a notification of a counter or a gauge. One that it cannot draw stays an instant.
func (t *Timeline) update(e *spans.Event) bool {
	value, ok := trace.ValueOf(e.Attrs)
	lastsIntoWindow := e.Selected && e.Type == stream.Gauge && e.Notified < t.selection.From
	if !ok || !e.Shown && !lastsIntoWindow {
		return false
	}
	key := trace.MetricKey{Stream: e.Stream, Name: e.Name, Type: e.Type}
	m, isNew := t.metricOf(e.Track.Process, key)
	if m == nil {
		return false
	}
	if e.Shown {
		t.showEarlierMetrics()
	}
	m.level = key.After(m.level, value)
	if e.Shown {
		t.enqueue(write{is: level, lane: m.lane, at: e.Begin, level: m.level})
	} else if isNew {
		t.metrics.early = append(t.metrics.early, m)
	}
	return true
}

// showEarlierMetrics starts the gauges of a window at the levels that they had then.
func (t *Timeline) showEarlierMetrics() {
	for _, m := range t.metrics.early {
		t.enqueue(write{is: level, lane: m.lane, at: t.selection.From, level: m.level})
	}
	t.metrics.early = nil
}
