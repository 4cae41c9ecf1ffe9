package scale

// Fitting a model to wall times.

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/analysis/words"
)

const (
	// A model with overhead has three terms, and so fits any three sizes.
	leastSizesForOverhead = 4
	// It is taken only if Amdahl's law misses some size by this fraction, and it misses by this part of that at most.
	noise, betterFit = 0.02, 0.5
)

// point is a wall time in nanoseconds.
type point struct{ workers, wall float64 }

// terms are the serial time, the parallel time and the overhead, or the factors of those.
type terms [3]float64

// curve has no negative term.
type curve struct {
	law   string
	terms terms
}

func factors(law string, workers float64) terms {
	switch law {
	case words.AmdahlLog:
		return terms{1, 1 / workers, math.Log2(workers)}
	case words.AmdahlLinear:
		return terms{1, 1 / workers, workers}
	default:
		return terms{1, 1 / workers, 0}
	}
}

func (c curve) at(workers float64) (wall float64) {
	for i, factor := range factors(c.law, workers) {
		wall += c.terms[i] * factor
	}
	return wall
}

// errorAt is a fraction of the measured time.
func (c curve) errorAt(p point) float64 { return c.at(p.workers)/p.wall - 1 }

func (c curve) misfit(points []point) (most float64) {
	for _, p := range points {
		most = max(most, math.Abs(c.errorAt(p)))
	}
	return most
}

// bestCurve prefers Amdahl's law.
func bestCurve(points []point) curve {
	best := fit(words.Amdahl, points)
	if len(points) < leastSizesForOverhead || best.misfit(points) <= noise {
		return best
	}
	toBeat := betterFit * best.misfit(points)
	for _, law := range []string{words.AmdahlLog, words.AmdahlLinear} {
		if c := fit(law, points); c.misfit(points) < toBeat {
			best = c
			toBeat = c.misfit(points)
		}
	}
	return best
}

// fit returns the curve with the least squares of relative error. That is the free fit of some set
// of its terms with the others at 0, and there are few enough sets to try them all.
func fit(law string, points []point) (best curve) {
	sets := [][]int{{0}, {1}, {0, 1}}
	if law != words.Amdahl {
		sets = append(sets, []int{1, 2}, []int{0, 1, 2})
	}
	least := math.Inf(1)
	for _, free := range sets {
		c := curve{law, solve(law, points, free)}
		var squares float64
		for _, p := range points {
			squares += c.errorAt(p) * c.errorAt(p)
		}
		if slices.Min(c.terms[:]) >= 0 && squares < least {
			best = c
			least = squares
		}
	}
	return best
}

// solve solves the normal equations by elimination. They need no pivots, given as many sizes as free terms.
func solve(law string, points []point, free []int) (solution terms) {
	var matrix [len(solution)]terms
	for _, p := range points {
		f := factors(law, p.workers)
		for _, i := range free {
			solution[i] += f[i] / p.wall
			for _, j := range free {
				matrix[i][j] += f[i] * f[j] / (p.wall * p.wall)
			}
		}
	}
	for _, pivot := range free {
		for _, i := range free {
			if i == pivot {
				continue
			}
			multiple := matrix[i][pivot] / matrix[pivot][pivot]
			solution[i] -= multiple * solution[pivot]
			for _, j := range free {
				matrix[i][j] -= multiple * matrix[pivot][j]
			}
		}
	}
	for _, i := range free {
		solution[i] /= matrix[i][i]
	}
	return solution
}
