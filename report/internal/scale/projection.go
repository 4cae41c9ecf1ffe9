package scale

// What the runs can carry of a projection.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

const (
	// A step is super-linear above this efficiency.
	superLinear = 1.05
	// A model may miss a size, and repeats may differ, by this fraction.
	mostError = 0.1
	// How often the largest size is doubled, and how often if the model could not be checked.
	doublings, uncheckedDoublings = 3, 2
)

func (s series) project() model.Projection {
	fitted, caveats, refusal := s.toFit()
	if refusal != "" {
		return model.Projection{Refused: refusal}
	}
	p := model.Projection{Caveats: caveats}
	var points []point
	for _, r := range fitted {
		points = append(points, point{float64(r.workers()), float64(r.Window)})
		p.Fitted = append(p.Fitted, slices.Index(s, r))
	}
	c := bestCurve(points)
	last, before := fitted.largest(), fitted[len(fitted)-2]
	p.Misfit = c.misfit(points)
	switch isSlower := ratio(last.Window, before.Window) > 1+noise; {
	case isSlower && c.terms[2] == 0:
		return model.Projection{Refused: fmt.Sprintf("the program is already slower on %s than on %s", last.size(), before.size())}
	case p.Misfit > mostError:
		return model.Projection{Refused: "no model fits the runs: the best misses one by " + units.Percent(p.Misfit)}
	}
	p.Model = c.law
	p.Serial = time.Duration(math.Round(c.terms[0]))
	p.Parallel = time.Duration(math.Round(c.terms[1]))
	p.Overhead = time.Duration(math.Round(c.terms[2]))

	steps := uncheckedDoublings
	if others := points[:len(points)-1]; len(others) > 1 {
		p.HeldOutError = new(bestCurve(others).errorAt(points[len(others)]))
		steps = doublings
	}
	p.Caveats = append(p.Caveats, fitted.doubtsOfFit(p)...)
	ranks, threads := last.ranks, last.threads
	for range steps {
		if last.ranks > before.ranks {
			ranks *= 2
		} else {
			threads *= 2
		}
		p.Sizes = append(p.Sizes, s.scaled(ranks, threads, time.Duration(math.Round(c.at(float64(ranks*threads))))))
	}
	return p
}

// toFit returns two runs or more that differ in only their ranks or only their threads, or else says why it cannot.
func (s series) toFit() (fitted series, caveats []string, refusal string) {
	fitted = s.where(func(r *run) bool { return !r.lackedCPUs() })
	if crowded := s.where((*run).lackedCPUs); len(crowded) > 0 {
		why := "threads had to wait for CPUs on " + crowded.sizes()
		if len(fitted) < 2 {
			return nil, nil, why + ", which leaves fewer than two sizes"
		}
		caveats = append(caveats, why+", so that is left out, and a CPU for each thread is assumed")
	}

	last := fitted.largest()
	alike := fitted.where(func(r *run) bool { return r.threads == last.threads })
	if sameRanks := fitted.where(func(r *run) bool { return r.ranks == last.ranks }); len(sameRanks) > len(alike) {
		alike = sameRanks
	}
	if len(alike) < 2 {
		return nil, nil, "every other size differs from " + last.size() + " in both ranks and threads"
	}
	if len(alike) < len(fitted) {
		caveats = append(caveats, "ranks and threads scale differently, so it rests only on "+alike.sizes())
	}

	for i := len(alike) - 1; i > 0; i-- {
		step := alike[i-1 : i+1]
		if step.scaled(alike[i].ranks, alike[i].threads, alike[i].Window).Efficiency <= superLinear {
			continue
		}
		why := fmt.Sprintf("the speed-up from %s to %s is more than linear, as when the data begins to fit in caches", step[0].size(), step[1].size())
		if i == len(alike)-1 {
			return nil, nil, why
		}
		return alike[i:], append(caveats, why+", so the sizes before that are left out"), ""
	}
	return alike, caveats, ""
}

func (s series) doubtsOfFit(p model.Projection) (caveats []string) {
	switch {
	case p.HeldOutError == nil:
		caveats = append(caveats, "Amdahl's law fits any two sizes, so nothing checks it: take this as a best case, and run a third size")
	case math.Abs(*p.HeldOutError) > mostError:
		caveats = append(caveats, "the smaller sizes did not predict the largest, so expect a larger error beyond it")
	}
	varies := func(r *run) bool {
		return r.repeats[len(r.repeats)-1].Window-r.repeats[0].Window > times(r.Window, mostError)
	}
	if noisy := s.where(varies); len(noisy) > 0 {
		caveats = append(caveats, "the repeats on "+noisy.sizes()+" differ by over "+units.Percent(mostError))
	}
	if !s.all((*run).hasScheduling) {
		caveats = append(caveats, "waits for a CPU are unseen, so some runs may have had more threads than CPUs")
	}
	return caveats
}

func (s series) where(holds func(*run) bool) series {
	return slices.DeleteFunc(slices.Clone(s), func(r *run) bool { return !holds(r) })
}

// sizes lists them for a sentence.
func (s series) sizes() string {
	var sizes []string
	for _, r := range s[:len(s)-1] {
		sizes = append(sizes, r.size())
	}
	if len(sizes) == 0 {
		return s.largest().size()
	}
	return strings.Join(sizes, ", ") + " and " + s.largest().size()
}
