package sorted

// Queue is a sorter that may be added to at any time. The order of items with equal keys
// depends on nothing but the calls, but need not be that of their adding.
type Queue[T any] struct {
	limits Limits
	heap   heap
	items  []Item[T]
	free   []int // in items
	merger Merger[T]
}

// NewQueue returns an empty queue.
func NewQueue[T any](limits Limits) *Queue[T] { return &Queue[T]{limits: limits} }

// Add takes an item.
func (q *Queue[T]) Add(key Key, value T) {
	if len(q.heap) == q.limits.Items {
		q.writeRun()
	}
	index := len(q.items)
	if last := len(q.free) - 1; last >= 0 {
		index = q.free[last]
		q.free = q.free[:last]
		q.items[index] = Item[T]{key, value}
	} else {
		q.items = append(q.items, Item[T]{key, value})
	}
	q.heap.push(entry{key, index})
}

func (q *Queue[T]) writeRun() {
	w := Writer[T]{Stream: q.limits.Store.Create()}
	for ; len(q.heap) > 0; q.heap.pop() {
		w.Add(&q.items[q.heap[0].index])
	}
	q.items = q.items[:0]
	q.free = q.free[:0]
	q.merger.Add(w.Stream.Open(runBuffer))
}

func (q *Queue[T]) isFirstInMemory() bool {
	return len(q.heap) > 0 && (len(q.merger.heap) == 0 || q.heap[0].Less(q.merger.heap[0].Key))
}

// First returns the least item, which is valid until the next change, or nil if there is none.
func (q *Queue[T]) First() *Item[T] {
	if q.isFirstInMemory() {
		return &q.items[q.heap[0].index]
	}
	return q.merger.First()
}

// Drop removes the first item.
func (q *Queue[T]) Drop() {
	if !q.isFirstInMemory() {
		q.merger.Drop()
		return
	}
	q.free = append(q.free, q.heap[0].index)
	q.heap.pop()
}
