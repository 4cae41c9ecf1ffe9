package sampler

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/unwind"
)

// space stands for a process's address space. Only the worker looks inside.
type space struct {
	pid     int
	unwound *unwind.Space
}

type taskKind uint8

const (
	sampleTask taskKind = iota
	mapTask
	forkTask
	closeTask
)

// task is something for the worker to do.
type task struct {
	kind    taskKind
	space   *space
	parent  *space
	mapping *unwind.Mapping
	sample  unwind.Sample
	result  *atomic.Pointer[stack]
}

// batch is the tasks that the worker takes at once. Waking it costs more than a sample does.
type batch struct {
	tasks  []task
	filled []byte // memory for copies that no later batch uses, or nil
	done   chan struct{}
}

const (
	// copiesSize has room for a busy CPU's samples of some tenths of a second.
	copiesSize = 256 << 10
	// mostCopies is how many of those may wait for the worker.
	mostCopies = 32
	// spareCopies is how many are kept for use again.
	spareCopies = 4
)

// feed is the draining goroutine's side of the worker.
type feed struct {
	open        *batch // nil if there is nothing to submit
	lastSampled *batch
	filling     []byte // batches share it, or a few seconds of nearly empty ones would use up the allowance
	queue       *queue
	copies      *copies
	isStarted   bool
}

// queue never makes its sender wait. What it holds besides samples is small, and cannot be dropped.
type queue struct {
	mu      sync.Mutex
	batches []*batch
	wake    chan struct{} // has room for one; closed at the end
}

func newFeed() *feed {
	return &feed{queue: &queue{wake: make(chan struct{}, 1)}, copies: &copies{spare: make(chan []byte, spareCopies)}}
}

func (f *feed) batch() *batch {
	if f.open == nil {
		f.open = &batch{done: make(chan struct{})}
	}
	return f.open
}

func (f *feed) add(t task) {
	b := f.batch()
	b.tasks = append(b.tasks, t)
}

func (f *feed) mapping(s *space, m unwind.Mapping) { f.add(task{kind: mapTask, space: s, mapping: &m}) }

func (f *feed) forkSpace(parent, child *space) {
	f.add(task{kind: forkTask, space: child, parent: parent})
}

func (f *feed) closeSpace(s *space) { f.add(task{kind: closeTask, space: s}) }

// sample copies one, and returns where its stack will be, or nil if the worker is too far behind.
func (f *feed) sample(s *space, sample unwind.Sample) *atomic.Pointer[stack] {
	size := len(sample.Registers) + len(sample.Chain) + len(sample.Stack)
	if f.filling != nil && len(f.filling)+size > cap(f.filling) {
		f.batch().filled = f.filling
		f.filling = nil
		f.submit()
	}
	if f.filling == nil {
		f.filling = f.copies.take()
	}
	if f.filling == nil {
		return nil
	}
	t := task{kind: sampleTask, space: s, result: new(atomic.Pointer[stack])}
	t.sample = unwind.Sample{Registers: f.keep(sample.Registers), Chain: f.keep(sample.Chain), Stack: f.keep(sample.Stack)}
	f.add(t)
	f.lastSampled = f.open
	return t.result
}

func (f *feed) keep(data []byte) []byte {
	f.filling = append(f.filling, data...)
	return f.filling[len(f.filling)-len(data):]
}

// copies lends the memory in which samples wait. The feed takes it, and the worker gives it back.
type copies struct {
	spare chan []byte
	lent  atomic.Int32
}

// take returns nil if too much is lent.
func (c *copies) take() []byte {
	if c.lent.Load() == mostCopies {
		return nil
	}
	c.lent.Add(1)
	select {
	case memory := <-c.spare:
		return memory
	default:
		return make([]byte, 0, copiesSize)
	}
}

func (c *copies) giveBack(memory []byte) {
	select {
	case c.spare <- memory[:0]:
	default:
	}
	c.lent.Add(-1)
}

// submit returns the last batch that has a sample, or nil.
func (f *feed) submit() *batch {
	if f.open == nil {
		return f.lastSampled
	}
	if !f.isStarted {
		f.isStarted = true
		go newWorker(f.queue, f.copies).run()
	}
	f.queue.put(f.open)
	f.open = nil
	return f.lastSampled
}

func (f *feed) close() { close(f.queue.wake) }

func (q *queue) put(b *batch) {
	q.mu.Lock()
	q.batches = append(q.batches, b)
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) takeAll() (batches []*batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	batches, q.batches = q.batches, nil
	return batches
}
