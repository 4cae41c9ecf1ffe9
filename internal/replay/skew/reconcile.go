package skew

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/replay/groups"
)

const (
	// mostSteps times estimates is the work that least squares may take.
	mostSteps = 1 << 25
	// settled is the sum of squares, in doubts, that is not worth another step.
	settled = 1e-6
)

// reconcile returns a value for each host, whose differences come closest to the estimates. In each group that
// those join, one host gets 0: a keeper if it has one, and else that in the middle. keeper may be nil.
func reconcile(hosts int, estimates []estimate, keeper []int32) []float64 {
	tree, joined := spanningForest(hosts, estimates)
	values := alongForest(hosts, tree)
	if len(estimates) > len(tree) {
		leastSquares(values, estimates)
	}
	for _, group := range joined.Lists() {
		still := medianOf(group, values)
		if keeper != nil && joined.Of(keeper[still]) == group[0] {
			still = keeper[still]
		}
		zero := values[still]
		for _, host := range group {
			values[host] -= zero
		}
	}
	return values
}

// medianOf returns the host whose value is in the middle. Of two, it takes that with the lower number.
func medianOf(hosts []int32, values []float64) int32 {
	sorted := slices.SortedStableFunc(slices.Values(hosts), func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
	return min(sorted[(len(sorted)-1)/2], sorted[len(sorted)/2])
}

// spanningForest returns the surest estimates that join all that the others do.
func spanningForest(hosts int, estimates []estimate) (forest []estimate, joined groups.Groups) {
	slices.SortStableFunc(estimates, func(a, b estimate) int { return cmp.Compare(a.doubt, b.doubt) })
	joined = groups.New(hosts)
	for _, e := range estimates {
		if joined.Join(e.first, e.second) {
			forest = append(forest, e)
		}
	}
	return forest, joined
}

// alongForest returns values that meet each of its estimates exactly.
func alongForest(hosts int, forest []estimate) []float64 {
	branches := make([][]estimate, hosts)
	for _, e := range forest {
		branches[e.first] = append(branches[e.first], e)
		branches[e.second] = append(branches[e.second], estimate{second: e.first, value: -e.value})
	}
	values := make([]float64, hosts)
	reached := make([]bool, hosts)
	var todo []int32
	for root := range int32(hosts) {
		if !reached[root] {
			reached[root] = true
			todo = append(todo[:0], root)
		}
		for len(todo) > 0 {
			host := todo[0]
			todo = todo[1:]
			for _, e := range branches[host] {
				if !reached[e.second] {
					reached[e.second] = true
					values[e.second] = values[host] + e.value
					todo = append(todo, e.second)
				}
			}
		}
	}
	return values
}

// leastSquares improves values by conjugate gradients, with the diagonal as the preconditioner.
// That spreads what a cycle of hosts does not add up to over all its links.
func leastSquares(values []float64, estimates []estimate) {
	hosts := len(values)
	weights := make([]float64, len(estimates))
	diagonal, residual := make([]float64, hosts), make([]float64, hosts)
	for i, e := range estimates {
		weights[i] = 1 / (e.doubt * e.doubt)
		diagonal[e.first] += weights[i]
		diagonal[e.second] += weights[i]
		pull := weights[i] * (e.value - (values[e.second] - values[e.first]))
		residual[e.first] -= pull
		residual[e.second] += pull
	}
	for host := range diagonal {
		diagonal[host] = cmp.Or(diagonal[host], 1)
	}

	direction, response := make([]float64, hosts), make([]float64, hosts)
	previous := math.Inf(1)
	for range min(2*hosts, mostSteps/len(estimates)) {
		var size float64
		for host, r := range residual {
			size += r * r / diagonal[host]
		}
		if size < settled {
			return
		}
		for host, r := range residual {
			direction[host] = r/diagonal[host] + size/previous*direction[host]
		}
		previous = size

		clear(response)
		var curvature float64
		for i, e := range estimates {
			stretch := direction[e.second] - direction[e.first]
			response[e.first] -= weights[i] * stretch
			response[e.second] += weights[i] * stretch
			curvature += weights[i] * stretch * stretch
		}
		if curvature < size*settled { // only rounding is left, and would move all hosts alike
			return
		}
		for host := range values {
			values[host] += size / curvature * direction[host]
			residual[host] -= size / curvature * response[host]
		}
	}
}
