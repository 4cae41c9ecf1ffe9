package text

import (
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

func (p *printer) metrics(r *model.Result) {
	var counters, gauges []model.Metric
	for _, m := range r.Metrics {
		if m.Kind == "counter" {
			counters = append(counters, m)
		} else {
			gauges = append(gauges, m)
		}
	}
	process := func(m model.Metric) string { return words.Process(m.PID, m.Rank, m.Host) }
	if len(counters) > 0 {
		p.line("Counters")
		table(p, "TOTAL RATE UPDATES | PROCESS STREAM NAME", counters, func(m model.Metric) []string {
			return []string{units.Level(m.Name, m.Value), units.Level(m.Name, m.Mean) + "/s", number(m.Updates), process(m), m.Stream, m.Name}
		})
	}
	if len(counters) > 0 && len(gauges) > 0 {
		p.line()
	}
	if len(gauges) > 0 {
		p.line("Gauges")
		table(p, "MIN MEAN MAX LAST UPDATES | PROCESS STREAM NAME", gauges, func(m model.Metric) []string {
			level := func(value float64) string { return units.Level(m.Name, value) }
			return []string{level(m.Min), level(m.Mean), level(m.Max), level(m.Value), number(m.Updates), process(m), m.Stream, m.Name}
		})
	}
}
