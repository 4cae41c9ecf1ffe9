package report

import (
	"io"

	"github.com/weft/weft/report/internal/scale"
	"github.com/weft/weft/report/internal/scale/page"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

// Run is one of those that [Scale] compares.
type Run struct {
	// Name is what notes call it.
	Name   string
	Result *Result
	// Threads is how many each rank had, or 0 to take that from the result.
	Threads int
}

// Scaling compares runs of different sizes. [model.Scaling] has its fields.
type Scaling model.Scaling

// Scale compares runs of one problem on different numbers of threads or ranks, in any order.
// It leaves out those that failed or are incomplete, and needs two sizes among the rest.
func Scale(runs ...Run) (*Scaling, error) {
	inputs := make([]scale.Input, len(runs))
	for i, r := range runs {
		inputs[i] = scale.Input{Name: r.Name, Result: (*model.Result)(r.Result), Threads: r.Threads}
	}
	scaling, err := scale.Compare(inputs)
	return (*Scaling)(scaling), err
}

// WriteText writes it for a terminal, with at most top constructs and functions, or all if top is 0.
func (s *Scaling) WriteText(w io.Writer, top int) error {
	return text.WriteScaling(w, (*model.Scaling)(s), top)
}

// WriteHTML writes the same as one page, with plots, that needs no network.
func (s *Scaling) WriteHTML(w io.Writer, top int) error {
	return page.Write(w, (*model.Scaling)(s), top)
}
