package teams

// Waits for a CPU. A placed one is already out of its thread's busy time, and so leaves a gap in
// its phase, which is called its delay. Unplaced ones are taken out of the sums, in the summary.

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// PartOf says what a track is to the teams. Without any, no track is set apart.
func (t *Teams) PartOf(k *spans.Track) cores.Part {
	switch th := t.threads.At(k.Index); {
	case th.wasInitial:
		return cores.Initial
	case th.wasMember, !t.sawTeams:
		return cores.Worker
	default:
		return cores.Outsider
	}
}

// isObserved reports whether the system has seen anything of the process. Until then, nothing is kept for the sake of that.
func (t *Teams) isObserved() bool { return t.Samples != nil }

// IsInTeam reports whether a track is a member of one, or is starting or ending one.
func (t *Teams) IsInTeam(k *spans.Track) bool {
	return t.threads.At(k.Index).member != nil || k.Last != nil && k.Last.Class.Role == traits.Region
}

// HasTeamOpen reports whether any team of several threads is at work.
func (t *Teams) HasTeamOpen() bool { return len(t.open) > 0 && len(t.open[0].members) > 1 }

// KernelAbove returns the kernel that a track's team is beneath, or nil.
func (t *Teams) KernelAbove(k *spans.Track) *rows.Row {
	if tm := t.teamOf(k); tm != nil && tm.isBeneathKernel() {
		return tm.owner
	}
	return nil
}

// queuedTimes are a track's placed waits so far: all, and those that interrupted its work.
type queuedTimes struct{ all, busy time.Duration }

func queuedOf(k *spans.Track) queuedTimes { return queuedTimes{k.Queued, k.QueuedBusy} }

// takeQueued adds a member's placed waits since the phase began to its load.
func (m *member) takeQueued(l *load) {
	now := m.finalQueued
	if m.span != nil {
		now = queuedOf(m.track)
	}
	l.queued += now.all - m.markQueued.all
	l.queuedBusy += now.busy - m.markQueued.busy
	m.markQueued = now
}

// timing adds up phases of outermost teams.
type timing struct {
	// length leaves out delay. slack is the part of it in which even the last thread to arrive had no work.
	length, slack, delay time.Duration
}

// addTiming takes the length of a phase without its delay.
func (t *Teams) addTiming(tm *team, length, needed time.Duration) {
	if tm.outermost {
		t.timing.length += length
		t.timing.slack += max(0, length-needed)
	}
}

// takeDelay returns how much of a phase's length was due to placed waits, and notes that. needed is what the
// work would take without them. A thread that waits for a CPU while another still works delays nothing.
func (t *Teams) takeDelay(tm *team, construct *rows.Row, length, needed, queued time.Duration) time.Duration {
	delay := min(max(0, length-needed), queued)
	tm.delay += delay
	if !tm.outermost {
		return delay
	}
	t.timing.delay += delay
	if tm.owner.Selected {
		t.inTeams.delayed += float64(delay)
	}
	if delay > 0 {
		t.sumsOf(construct, length).delay += delay
	}
	return delay
}

// ChargeDelay is called when a region ends, before it is counted. It adds what waits for a CPU cost its team.
func (t *Teams) ChargeDelay(s *spans.Span) {
	for _, tm := range t.open {
		if tm.span == s {
			delay := tm.delay + min(tm.queuedSinceBarrier(), t.table.Now-tm.phase.start)
			spans.AddDelay(s, max(0, delay-s.Data.Delay))
			return
		}
	}
}

// queuedSinceBarrier returns the placed waits of the thread that started the team, which are all that hold up its end.
func (tm *team) queuedSinceBarrier() time.Duration {
	for _, m := range tm.members {
		if m != nil && m.track == tm.span.Track {
			return m.track.Queued - m.markQueued.all
		}
	}
	return 0
}

// unplaced is what is known of the waits that have no instants.
type unplaced struct {
	*cores.Seen
	shares map[int]cores.Share
}

// ofBusy returns how much of some busy time they were, at the least and most likely.
func (u unplaced) ofBusy(trackIndex int, busy time.Duration) (least, likely time.Duration) {
	share, isKnown := u.shares[trackIndex]
	if !isKnown {
		share = u.InTeams
	}
	return series.Part(busy, share.Least, share.Busy), series.Part(busy, share.Likely, share.Busy)
}

// ofRunning is for time on any thread, and for goroutines, whose threads are not known.
func (u unplaced) ofRunning(d time.Duration) time.Duration {
	if len(u.shares) == 0 {
		return series.Part(d, u.All.Unplaced, u.All.Runnable)
	}
	return series.Part(d, u.InTeams.Likely, u.InTeams.Busy)
}

