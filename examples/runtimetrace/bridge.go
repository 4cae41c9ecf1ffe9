// Package runtimetrace is a subscriber that copies notifications into Go's own
// execution trace, so that `go tool trace` shows them beside the scheduler.
package runtimetrace

import (
	"context"
	"runtime/trace"
	"sync"

	"github.com/weft/weft/stream"
)

// Bridge makes each span a task, since a region could not end on another
// goroutine, and each instant a log entry. The zero value is ready to use.
type Bridge struct {
	mu   sync.Mutex
	open map[uint64]openTask
}

type openTask struct {
	ctx  context.Context
	task *trace.Task
}

// Notify copies n.
func (b *Bridge) Notify(n stream.Notification) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if span, ok := b.open[n.ID()]; ok && n.Type().IsEnd() {
		span.task.End()
		delete(b.open, n.ID())
	}
	if !trace.IsEnabled() || n.Type().IsEnd() {
		return
	}
	ctx := context.Background()
	if parent, ok := b.open[n.Parent()]; ok {
		ctx = parent.ctx
	}
	name := n.Stream().Name() + "/" + n.Name()
	if n.Type().IsBegin() {
		if b.open == nil {
			b.open = make(map[uint64]openTask)
		}
		var task *trace.Task
		ctx, task = trace.NewTask(ctx, name)
		b.open[n.ID()] = openTask{ctx, task}
	} else {
		trace.Log(ctx, n.Type().String(), name)
	}
	for _, attr := range n.Attrs() {
		trace.Log(ctx, attr.Key.Name(), attr.Value.String())
	}
}
