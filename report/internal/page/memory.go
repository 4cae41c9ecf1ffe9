package page

import (
	"time"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/report/model"
)

type memoryData struct {
	Curves []curve `json:"curves"`
}

type curve struct {
	Name   string        `json:"name"`
	Step   time.Duration `json:"step"`
	Levels []uint64      `json:"levels"`
}

func (d *data) addMemory(r *model.Result, a *analysis.Summary) {
	d.Curves = []curve{}
	for _, c := range a.Memory.Curves(d.Window) {
		d.Curves = append(d.Curves, curve{shorten(inProcess(c.Name, c.Process, a)), c.Step, c.Levels})
	}
}
