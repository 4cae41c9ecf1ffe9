package text

import (
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

func (p *printer) memory(r *model.Result) {
	if len(r.Memory) == 0 {
		p.line("Memory: there are no allocations")
	}
	shown := lists.First(r.Memory, p.top)
	for i, s := range shown {
		if i > 0 {
			p.line()
		}
		p.line("Memory in ", s.Name, " (", words.Process(s.PID, s.Rank, s.Host), "): a peak of ", units.Bytes(s.Peak),
			" at ", units.Moment(s.PeakAt), "; ",
			units.Count(s.Allocations, "allocation"), " of ", units.Bytes(s.Allocated), " in all")
		table(p, "AT-PEAK MOST ALLOCATED ALLOCS FREES AT-END | WHERE NAME", s.Labels, func(l model.Label) []string {
			name := l.Name
			if remark := words.StillLive(l); remark != "" {
				name += " (" + remark + ")"
			}
			return []string{
				units.Bytes(l.AtPeak), units.Bytes(l.Most), units.Bytes(l.Allocated), number(l.Allocations), number(l.Frees), units.Bytes(l.Live),
				l.Location(), name,
			}
		})
	}
	p.more(len(r.Memory) - len(shown))
}

func flow(f model.Flow, launchOnly bool) []string {
	rate := ""
	if launchOnly {
		rate = "launch only"
	} else if f.Rate > 0 {
		rate = units.Bytes(uint64(f.Rate)) + "/s"
	}
	return []string{units.Bytes(f.Bytes), units.Duration(f.Time), rate, number(f.Count)}
}

func (p *printer) transfers(r *model.Result) {
	if len(r.Transfers) == 0 {
		p.line("Transfers: there are none")
		return
	}
	p.line("Transfers by label")
	table(p, "BYTES TIME RATE COUNT REPEATS | FROM TO KIND WHERE NAME", r.Transfers, func(t model.Transfer) []string {
		return append(append(flow(t.Flow, t.LaunchOnly), number(t.Repeats), words.Source(t), words.Destination(t)), p.construct(t.Construct)...)
	})
	if len(r.Routes) > 0 {
		p.line()
		p.line("Copies by pair of spaces")
		table(p, "BYTES TIME RATE COUNT | FROM TO", r.Routes, func(route model.Route) []string {
			return append(flow(route.Flow, route.LaunchOnly), route.From, route.To)
		})
	}
}
