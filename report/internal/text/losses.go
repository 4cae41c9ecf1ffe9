package text

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

const (
	// The breakdown names so many causes, if each is one part in breakdownRatio of the lost time.
	mostCauses     = 5
	breakdownRatio = 50
	// There is none for less than this share of the window.
	leastLostShare = 0.005
)

func allLost(r *model.Result) (sum time.Duration) {
	for _, l := range r.Losses {
		sum += l.Cost
	}
	return sum
}

// breakdown returns "" if next to nothing was lost.
func breakdown(r *model.Result) string {
	lost := allLost(r)
	if lost == 0 || float64(lost) < leastLostShare*float64(r.Window) {
		return ""
	}
	var parts []string
	var others time.Duration
	for i, sum := range words.ByCause(r.Losses) {
		if i < mostCauses && sum.Cost >= lost/breakdownRatio {
			parts = append(parts, words.CauseOfLoss(sum.Cause)+" "+units.Duration(sum.Cost))
		} else {
			others += sum.Cost
		}
	}
	if others > 0 {
		parts = append(parts, "other causes "+units.Duration(others))
	}
	return "lost " + units.Duration(lost) + ": " + strings.Join(parts, ", ")
}

func (p *printer) losses(r *model.Result) {
	if r.Efficiency == nil {
		p.line("Losses: none are known, since no threads or ranks shared work")
		return
	}
	p.line("Losses: all the time that was lost, each part with one cause and one location")
	p.efficiency(r)
	table(p, "COST SHARE | CAUSE WHERE NAME", r.Losses, func(l model.Loss) []string {
		name := p.name(l.Title())
		if l.Side != "" {
			name = "the code " + l.Side + " " + name
		}
		return []string{units.Duration(l.Cost), units.Share(l.Cost, r.Window), withPeriod(l.Cause, l.Period), l.Location(), name}
	})
}

// withPeriod labels what is not of the steady state.
func withPeriod(what, period string) string {
	if period == "" {
		return what
	}
	return what + " (" + words.Period(period) + ")"
}
