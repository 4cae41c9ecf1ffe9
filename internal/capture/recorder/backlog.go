package recorder

// What a recorder does when its writer falls behind. One that is inside the program shares its
// memory and its fate, so it holds less, and does not let the program wait for ever.

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	localBacklog  = 32 << 20
	localPatience = 2 * time.Second

	// closePatience is how long the output may take over one piece before closing gives up.
	closePatience = 5 * time.Second
)

// backlog belongs to the goroutine that makes the passes.
type backlog struct {
	limit    int64         // on the unwritten bytes; 0 leaves only the length of the queue
	patience time.Duration // how long programs wait for the writer; 0 is for ever

	since                 int64 // the monotonic time from which every pass has found it full, or 0
	isBlocked, wasBlocked bool  // so programs are not to wait
}

// unwritten sums up what has been sent to the writer.
type unwritten struct {
	bytes  atomic.Int64 // that are still in memory
	events atomic.Int64 // that are not in the output
}

func (u *unwritten) add(g *generation) {
	u.bytes.Add(g.recordBytes())
	u.events.Add(int64(g.events))
}

func (u *unwritten) drop(g *generation) { u.bytes.Add(-g.recordBytes()) }

func (u *unwritten) stored(g *generation) {
	u.drop(g)
	u.events.Add(-int64(g.events))
}

func (g *generation) recordBytes() (total int64) {
	for _, b := range g.blocks {
		total += int64(len(b.Body))
	}
	return total
}

// isBehind reports whether the writer can be given no more.
func (r *Recorder) isBehind() bool {
	isOverLimit := r.backlog.limit > 0 && r.writer.unwritten.bytes.Load() >= r.backlog.limit
	return isOverLimit || len(r.queue) == cap(r.queue)
}

// checkBacklog is isBehind for the start of a pass.
func (r *Recorder) checkBacklog(now int64) (isBehind bool) {
	b := &r.backlog
	if !r.isBehind() {
		b.since, b.isBlocked = 0, false
		return false
	}
	if b.since == 0 {
		b.since = now
	}
	hasWaited := time.Duration(now-b.since) > b.patience
	isStuck := r.writer.out.stuckFor() > b.patience/2 // then there is little reason to start waiting
	b.isBlocked = b.patience > 0 && (hasWaited || isStuck)
	if b.isBlocked && !b.wasBlocked {
		b.wasBlocked = true
		r.Note("the trace's writer was blocked for a time; the program ran on, and any events that did not fit in memory were lost")
	}
	return true
}

// WasBlocked reports, after Close, whether programs were ever told not to wait for the writer.
func (r *Recorder) WasBlocked() bool { return r.backlog.wasBlocked }

// ErrStuck is wrapped by the error for an output that was given up on.
var ErrStuck = errors.New("the trace's writer is stuck")

// abandon is for a recorder whose Close is under way on another goroutine. It empties
// the queue, so that the memory is freed even if the output never returns.
func (r *Recorder) abandon() error {
	r.writer.out.abandoned.Store(true)
	for g := range r.queue {
		r.writer.unwritten.drop(g)
		if g.sync != nil {
			close(g.sync.reached)
		}
	}
	missing, stuckFor := r.writer.unwritten.events.Load(), r.writer.out.stuckFor().Round(time.Second)
	return fmt.Errorf("%w: it has taken nothing for %v, so the trace is truncated, and lacks up to %d events", ErrStuck, stuckFor, missing)
}
