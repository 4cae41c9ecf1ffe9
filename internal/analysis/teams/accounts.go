package teams

// Accounts hold the time that the efficiency counts as lost, by construct and cause.

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

type cause uint8

const (
	toImbalance cause = iota
	toSerial
	toPath
	toLocks
	// The rest are time in which even the last thread to arrive had no work.
	toTinyWork
	toForkJoin
	toBarrier
	toWakeUp
	toRuntime
	toTracing
	causes

	firstOfSlack = toTinyWork
)

var causeNames = [causes]string{
	toImbalance: model.LossImbalance, toSerial: model.LossSerial, toPath: model.LossCriticalPath, toLocks: model.LossContention,
	toTinyWork: model.LossTinyWork, toForkJoin: model.LossForkJoin, toBarrier: model.LossBarrier, toWakeUp: model.LossWakeUp,
	toRuntime: model.LossRuntime, toTracing: model.LossTracing,
}

// spread is some work, and the wall time that it takes when even among the threads that did it.
type spread struct{ work, wall time.Duration }

func (s *spread) add(more spread) {
	s.work += more.work
	s.wall += more.wall
}

// lostToWidth returns how much sooner so many threads would have done it.
func (s spread) lostToWidth(threads int) time.Duration {
	return s.wall - s.work/time.Duration(threads)
}

type account struct {
	row  *rows.Row
	lost [causes]time.Duration
	done spread
	when losses.When
	// inTiny is the part of done that was in tiny pieces, and unevenInTiny the threads' time that uneven shares added to those.
	inTiny       spread
	unevenInTiny time.Duration
	// queuedInLaunches is what waits for a CPU added to pieces that are all launch.
	queuedInLaunches time.Duration
}

type accounts struct{ spans.Indexed[account] }

func (all *accounts) of(row *rows.Row) *account {
	a := all.At(int(row.Index))
	a.row = row
	return a
}

// accountOf returns where some time of a row's is to be added.
func (t *Teams) accountOf(row *rows.Row, charged time.Duration) *account {
	return t.ofTeams.of(t.table.Rows.ToCharge(row, charged))
}

// lose charges a construct other than that of a phase.
func (t *Teams) lose(row *rows.Row, why cause, lost time.Duration) *account {
	a := t.accountOf(row, lost)
	a.lost[why] += lost
	a.when.Add(t.table.Now, lost)
	return a
}

// merge adds the accounts of another process. What is in tiny pieces has been settled by then.
func (all *accounts) merge(other accounts, merged rows.Mapping) {
	for _, theirs := range other.All {
		ours := all.of(merged.Of(theirs.row))
		for why, lost := range theirs.lost {
			ours.lost[why] += lost
		}
		ours.done.add(theirs.done)
		ours.queuedInLaunches += theirs.queuedInLaunches
		ours.when.Merge(theirs.when)
	}
}

func (all *accounts) clone() (copies accounts) {
	for _, a := range all.All {
		*copies.of(a.row) = *a
	}
	return copies
}

// shorten takes a part out of some causes of every account.
func (all *accounts) shorten(from, until cause, part, whole time.Duration) {
	for _, a := range all.All {
		for why := from; why < until; why++ {
			a.lost[why] -= series.Part(a.lost[why], part, whole)
		}
	}
}

func (all *accounts) shortenImbalance(row *rows.Row, part, whole time.Duration) {
	lost := &all.of(row).lost[toImbalance]
	*lost -= series.Part(*lost, part, whole)
}

// entries takes the threads of the widest team.
func (all *accounts) entries(threads int) (entries []losses.Entry) {
	for _, a := range all.All {
		for why, lost := range a.lost {
			if lost <= 0 {
				continue
			}
			e := losses.Entry{Cause: causeNames[why], Row: a.row, Cost: lost, When: a.when.Repeated()}
			switch cause(why) {
			case toSerial:
				e.When = a.when
			case toTinyWork:
				e.Queued = a.queuedInLaunches
			}
			entries = append(entries, e)
		}
		if lost := a.done.lostToWidth(threads); lost > 0 {
			entries = append(entries, losses.Entry{Cause: model.LossNarrowTeam, Row: a.row, Cost: lost, When: a.when.Repeated()})
		}
	}
	return entries
}

// entryOf turns a charge into an entry.
func entryOf(a *blame.Account) losses.Entry {
	e := losses.Entry{Cause: model.LossSerial, Row: a.Row, Side: blame.Side(a.Cause), Next: a.Next, Cost: a.Cost, When: a.When}
	switch a.Cause {
	case model.CauseLock:
		e.Cause = model.LossContention
	case model.CauseStartup, model.CauseBefore:
		e.Period = model.PeriodStartup
	}
	return e
}

// OfTeams returns what the regions and the serial code lost.
func (s *Summary) OfTeams(withStartup bool) losses.Threads {
	u := s.inTeams
	if withStartup {
		u.add(s.inStartup)
	}
	lost := u.summed(s.wasSeen)
	if lost.Efficiency == nil {
		return lost
	}
	lost.Entries = s.ofTeams.entries(u.threads)
	for _, a := range s.ofSerialCode.Accounts() {
		if a.Cause == model.CauseStartup && !withStartup {
			continue
		}
		e := entryOf(a)
		if a.Cause == model.CauseSerial && s.isMostlyLaunches(a.Row) {
			e.Cause = model.LossTinyWork
		}
		lost.Entries = append(lost.Entries, e)
	}
	lost.Entries = append(lost.Entries, losses.Entry{Cause: model.LossNarrowTeam, Cost: u.outside.lostToWidth(u.threads)})
	return lost
}

// OfPool returns what the tracks that waited for work lost.
func (s *Summary) OfPool() losses.Threads {
	lost := s.inPool.summed(s.wasSeen)
	if lost.Efficiency == nil {
		return lost
	}
	for _, a := range s.Ledger.Accounts() {
		lost.Entries = append(lost.Entries, entryOf(a))
	}
	uneven := time.Duration(s.inPool.balanced-s.inPool.work) / time.Duration(s.inPool.threads)
	lost.Entries = append(lost.Entries, losses.Entry{Cause: model.LossImbalance, Cost: uneven})
	return lost
}

// OfForks returns what the regions whose units ran as a team lost. Their waits for locks are part of the time around the units' work.
func (s *Summary) OfForks() losses.Threads {
	lost := s.inForks.summed(s.wasSeen)
	if lost.Efficiency == nil {
		return lost
	}
	var around, inLocks time.Duration
	for _, a := range s.ofForks.All {
		around += a.lost[toForkJoin]
	}
	for _, a := range s.Ledger.Accounts() {
		if a.Cause == model.CauseLock {
			inLocks += a.Cost
			lost.Entries = append(lost.Entries, entryOf(a))
		}
	}
	explained := min(inLocks, around)
	for i := range lost.Entries {
		lost.Entries[i].Cost = series.Part(lost.Entries[i].Cost, explained, inLocks)
	}
	forks := s.ofForks.clone()
	forks.shorten(toForkJoin, toForkJoin+1, explained, around)
	lost.Entries = append(lost.Entries, forks.entries(s.inForks.threads)...)
	return lost
}
