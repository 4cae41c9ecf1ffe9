package findings

// The waits of ranks, as entries of the ledger.

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

func isWait(l *loss) bool {
	return l.Cause == model.LateSender || l.Cause == model.LateReceiver || l.Cause == model.CollectiveWait
}

type waitKey struct {
	kind string
	call model.Construct
}

func keyOfWait(l *loss) waitKey { return waitKey{l.Cause, l.Row.Construct()} }

// lossesIn returns the entries of a delay's calls.
func (j *judge) lossesIn(d delay) []*loss {
	isIn := make(map[waitKey]bool)
	for _, s := range d.sites {
		isIn[waitKey{s.Kind, s.Call}] = true
	}
	return j.lossesWhere(func(l *loss) bool { return isWait(l) && isIn[keyOfWait(l)] })
}

// siteOf returns the waiting that may be a fault: not for a rank that was still starting, or had no CPU.
func (j *judge) siteOf(w *model.Wait) site {
	return site{w, w.Causes, w.Waited, w.Longest}.without(traits.JoinJob).withoutQueued(&j.ranks)
}

// excuseWaits marks those that are no fault of the program's, however long they are.
func (j *judge) excuseWaits() {
	excuses := make(map[waitKey]string)
	for i := range j.Communication.Waits {
		w := &j.Communication.Waits[i]
		excuses[waitKey{w.Kind, w.Call}] = j.excuseOf(j.siteOf(w))
	}
	for _, l := range j.lossesWhere(isOfRanks) {
		l.excuse = excuses[keyOfWait(l)]
		switch {
		case j.Communication.Ending != nil:
			l.excuse = "was in a job that did not end as it should"
		case j.isUnsplit(l):
			l.excuse = "was in calls of which the traces do not show whether they waited or moved data"
		}
	}
}

func (j *judge) isUnsplit(l *loss) bool {
	call := j.callOf(l)
	return l.Cause == model.LossTransfer && call.Unsplit > call.Transfer
}

// callOf takes a loss of ranks.
func (j *judge) callOf(l *loss) *model.CallSite { return j.calls[l.Row.Construct()] }

func (j *judge) excuseOf(s site) string {
	c, isKnown := delay{[]site{s}}.culprit()
	switch {
	case s.waited < s.Waited/2:
		return "was waiting for ranks that had started late or had no CPU"
	case j.isOfServer(s):
		return "was the waiting of a rank that only hands out work or gathers results"
	case isKnown && j.isDueToRecorder(c.Rank, s.longest):
		return "was waiting for ranks that waited for the recorder"
	default:
		return ""
	}
}

// addSpreadWaits takes waiting that no other rule has reported.
func (j *judge) addSpreadWaits(group []*loss) {
	var d delay
	var count uint64
	isIn := make(map[waitKey]bool)
	for _, l := range group {
		isIn[keyOfWait(l)] = true
	}
	for i := range j.Communication.Waits {
		w := &j.Communication.Waits[i]
		if isIn[waitKey{w.Kind, w.Call}] {
			d.sites = append(d.sites, j.siteOf(w))
			count += w.Count
		}
	}
	each := d.waited() / time.Duration(max(count, 1))
	message := fmt.Sprintf("%s waited %s on average", units.Count(count, "call"), units.Duration(each))
	if each < leastMeanWait {
		j.addGroup(group[0].Cause, group, message+", which is latency", fewerCalls)
		return
	}
	c, isKnown := d.culprit()
	if isKnown && j.isOverloaded(c.Rank, d.cost(j.ranks.count)) && j.hasMoreWork(c.Rank) {
		message += fmt.Sprintf(", %s of it for rank %d, which has more work", units.Share(c.waited, d.waited()), c.Rank)
		j.addGroup(group[0].Cause, group, message, j.waitRemedy(d.main(j.ranks.count), c, d.cost(j.ranks.count)))
		j.last().Rank = new(c.Rank)
		return
	}
	j.addGroup(group[0].Cause, group, message+", and no rank has much more work than the others", evenStepsRemedy(d.main(j.ranks.count)))
}
