package teams

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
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
	// threads is the most at a time.
	threads int
}

func (u *usage) add(more usage) {
	u.work += more.work
	u.balanced += more.balanced
	u.taken += more.taken
	u.wall += more.wall
	u.serial += more.serial
	u.threads = max(u.threads, more.threads)
}

// addPhase takes a phase that was all serial, or else lost some time to a single.
func (u *usage) addPhase(l *load, length, lostToSingle time.Duration, allSerial bool) {
	phase := usage{
		work: float64(l.work), balanced: float64(l.forAll(l.mostWork)), taken: float64(l.forAll(length)),
		wall: float64(length), threads: l.threads,
	}
	// Threads that wait for serial code take no part.
	absent := phase.balanced - phase.work
	if allSerial {
		phase.serial = float64(l.mostWork)
	} else {
		absent = min(absent, float64(l.forAll(lostToSingle)))
	}
	phase.balanced -= absent
	phase.taken -= absent
	u.add(phase)
}

func (u *usage) addSerial(ran time.Duration) {
	d := float64(ran)
	u.add(usage{work: d, balanced: d, taken: d, wall: d, serial: d})
}

// efficiency returns nil unless threads shared work.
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

// poolUsage treats the tracks of a process with no teams as one, with one phase from their
// first event to their last. It is empty unless they are all known.
func (t *Teams) poolUsage(pool *blame.Pool) (u usage) {
	allAreKnown := !t.table.HasForgotten() && !t.table.Rows.Narrowed() && !t.lostRecords
	if !pool.Exists() || !allAreKnown || t.sawTeams {
		return usage{}
	}
	workers := slices.DeleteFunc(t.table.Shown(), func(k *spans.Track) bool {
		return k.Kind == stream.DeviceTrack || k.Spent(traits.Work)+k.Spent(traits.Idle) == 0
	})
	if len(workers) == 0 {
		return usage{}
	}
	first, last := time.Duration(math.MaxInt64), time.Duration(0)
	l := load{threads: t.mostAtOnce(workers)}
	var allAlone time.Duration
	for _, k := range workers {
		first = min(first, t.table.First(k))
		last = max(last, k.Latest())
		alone := min(pool.Alone(k), k.Spent(traits.Work))
		allAlone += alone
		shared := k.Spent(traits.Work) - alone
		l.work += shared
		l.mostWork = max(l.mostWork, shared)
	}
	l.mostWork = max(l.mostWork, l.perThread(l.work))
	u.addSerial(allAlone)
	u.addPhase(&l, last-first-allAlone-pool.HeldUp(), 0, false)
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
