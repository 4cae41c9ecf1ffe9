package page

// What each plot shows.

import (
	"fmt"
	"math"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

func workers(s model.ScaledSize) float64 { return float64(s.Ranks * s.Threads) }

func tip(s model.ScaledSize, value string) string {
	return words.Size(s.Ranks, s.Threads) + ": " + value
}

func figure(value float64) string { return fmt.Sprintf("%.6g", math.Round(100*value)/100) }

func measuredSizes(s *model.Scaling) (sizes []model.ScaledSize) {
	for _, r := range s.Runs {
		sizes = append(sizes, r.ScaledSize)
	}
	return sizes
}

func allSizes(s *model.Scaling) []model.ScaledSize {
	return append(measuredSizes(s), s.Projection.Sizes...)
}

// overWorkers returns a plot that has only its horizontal axis. The first size is the smallest.
func overWorkers(title string, sizes []model.ScaledSize) *plot {
	least, most := workers(sizes[0]), 0.0
	for _, size := range sizes {
		most = max(most, workers(size))
	}
	p := &plot{Title: title, XTitle: "threads in all", x: logAxis(least, most, left, right)}
	p.XTicks = p.x.ticks(least, figure)
	return p
}

func (p *plot) setShareAxis(most float64) {
	step := 0.25 * math.Ceil(most/2)
	p.y = axis{high: step * math.Ceil(most/step-0.05), start: bottom, end: top}
	for i := 0.0; i*step <= p.y.high; i++ {
		p.YTicks = append(p.YTicks, tick{p.y.position(i * step), units.Percent(i * step)})
	}
}

// addSizes draws one figure of the runs, and of the projection from the last run that it rests on.
func (p *plot) addSizes(s *model.Scaling, value func(model.ScaledSize) float64, label func(float64) string) {
	var measured, projected []dot
	for _, size := range measuredSizes(s) {
		measured = append(measured, dot{workers(size), value(size), tip(size, label(value(size)))})
	}
	p.addLine(entry{colour(0), "measured"}, measured)
	if fitted := s.Projection.Fitted; len(fitted) > 0 {
		from := measured[fitted[len(fitted)-1]]
		projected = append(projected, dot{X: from.X, Y: from.Y})
		for _, size := range s.Projection.Sizes {
			projected = append(projected, dot{workers(size), value(size), tip(size, label(value(size))+", projected")})
		}
		p.addLine(entry{"projected " + colour(1), "projected, not measured"}, projected)
	}
}

func speedupPlot(s *model.Scaling) *plot {
	sizes := allSizes(s)
	p := overWorkers("Speed-up", sizes)
	least, most, mostWorkers := 1.0, 1.0, 0.0
	for _, size := range sizes {
		least = min(least, size.Speedup)
		most = max(most, size.Speedup)
		mostWorkers = max(mostWorkers, workers(size))
	}
	ideal := mostWorkers / workers(sizes[0])
	p.y = logAxis(least, max(most, ideal), bottom, top)
	p.YTicks = p.y.ticks(1, figure)
	p.addLine(entry{"ideal", "ideal"}, []dot{{X: workers(sizes[0]), Y: 1}, {X: mostWorkers, Y: ideal}})
	p.addSizes(s, func(size model.ScaledSize) float64 { return size.Speedup }, figure)
	return p
}

func efficiencyPlot(s *model.Scaling) *plot {
	sizes := allSizes(s)
	p := overWorkers("Efficiency", sizes)
	most := 1.0
	for _, size := range sizes {
		most = max(most, size.Efficiency)
	}
	p.setShareAxis(most)
	p.addSizes(s, func(size model.ScaledSize) float64 { return size.Efficiency }, units.Percent)
	return p
}

// causesPlot has a bar for each run, in which the causes stand on the rest of its wall time.
func causesPlot(s *model.Scaling) *plot {
	const barShare = 0.7 // of the room that a run has
	p := &plot{Title: "Shares of each run's wall time", XTitle: "ranks x threads"}
	p.setShareAxis(1)
	causes := lists.First(text.MainCauses(s), colours)
	p.Legend = []entry{{"rest", "the rest"}}
	for i, cause := range causes {
		p.Legend = append(p.Legend, entry{colour(i), words.CauseOfScaling(cause)})
	}
	room := float64(right-left) / float64(len(s.Runs))
	for i, r := range s.Runs {
		middle := left + room*(float64(i)+0.5)
		p.XTicks = append(p.XTicks, tick{middle, text.ShortSize(r.ScaledSize)})
		costs := []time.Duration{r.Wall}
		for _, cause := range causes {
			cost := min(costs[0], max(0, text.CostOf(cause, r)))
			costs[0] -= cost
			costs = append(costs, cost)
		}
		var reached time.Duration
		for j, cost := range costs {
			from := p.y.position(float64(reached) / float64(r.Wall))
			reached += cost
			to := p.y.position(float64(reached) / float64(r.Wall))
			p.Bars = append(p.Bars, bar{
				X: middle - barShare*room/2, Y: to, Width: barShare * room, Height: from - to,
				Style: p.Legend[j].Style, Tip: tip(r.ScaledSize, p.Legend[j].Name+", "+units.Duration(cost)),
			})
		}
	}
	return p
}

// codePlot draws the code that loses most, beside the slope that it should have. It returns nil if there is none.
func codePlot(s *model.Scaling, all []model.ScaledCode) *plot {
	if len(all) == 0 {
		return nil
	}
	all = lists.First(all, colours)
	sizes := measuredSizes(s)
	p := overWorkers("Wall time", sizes)
	lines := make([][]dot, len(all))
	least, most := math.Inf(1), 0.0
	for i, code := range all {
		for j, wall := range code.Walls {
			if wall != nil && *wall > 0 {
				lines[i] = append(lines[i], dot{workers(sizes[j]), float64(*wall), tip(sizes[j], units.Duration(*wall))})
				least = min(least, float64(*wall))
				most = max(most, float64(*wall))
			}
		}
	}
	first, last := workers(sizes[0]), workers(sizes[len(sizes)-1])
	ideal := []dot{{X: first, Y: most}, {X: last, Y: most * first / last}}
	p.y = logAxis(min(least, ideal[1].Y), most, bottom, top)
	p.YTicks = p.y.ticks(most, func(wall float64) string { return units.Duration(time.Duration(wall)) })
	p.addLine(entry{"ideal", "the ideal slope"}, ideal)
	for i, name := range text.CodeNames(all, true) {
		if where := all[i].Location(); where != "" {
			name += ", " + where
		}
		p.addLine(entry{colour(i), name}, lines[i])
	}
	return p
}
