package findings

// The small losses of one cause make one finding.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

const (
	// In an efficient program, they must cost this share together.
	leastSpreadCost = 0.1
	mostLeading     = 3
	// A thread that is woken and then waits for a CPU seems slow to wake. So wake-ups must cost one part in so many of what those waits do.
	wakeUpDoubtRatio = 2
)

// spreadLosses judges what the other rules have left.
func (j *judge) spreadLosses() {
	type key struct{ cause, period string }
	keyOf := func(l *loss) key {
		if isWait(l) {
			return key{model.LateSender, l.Period}
		}
		return key{l.Cause, l.Period}
	}
	for _, group := range groupBy(j.lossesWhere(j.mayBeSpread), keyOf) {
		switch {
		case !j.groupMatters(group):
		case isWait(group[0]):
			j.addSpreadWaits(group)
		default:
			j.addSpread(group)
		}
	}
}

func (j *judge) mayBeSpread(l *loss) bool {
	if l.isCovered || l.excuse != "" || isNotThePrograms(l) || l.Cause == model.LossTinyWork {
		return false
	}
	return l.Row != nil && l.Row.Selected && !l.Row.TookLaterTeams
}

func isOfRanks(l *loss) bool { return isWait(l) || l.Cause == model.LossTransfer }

func (j *judge) groupMatters(group []*loss) bool {
	lead, cost := group[0], costOf(group)
	if lead.Cause == model.LossImbalance {
		cost = j.habitualImbalance(group)
	}
	isTooShort := lead.Period == model.PeriodStartup && cost < leastStartup || isOfRanks(lead) && cost < leastWait
	switch {
	case slices.ContainsFunc(group, func(l *loss) bool { return l.isFault }):
		return true
	case isTooShort || cost < j.doubtAbout(lead.Cause):
		return false
	case j.inefficient && j.coveredShare() < leastCovered:
		return j.matters(cost, leastShare)
	case j.inefficient:
		return j.matters(cost, leastCommonShare)
	case isOfRanks(lead), lead.Cause == model.LossImbalance && !j.isUnevenTogether(group):
		return false
	default:
		return j.matters(cost, leastSpreadCost)
	}
}

// doubtAbout returns how much of a cause's cost may be waits for a CPU that were not taken out of it.
func (j *judge) doubtAbout(cause string) time.Duration {
	if cause == model.LossWakeUp {
		return j.lost / wakeUpDoubtRatio
	}
	return j.lost / doubtRatio
}

func (j *judge) addSpread(group []*loss) {
	lead := group[0]
	kind, message, remedy := lead.Cause, "", ""
	advice := remedies(lead.Row.Place())
	switch lead.Cause {
	case model.LossImbalance:
		message, remedy = j.describeImbalances(group)
	case model.LossSerial:
		message, remedy = "code ran on one thread", "run this code in parallel, or beside other work; or else use more ranks and fewer threads"
	case model.LossCriticalPath:
		kind, message, remedy = Serial, "tasks had to run one after another", pathRemedy
	case model.LossContention:
		message, remedy = "threads waited while locks were held", contentionRemedy(lead.Row.Place())
	case model.LossNarrowTeam:
		message = fmt.Sprintf("teams had fewer threads than the widest, which had %d", j.Efficiency.Threads)
		remedy = cmp.Or(advice.NarrowTeam, "split this work into as many pieces as there are threads")
	case model.LossForkJoin:
		message = "time passed between the start of a team and its work, and between that and its end"
		remedy = cmp.Or(advice.ForkJoin, "start workers once and keep them, or give them more work at a time")
	case model.LossBarrier:
		message = "threads stayed in barriers after the last had arrived"
		remedy = cmp.Or(advice.Barrier, "have the threads meet less often")
	case model.LossWakeUp:
		message = "threads took " + units.Duration(teams.WakeUp) + " or more to start or resume, as they do when they have slept"
		remedy = cmp.Or(advice.WakeUp, "give the threads more work at a time")
	case model.LossRuntime:
		message, remedy = "threads were in the runtime, as to schedule tasks or to wait for them", "make fewer, larger tasks, and wait for them less often"
	case model.LossTransfer:
		message, remedy = j.describeTransfers(group)
	}
	j.addGroup(kind, group, message, remedy)
	if lead.Cause == model.LossSerial {
		j.nameSerialCode(group)
	}
}

func (j *judge) nameSerialCode(group []*loss) {
	type gap struct{ after, before *rows.Row }
	isIn := make(map[gap]bool)
	for _, l := range group {
		if l.Side == blame.Side(model.CauseBetween) {
			isIn[gap{l.Row, l.Next}] = true
		}
	}
	j.evidence.Functions.NameGaps(j.last(), func(after, before *rows.Row) bool { return isIn[gap{after, before}] })
}

// addGroup puts a finding at the largest of its losses.
func (j *judge) addGroup(kind string, group []*loss, message, remedy string) {
	var places []model.Loss
	for _, l := range group {
		places = append(places, model.Loss{Place: l.Row.Place(), Side: l.Side, Cost: l.Cost})
	}
	j.addAcross(kind, places, message, remedy)
	j.cover(group)
}

// addAcross takes shares of the cost that have only a place and a side.
func (j *judge) addAcross(kind string, shares []model.Loss, message, remedy string) {
	shares = lists.AddUp(shares)
	f := model.Finding{Kind: kind, Place: shares[0].Place, Side: shares[0].Side, Message: message, Remedy: remedy}
	for _, s := range shares {
		f.Cost += s.Cost
	}
	f.Cost = min(f.Cost, j.Window)
	if len(shares) > 1 {
		f.Places = len(shares)
		f.Message += "; the cost is largest in " + leading(shares)
	}
	j.found = append(j.found, f)
}

func leading(shares []model.Loss) string {
	var named []string
	for _, s := range lists.First(shares, mostLeading) {
		named = append(named, s.Label()+" ("+units.Duration(s.Cost)+")")
	}
	return strings.Join(named, ", ")
}
