package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// sums is what is kept for a row.
type sums struct {
	row  *rows.Row
	team model.Team // without its construct
	// region has a span for each of those teams.
	region *rows.Row
	tiny   Tiny
	// evenness lacks Standing and Processes until it is in a summary.
	evenness Evenness
	// phases has the lengths of the phases that were put down to a loop or a barrier.
	phases rows.Lengths
	// These are of one process: what placed waits for a CPU cost, and the busy times in team by track.
	delay  time.Duration
	busyBy []time.Duration
	// delayOfLonger is the part of delay in phases that were not tiny.
	delayOfLonger time.Duration
}

// sumsOf returns where some time of a row's is to be added.
func (t *Teams) sumsOf(row *rows.Row, charged time.Duration) *sums {
	row = t.table.Rows.ToCharge(row, charged)
	s := t.byRow.At(int(row.Index))
	s.row = row
	return s
}

func (s *sums) addPhase(l *load, lost time.Duration, region *rows.Row) {
	s.region = region
	s.addTeam(&model.Team{Threads: l.threads, Phases: 1, Least: l.least, Mean: l.mean, Most: l.most, Cost: lost, Worst: lost})
}

func (s *sums) addTeam(more *model.Team) {
	t := &s.team
	t.Threads = max(t.Threads, more.Threads)
	t.Phases += more.Phases
	t.Tiny += more.Tiny
	t.Least += more.Least
	t.Mean += more.Mean
	t.Most += more.Most
	t.Cost += more.Cost
	t.Worst = max(t.Worst, more.Worst)
}

// Summary is what the teams of one or more processes did in the selected constructs.
type Summary struct {
	// Ledger has the charges for the time that teams were idle.
	Ledger blame.Ledger

	byRow spans.Indexed[sums]
	// inTeams has the serial code too, but for start-up, which a trace may turn out to lack.
	inTeams, inStartup, inForks, inPool usage
	// These say where that was lost.
	ofTeams, ofForks accounts
	ofSerialCode     blame.Ledger
	// wasSeen says that the scheduling of some process with spans was.
	wasSeen bool
}

// Summary returns what has ended so far, with the charges for locks and of the pool, and what waits for a CPU cost the teams.
func (t *Teams) Summary(locks *blame.Locks, pool *blame.Pool, seen *cores.Seen) (*Summary, cores.Delay) {
	s := &Summary{inTeams: t.inTeams, inForks: t.inForks, inPool: t.poolUsage(pool), ofTeams: t.ofTeams.clone(), ofForks: t.ofForks.clone()}
	s.Ledger.Add(&t.ledger)
	launches := t.launches()
	for i, theirs := range t.byRow.All {
		if theirs.row.Selected {
			ours := s.byRow.At(i)
			*ours = *theirs
			ours.tiny.finish(launches[theirs.row.Place()])
			ours.evenness.Processes = 1
		}
	}
	_, hasSpans := t.table.Life()
	s.wasSeen = hasSpans && seen.Exists()
	delay := t.takeUnplaced(s, seen)
	s.settleLaunches(s.inTeams.work / max(t.inTeams.work, 1))
	delay.Lost += t.addSerialCode(s, seen)
	s.Ledger.Add(&locks.Ledger)
	s.takeUnplacedFromLocks(seen)
	s.addPool(pool, seen)
	s.Ledger.SetProcess(t.table.Process)
	return s, delay
}

// Merge adds another summary, whose rows have been merged.
func (s *Summary) Merge(other *Summary, merged rows.Mapping) {
	s.Ledger.Merge(&other.Ledger, merged.Of)
	s.wasSeen = s.wasSeen || other.wasSeen
	s.inTeams.add(other.inTeams)
	s.inStartup.add(other.inStartup)
	s.inForks.add(other.inForks)
	s.inPool.add(other.inPool)
	s.ofTeams.merge(other.ofTeams, merged)
	s.ofForks.merge(other.ofForks, merged)
	s.ofSerialCode.Merge(&other.ofSerialCode, merged.Of)
	for _, theirs := range other.byRow.All {
		row := merged.Of(theirs.row)
		ours := s.byRow.At(int(row.Index))
		ours.row = row
		ours.addTeam(&theirs.team)
		ours.tiny.add(theirs.tiny)
		ours.evenness.add(theirs.evenness)
		ours.phases.Merge(&theirs.phases)
		if theirs.region != nil {
			ours.region = merged.Of(theirs.region)
		}
	}
}

// Phases yields loops and barriers, with the lengths of the phases that were put down to them.
func (s *Summary) Phases(yield func(*rows.Row, *rows.Lengths) bool) {
	for _, of := range s.byRow.All {
		if of.phases.Count > 0 && !yield(of.row, &of.phases) {
			return
		}
	}
}

// Tiny yields the constructs that had tiny work.
func (s *Summary) Tiny(yield func(*rows.Row, Tiny) bool) {
	for _, of := range s.byRow.All {
		if of.tiny.Count > 0 && !yield(of.row, of.tiny) {
			return
		}
	}
}

// find returns the sums of a row, or nil.
func (s *Summary) find(row *rows.Row) *sums {
	if int(row.Index) >= len(s.byRow) {
		return nil
	}
	return s.byRow[row.Index]
}

// Team is the phases of one construct.
type Team struct {
	model.Team
	Row *rows.Row
	// Evenness has Standing as Team has Cost.
	Evenness Evenness
}

// IsMostlyTiny holds for a construct whose other runs are those that were interrupted.
func IsMostlyTiny(t *model.Team) bool {
	const ratio = 10
	return t.Tiny > ratio*(t.Phases-t.Tiny)
}

// Result returns the constructs that teams ran, by cost. Where teams or so many processes ran side by side, their times are averaged.
func (s *Summary) Result(processes float64) []Team {
	var all []Team
	for _, of := range s.byRow.All {
		if of.team.Phases == 0 {
			continue
		}
		t := Team{of.team, of.row, of.evenness}
		t.Construct = of.row.Construct()
		t.Overlap = max(of.region.Overlap(), min(processes, float64(of.evenness.Processes)))
		for _, busy := range []*time.Duration{&t.Least, &t.Mean, &t.Most} {
			*busy = time.Duration(float64(*busy) / t.Overlap)
		}
		for _, lost := range []*time.Duration{&t.Cost, &t.Evenness.Standing} {
			*lost = time.Duration(float64(*lost) / max(t.Overlap, processes))
		}
		all = append(all, t)
	}
	lists.SortBy(all, func(t Team) time.Duration { return t.Cost })
	return all
}
