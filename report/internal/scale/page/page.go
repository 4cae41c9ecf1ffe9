// Package page writes a comparison of sizes as one HTML file. It has no script, and
// html/template escapes all that comes from the traced program.
package page

import (
	_ "embed" // for the layout
	"html/template"
	"io"
	"strings"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

//go:embed page.html
var layout string

type section struct {
	text.Section
	Plots []*plot
}

// Columns returns the headings of its table.
func (s section) Columns() []string { return strings.Fields(strings.ReplaceAll(s.Header, "|", " ")) }

// HasNumbers reports whether a column does.
func (s section) HasNumbers(column int) bool {
	numbers, _, _ := strings.Cut(s.Header, "|")
	return column < len(strings.Fields(numbers))
}

// Write writes at most top constructs and functions, or all if top is 0.
func Write(w io.Writer, s *model.Scaling, top int) error {
	t, err := template.New("").Funcs(template.FuncMap{"plain": safetext.Escape}).Parse(layout)
	if err != nil {
		return err
	}
	all := text.Scaling(s, top)
	return t.Execute(w, struct {
		Heading  []string
		Sections []section
	}{all.Heading, []section{
		{all.Runs, []*plot{speedupPlot(s), efficiencyPlot(s)}},
		{all.Projection, nil},
		{all.Causes, []*plot{causesPlot(s)}},
		{all.Constructs, []*plot{codePlot(s, s.Constructs)}},
		{all.Functions, []*plot{codePlot(s, s.Functions)}},
		{all.Factors, nil},
	}})
}
