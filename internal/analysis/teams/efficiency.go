package teams

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// usage adds up how threads used their time.
type usage struct {
	// These are thread time, each sum within the next: the work; that if every thread had
	// as much as the busiest; and all the time of the threads that took part.
	work, balanced, taken float64
	// These are wall time: all of it, and that in which one thread had work.
	wall, serial float64
	// delayed is the wall time that waits for a CPU cost, which is in none of the others.
	delayed float64
	// threads is the most at a time.
	threads int
	// outside is the work outside teams, with the time that it would take in its process's widest.
	outside spread
	// hasLaunches says that some of what seemed to be work is not counted as that.
	hasLaunches bool
}

func (u *usage) add(more usage) {
	u.work += more.work
	u.balanced += more.balanced
	u.taken += more.taken
	u.wall += more.wall
	u.serial += more.serial
	u.delayed += more.delayed
	u.threads = max(u.threads, more.threads)
	u.outside.add(more.outside)
	u.hasLaunches = u.hasLaunches || more.hasLaunches
}

// addPhase takes the time in which threads took no part for want of work to share, and for how long that left one at work.
func (u *usage) addPhase(l *load, length, absent, alone time.Duration) {
	balanced := max(l.work, l.forAll(l.mostWork)-absent)
	u.work += float64(l.work)
	u.balanced += float64(balanced)
	u.taken += float64(max(balanced, l.forAll(length)-absent))
	u.wall += float64(length)
	u.serial += float64(min(alone, length))
	u.threads = max(u.threads, l.threads)
}

// takeLaunches takes time that turns out to have been no work, and what uneven shares of it added.
func (u *usage) takeLaunches(work, uneven time.Duration) {
	launches := min(float64(work), u.work)
	u.work -= launches
	u.balanced = max(u.work, u.balanced-launches-float64(uneven))
	u.hasLaunches = true
}

func (u *usage) addSerial(ran time.Duration) {
	d := float64(ran)
	u.add(usage{work: d, balanced: d, taken: d, wall: d, serial: d})
}

// addOutsideTeams counts the threads that computed beside some code as a team that is even, and no wider than the widest.
func (u *usage) addOutsideTeams(split serialTime, widestTeam int) {
	u.addSerial(split.alone)
	work := float64(split.shared + min(split.byOthers, split.shared*time.Duration(widestTeam-1)))
	u.add(usage{work: work, balanced: work, taken: work, wall: float64(split.shared), delayed: float64(split.queued)})
	u.outside.add(spread{split.alone + time.Duration(work), split.alone/time.Duration(widestTeam) + split.shared})
}

// share says that one more thread computed for some of the serial time.
func (u *usage) share(shared time.Duration) {
	d := min(float64(shared), u.serial)
	u.add(usage{work: d, balanced: d, taken: d, serial: -d})
}

// delay takes wall time that turns out to have been waits for a CPU: out of all threads' work,
// out of the busiest's beyond that, and out of the time in which none had any.
func (u *usage) delay(even, uneven, slack time.Duration) {
	if u.threads == 0 {
		return
	}
	threads := float64(u.threads)
	const mostOfWork = 0.99 // some work was done, or there would be no phase
	ofWork := min(float64(even)*threads, mostOfWork*u.work)
	ofBalanced := ofWork + max(0, min(float64(uneven)*threads, u.balanced-u.work))
	ofTaken := ofBalanced + max(0, min(float64(slack)*threads, u.taken-u.balanced))
	wall := ofTaken / threads
	u.add(usage{work: -ofWork, balanced: -ofBalanced, taken: -ofTaken, wall: -wall, delayed: wall})
	u.serial = min(u.serial, u.wall)
}

// summed returns all but the entries.
func (u *usage) summed(sawScheduling bool) losses.Threads {
	return losses.Threads{Efficiency: u.efficiency(sawScheduling), Length: time.Duration(u.wall), Delayed: time.Duration(u.delayed)}
}

// efficiency returns nil unless threads shared work.
func (u *usage) efficiency(sawScheduling bool) *model.Efficiency {
	if u.threads < 2 || u.work <= 0 && !u.hasLaunches {
		return nil
	}
	available := u.wall * float64(u.threads)
	e := &model.Efficiency{
		Threads: u.threads, Parallel: u.work / available, SerialFraction: u.serial / u.wall,
		LoadBalance: 1, Synchronisation: u.balanced / u.taken, Serial: u.taken / available,
	}
	if u.balanced > 0 {
		e.LoadBalance = u.work / u.balanced
	}
	if sawScheduling {
		e.Scheduling = new(u.wall / (u.wall + u.delayed))
	}
	return e
}

// poolUsage treats the members of a pool as a team, with one phase from their first event to their last.
// Of a caller, only the work that it did alone counts. It is empty unless all tracks are known.
func (t *Teams) poolUsage(pool *blame.Pool) (u usage) {
	allAreKnown := !t.table.HasForgotten() && !t.table.Rows.Narrowed() && !t.lostRecords
	if !pool.Exists() || !allAreKnown || t.sawTeams {
		return usage{}
	}
	tracks := slices.DeleteFunc(t.table.Shown(), func(k *spans.Track) bool {
		return k.Kind == stream.DeviceTrack || k.Spent(traits.Work)+k.Spent(traits.Idle) == 0
	})
	workers := pool.Members(tracks)
	if len(workers) == 0 {
		return usage{}
	}
	first, last := time.Duration(math.MaxInt64), time.Duration(0)
	l := load{threads: t.mostAtOnce(workers)}
	var allAlone, mostQueued time.Duration
	for _, k := range tracks {
		allAlone += min(pool.Alone(k), k.Spent(traits.Work))
	}
	for _, k := range workers {
		first = min(first, t.table.First(k))
		last = max(last, k.Latest())
		work := k.Spent(traits.Work)
		mostQueued = max(mostQueued, k.QueuedWork)
		shared := max(0, work-pool.Alone(k)-k.QueuedWork)
		l.work += shared
		l.mostWork = max(l.mostWork, shared)
	}
	l.mostWork = max(l.mostWork, l.perThread(l.work))
	u.addSerial(allAlone)
	length := last - first - allAlone - pool.HeldUp()
	delay := max(0, min(mostQueued, length-l.mostWork))
	u.addPhase(&l, length-delay, 0, 0)
	u.delayed = float64(delay)
	return u
}

// mostAtOnce returns the most tracks that were between their first event and their last.
func (t *Teams) mostAtOnce(tracks []*spans.Track) (most int) {
	for _, k := range tracks {
		began, alive := t.table.First(k), 0
		for _, other := range tracks {
			if other == k || t.table.First(other) <= began && began < other.Latest() {
				alive++
			}
		}
		most = max(most, alive)
	}
	return most
}
