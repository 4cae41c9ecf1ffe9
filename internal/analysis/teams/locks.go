package teams

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
)

// lockWait is the time that threads waited in a phase for one holder of a lock.
type lockWait struct {
	holder *blame.Account
	waited time.Duration
}

// EndLockWait takes the end of a wait for a lock.
func (t *Teams) EndLockWait(s *spans.Span) {
	t.threads.At(s.Track.Index).lockWaited += max(0, s.Self-s.Data.Delay)
}

// Blame takes over a charge against a lock's holder if that is in a team, and reports
// whether it is. What it cost is known when the phase ends.
func (t *Teams) Blame(on *spans.Track, holder *blame.Account, waited time.Duration) bool {
	tm := t.teamOf(on)
	if tm == nil || len(tm.members) < 2 {
		return false
	}
	p := &tm.phase
	if i := slices.IndexFunc(p.lockWaits, func(w lockWait) bool { return w.holder == holder }); i >= 0 {
		p.lockWaits[i].waited += waited
	} else {
		p.lockWaits = append(p.lockWaits, lockWait{holder, waited})
	}
	return true
}

// settleLocks shares the cost of a phase's waits for locks among their holders, and
// returns it. With an unfair lock, half of that is waited out at the barrier instead.
func (t *Teams) settleLocks(p *phase, l *load, isCounted bool) (cost time.Duration) {
	if len(p.lockWaits) == 0 {
		return 0
	}
	var waited time.Duration
	for _, w := range p.lockWaits {
		waited += w.waited
	}
	cost = max(l.lastArrival-l.most, l.perThread(waited))
	for _, w := range p.lockWaits {
		share := series.Part(cost, w.waited, waited)
		w.holder.Cost += share
		if isCounted {
			t.lose(w.holder.Row, toLocks, share)
		}
	}
	p.lockWaits = p.lockWaits[:0]
	return cost
}
