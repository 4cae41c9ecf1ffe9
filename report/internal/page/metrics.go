package page

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

type metricData struct {
	Metrics     []metric `json:"metrics"`
	MoreMetrics int      `json:"moreMetrics"`
}

type metric struct {
	Name    nameIndex     `json:"name"`
	Unit    string        `json:"unit"`
	Summary string        `json:"summary"`
	From    time.Duration `json:"from"`
	Step    time.Duration `json:"step"`
	Levels  []float64     `json:"levels"`
	Last    float64       `json:"last"`
}

func (d *data) addMetrics(r *model.Result, a *analysis.Summary, top int) {
	d.Metrics = []metric{}
	for i, m := range a.Metrics.Sorted() {
		if c := m.Curve; c != nil {
			d.Metrics = append(d.Metrics, metric{
				Name: d.name(inProcess(m.Stream+": "+m.Name, m.Process, a)), Unit: units.OfMetric(m.Name), Summary: summaryOf(r.Metrics[i]),
				From: c.From, Step: c.Step, Levels: c.Levels, Last: c.Last,
			})
		}
	}
	d.Metrics = lists.First(d.Metrics, top)
	d.MoreMetrics = len(r.Metrics) - len(d.Metrics)
}

func summaryOf(m model.Metric) string {
	level := func(value float64) string { return units.Level(m.Name, value) }
	if m.Kind == "counter" {
		return fmt.Sprintf("%s in all, %s/s", level(m.Value), level(m.Mean))
	}
	if m.Min == m.Max {
		return level(m.Value)
	}
	return fmt.Sprintf("from %s to %s, %s on average", level(m.Min), level(m.Max), level(m.Mean))
}
