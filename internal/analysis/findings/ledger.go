package findings

// Each finding covers some entries of the ledger. What they leave uncovered is judged by cause, and then explained.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

// Below leastEfficiency, findings must cover leastCovered of the lost time, or the report says why they do not.
const (
	leastEfficiency = 0.8
	leastCovered    = 2.0 / 3
)

type loss struct {
	losses.Entry
	isCovered bool
	// isFault says that it has passed the rule for its cause, but is one of many that have.
	isFault bool
	// excuse, if it is set, says why it is no fault.
	excuse string
}

// isOf reports whether a loss is of one cause in one construct.
func (l *loss) isOf(cause string, c model.Construct) bool {
	return l.Cause == cause && l.Row != nil && l.Row.Name() == c.Name && l.Row.Construct() == c
}

func newLosses(ledger losses.Ledger) []*loss {
	all := make([]*loss, len(ledger.Entries))
	for i, e := range ledger.Entries {
		all[i] = &loss{Entry: e}
	}
	return all
}

func costOf(group []*loss) (sum time.Duration) {
	for _, l := range group {
		sum += l.Cost
	}
	return sum
}

func (j *judge) lossesWhere(holds func(*loss) bool) (group []*loss) {
	for _, l := range j.losses {
		if holds(l) {
			group = append(group, l)
		}
	}
	return group
}

// cover says that the last finding is about some losses. It takes the period of most of their cost.
func (j *judge) cover(group []*loss) {
	byPeriod := make(map[string]time.Duration)
	for _, l := range group {
		l.isCovered = true
		byPeriod[l.Period] += l.Cost
	}
	for period, cost := range byPeriod {
		if cost > costOf(group)/2 {
			j.last().Period = period
		}
	}
}

func (j *judge) lossesOf(cause string) []*loss {
	return j.lossesWhere(func(l *loss) bool { return l.Cause == cause })
}

func (j *judge) lossesAt(cause string, c model.Construct) []*loss {
	return j.lossesWhere(func(l *loss) bool { return l.isOf(cause, c) })
}

// Of findings of one cause that are not large, no more than so many stand alone.
const mostSmall = 3

// leftToSpread takes the losses of one of so many faults of a cause, and reports whether it will be part of one finding for the small ones.
func (j *judge) leftToSpread(lost []*loss, faults int) bool {
	if faults <= mostSmall || len(lost) == 0 || j.matters(costOf(lost), leastCommonShare) {
		return false
	}
	for _, l := range lost {
		l.isFault = true
	}
	return true
}

// isNotThePrograms holds for the losses that no change to the program would save, or that have no known cause.
func isNotThePrograms(l *loss) bool {
	switch l.Cause {
	case model.LossDisplaced, model.LossCrowding, model.LossTracing, model.LossUnmeasured, model.LossUnexplained:
		return true
	default:
		return false
	}
}

// isInefficient reports whether the program would be so with the CPUs to itself, beyond the doubt that waits for those leave.
func (j *judge) isInefficient() bool {
	e := j.evidence.Ledger.Efficiency
	if e == nil {
		return false
	}
	own := costOf(j.losses) - costOf(j.lossesWhere(isNotThePrograms))
	queued := costOf(j.lossesOf(model.LossDisplaced)) + costOf(j.lossesOf(model.LossCrowding))
	return float64(own-queued/doubtRatio) > (1-leastEfficiency)*float64(j.evidence.Ledger.Measured-queued)
}

func (j *judge) coveredShare() float64 {
	return ratio(costOf(j.lossesWhere(func(l *loss) bool { return l.isCovered })), costOf(j.losses))
}

// shortfall returns "" if the findings cover enough.
func (j *judge) shortfall() string {
	e := j.evidence.Ledger.Efficiency
	if e == nil || e.Parallel >= leastEfficiency || j.coveredShare() >= leastCovered {
		return ""
	}
	uncovered := j.lossesWhere(func(l *loss) bool { return !l.isCovered })
	j.excuseAccidents()
	groups := groupBy(uncovered, j.whyUncovered)
	groups = slices.DeleteFunc(groups, func(group []*loss) bool { return costOf(group) < costOf(uncovered)/mentionRatio })
	var reasons []string
	for _, group := range groups {
		reasons = append(reasons, units.Duration(costOf(group))+" "+j.whyUncovered(group[0])+j.adviceOn(group[0]))
	}
	if len(uncovered) == len(j.losses) {
		return "of the lost time, " + strings.Join(reasons, "; ")
	}
	return fmt.Sprintf("findings cover %s of the lost time; of the rest, %s", units.Percent(j.coveredShare()), strings.Join(reasons, "; "))
}

// adviceOn returns a remark for a loss that is no fault, but that a setting can shorten. It may be "".
func (j *judge) adviceOn(l *loss) string {
	if l.Cause != model.LossDisplaced || j.Efficiency.Threads < 2 {
		return ""
	}
	for _, r := range j.runtimes() {
		if advice := r.Remedies.SharedMachine; advice != "" {
			return " (" + advice + ")"
		}
	}
	return ""
}

func (j *judge) whyUncovered(l *loss) string {
	switch {
	case l.excuse != "":
		return l.excuse
	case l.Cause == model.LossDisplaced:
		return "went to waits for CPUs that other programs, or weft's recorder, probably had"
	case l.Cause == model.LossTracing:
		return "went to waits for the recorder"
	case j.isNarrowed() && (l.Cause == model.LossUnmeasured || l.Cause == model.LossUnexplained):
		return "has no cause and location in the spans that the report is narrowed to"
	case l.Cause == model.LossUnmeasured:
		return "stands for the part of the run that efficiency is not measured on, such as launch and exit"
	case l.Cause == model.LossUnexplained, l.Row == nil && l.Cause != model.LossCrowding:
		return "has no cause and location that the trace shows"
	case l.Period == model.PeriodStartup:
		return "is a short start-up"
	default:
		return "is in losses that are too small to be findings"
	}
}

// groupBy returns the losses that share a key, the largest group first.
func groupBy[K comparable](all []*loss, keyOf func(*loss) K) (groups [][]*loss) {
	indexes := make(map[K]int)
	for _, l := range all {
		key := keyOf(l)
		if _, exists := indexes[key]; !exists {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], l)
	}
	lists.SortBy(groups, costOf)
	return groups
}
