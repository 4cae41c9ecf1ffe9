package ompt

import (
	"slices"

	"github.com/weft/weft/internal/source/adapter"
)

// libgomp drops a cancelled task without a word. Such a task is known by its not having started
// when its taskgroup or region ends. A process that never cancels pays nothing for this.

type cancellations struct {
	// watched holds the keys of each group's tasks that may not have started. It is nil until the first cancellation.
	watched map[uint64][]uint64
}

// expectDiscards is called at each cancellation in a process that runs on libgomp.
func (p *process) expectDiscards() {
	if p.watched != nil {
		return
	}
	p.watched = make(map[uint64][]uint64)
	for _, key := range slices.Sorted(p.tasks.Keys()) {
		p.watch(p.tasks.Get(key))
	}
}

func (p *process) watch(k *task) {
	if p.watched == nil || k.group == 0 {
		return
	}
	keys := p.watched[k.group]
	if len(keys) == cap(keys) { // so that the list follows what is live
		keys = slices.DeleteFunc(keys, func(key uint64) bool { return p.unstarted(key) == nil })
		keys = slices.Grow(keys, len(keys))
	}
	p.watched[k.group] = append(keys, k.key)
}

func (p *process) unstarted(key uint64) *task {
	if k := p.tasks.Get(key); k != nil && !k.started {
		return k
	}
	return nil
}

// discardTasks ends what is left of the innermost taskgroup or region, which is over.
func (t *thread) discardTasks() {
	if t.watched == nil || t.top() == nil {
		return
	}
	group := t.top().group
	for _, key := range t.watched[group] {
		if k := t.unstarted(key); k != nil {
			t.taskloops.Delete(k.taskloop)
			k.status = taskCancel
			t.beginPart(k, adapter.Inferred)
			t.closeTo(k.partIndex(), adapter.Inferred)
			t.forget(k)
		}
	}
	delete(t.watched, group)
}
