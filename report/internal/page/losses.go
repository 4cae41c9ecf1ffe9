package page

import (
	"time"

	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

type lossData struct {
	Causes []cause `json:"causes"`
	// Measured is what losses are a share of. With --within that is less than the page's window, which has the gaps too.
	Measured time.Duration `json:"measured"`
}

// cause sums up the losses of one. Passing is the part of Cost that is not of the steady state.
type cause struct {
	Title   string        `json:"title"`
	Cost    time.Duration `json:"cost"`
	Passing time.Duration `json:"passing"`
	Places  []lossAt      `json:"places"`
	More    int           `json:"more"`
}

type lossAt struct {
	Label  nameIndex     `json:"label"`
	Cost   time.Duration `json:"cost"`
	Period string        `json:"period,omitempty"`
	Lead   lead          `json:"lead"`
}

func (d *data) addLosses(r *model.Result, top int) {
	d.lossData = lossData{[]cause{}, r.Window}
	for _, sum := range words.ByCause(r.Losses) {
		c := cause{Title: words.CauseOfLoss(sum.Cause), Cost: sum.Cost, Places: []lossAt{}}
		for i, l := range r.Losses {
			if l.Cause == sum.Cause {
				d.addLoss(&c, l, i < top)
			}
		}
		d.Causes = append(d.Causes, c)
	}
}

func (d *data) addLoss(c *cause, l model.Loss, fits bool) {
	if l.Period != "" {
		c.Passing += l.Cost
	}
	switch {
	case l.Label() == "":
	case fits:
		c.Places = append(c.Places, lossAt{d.name(l.Label()), l.Cost, words.Period(l.Period), d.leadToLoss(l)})
	default:
		c.More++
	}
}

func (t tabler) losses() table {
	return newTable(t, "Losses", t.r.Losses, []column{{"Cost", "time"}, {"Share", "share"}}, []string{"Place", "Cause", "Period"},
		func(l model.Loss) cells {
			share := float64(l.Cost) / float64(max(t.r.Window, 1))
			return cells{[]float64{float64(l.Cost), share}, []string{l.Label(), words.CauseOfLoss(l.Cause), words.Period(l.Period)}, t.leadToLoss(l)}
		})
}
