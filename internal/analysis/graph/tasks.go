package graph

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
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

	row        *rows.Row // nil until it runs
	call       *rows.Call
	id         uint64
	at         time.Duration // when the stretch that clock.own measures began
	worked     time.Duration // in the stretches before that
	spawned    uint64
	hasStep    bool
	awaitsSome bool // its taskwait has dependences
	ordered    bool // it has some itself, so it may yet get successors
	done       bool
	isJoin     bool
	successors []*task
	joins      []*task // those before it, until it runs
}

type group struct {
	outer *group
	path  *step
}

// Scope is the tasks of a team since its last barrier.
type Scope struct {
	tasks, edges uint64
	work         time.Duration
	byConstruct  []Tasks // of those that have finished
	path         *step
	ordered      []uint64 // the IDs of finished tasks that may yet get successors
	unfinished   int
	barriers     int // how often it has been closed
}

// Strand is one thread's share of a team, as a creator of tasks.
type Strand struct {
	Scope    *Scope
	barriers int // those of its scope, when it last created a task or waited
	task     task
}

// Enter makes a strand a share of another team.
func (s *Strand) Enter(scope *Scope) {
	s.Scope = scope
	s.barriers = -1
	s.task.group = nil
}

// current returns the task that a thread is running in its innermost team.
func (g *Graphs) current(k *spans.Track, in *Strand) *task {
	if c := g.settle(k).current; c != nil && c.task != nil && c.task.scope == in.Scope {
		g.endStretch(c.task)
		return c.task
	}
	t := &in.task
	if in.barriers != in.Scope.barriers { // its paths have been summed up
		in.barriers = in.Scope.barriers
		t.path, t.children = nil, nil
		for open := t.group; open != nil; open = open.outer {
			open.path = nil
		}
	}
	return t
}

// endStretch adds what a task has done since its last step to its path.
func (g *Graphs) endStretch(t *task) {
	if t.own <= 0 && t.hasStep {
		return
	}
	s := g.spareSteps.Get()
	*s = step{before: t.path, track: t.track, row: t.row, id: t.id, at: t.at, time: t.own, length: t.path.total() + t.own, first: !t.hasStep}
	t.scope.work += t.own
	t.worked += t.own
	t.path, t.hasStep = s, true
	t.own, t.at = 0, g.table.Clock.Began(g.table.Now)
	if t.span != nil {
		t.track = keptTrack(t.span)
	}
}

// Spawn takes the creation of a task.
func (g *Graphs) Spawn(o *stream.Occurrence, k *spans.Track, in *Strand) {
	k.Advance(g.table.Now)
	creator := g.current(k, in)
	creator.unfinished++
	creator.spawned++
	in.Scope.unfinished++

	t := g.spareTasks.Get()
	*t = task{id: o.ID, creator: creator, path: creator.path, group: creator.group, scope: in.Scope}
	t.task = t
	if k.Last != nil {
		t.call = k.Last.Data.Call
	}
	g.tasks[t.id] = t
}

// Depend takes an item of a depend clause.
func (g *Graphs) Depend(o *stream.Occurrence, k *spans.Track, in *Strand) {
	if t := g.tasks[o.ID]; t != nil {
		t.ordered = true
	} else if k.Last != nil && k.Last.Class.Role == traits.Wait {
		g.current(k, in).awaitsSome = true
	}
}

// Join takes the creation of a join. It gathers the paths of the tasks before it as
// they finish. Those after it cannot run until all have, and take its path then.
func (g *Graphs) Join(o *stream.Occurrence, in *Strand) {
	g.tasks[o.ID] = &task{scope: in.Scope, isJoin: true, done: true}
	in.Scope.ordered = append(in.Scope.ordered, o.ID)
}

func (g *Graphs) order(source, target uint64) {
	before, after := g.tasks[source], g.tasks[target]
	if before == nil || after == nil {
		return
	}
	if hasRun := after.row != nil; hasRun || before.scope != after.scope {
		return
	}
	before.ordered, after.ordered = true, true
	after.scope.edges++
	switch {
	case before.isJoin:
		after.joins = append(after.joins, before)
	case before.done:
		after.path = longer(after.path, before.path)
	default:
		before.successors = append(before.successors, after)
	}
}

// BeginTask takes the begin of a task, or of a part of one. It is put under its
// creator in the call tree, and not under whatever wait it interrupts.
func (g *Graphs) BeginTask(s *spans.Span) {
	t := g.tasks[s.ID]
	if t == nil || t.done {
		return
	}
	if t.row == nil {
		t.row, t.at = s.Data.Row, g.table.Clock.Began(s.Begin)
		t.track = keptTrack(s)
		for _, join := range t.joins {
			t.path = longer(t.path, join.path)
		}
		t.joins = nil
	}
	g.start(&t.clock, s)
	if t.call != nil {
		g.table.Place(s, t.call)
	}
}

// EndTask takes the end of a task, or of a part of one.
func (g *Graphs) EndTask(s *spans.Span) {
	c := g.stop(s)
	if c == nil || s.Data.Suspended {
		return
	}
	t := c.task
	earlier := t.path
	g.finish(t, !s.Outside)
	if t.ordered {
		t.scope.ordered = append(t.scope.ordered, t.id)
		t.creator, t.successors = nil, nil
		return
	}

	delete(g.tasks, t.id)
	if t.path != earlier && !t.isOnLongerPath() {
		g.spareSteps.Put(t.path)
	}
	t.creator = nil
	if t.unfinished == 0 {
		g.spareTasks.Put(t)
	}
}

// FinishAll ends every task that has begun where it has got to, as when reading stops.
func (g *Graphs) FinishAll() {
	for _, id := range slices.Sorted(maps.Keys(g.tasks)) {
		t := g.tasks[id]
		if t.row == nil || t.done {
			continue
		}
		running := t.span
		if running != nil {
			running.Track.Advance(g.table.Now)
			g.stop(running)
		}
		g.finish(t, running != nil && !running.Outside)
	}
}

// finish ends a task's last stretch, and hands its path to all that may wait for it. It is counted
// if its last part is in the window.
func (g *Graphs) finish(t *task, inWindow bool) {
	if !inWindow {
		t.hasStep = true // so that it gets no empty one
	}
	g.endStretch(t)
	t.scope.addFinished(t, inWindow)
	t.done = true
	t.scope.path = longer(t.scope.path, t.path)
	t.scope.unfinished--
	t.creator.children = longer(t.creator.children, t.path)
	t.creator.unfinished--
	if t.group != nil {
		t.group.path = longer(t.group.path, t.path)
	}
	for _, next := range t.successors {
		next.path = longer(next.path, t.path)
	}
}

// isOnLongerPath reports whether any of those has kept the path of a task with no successors.
func (t *task) isOnLongerPath() bool {
	return t.path == t.scope.path || t.path == t.creator.children || t.group != nil && t.path == t.group.path
}

// EndTaskwait orders what follows after the children that were waited for.
func (g *Graphs) EndTaskwait(s *spans.Span, in *Strand) {
	if s.Data.Suspended {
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
	if !s.Data.Resumed {
		t := g.current(s.Track, in)
		t.group = &group{outer: t.group}
	}
}

// EndTaskgroup orders what follows after all the tasks of the group.
func (g *Graphs) EndTaskgroup(s *spans.Span, in *Strand) {
	if t := g.current(s.Track, in); !s.Data.Suspended && t.group != nil {
		t.path = longer(t.path, t.group.path)
		t.group = t.group.outer
	}
}
