package graph

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/stream"
)

// Each task carries the longest path that leads to where it has got to. A child
// starts from its creator's, and a wait takes the longest of those that it waited
// for. A team's own code weighs nothing, but orders the tasks that it creates.

type task struct {
	clock
	path       *step
	children   *step // the longest path through those that have finished
	creator    *task
	unfinished int    // children
	group      *group // the innermost that it is in or has open
	scope      *Scope

	row        *spans.Row
	call       *spans.Call
	id         uint64
	at         time.Duration // when the stretch that clock.own measures began
	stepped    bool
	awaitsSome bool // its taskwait has dependences
	ordered    bool // it has some itself, so it may yet get successors
	done       bool
	successors []*task
}

type group struct {
	outer *group
	path  *step
}

// Scope is the tasks of a team since its last barrier.
type Scope struct {
	Tasks, edges uint64
	Work         time.Duration
	// Last is the construct of the task that finished last.
	Last *spans.Row

	path              *step
	ordered           []uint64
	unfinished, epoch int
}

// Strand is one thread's share of a team, as a creator of tasks.
type Strand struct {
	Scope *Scope
	epoch int
	task  task
}

// Enter makes a strand a share of another team.
func (s *Strand) Enter(scope *Scope) { s.Scope, s.epoch, s.task.group = scope, -1, nil }

// current returns the task that a thread is running in its innermost team.
func (g *Graphs) current(k *spans.Track, in *Strand) *task {
	if c := g.settle(k).current; c != nil && c.task != nil && c.task.scope == in.Scope {
		g.cut(c.task)
		return c.task
	}
	if t := &in.task; in.epoch != in.Scope.epoch {
		in.epoch, t.path, t.children = in.Scope.epoch, nil, nil
		for open := t.group; open != nil; open = open.outer {
			open.path = nil
		}
	}
	return &in.task
}

// cut ends a stretch of a task, and adds it to its path.
func (g *Graphs) cut(t *task) {
	if t.own > 0 || !t.stepped {
		s := g.spareSteps.Get()
		*s = step{t.path, t.row, t.id, t.at, t.own, t.path.total() + t.own, !t.stepped}
		t.scope.Work += t.own
		t.path, t.own, t.at, t.stepped = s, 0, g.table.Now, true
	}
}

// Spawn takes the creation of a task.
func (g *Graphs) Spawn(n stream.Notification, k *spans.Track, in *Strand) {
	k.Advance(g.table.Now)
	creator, p := g.current(k, in), g.processes.At(k.Of.Index)
	t := g.spareTasks.Get()
	*t = task{}
	t.path, t.creator, t.group, t.scope, t.id = creator.path, creator, creator.group, in.Scope, n.ID()
	creator.unfinished++
	in.Scope.unfinished++
	if t.task = t; k.Last != nil {
		t.call = k.Last.Call
	}
	if p.tasks == nil {
		p.tasks = make(map[uint64]*task)
	}
	p.tasks[t.id] = t
}

// Depend takes an item of a depend clause.
func (g *Graphs) Depend(n stream.Notification, k *spans.Track, in *Strand) {
	if t := g.processes.At(k.Of.Index).tasks[n.ID()]; t != nil {
		t.ordered = true
	} else if k.Last != nil && k.Last.Point.Role == spans.Wait {
		g.current(k, in).awaitsSome = true
	}
}

func (p *process) order(source, target uint64) {
	before, after := p.tasks[source], p.tasks[target]
	if before == nil || after == nil || before.scope != after.scope || after.row != nil {
		return
	}
	before.ordered, after.ordered = true, true
	if after.scope.edges++; before.done {
		after.path = longer(after.path, before.path)
	} else {
		before.successors = append(before.successors, after)
	}
}

// BeginTask takes the begin of a task, or of a part of one. It is put under its
// creator in the call tree, and not under whatever wait it interrupts.
func (g *Graphs) BeginTask(s *spans.Span) {
	if t := g.processes.At(s.Track.Of.Index).tasks[s.ID]; t != nil && !t.done {
		if t.row == nil {
			t.row, t.at = s.Point.Row, s.Begin
		}
		if g.start(&t.clock, s); t.call != nil {
			g.table.Place(s, t.call)
		}
	}
}

// EndTask takes the end of a task, or of a part of one.
func (g *Graphs) EndTask(s *spans.Span) {
	c := g.stop(s)
	if c == nil || s.Suspended {
		return
	}
	t, scope := c.task, c.task.scope
	if t.stepped = t.stepped || s.Outside; !s.Outside {
		scope.Tasks++
	}
	earlier := t.path
	g.cut(t)
	scope.path, scope.Last, t.creator.children = longer(scope.path, t.path), t.row, longer(t.creator.children, t.path)
	if t.group != nil {
		t.group.path = longer(t.group.path, t.path)
	}
	for _, next := range t.successors {
		next.path = longer(next.path, t.path)
	}
	t.creator.unfinished--
	scope.unfinished--
	if t.done = true; t.ordered {
		t.creator, t.successors, scope.ordered = nil, nil, append(scope.ordered, t.id)
		return
	}
	delete(g.processes.At(s.Track.Of.Index).tasks, t.id)
	if last := t.path; last != earlier && last != scope.path && last != t.creator.children && (t.group == nil || last != t.group.path) {
		g.spareSteps.Put(last)
	}
	if t.creator = nil; t.unfinished == 0 {
		g.spareTasks.Put(t)
	}
}

// EndTaskwait orders what follows after the children that were waited for.
func (g *Graphs) EndTaskwait(s *spans.Span, in *Strand) {
	if s.Suspended {
		return
	}
	t := g.current(s.Track, in)
	if !t.awaitsSome {
		t.path = longer(t.path, t.children)
	}
	t.awaitsSome = false
}

// BeginTaskgroup opens a group in the current task.
func (g *Graphs) BeginTaskgroup(s *spans.Span, in *Strand) {
	if !s.Resumed {
		t := g.current(s.Track, in)
		t.group = &group{outer: t.group}
	}
}

// EndTaskgroup orders what follows after all the tasks of the group.
func (g *Graphs) EndTaskgroup(s *spans.Span, in *Strand) {
	if t := g.current(s.Track, in); !s.Suspended && t.group != nil {
		t.path, t.group = longer(t.path, t.group.path), t.group.outer
	}
}

// Close is called at a barrier, when all the tasks of a scope have finished. It adds
// them to their region's graph, and returns their critical path and its heaviest construct.
func (g *Graphs) Close(scope *Scope, region *spans.Row, in *spans.Process) (path time.Duration, heaviest *spans.Row) {
	if scope.Last == nil {
		return 0, nil
	}
	if scope.Tasks > 0 {
		sum := g.byRegion.At(region.Index)
		sum.Tasks, sum.Edges, sum.Work = sum.Tasks+scope.Tasks, sum.Edges+scope.edges, sum.Work+scope.Work
		path, heaviest = scope.path.total(), sum.add(scope.path)
		for s := scope.path; s != nil && sum.longest != scope.path && scope.unfinished == 0; s = s.before {
			g.spareSteps.Put(s)
		}
	}
	for _, id := range scope.ordered {
		delete(g.processes.At(in.Index).tasks, id)
	}
	*scope = Scope{ordered: scope.ordered[:0], unfinished: scope.unfinished, epoch: scope.epoch + 1}
	return path, heaviest
}
