package words

import (
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

// mostShown is how many entries of a list may be shown with short names.
const mostShown = 4096

// NamesOf returns the short forms of the constructs and functions of a report.
func NamesOf(r *model.Result, most int) *Names {
	var all []string
	add := func(p model.Place) { all = append(all, p.Name, p.Caller) }
	for _, s := range lists.First(r.Spans, mostShown) {
		add(s.Place)
	}
	for _, s := range lists.Largest(r.Spans, mostShown, func(s model.Span) time.Duration { return s.Total }) {
		add(s.Place)
	}
	for _, f := range r.Findings {
		add(f.Place)
	}
	for _, f := range lists.First(r.Functions, mostShown) {
		all = append(all, f.Name)
	}
	if r.Sampling != nil {
		for _, f := range r.Sampling.Waits {
			all = append(all, f.Name)
		}
	}
	return NewNames(all, most)
}
