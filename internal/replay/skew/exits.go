package skew

import (
	"cmp"
	"math"
	"slices"
)

// mostExits is how many samples are kept.
const mostExits = 16

// exits samples, evenly, how much later the second host left collectives than the first.
// Only medians are taken, since a rank that is preempted leaves late.
type exits struct {
	samples []point
	seen    uint64
	thinned uint8 // how often every other sample has been dropped
}

func (e *exits) add(p point) {
	isDue := e.seen%(1<<e.thinned) == 0
	e.seen++
	if !isDue {
		return
	}
	if len(e.samples) == mostExits {
		for i := range mostExits / 2 {
			e.samples[i] = e.samples[2*i]
		}
		e.samples = e.samples[:mostExits/2]
		e.thinned++
	}
	e.samples = append(e.samples, p)
}

func (e *exits) drift() (drift, doubt float64) {
	slices.SortStableFunc(e.samples, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	var drifts []float64
	half := (len(e.samples) + 1) / 2
	for i, late := range e.samples[half:] {
		if early := e.samples[i]; late.at > early.at {
			drifts = append(drifts, (early.slack-late.slack)/(late.at-early.at))
		}
	}
	if len(drifts) == 0 {
		return 0, math.Inf(1)
	}
	drift = median(drifts)
	_, doubt = e.offset(drift)
	return drift, doubt / hull(e.samples).span()
}

func (e *exits) offset(drift float64) (offset, doubt float64) {
	const fewestToJudge = 4
	var lags, transits [mostExits]float64
	n := len(e.samples)
	for i, p := range e.samples {
		lags[i] = p.slack + drift*p.at
		transits[i] = float64(p.transit)
	}
	lag, transit := median(lags[:n]), median(transits[:n])
	for i := range n {
		lags[i] = math.Abs(lags[i] - lag)
	}
	if n < fewestToJudge {
		transit *= leeway
	}
	return -lag, transit + median(lags[:n])
}

// median sorts its argument, which must not be empty.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
