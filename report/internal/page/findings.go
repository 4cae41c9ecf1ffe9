package page

import (
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

type findingData struct {
	Findings   []finding `json:"findings"`
	NoFindings string    `json:"noFindings,omitempty"`
}

type finding struct {
	Kind    string  `json:"kind"`
	Label   string  `json:"label"`
	Price   string  `json:"price"`
	Share   float64 `json:"share"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy"`
	Lead    lead    `json:"lead"`
}

func (d *data) addFindings(r *model.Result, top int) {
	d.Findings = []finding{}
	if r.Communication != nil {
		d.NoFindings = text.NoFindings(r)
	}
	for _, f := range lists.First(r.Findings, top) {
		d.Findings = append(d.Findings,
			finding{f.Kind, shorten(f.Label()), text.Price(f, r), float64(f.Cost) / float64(max(r.Window, 1)), shortenTo(f.Message, maxMessage), shortenTo(f.Remedy, maxMessage), d.leadToFinding(f)})
	}
}
