package teams

// Tasks are judged by construct, and by their own work: the length of their phase takes in all that they cost.

import (
	"time"

	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/series"
)

// manyTasks is how many of a construct a phase needs before it is judged by them.
const manyTasks = 100

func areTiny(tasks graph.Tasks) bool {
	return tasks.Count >= manyTasks && tasks.Work < time.Duration(tasks.Count)*TinyWork
}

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
		} else {
			otherWork += withoutSpawning(tasks)
		}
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
	s.byCause[toTracing] = s.take(p.stalled)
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
		sums := t.addTiny(tasks.Row, Tiny{Count: tasks.Count, Covered: theirs(lost) + done.wall, Work: done.wall, Each: tasks.Work})
		if s.isCounted {
			t.countTiny(sums.row, theirs(lost), done, theirs(uneven))
		}
		if s.isTiny && tasks.Count > most {
			commonest, most = sums, tasks.Count
		}
	}
	return commonest
}
