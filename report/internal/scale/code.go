package scale

// What constructs and functions share.

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/report/model"
)

// Code stops scaling if it loses this share of the largest run, and this share of its own time there.
const leastShareOfRun, leastShareOfOwn = 0.01, 0.1

func (s series) stopsScaling(wall, lost time.Duration) bool {
	return lost >= times(s.largest().Window, leastShareOfRun) && lost >= times(wall, leastShareOfOwn)
}

// explanation hands out some lost time to causes, the surest first, until none is left.
type explanation struct {
	left  time.Duration
	given budget
}

func explain(lost time.Duration) *explanation { return &explanation{left: lost, given: make(budget)} }

// offer takes the most that each cause can have cost. If that is more than is left, they share it.
func (e *explanation) offer(most budget) {
	var sum time.Duration
	for _, cost := range most {
		sum += max(0, cost)
	}
	share := min(1, ratio(e.left, sum))
	for cause, cost := range most {
		given := times(max(0, cost), share)
		e.given[cause] += given
		e.left -= given
	}
}

func (e *explanation) causes() []model.ScalingCause {
	e.offer(budget{model.LossUnexplained: e.left})
	return e.given.causes()
}

func sortByLoss(all []model.ScaledCode) {
	slices.SortStableFunc(all, func(a, b model.ScaledCode) int { return cmp.Compare(b.Lost, a.Lost) })
}
