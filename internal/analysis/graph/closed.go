package graph

// What a team's tasks come to at a barrier.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
)

// Closed sums up the tasks between two barriers. Its lists are valid until the next task ends.
type Closed struct {
	Count uint64
	// Work adds up their times, and Path is the length of the critical one.
	Work, Path  time.Duration
	ByConstruct []Tasks
	// OnPath splits the path by construct.
	OnPath []PathShare
}

// Tasks sums up those of one construct, and how many more they created.
type Tasks struct {
	Row            *rows.Row
	Count, Spawned uint64
	Work           time.Duration
	// Tiny counts those that took less than [TinyWork], and TinyWork adds up their times.
	Tiny     uint64
	TinyWork time.Duration
}

// TinyWork is the least work that is worth a task.
const TinyWork = 10 * time.Microsecond

// PathShare is the time of one construct's tasks on a path.
type PathShare struct {
	Row  *rows.Row
	Time time.Duration
}

// maxConstructs is how many are told apart between two barriers.
const maxConstructs = 256

func (scope *Scope) addFinished(t *task, inWindow bool) {
	if inWindow {
		scope.tasks++
	}
	i := 0
	for i < len(scope.byConstruct) && scope.byConstruct[i].Row != t.row {
		i++
	}
	if i == maxConstructs {
		return
	}
	if i == len(scope.byConstruct) {
		scope.byConstruct = append(scope.byConstruct, Tasks{Row: t.row})
	}
	if inWindow {
		scope.byConstruct[i].add(t)
	}
}

func (sum *Tasks) add(t *task) {
	sum.Count++
	sum.Spawned += t.spawned
	sum.Work += t.worked
	if t.worked < TinyWork {
		sum.Tiny++
		sum.TinyWork += t.worked
	}
}

// Close is called at a barrier, when all the tasks of a scope have finished. It adds
// them to their region's graph.
func (g *Graphs) Close(scope *Scope, region *rows.Row) Closed {
	if len(scope.byConstruct) == 0 {
		return Closed{}
	}
	return g.close(scope, region)
}

func (g *Graphs) close(scope *Scope, region *rows.Row) Closed {
	closed := Closed{Count: scope.tasks, Work: scope.work, ByConstruct: scope.byConstruct}
	if scope.tasks > 0 {
		sum := g.byRegion.At(int(region.Index))
		sum.Tasks += scope.tasks
		sum.Edges += scope.edges
		sum.Work += scope.work
		g.onPath = sum.addPath(scope.path, g.onPath[:0])
		if g.OnStep != nil {
			scope.path.give(g.OnStep)
		}
		closed.Path, closed.OnPath = scope.path.total(), g.onPath
		if isStillUsed := sum.longest == scope.path || scope.unfinished > 0; !isStillUsed {
			for s := scope.path; s != nil; s = s.before {
				g.spareSteps.Put(s)
			}
		}
	}
	for _, id := range scope.ordered {
		delete(g.tasks, id)
	}
	*scope = Scope{byConstruct: scope.byConstruct[:0], ordered: scope.ordered[:0], unfinished: scope.unfinished, barriers: scope.barriers + 1}
	return closed
}
