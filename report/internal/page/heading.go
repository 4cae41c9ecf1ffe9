package page

import (
	"strings"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

type headingData struct {
	Heading    []string `json:"heading"`
	Sampling   []string `json:"sampling,omitempty"`
	Efficiency string   `json:"efficiency"`
}

func (d *data) addHeading(r *model.Result) {
	for _, line := range lists.First(text.Heading(r), maxEntries/10) {
		d.Heading = append(d.Heading, shorten(line))
	}
	if r.Sampling != nil {
		d.Sampling = text.Sampling(r.Sampling)
	}
	if e := r.Efficiency; e != nil {
		d.Efficiency = strings.Join(text.Efficiency(e), ";")
		if e.Threads > 1 {
			d.Efficiency += "; serial fraction " + units.Percent(e.SerialFraction)
		}
	}
}
