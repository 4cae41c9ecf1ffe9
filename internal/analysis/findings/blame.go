package findings

// Findings of serial code and of locks.

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

const pathRemedy = "split these tasks, or drop dependences between them; --view graph lists the path"

func (j *judge) blame() {
	var regions []model.Construct
	var locks []model.Blame
	paths := make(map[model.Construct][]model.Blame)
	for _, b := range j.Blame {
		switch b.Cause {
		case model.CauseLock:
			if j.matters(b.Cost, leastShare) && !j.doubtful[b.Construct] {
				locks = append(locks, b)
			}
		case model.CausePath:
			if paths[*b.Other] == nil {
				regions = append(regions, *b.Other)
			}
			paths[*b.Other] = append(paths[*b.Other], b)
		default:
			j.serial(b)
		}
	}
	for _, region := range regions {
		j.path(paths[region])
	}
	for _, b := range locks {
		j.contention(b, len(locks))
	}
}

func (j *judge) serial(b model.Blame) {
	side := blame.Side(b.Cause)
	isShortStartup := b.Cause == model.CauseStartup && b.Cost < leastStartup
	isTinyWork := side == "" && j.isTiny[b.Construct]
	if !j.matters(b.Cost, leastCommonShare) || isShortStartup || isTinyWork || j.doubtful[b.Construct] {
		return
	}
	lost := j.lossesWhere(func(l *loss) bool {
		isOfGap := l.Next == nil && b.Other == nil || l.Next != nil && b.Other != nil && l.Next.Construct() == *b.Other
		return l.isOf(model.LossSerial, b.Construct) && l.Side == side && isOfGap
	})
	if len(j.waitFindings) > 0 && j.foldIntoWait(b) {
		for _, l := range lost {
			l.isCovered = true
		}
		return
	}
	j.add(Serial, b.Construct, b.Cost, 0, serialMessage(b)+j.overProcesses(), serialRemedy(b))
	j.last().Side = side
	j.cover(lost)
	j.evidence.Functions.NameSerial(j.last(), b)
}

// overProcesses qualifies times that were added up.
func (j *judge) overProcesses() string {
	if j.evidence.Overlap < leastSideBySide {
		return ""
	}
	return " (all processes added up)"
}

func serialMessage(b model.Blame) string {
	cause, ran, waited := words.Cause(b), units.Duration(b.Ran), units.Duration(b.Waited)
	if b.Unseen {
		return fmt.Sprintf("%s for %s, while the team had no work for %s; any other threads are unseen", cause, ran, waited)
	}
	return fmt.Sprintf("%s for %s, while other threads idled for %s", cause, ran, waited)
}

func serialRemedy(b model.Blame) string {
	switch b.Cause {
	case model.CauseStartup:
		return "shorten the start-up, or run it in parallel; --from leaves it out"
	case model.CauseSerial:
		for prefix, remedy := range remedies(b.Place).SerialByPrefix {
			if strings.HasPrefix(b.Name, prefix) {
				return remedy
			}
		}
	}
	return "run this code in parallel, or beside other work"
}

// path makes one finding of the tasks on a region's critical paths, which come largest first.
func (j *judge) path(tasks []model.Blame) {
	var shares []model.Loss
	isOnPath := make(map[model.Construct]bool)
	var ran, waited, cost time.Duration
	for _, b := range tasks {
		shares = append(shares, model.Loss{Place: b.Place, Cost: b.Cost})
		isOnPath[b.Construct] = true
		ran += b.Ran
		waited += b.Waited
		cost += b.Cost
	}
	if !j.matters(cost, leastCommonShare) {
		return
	}
	message := "tasks had to run one after another for " + units.Duration(ran)
	if len(tasks) > 1 {
		message += ", " + units.Duration(tasks[0].Ran) + " of it here"
	}
	message += ", while other threads idled for " + units.Duration(waited)
	j.addAcross(Serial, shares, message+j.overProcesses(), pathRemedy)
	j.cover(j.lossesWhere(func(l *loss) bool { return l.Cause == model.LossCriticalPath && isOnPath[l.Row.Construct()] }))
	if len(tasks) == 1 {
		j.evidence.Functions.NameSerial(j.last(), tasks[0])
	}
}

func contentionRemedy(at model.Place) string {
	return cmp.Or(remedies(at).Contention, "move work out of the lock, or split the data and the lock with it")
}

func (j *judge) contention(b model.Blame, faults int) {
	lost := j.lossesAt(model.LossContention, b.Construct)
	if j.leftToSpread(lost, faults) {
		return
	}
	message := fmt.Sprintf("threads waited %s while this held a lock", units.Duration(b.Waited))
	if b.Other != nil && b.Other.Place != b.Place {
		message += "; the longest wait was in " + b.Other.Label()
	}
	j.add(Contention, b.Construct, b.Cost, 0, message, contentionRemedy(b.Place))
	j.cover(lost)
}
