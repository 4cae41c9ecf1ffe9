package text

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// spanTable prints some of a result's spans. It takes their columns of numbers, and adds errors if any span failed.
func (p *printer) spanTable(r *model.Result, spans []model.Span, header string, numbers func(model.Span) []string) {
	hasErrors := slices.ContainsFunc(spans, func(s model.Span) bool { return s.Errors > 0 })
	if hasErrors {
		header += " ERRORS"
	}
	shortenedTable(p, header+" | KIND WHERE NAME", spans, r.SpansLeftOut, func(s model.Span) []string {
		cells := numbers(s)
		if hasErrors {
			cells = append(cells, errorCount(s))
		}
		cells = append(cells, p.construct(s.Construct)...)
		if s.By != nil {
			cells[len(cells)-1] += " [" + words.By(s, r.By) + "]"
		}
		return cells
	})
}

func errorCount(s model.Span) string {
	if s.Errors == 0 {
		return ""
	}
	return number(s.Errors)
}

func noteOfConditions(r *model.Result) string {
	return "spans, trees and tails are narrowed to " + strings.Join(r.Where, ", ") + "; the rest is of all spans"
}
