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

// siblings are the children of one task since it last waited for all of them.
type siblings struct {
	first      uint64 // the ID of the first of them; IDs only grow
	byVariable map[uint64]*access
	allMemory  []uint64 // the last that depends on all memory, if any
}

// access is the latest group of tasks that may use a variable at the same time,
// and the group before it.
type access struct {
	kind            uint64
	current, before []uint64
}

// add returns the tasks that must finish before the given one.
func (s *siblings) add(id, kind, variable uint64) (predecessors []uint64) {
	if kind == outAllMemory || kind == inoutAllMemory {
		for _, variable := range slices.Sorted(maps.Keys(s.byVariable)) {
			predecessors = append(predecessors, s.byVariable[variable].current...)
		}
		if len(predecessors) == 0 {
			predecessors = s.allMemory
		}
		s.allMemory = []uint64{id}
		clear(s.byVariable)
		return predecessors
	}
	a := s.byVariable[variable]
	if a == nil {
		a = &access{current: s.allMemory}
		s.byVariable[variable] = a
	}
	if shared := kind == dependIn || kind == dependMutex || kind == dependSet; !shared || kind != a.kind {
		a.kind, a.before, a.current = kind, a.current, nil
	}
	a.current = append(a.current, id)
	return a.before
}

// item is one item of a depend clause.
type item struct{ kind, variable uint64 }

func (t *thread) depend(key, kind, variable uint64) {
	if k := t.tasks.Get(key); k != nil && !k.started {
		t.track.Notify(t.point(dependInstant, k.at), k.id, 0, adapter.Signalled, dependenceTypes.attr(kind), KeyVariable.Uint(variable))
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
	for _, source := range creator.task.children.add(k.id, kind, variable) {
		if _, known := t.edges[source]; !known && source != k.id {
			t.edges[source] = struct{}{}
			t.track.Notify(t.point(edgeInstant, k.at), 0, 0, adapter.Inferred,
				stream.KeySource.Uint(source), stream.KeyTarget.Uint(k.id), KeyVariable.Uint(variable))
		}
	}
}