// takeFromTeam returns by how much they lengthened the mean thread's share, and the busiest's beyond that.
// Imbalance remains as far as they cannot explain it, or as it shows in the threads' totals without them.
func (u unplaced) takeFromTeam(s *sums) (even, uneven time.Duration) {
	team := &s.team
	threads := time.Duration(max(team.Threads, 1))
	if len(s.busyBy) == 0 {
		even, uneven = u.ofRunning(team.Mean), u.ofRunning(team.Cost)
	} else {
		var all, allLeast, allLikely, busiest, doubtOfBusiest time.Duration
		for index, busy := range s.busyBy {
			least, likely := u.ofBusy(index, busy)
			all += busy
			allLeast += least
			allLikely += likely
			if busy-likely > busiest {
				busiest, doubtOfBusiest = busy-likely, likely-least
			}
		}
		inTotals := max(0, busiest-(all-allLeast-doubtOfBusiest)/threads)
		s.evenness.Standing = inTotals
		even = allLeast / threads
		uneven = max(0, min(team.Cost-inTotals, allLikely-allLikely/threads))
	}
	team.Worst = series.Part(team.Worst, team.Cost-uneven, team.Cost)
	team.Cost -= uneven
	team.Mean = max(0, team.Mean-even)
	team.Most = max(team.Mean, team.Most-even-uneven)
	team.Least = min(max(0, team.Least-even), team.Mean)
	return even, uneven
}

// takeFromTiny takes how much of all slack they were.
func (u unplaced) takeFromTiny(tiny *Tiny, ofSlack, slack time.Duration) {
	around := series.Part(max(0, tiny.Covered-tiny.Work), ofSlack, slack)
	inWork := u.ofRunning(tiny.Work)
	tiny.Covered -= around + inWork
	tiny.Work -= inWork
	tiny.Queued += around + inWork
	tiny.Stalled = min(tiny.Stalled, tiny.Covered)
}

// takeUnplaced takes them out of a summary of these teams, and returns all that waits for a CPU cost those.
func (t *Teams) takeUnplaced(from *Summary, seen *cores.Seen) cores.Delay {
	u := unplaced{seen, seen.Shares()}
	// A thread that is woken is wanted. Its other waits can have held the team up for their share of the time.
	heldUp := seen.InTeams.AfterWaking + time.Duration(seen.Queuing*float64(t.timing.length))
	ofSlack := min(t.timing.slack, seen.InTeams.Unplaced-seen.InTeams.Least, heldUp)
	delay := cores.Delay{Lost: t.timing.delay + ofSlack, WidestTeam: t.serial.widestTeam}
	var allEven, allUneven time.Duration
	for _, s := range from.byRow.All {
		overlap := 1.0
		if s.region != nil {
			overlap = s.region.Overlap()
		}
		cost := s.team.Cost
		even, uneven := u.takeFromTeam(s)
		if uneven > 0 {
			from.ofTeams.shortenImbalance(s.row, uneven, cost)
			from.ofForks.shortenImbalance(s.row, uneven, cost)
		}
		allEven += time.Duration(float64(even) / overlap)
		allUneven += time.Duration(float64(uneven) / overlap)
		u.takeFromTiny(&s.tiny, ofSlack, t.timing.slack)
		if IsMostlyTiny(&s.team) {
			s.tiny.Queued += s.delayOfLonger + uneven
		}
		s.busyBy = nil
		if lost := s.delay + even + uneven + series.Part(ofSlack, s.team.Mean, t.timing.length-t.timing.slack); lost > delay.InRegion {
			delay.InRegion, delay.Region = lost, s.row.Place()
		}
	}
	delay.Lost += allEven + allUneven
	for _, a := range from.Ledger.Accounts() {
		if a.Cause != model.CauseLock {
			a.Shorten(u.ofRunning(a.Cost), a.Cost)
		}
	}
	from.ofTeams.shorten(toSerial, toLocks, u.ofRunning(t.timing.length), t.timing.length)
	from.ofTeams.shorten(firstOfSlack, causes, ofSlack, t.timing.slack)
	if from.inTeams.threads > 0 {
		from.inTeams.delay(allEven, allUneven, ofSlack)
	} else {
		from.inForks.delay(allEven, allUneven, 0)
	}
	pool := &from.inPool
	// Workers may have slept in their tasks, so their share of the waits can be more than there were.
	queued := min(u.ofRunning(time.Duration(pool.work-pool.serial)), u.All.Unplaced)
	pool.delay(queued/time.Duration(max(pool.threads, 1)), 0, 0)
	return delay
}

// takeUnplacedFromLocks is called once a summary has the charges for locks. Any wait for a CPU
// may have been the holder's, or that of a thread to which a lock had passed.
func (s *Summary) takeUnplacedFromLocks(seen *cores.Seen) {
	var cost time.Duration
	for _, a := range s.Ledger.Accounts() {
		if a.Cause == model.CauseLock {
			cost += a.Cost
		}
	}
	// On a crowded machine they grow with the run. No more is due to them than if a lock was held all the time.
	inProportion := time.Duration(seen.Queuing*float64(cost)) + seen.LongestUnplaced()
	ifAllWaited := blame.Alone(seen.All.Likely, max(1, seen.Threads()-1)).Cost
	explained := min(cost, inProportion, ifAllWaited)
	s.ofTeams.shorten(toLocks, toLocks+1, explained, cost)
	for _, a := range s.Ledger.Accounts() {
		if a.Cause == model.CauseLock {
			a.Shorten(explained, cost)
		}
	}
}
