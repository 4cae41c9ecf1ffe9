package teams

// Code outside teams ran alone only as far as no other thread computed beside it.

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/report/model"
)

// serialTime splits the time of some code outside teams.
type serialTime struct {
	alone, shared, queued time.Duration
	// byOthers is what other threads computed in shared.
	byOthers time.Duration
}

// splitSerial takes when all such code ran. Within a bucket, what others computed is taken
// to have been beside that code, as far as it fits.
func splitSerial(a *blame.Account, all *series.Series, seen *cores.Seen) serialTime {
	var split serialTime
	for b := range a.During.Buckets {
		ran := max(b.Amount, all.Between(b.From, b.To))
		fallsToIt := func(when *series.Series) time.Duration { return series.Part(when.Between(b.From, b.To), b.Amount, ran) }
		unplaced := series.Part(seen.UnplacedOfInitial.Between(b.From, b.To), b.Amount, b.To-b.From)
		split.queued += min(b.Amount, fallsToIt(&seen.PlacedAlone)+unplaced)
		split.shared += min(b.Amount, fallsToIt(&seen.Beside))
		split.byOthers += fallsToIt(&seen.AllBeside)
	}
	split.queued = min(split.queued, a.Ran)
	split.shared = min(split.shared, a.Ran-split.queued)
	split.alone = a.Ran - split.queued - split.shared
	return split
}

// addSerialCode puts the selected serial code into a summary, now that the widest team is known.
// It returns for how long that code waited for a CPU.
func (t *Teams) addSerialCode(into *Summary, seen *cores.Seen) (queued time.Duration) {
	code := &t.serial
	if code.widestTeam < 2 || code.doubtful {
		return 0
	}
	var all series.Series
	if seen.Exists() {
		for _, a := range code.ran.Accounts() {
			all.AddAll(&a.During)
		}
	}
	for _, a := range code.ran.Accounts() {
		if !a.Row.Selected {
			continue
		}
		split := serialTime{alone: a.Ran}
		if seen.Exists() {
			split = splitSerial(a, &all, seen)
		}
		queued += split.queued
		charged := into.ofSerialCode.Account(a.Key)
		charged.Add(blame.Alone(split.alone, code.widestTeam-1))
		charged.When = a.When
		charged.Unseen = !seen.Exists()
		if a.Cause == model.CauseStartup {
			into.inStartup.addOutsideTeams(split, code.widestTeam)
		} else {
			into.inTeams.addOutsideTeams(split, code.widestTeam)
		}
	}
	into.Ledger.Add(&into.ofSerialCode)
	return queued
}

// addPool adds the charges against code that ran while a pool had no work, less what outsiders computed
// meanwhile. The threads that carry goroutines look like outsiders, so a pool of those has none.
func (s *Summary) addPool(pool *blame.Pool, seen *cores.Seen) {
	u := unplaced{seen, seen.Shares()}
	var ran, shared time.Duration
	for _, a := range pool.Accounts() {
		ran += a.Ran
	}
	if len(u.shares) > 0 {
		shared = min(ran, seen.Beside.Total())
	}
	for _, a := range pool.Accounts() {
		charge := a.Charge
		charge.Shorten(min(ran, shared+u.ofRunning(ran)), ran)
		s.Ledger.Account(a.Key).Add(charge)
	}
	s.inPool.share(shared)
}
