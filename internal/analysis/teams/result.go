package teams

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// sums is what is kept for each row.
type sums struct {
	team model.Team
	tiny Tiny
	use  usage
	// region has one span for each team. phases has one for each phase.
	region, phases *spans.Row
}

func (s *sums) addLength(of *spans.Row, phase spans.Instance, length time.Duration) {
	if s.phases == nil {
		s.phases = &spans.Row{Construct: of.Construct, Selected: of.Selected, Origin: stream.Origin{Activity: stream.Active}}
	}
	s.phases.Add(phase, length, 0)
}

func (s *sums) addPhase(l load, lost time.Duration, region *spans.Row) {
	t := &s.team
	s.region = region
	t.Threads, t.Phases = max(t.Threads, int(l.size)), t.Phases+1
	t.Least, t.Mean, t.Most = t.Least+l.least, t.Mean+l.mean, t.Most+l.most
	t.Cost, t.Worst = t.Cost+lost, max(t.Worst, lost)
}

// usage is thread time, each sum within the next: the work; that if every thread had
// as much as the busiest; and all the time of the threads that took part.
type usage struct {
	work, balanced, taken float64
	wall, serial          float64
	threads               int
}

// addPhase takes a phase that was all serial, or else lost the time alone to serial code.
func (u *usage) addPhase(l load, length, alone time.Duration, serial bool) {
	work, balanced, taken := float64(l.work), float64(l.mostWork*l.size), float64(length*l.size)
	idled := min(float64(alone*l.size), balanced-work)
	if serial { // the others took no part
		u.serial, idled = u.serial+float64(l.mostWork), balanced-work
	}
	u.add(usage{work, balanced - idled, taken - idled, float64(length), 0, int(l.size)})
}

func (u *usage) add(v usage) {
	u.work, u.balanced, u.taken = u.work+v.work, u.balanced+v.balanced, u.taken+v.taken
	u.wall, u.serial, u.threads = u.wall+v.wall, u.serial+v.serial, max(u.threads, v.threads)
}

func (u *usage) addSerial(ran time.Duration) {
	d := float64(ran)
	u.add(usage{d, d, d, d, d, 0})
}

func (u *usage) efficiency() *model.Efficiency {
	if u.threads < 2 || u.work <= 0 {
		return nil
	}
	available := u.wall * float64(u.threads)
	return &model.Efficiency{
		Threads: u.threads, Parallel: u.work / available, SerialFraction: u.serial / u.wall,
		LoadBalance: u.work / u.balanced, Synchronisation: u.balanced / u.taken, Serial: u.taken / available,
	}
}

// Efficiency returns that of the selected OpenMP regions and serial code, or nil.
func (t *Teams) Efficiency() *model.Efficiency {
	var u usage
	for i, s := range t.rows.All {
		if t.table.Rows[i].Selected {
			u.add(s.use)
		}
	}
	t.eachSerial(func(_ blame.Key, ran time.Duration, _ int) { u.addSerial(ran) })
	if t.table.Resumed && !t.table.Narrowed() && u.wall < float64(t.table.Now-t.table.From())/2 {
		return nil // most of the time was in a region that began before the trace
	}
	return u.efficiency()
}

// PoolEfficiency treats the tracks of a trace with no OpenMP as one team, with one
// phase from their first event to their last. It returns nil unless they are known to
// be all, and to be of one process.
func (t *Teams) PoolEfficiency(pools *blame.Pools) *model.Efficiency {
	tracks := slices.DeleteFunc(t.table.Shown(), func(k *spans.Track) bool {
		return k.Kind == stream.DeviceTrack || k.Spent(spans.Work)+k.Spent(spans.Idle) == 0
	})
	if len(t.table.Processes) != 1 || t.table.Forgetful() || t.table.Narrowed() || len(t.processes) > 0 || len(tracks) == 0 {
		return nil
	}
	var u usage
	first, last := time.Duration(math.MaxInt64), time.Duration(0)
	for _, k := range tracks {
		first, last = min(first, k.First), max(last, k.Latest())
	}
	window := last - first
	l := load{size: time.Duration(mostAtOnce(tracks))}
	for _, k := range tracks {
		alone := min(pools.Alone(k), k.Spent(spans.Work))
		u.addSerial(alone)
		window, l.work, l.mostWork = window-alone, l.work+k.Spent(spans.Work)-alone, max(l.mostWork, k.Spent(spans.Work)-alone)
	}
	l.mostWork = max(l.mostWork, l.work/l.size)
	u.addPhase(l, window, 0, false)
	return u.efficiency()
}

// mostAtOnce returns the most tracks that were between their first event and their last.
func mostAtOnce(tracks []*spans.Track) (most int) {
	for _, k := range tracks {
		alive := 0
		for _, other := range tracks {
			if other == k || other.First <= k.First && k.First < other.Latest() {
				alive++
			}
		}
		most = max(most, alive)
	}
	return most
}

// ForkEfficiency returns that of the selected regions whose tasks ran as a team, or nil.
func (t *Teams) ForkEfficiency() *model.Efficiency { return t.forked.efficiency() }

// Phases returns, for loops and barriers, rows of the phases that were put down to them.
func (t *Teams) Phases() (all []*spans.Row) {
	for _, s := range t.rows.All {
		if s.phases != nil {
			all = append(all, s.phases)
		}
	}
	return all
}

// Result returns the selected constructs that teams ran, by cost.
func (t *Teams) Result() []model.Team {
	all := []model.Team{}
	for i, s := range t.rows.All {
		if team, row := s.team, t.table.Rows[i]; team.Phases > 0 && row.Selected {
			team.Construct, team.Overlap = row.Construct, s.region.Overlap()
			all = append(all, team)
		}
	}
	lists.SortBy(all, func(t model.Team) time.Duration { return t.Cost })
	return all
}

// Tiny returns the selected constructs that had tiny work.
func (t *Teams) Tiny() (all []Tiny) {
	launches := make(map[model.Place]*spans.Row)
	for _, row := range t.table.Rows {
		if row.LaunchOnly && row.Count > 0 {
			launches[row.Place] = row
		}
	}
	for _, s := range t.rows.All {
		if tiny := s.tiny; tiny.Count > 0 && tiny.Row.Selected {
			// A device that is handed tiny work waits for the host to launch it.
			if by := launches[tiny.Row.Place]; by != nil {
				tiny.Covered = max(tiny.Covered, by.Self/time.Duration(by.Count)*time.Duration(min(tiny.Count, by.Count)))
			}
			// Those that overlapped cannot have taken more than the time from first to last.
			if extent := tiny.last - tiny.first; tiny.Covered > extent {
				tiny.Covered, tiny.Work = extent, time.Duration(float64(tiny.Work)*float64(extent)/float64(tiny.Covered))
			}
			all = append(all, tiny)
		}
	}
	return all
}
