package words

import (
	"cmp"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/report/model"
)

var causesOfLoss = map[string]string{
	model.LossSerial:       "serial code",
	model.LossCriticalPath: "chains of tasks",
	model.LossNarrowTeam:   "narrow teams",
	model.LossContention:   "locks",
	model.LossTinyWork:     "tiny work",
	model.LossForkJoin:     "fork and join",
	model.LossBarrier:      "barriers",
	model.LossWakeUp:       "wake-up latency",
	model.LossRuntime:      "the runtime",
	model.LossTransfer:     "transfer",
	model.LossDisplaced:    "other programs",
	model.LossTracing:      "the recorder",
	model.LateSender:       "late senders",
	model.LateReceiver:     "late receivers",
	model.CollectiveWait:   "waits in collectives",
}

// CauseOfLoss names one for a reader.
func CauseOfLoss(cause string) string { return cmp.Or(causesOfLoss[cause], cause) }

// Period names one for a reader. That of the steady state is "".
func Period(period string) string {
	return map[string]string{model.PeriodStartup: "start-up", model.PeriodOneTime: "one-time"}[period]
}

// ByCause adds up the losses of each cause, the largest first. The sums have no place and no period.
func ByCause(losses []model.Loss) []model.Loss {
	var causes []model.Loss
	for _, l := range losses {
		causes = append(causes, model.Loss{Cause: l.Cause, Cost: l.Cost})
	}
	return lists.AddUp(causes)
}
