package teams

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/report/internal/blame"
	"github.com/weft/weft/report/internal/model"
	"github.com/weft/weft/report/internal/spans"
	"github.com/weft/weft/stream"
)

// sums is what is kept for each row.
type sums struct {
	team model.Team
	tiny Tiny
	use  usage
}

func (s *sums) addPhase(l load, lost time.Duration) {
	t := &s.team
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

func (u *usage) addPhase(l load, length time.Duration, serial bool) {
	work, balanced, taken := float64(l.work), float64(l.mostWork*l.size), float64(length*l.size)
	if serial { // the others took no part
		u.serial += float64(l.mostWork)
		balanced, taken = work, taken-(balanced-work)
	}
	u.add(usage{work, balanced, taken, float64(length), 0, int(l.size)})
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
	return u.efficiency()
}

// PoolEfficiency treats the tracks of a trace with no OpenMP as one team, with one
// phase from their first event to their last. It returns nil unless they are known to
// be all, to be of one process, and to have shared work.
func (t *Teams) PoolEfficiency(pools *blame.Pools) *model.Efficiency {
	tracks := slices.DeleteFunc(t.table.Shown(), func(k *spans.Track) bool {
		return k.Kind == stream.DeviceTrack || k.Spent(spans.Work)+k.Spent(spans.Idle) == 0
	})
	shared := pools.Exist() || len(t.Result()) > 0
	if len(t.table.Processes) != 1 || t.table.Forgetful() || t.table.Narrowed() || len(t.processes) > 0 || !shared {
		return nil
	}
	var u usage
	first, last := time.Duration(math.MaxInt64), time.Duration(0)
	for _, k := range tracks {
		first, last = min(first, k.First), max(last, k.Latest())
	}
	window := last - first
	l := load{size: time.Duration(len(tracks))}
	for _, k := range tracks {
		alone := min(pools.Alone(k), k.Spent(spans.Work))
		u.addSerial(alone)
		window, l.work, l.mostWork = window-alone, l.work+k.Spent(spans.Work)-alone, max(l.mostWork, k.Spent(spans.Work)-alone)
	}
	u.addPhase(l, window, false)
	return u.efficiency()
}

// Result returns the selected constructs that teams ran, by cost.
func (t *Teams) Result() []model.Team {
	all := []model.Team{}
	for i, s := range t.rows.All {
		if team, row := s.team, t.table.Rows[i]; team.Phases > 0 && row.Selected {
			team.Construct = row.Construct
			all = append(all, team)
		}
	}
	model.SortBy(all, func(t model.Team) time.Duration { return t.Cost })
	return all
}

// Tiny returns the selected constructs that had tiny work.
func (t *Teams) Tiny() (all []Tiny) {
	for _, s := range t.rows.All {
		if tiny := s.tiny; tiny.Count > 0 && tiny.Row.Selected {
			// Those that overlapped cannot have taken more than the time from first to last.
			if extent := tiny.last - tiny.first; tiny.Covered > extent {
				tiny.Covered, tiny.Work = extent, time.Duration(float64(tiny.Work)*float64(extent)/float64(tiny.Covered))
			}
			all = append(all, tiny)
		}
	}
	return all
}
