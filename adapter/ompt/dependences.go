package ompt

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// The runtime reports an edge only while its source is unfinished, so its graph
// changes from run to run. Edges are derived here from the depend clauses instead.

// Values of ompt_dependence_type_t.
const (
	dependIn, dependMutex, dependSet = 1, 4, 7
	outAllMemory, inoutAllMemory     = 34, 35
)

// isShared reports whether tasks in a row with this kind of dependence form a set,
// whose members are not ordered among themselves.
func isShared(kind uint64) bool { return kind == dependIn || kind == dependMutex || kind == dependSet }

// Each task of a set follows every task of the set before it. Between two large sets,
// a join keeps the number of edges linear: it is a node that follows all of the first
// set, and precedes the rest of the second. Sets are large if both have more than
// fewTasks, and they make more than fewPairs.
const (
	fewTasks = 4
	fewPairs = 1024
)

// siblings are the children of one task since it last waited for all of them.
type siblings struct {
	first      uint64 // the ID of the first of them; IDs only grow
	byVariable map[uint64]*access
	allMemory  []uint64 // the last that depends on all memory, if any
}

// access is the latest set of tasks that use a variable, and what precedes them.
type access struct {
	kind    uint64
	current []uint64
	before  []uint64 // the set before, or its join
}

func (s *siblings) accessTo(variable uint64) *access {
	a := s.byVariable[variable]
	if a == nil {
		a = &access{current: s.allMemory}
		s.byVariable[variable] = a
	}
	return a
}

// addAllMemory adds a task that depends on all memory, and returns its predecessors.
func (s *siblings) addAllMemory(id uint64) (predecessors []uint64) {
	for _, variable := range slices.Sorted(maps.Keys(s.byVariable)) {
		predecessors = append(predecessors, s.byVariable[variable].current...)
	}
	if len(predecessors) == 0 {
		predecessors = s.allMemory
	}
	s.allMemory = []uint64{id}
	s.byVariable = make(map[uint64]*access) // clearing would cost what the largest ever did
	return predecessors
}

// add puts a task into the current set, or into a new one. It returns false if the
// task has only repeated an item.
func (a *access) add(id, kind uint64) bool {
	if kind != a.kind || !isShared(kind) {
		a.kind = kind
		a.before, a.current = a.current, nil
	} else if a.current[len(a.current)-1] == id {
		return false
	}
	a.current = append(a.current, id)
	return true
}

func (a *access) needsJoin() bool {
	n, m := len(a.before), len(a.current)
	return min(n, m) > fewTasks && n*m > fewPairs
}

// item is one item of a depend clause.
type item struct{ kind, variable uint64 }

func (t *thread) depend(key, kind, variable uint64) {
	if k := t.tasks.Get(key); k != nil && !k.started {
		attrs := t.attrsFrom(dependenceVariants.of(kind)).WithUint(KeyVariable, variable)
		t.track.NotifyWith(t.point(dependInstant, k.at), k.id, 0, adapter.Signalled, attrs)
		t.link(k, kind, variable)
		return
	}
	// It is a taskwait's, or a loop's, whose iteration is then the variable.
	if top := t.top(); top != nil && top.class == waitSpan {
		t.awaitedItems = append(t.awaitedItems, item{kind, variable})
	}
	t.instant(dependInstant, t.innermost(), dependenceTypes.attr(kind), KeyVariable.Uint(variable))
}

// link makes the edges that lead to a new task by one item.
func (t *thread) link(k *task, kind, variable uint64) {
	creator := t.currentTask()
	if creator == nil {
		return
	}
	if creator.task == nil {
		creator.task = new(task)
	}
	if creator.task.children == nil {
		creator.task.children = &siblings{first: k.id, byVariable: make(map[uint64]*access)}
	}
	for _, source := range t.predecessors(creator.task.children, k, kind, variable) {
		if _, known := t.edges[source]; !known && source != k.id {
			t.edges[source] = struct{}{}
			t.notifyEdge(k.at, source, k.id, variable)
		}
	}
}

// predecessors adds a task to its siblings, and returns the nodes that an item puts before it.
func (t *thread) predecessors(s *siblings, k *task, kind, variable uint64) []uint64 {
	if kind == outAllMemory || kind == inoutAllMemory {
		return s.addAllMemory(k.id)
	}
	a := s.accessTo(variable)
	if !a.add(k.id, kind) {
		return nil
	}
	if a.needsJoin() {
		a.before = []uint64{t.join(a.before, k, variable)}
	}
	return a.before
}

// join makes a node that follows the given tasks, and returns its ID. It has the place
// and the parent of the first task that needs it.
func (t *thread) join(sources []uint64, first *task, variable uint64) uint64 {
	id := t.NewID()
	t.track.Notify(t.point(joinInstant, first.at), id, first.parent, adapter.Inferred, KeyVariable.Uint(variable))
	for _, source := range sources {
		t.notifyEdge(first.at, source, id, variable)
	}
	return id
}

func (t *thread) notifyEdge(at *place, source, target, variable uint64) {
	t.track.Notify(t.point(edgeInstant, at), 0, 0, adapter.Inferred,
		stream.KeySource.Uint(source), stream.KeyTarget.Uint(target), KeyVariable.Uint(variable))
}
