package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

type tinyConstruct struct {
	teams.Tiny
	row *rows.Row
	// cost takes in queued, the waits for a CPU that the ledger charges it with.
	cost, queued time.Duration
}

func tinyRemedy(row *rows.Row) string {
	return cmp.Or(row.Class.Declared.TinyWork, row.Class.Runtime.Remedies.TinyWork, "batch the work into fewer, larger pieces")
}

func (j *judge) tinyWork() {
	queued := make(map[*rows.Row]time.Duration)
	for _, l := range j.lossesOf(model.LossTinyWork) {
		queued[l.Row] += l.Queued
	}
	var order []string
	byRemedy := make(map[string][]tinyConstruct)
	for row, t := range j.evidence.Teams.Tiny {
		if row.TookLaterTeams || !t.LaunchesAreDear() && !j.inefficient {
			continue
		}
		remedy := tinyRemedy(row)
		if byRemedy[remedy] == nil {
			order = append(order, remedy)
		}
		byRemedy[remedy] = append(byRemedy[remedy], tinyConstruct{t, row, j.wall(t.Lost()) + queued[row], queued[row]})
	}
	for _, remedy := range order {
		j.judgeTiny(byRemedy[remedy])
	}
}

// judgeTiny gives a construct a finding of its own only if it is most of the tiny work that has its remedy.
func (j *judge) judgeTiny(all []tinyConstruct) {
	lists.SortBy(all, func(c tinyConstruct) time.Duration { return c.cost })
	_, whole := sumOfTiny(all)
	if ratio(all[0].cost, whole) >= dominantShare && j.tinyMatters(all[:1]) {
		j.addTiny(all[:1])
		all = all[1:]
	}
	all = slices.DeleteFunc(all, func(c tinyConstruct) bool { return c.cost <= 0 })
	if j.tinyMatters(all) {
		j.addTiny(all)
	}
}

func sumOfTiny(all []tinyConstruct) (sum teams.Tiny, cost time.Duration) {
	for _, c := range all {
		sum.Count += c.Count
		sum.Covered += c.Covered
		sum.Each += c.Each
		sum.Stalled += c.Stalled
		sum.Queued += c.queued
		cost += c.cost
	}
	return sum, cost
}

func (j *judge) tinyMatters(all []tinyConstruct) bool {
	sum, cost := sumOfTiny(all)
	return (sum.Count >= teams.ManyTiny || j.inefficient && sum.Count >= many) && j.matters(cost, leastCommonShare)
}

func (j *judge) addTiny(all []tinyConstruct) {
	sum, cost := sumOfTiny(all)
	message := fmt.Sprintf("%d runs with %s of work each took %s, with launching and joining them",
		sum.Count, units.Duration(sum.Each/time.Duration(sum.Count)), units.Duration(sum.Covered))
	if j.evidence.Overlap >= leastSideBySide {
		message += ", in all processes"
	}
	if sum.Stalled >= sum.Covered/mentionRatio {
		message += "; " + units.Duration(sum.Stalled) + " of that was waiting for the recorder"
	}
	if sum.Queued >= cost/mentionRatio {
		message += "; they lost " + units.Duration(sum.Queued) + " more while other programs, or weft's recorder, had the CPUs"
	}
	var shares []model.Loss
	for _, c := range all {
		shares = append(shares, model.Loss{Place: c.row.Place(), Cost: c.cost})
		j.isTiny[c.row.Construct()] = c.Count > c.row.Count/2
	}
	lead := all[0].row
	if lead.LaunchOnly {
		message += launchOnly
	}
	j.addAcross(TinyWork, shares, message, tinyRemedy(lead))
	j.cover(j.lossesWhere(func(l *loss) bool {
		if l.Row == nil || l.Side != "" {
			return false
		}
		isMostly, isReported := j.isTiny[l.Row.Construct()]
		return l.Cause == model.LossTinyWork && isReported || l.Cause == model.LossSerial && isMostly
	}))
	if len(all) == 1 {
		j.evidence.Functions.NameRegion(j.last())
	}
}
