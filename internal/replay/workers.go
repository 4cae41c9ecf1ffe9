package replay

// Invariants of the workers:
//
//  1. The calling goroutine alone queues files, and it finishes them in their order. So the
//     first error in that order is the one returned, whichever happened first.
//  2. Files are queued in order, but for a few large ones that go first. Those are fewer than
//     the workers, so the file that is to be finished next never waits for a later one.
//  3. A file is queued only while few wait to be finished, so memory is bounded.
//  4. Every file that starts gets one result, even if its work panics or ends its goroutine.
//     No channel is ever full, so nobody waits to send.
//  5. No worker outlives runWorkers.

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// How far the workers run ahead of a file that takes long. There may always be two files for
// each. Beyond that, the files must be small, since their results wait in memory.
const (
	filesPerWorker = 2
	maxAheadFiles  = 256
	maxAheadBytes  = 16 << 20
)

const tickInterval = 50 * time.Millisecond

// plan is the work to do for each of some files.
type plan struct {
	sizes []int64 // of the files
	// work runs on a worker, and what it returns on the calling goroutine.
	work func(file int) (finish func() error)
	// tick is called on the calling goroutine, regularly and after each file.
	tick func()
	// interrupt makes all work that is running end soon.
	interrupt func()
}

type pool struct {
	plan
	workers int
	queue   chan int
	results []chan func() error // by file; nil until it is queued
	stopped atomic.Bool
	running sync.WaitGroup
}

func runWorkers(plan plan) error {
	files := len(plan.sizes)
	p := &pool{
		plan: plan, workers: min(runtime.GOMAXPROCS(0), files),
		queue: make(chan int, files), results: make([]chan func() error, files),
	}
	for range p.workers {
		p.running.Go(p.serve)
	}
	defer p.stop()
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()

	for _, file := range largeFiles(p.sizes, p.workers) {
		p.enqueue(file)
	}
	for file := range files {
		p.enqueueAheadOf(file)
		finish := p.await(file, ticker.C)
		if err := finish(); err != nil {
			return err
		}
		p.tick()
	}
	return nil
}

// largeFiles returns those that would leave the other workers idle if they started late.
func largeFiles(sizes []int64, workers int) (large []int) {
	const timesTheMean = 2
	var total int64
	for _, size := range sizes {
		total += size
	}
	for file, size := range sizes {
		halfAShare, mean := total/int64(2*workers), total/int64(len(sizes))
		if size > halfAShare && size > timesTheMean*mean {
			large = append(large, file)
		}
	}
	slices.SortStableFunc(large, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return large[:min(len(large), max(workers-1, 0))]
}

func (p *pool) enqueue(file int) {
	if p.results[file] == nil {
		p.results[file] = make(chan func() error, 1)
		p.queue <- file
	}
}

// enqueueAheadOf takes the file that is to be finished next.
func (p *pool) enqueueAheadOf(next int) {
	var bytes int64
	for file := next; file < len(p.sizes); file++ {
		if file > next {
			bytes += p.sizes[file]
		}
		ahead := file - next
		isNear := ahead < filesPerWorker*p.workers
		isCheap := ahead < maxAheadFiles && bytes <= maxAheadBytes
		if !isNear && !isCheap {
			return
		}
		p.enqueue(file)
	}
}

func (p *pool) await(file int, ticks <-chan time.Time) (finish func() error) {
	for {
		select {
		case finish = <-p.results[file]:
			return finish
		case <-ticks:
			p.tick()
		}
	}
}

func (p *pool) stop() {
	p.stopped.Store(true)
	close(p.queue)
	p.interrupt()
	p.running.Wait()
}

func (p *pool) serve() {
	for file := range p.queue {
		if !p.stopped.Load() {
			p.run(file)
		}
	}
}

// run has a panic or a Goexit of the work happen again on the calling goroutine.
func (p *pool) run(file int) {
	var finish func() error
	defer func() {
		if cause := recover(); cause != nil {
			failure := &workerPanic{cause, debug.Stack()}
			finish = func() error { panic(failure) }
		} else if finish == nil {
			finish = func() error { runtime.Goexit(); return nil }
			p.running.Go(p.serve) // in the place of this goroutine
		}
		p.results[file] <- finish
	}()
	finish = p.work(file)
}

// workerPanic keeps the stack on which a panic began.
type workerPanic struct {
	cause any
	stack []byte
}

func (p *workerPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.cause, p.stack) }

func (p *workerPanic) Unwrap() error {
	err, _ := p.cause.(error)
	return err
}
