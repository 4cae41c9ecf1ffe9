package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
)

const (
	// TinyWork is the least work that is worth a region, a kernel or a task, and the least gap between two that is more than a launch.
	TinyWork = graph.TinyWork
	// LaunchWork is the least that can be told from the launch around it.
	LaunchWork = 2 * time.Microsecond
	// ManyTiny is how many pieces make a habit.
	ManyTiny = 1000
)

// Tiny sums up the tiny regions, kernels or tasks of one construct.
type Tiny struct {
	Count uint64
	// Covered is the wall time that they took, and Work the part that was work.
	Covered, Work time.Duration
	// Each adds up the work of each one, where several ran at a time.
	Each time.Duration
	// Stalled is the part of Covered that went to waits for the recorder. Queued is what waits for a CPU added to Covered.
	Stalled, Queued time.Duration
	first, last     time.Duration
	// areTasks says that Work takes in their creation.
	areTasks bool
}

func (tiny *Tiny) add(more Tiny) {
	tiny.Count += more.Count
	tiny.Covered += more.Covered
	tiny.Work += more.Work
	tiny.Each += more.Each
	tiny.Stalled += more.Stalled
	tiny.Queued += more.Queued
	tiny.areTasks = tiny.areTasks || more.areTasks
}

func (tiny *Tiny) addCover(more cover) {
	tiny.Covered += more.covered
	tiny.Stalled += more.stalled
	tiny.Queued += more.queued
}

// LaunchesAreDear reports whether the time around the work is at least half as much as that, or the work cannot be told from it.
func (tiny *Tiny) LaunchesAreDear() bool {
	return tiny.Count > 0 && tiny.Covered-tiny.Work >= tiny.Work/2 || tiny.isAllLaunch()
}

// isAllLaunch reports whether even what seems to be work is the launching of very many pieces.
func (tiny *Tiny) isAllLaunch() bool {
	isAllBrief := tiny.Count >= ManyTiny && tiny.Each < time.Duration(tiny.Count)*LaunchWork
	return isAllBrief && (tiny.areTasks || tiny.Covered+tiny.Queued-tiny.Work >= tiny.Work/2)
}

// Lost returns the wall time that larger pieces would save.
func (tiny *Tiny) Lost() time.Duration {
	if tiny.isAllLaunch() {
		return tiny.Covered
	}
	return tiny.Covered - tiny.Work
}

// sumsOfTiny returns the sums of a construct, for the caller to add tiny work to that has just ended.
func (t *Teams) sumsOfTiny(row *rows.Row, covered time.Duration) *sums {
	sums := t.sumsOf(row, covered)
	tiny := &sums.tiny
	if tiny.Count == 0 {
		tiny.first = t.table.Now - covered
	}
	tiny.last = max(tiny.last, t.table.Now)
	return sums
}

// addTinyRun adds one piece of such work, and returns the sums.
func (t *Teams) addTinyRun(row *rows.Row, covered, work time.Duration) *sums {
	sums := t.sumsOfTiny(row, covered)
	sums.tiny.Count++
	sums.tiny.Covered += covered
	sums.tiny.Work += work
	sums.tiny.Each += work
	return sums
}

// takeTiny charges a phase's tiny work. If that is what the phase was, it returns the sums that it added to.
func (t *Teams) takeTiny(tm *team, m *measured, s *split) *sums {
	switch {
	case m.calls.total > 0: // a phase that communicates is not there for its work
		return nil
	case m.tasks.Count >= manyTasks:
		return t.takeTinyTasks(&tm.phase, m, s)
	case m.most >= TinyWork:
		return nil
	}
	s.isTiny = true
	lost, done := s.take(s.left), spread{m.work, m.perThread(m.work)}
	sums := t.addTinyRun(m.construct, lost+done.wall, done.wall)
	sums.tiny.addCover(cover{stalled: min(tm.phase.stalled, lost), queued: m.delay})
	if isFirst := tm.barriers == 1; isFirst {
		sums.tiny.addCover(tm.launchGap)
		tm.launched = sums
	}
	if s.isCounted {
		t.countTiny(sums.row, lost, done, m.forAll(m.mostWork)-m.work)
	}
	return sums
}

func (t *Teams) countTiny(row *rows.Row, lost time.Duration, done spread, uneven time.Duration) {
	a := t.lose(row, toTinyWork, lost)
	a.inTiny.add(done)
	a.unevenInTiny += uneven
}

// takeLaunch returns how much of the serial code before a team was the launch of its tiny work, and counts that.
func (t *Teams) takeLaunch(tm *team) time.Duration {
	if tm.launched == nil {
		return 0
	}
	gap := max(0, min(tm.launchGap.covered, tm.serialBefore))
	if tm.isCounted() {
		t.inTeams.addPhase(&load{threads: len(tm.members)}, gap, 0, 0)
		t.ofTeams.of(tm.launched.row).lost[toTinyWork] += gap
	}
	return gap
}

// settleLaunches takes the pieces that are all launch out of a process's work. left is the share of its work that waits for a CPU have left.
func (s *Summary) settleLaunches(left float64) {
	for _, of := range s.byRow.All {
		if !of.tiny.isAllLaunch() {
			continue
		}
		a := s.ofTeams.of(of.row)
		launches := spread{time.Duration(left * float64(a.inTiny.work)), time.Duration(left * float64(a.inTiny.wall))}
		a.lost[toTinyWork] += launches.wall
		a.queuedInLaunches = of.tiny.Queued
		a.done.add(spread{-launches.work, -launches.wall})
		s.inTeams.takeLaunches(launches.work, a.unevenInTiny)
	}
}

// isMostlyLaunches holds for a construct whose time outside teams goes into launching tiny work.
func (s *Summary) isMostlyLaunches(row *rows.Row) bool {
	of := s.find(row)
	return of != nil && of.tiny.Count > row.Count/2 && of.tiny.LaunchesAreDear()
}

// launches returns the rows of launches on the host, by the place that their runs on a device share.
func (t *Teams) launches() map[model.Place]*rows.Row {
	byPlace := make(map[model.Place]*rows.Row)
	for _, s := range t.byRow.All {
		if s.tiny.Count > 0 {
			byPlace[s.row.Place()] = nil
		}
	}
	for _, row := range t.table.Rows.All {
		if !row.LaunchOnly || row.Count == 0 {
			continue
		}
		if _, isWanted := byPlace[row.Place()]; isWanted {
			byPlace[row.Place()] = row
		}
	}
	return byPlace
}

// finish corrects the sums of one process. launches may be nil.
func (tiny *Tiny) finish(launches *rows.Row) {
	// A device that is handed tiny work waits for the host to launch it.
	if launches != nil {
		eachLaunch := launches.Self / time.Duration(launches.Count)
		tiny.Covered = max(tiny.Covered, eachLaunch*time.Duration(min(tiny.Count, launches.Count)))
	}
	// Those that overlapped cannot have taken more than the time from first to last.
	if extent := tiny.last - tiny.first; tiny.Covered > extent {
		tiny.Work = time.Duration(float64(tiny.Work) * float64(extent) / float64(tiny.Covered))
		tiny.Covered = extent
	}
}
