package main

import (
	"context"
	"errors"
	"sync"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

var (
	idle   = app.Tracepoint(stream.Wait, "idle", xpti.WithKind(stream.KindScheduler))
	await  = app.Tracepoint(stream.Wait, "await worker")
	lookUp = app.Tracepoint(stream.Task, "look up")
)

// One item cannot be served, so that the report has an error to count.
const damagedID = "13"

var errDamaged = errors.New("the item is damaged")

type item struct{ tenant, id string }

// work is what a worker does for a request. It is called by all workers at once.
type work func(context.Context, item)

type job struct {
	ctx  context.Context // makes the request the parent of the worker's spans
	item item
	done chan error
}

type pool struct {
	jobs    chan job
	running sync.WaitGroup
}

func startPool(workers int, w work) *pool {
	p := &pool{jobs: make(chan job)}
	for range workers {
		p.running.Go(func() {
			for j, ok := p.next(); ok; j, ok = p.next() {
				j.done <- run(j, w)
			}
		})
	}
	return p
}

func (p *pool) next() (j job, ok bool) {
	defer idle.Begin().End()
	j, ok = <-p.jobs
	return j, ok
}

func run(j job, w work) (err error) {
	ctx, span := lookUp.Start(j.ctx)
	defer func() { span.EndErr(err) }()
	w(ctx, j.item)
	if j.item.id == damagedID {
		return errDamaged
	}
	return nil
}

// do returns when a worker has served the item.
func (p *pool) do(ctx context.Context, of item) error {
	defer await.BeginContext(ctx).End()
	done := make(chan error)
	p.jobs <- job{ctx, of, done}
	return <-done
}

func (p *pool) stop() {
	close(p.jobs)
	p.running.Wait()
}
