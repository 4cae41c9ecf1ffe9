package teams

// Tasks are judged by construct, and by their own work: the length of their phase takes in all that they cost.

import (
	"time"

	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/series"
)

// manyTasks is how many of a construct a phase needs before it is judged by them.
const manyTasks = 100

// areTiny goes by most of them, since a few that were interrupted can outweigh the rest.
func areTiny(tasks graph.Tasks) bool { return tasks.Count >= manyTasks && tasks.Tiny > tasks.Count/2 }

// withoutSpawning returns the work of some code, less what creating its tasks may have taken.
// Code that runs a few times and creates very many does little else.
func withoutSpawning(code graph.Tasks) time.Duration {
	each := LaunchWork
	if code.Count < manyTasks {
		each = TinyWork
	}
	return max(0, code.Work-time.Duration(code.Spawned)*each)
}

// sortTasks returns how many of a phase's tasks are tiny, and the work that has nothing to do with those.
func sortTasks(m *measured) (tiny uint64, otherWork time.Duration) {
	ofTeam := graph.Tasks{Work: m.work, Spawned: m.tasks.Count}
	for _, tasks := range m.tasks.ByConstruct {
		ofTeam.Work -= tasks.Work
		ofTeam.Spawned -= min(ofTeam.Spawned, tasks.Spawned)
		if areTiny(tasks) {
			tiny += tasks.Count
			tasks.Work -= tasks.TinyWork
		}
		otherWork += withoutSpawning(tasks)
	}
	return tiny, min(m.work, otherWork+withoutSpawning(ofTeam))
}

// takeTinyTasks charges them with all that a phase lost, but for what its other work can explain.
// If that is most, it returns the sums of the commonest.
func (t *Teams) takeTinyTasks(p *phase, m *measured, s *split) (commonest *sums) {
	count, otherWork := sortTasks(m)
	if count == 0 {
		return nil
	}
	explained := min(s.uneven, otherWork-m.perThread(otherWork))
	lost := s.take(s.left - explained)
	work := m.work - otherWork
	s.isTiny = lost+m.perThread(work) >= m.length/2
	uneven := max(0, m.forAll(m.mostWork-explained)-m.work)

	var most uint64
	for _, tasks := range m.tasks.ByConstruct {
		if !areTiny(tasks) {
			continue
		}
		theirs := func(d time.Duration) time.Duration {
			return series.Part(d, time.Duration(tasks.Count), time.Duration(count))
		}
		done := spread{theirs(work), m.perThread(theirs(work))}
		more := Tiny{
			Count: tasks.Count, Covered: theirs(lost) + done.wall, Work: done.wall, areTasks: true,
			Each: series.Part(tasks.TinyWork, time.Duration(tasks.Count), time.Duration(tasks.Tiny)),
		}
		more.Stalled = theirs(min(p.stalled, lost))
		more.Queued = series.Part(m.delay, more.Covered, m.length)
		sums := t.sumsOfTiny(tasks.Row, more.Covered)
		sums.tiny.add(more)
		if s.isCounted {
			t.countTiny(sums.row, theirs(lost), done, theirs(uneven))
		}
		if s.isTiny && tasks.Count > most {
			commonest, most = sums, tasks.Count
		}
	}
	return commonest
}
