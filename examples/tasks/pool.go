package main

// A work-stealing runtime, instrumented as XPTI would have it: a graph whose nodes
// are tasks, an edge for each dependence, and a span for each run and each wait.
//
// Invariants:
//
//  1. mu guards the queues and every task's dependences.
//  2. A task is in a queue exactly when all that it depends on has finished. A
//     worker takes the newest of its own, and steals the oldest of another's.

import (
	"sync"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

var (
	tasks   = xpti.NewStream("tasks", "1.0")
	vendor  = stream.Must(stream.NewVendor("tasks"))
	jobKind = stream.Must(vendor.Kind("job"))

	steal     = tasks.Tracepoint(stream.Must(vendor.Instant("steal")), "steal", xpti.WithKind(stream.KindScheduler))
	starve    = tasks.Tracepoint(stream.Wait, "no work", xpti.WithKind(stream.KindScheduler))
	join      = tasks.Tracepoint(stream.Wait, "join", xpti.WithKind(stream.KindBarrier))
	keyWorker = metadata.NewKey("worker")
)

func makeEvent(p payload.Payload, kind stream.Kind) xpti.Event {
	return stream.Must(xpti.Default().MakeEvent(p, kind, stream.Active))
}

type task struct {
	node       xpti.Event
	run        func()
	waitsFor   int
	successors []*task
	done       bool
}

type pool struct {
	graph   xpti.Event
	workers sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	queues  [][]*task
	pending int
	closing bool
}

func newPool(workers int) *pool {
	p := &pool{graph: makeEvent(xpti.Here("pool"), stream.KindGraph), queues: make([][]*task, workers)}
	p.changed = sync.NewCond(&p.mu)
	tasks.Notify(stream.GraphCreate, p.graph, 0)
	for worker := range workers {
		p.workers.Go(func() { p.work(worker) })
	}
	return p
}

// submit runs a function after the given tasks.
func (p *pool) submit(where payload.Payload, run func(), after ...*task) *task {
	t := &task{node: makeEvent(where, jobKind), run: run}
	tasks.Notify(stream.NodeCreate, t.node, p.graph.ID())
	for _, before := range after {
		edge := makeEvent(payload.Payload{Name: "depends"}, stream.KindGraph)
		edge.SetEdge(before.node.ID(), t.node.ID())
		tasks.Notify(stream.EdgeCreate, edge, p.graph.ID())
		edge.Release()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending++
	for _, before := range after {
		if !before.done {
			before.successors = append(before.successors, t)
			t.waitsFor++
		}
	}
	p.enqueueIfReady(0, t)
	return t
}

func (p *pool) enqueueIfReady(worker int, t *task) {
	if t.waitsFor == 0 {
		p.queues[worker] = append(p.queues[worker], t)
		p.changed.Signal()
	}
}

func (p *pool) work(worker int) {
	for t := p.take(worker); t != nil; t = p.take(worker) {
		tasks.Notify(stream.TaskBegin, t.node, p.graph.ID(), keyWorker.Int(int64(worker)))
		t.run()
		tasks.Notify(stream.TaskEnd, t.node, 0)
		t.node.Release()
		p.finish(worker, t)
	}
}

// take returns nil once the pool is closing and no task is left.
func (p *pool) take(worker int) *task {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.closing || p.pending > 0 {
		if own := p.queues[worker]; len(own) > 0 {
			p.queues[worker] = own[:len(own)-1]
			return own[len(own)-1]
		}
		for victim, queue := range p.queues {
			if len(queue) > 0 {
				steal.Notify(keyWorker.Int(int64(victim)))
				p.queues[victim] = queue[1:]
				return queue[0]
			}
		}
		waiting := starve.Begin()
		p.changed.Wait()
		waiting.End()
	}
	p.changed.Broadcast()
	return nil
}

func (p *pool) finish(worker int, t *task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.done = true
	p.pending--
	for _, next := range t.successors {
		next.waitsFor--
		p.enqueueIfReady(worker, next)
	}
}

// close waits for every task.
func (p *pool) close() {
	defer p.graph.Release()
	defer join.Begin().End()
	p.mu.Lock()
	p.closing = true
	p.changed.Broadcast()
	p.mu.Unlock()
	p.workers.Wait()
}
