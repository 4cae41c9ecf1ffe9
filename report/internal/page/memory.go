package page

import (
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/report/model"
)

type memoryData struct {
	Curves     []curve `json:"curves"`
	MoreCurves int     `json:"moreCurves"`
}

type curve struct {
	Name   nameIndex     `json:"name"`
	Step   time.Duration `json:"step"`
	Levels []uint64      `json:"levels"`
	Peak   uint64        `json:"peak"`
	PeakAt time.Duration `json:"peakAt"`
	Lead   lead          `json:"lead"`
}

func (d *data) addMemory(r *model.Result, a *analysis.Summary) {
	d.Curves = []curve{}
	for _, c := range a.Memory.Curves(d.Window) {
		d.Curves = append(d.Curves, curve{
			Name: d.name(inProcess(c.Name, c.Process, a)), Step: c.Step, Levels: c.Levels,
			Peak: c.Peak, PeakAt: c.PeakAt, Lead: d.leadToMoment(c.PeakAt),
		})
	}
	d.MoreCurves = len(r.Memory) - len(d.Curves)
}
