package functions

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

// mostHotLines is for each function.
const mostHotLines = 10

// Result returns nil twice unless stacks were sampled. p may be nil.
func (p *Profile) Result() ([]model.Function, *model.Sampling) {
	if p == nil || !p.wasSampled {
		return nil, nil
	}
	s := &model.Sampling{
		Samples: p.all.samples, Partial: p.partial, Missed: p.missed,
		Working: p.selected[code.Working].samples, Work: p.selected[code.Working].time,
		Spinning: p.selected[code.Spinning].time, InMPI: p.selected[code.InCall].time, Waits: []model.Function{},
	}
	if isNarrowed := len(p.selection.Streams)+len(p.selection.Names) > 0; !isNarrowed {
		s.Kernel = p.kernel
		s.Unsampled = max(0, p.running-p.kernel-p.all.time)
	}
	all := []model.Function{}
	for _, f := range p.functions.all {
		if f.total > 0 {
			all = append(all, f.result())
		}
		if f.waited > 0 {
			s.Waits = append(s.Waits, model.Function{Name: f.name, Module: f.module, Self: f.waited, Total: f.waited})
		}
	}
	slices.SortFunc(all, bySelf)
	slices.SortFunc(s.Waits, bySelf)
	return all, s
}

func bySelf(a, b model.Function) int {
	return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Module, b.Module))
}

func (f *function) result() model.Function {
	r := model.Function{Name: f.name, Module: f.module, Self: f.self, Total: f.total, Busiest: f.busiest}
	for i, l := range lists.First(f.byHeat(), mostHotLines) {
		if i == 0 {
			r.File, r.Line = l.file, l.number
		}
		if l.self > 0 {
			r.Lines = append(r.Lines, model.Line{File: l.file, Line: l.number, Self: l.self})
		}
	}
	return r
}
