package page

import (
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

type findingData struct {
	Findings     []finding `json:"findings"`
	MoreFindings int       `json:"moreFindings"`
	NoFindings   string    `json:"noFindings,omitempty"`
}

type finding struct {
	Kind    string    `json:"kind"`
	Label   nameIndex `json:"label"`
	Period  string    `json:"period,omitempty"`
	Price   string    `json:"price"`
	Share   float64   `json:"share"`
	Message nameIndex `json:"message"`
	Remedy  nameIndex `json:"remedy"`
	Lead    lead      `json:"lead"`
	Source  *source   `json:"source,omitempty"`
}

func (d *data) addFindings(r *model.Result, sources []*source, top int) {
	d.Findings = []finding{}
	if r.Communication != nil {
		d.NoFindings = text.NoFindings(r)
	}
	for i, f := range lists.First(r.Findings, top) {
		d.Findings = append(d.Findings, finding{
			Kind: f.Kind, Label: d.name(f.Label()), Period: words.Period(f.Period),
			Price: text.Price(f, r), Share: float64(f.Cost) / float64(max(r.Window, 1)),
			Message: d.sentence(f.Message), Remedy: d.sentence(f.Remedy),
			Lead: d.leadToFinding(f), Source: sources[i],
		})
	}
	d.MoreFindings = len(r.Findings) - len(d.Findings)
}
