package recorder

// Invariants of a Local:
//
//  1. Its goroutine owns the Recorder from Start until stopped is closed.
//  2. Rings pass from the probe to that goroutine under mu, in order, and before
//     anything is written to them.

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/ring"
)

// Local is the goprobe.Transport for a recorder in the probe's own process. Its
// rings are ordinary memory, so it works on every platform.
type Local struct {
	recorder            *Recorder
	process             *Process
	wake, stop, stopped chan struct{}
	syncs               chan *syncPoint
	closePatience       time.Duration

	mu     sync.Mutex
	shared []*ring.Reader
}

// StartLocal feeds r from a goroutine of its own, until Stop.
func StartLocal(r *Recorder) *Local {
	r.backlog = cmp.Or(r.backlog, backlog{limit: localBacklog, patience: localPatience})
	l := &Local{
		recorder: r, closePatience: closePatience, syncs: make(chan *syncPoint),
		wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go l.serve()
	return l
}

// Share returns the memory of a new ring.
func (l *Local) Share(size int, _ bool) ([]byte, error) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&make([]uint64, size/8)[0])), size)
	r, err := ring.NewReader(memory, func() {})
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shared = append(l.shared, r)
	return memory, nil
}

// Wake brings the next pass forward. It returns false once l has stopped.
func (l *Local) Wake() bool {
	select {
	case <-l.stopped:
		return false
	case l.wake <- struct{}{}:
	default:
	}
	return true
}

// Stop returns after one more pass.
func (l *Local) Stop() {
	close(l.stop)
	<-l.stopped
}

// Close stops l and closes its recorder. It waits for a slow output, but gives up on one that is
// stuck, and then the write that is stuck is the last.
func (l *Local) Close() error {
	l.Stop()
	r := l.recorder
	closed := make(chan error, 1)
	go func() { closed <- r.Close() }()
	poll := time.NewTicker(IdlePoll)
	defer poll.Stop()
	for {
		select {
		case err := <-closed:
			return err
		case <-poll.C:
		}
		if r.writer.out.stuckFor() > l.closePatience {
			return r.abandon()
		}
	}
}

func (l *Local) serve() {
	defer close(l.stopped)
	idle := time.NewTicker(IdlePoll)
	defer idle.Stop()
	for last := false; !last; {
		select {
		case <-l.stop:
			last = true
		case point := <-l.syncs:
			l.recorder.sync(l.admit, point)
			continue
		case <-l.wake:
		case <-idle.C:
		}
		if l.recorder.Pass(l.admit) {
			l.Wake()
		}
	}
}

func (l *Local) admit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.shared {
		if l.process == nil {
			executable, _ := os.Executable() // the name is only a label
			l.process = l.recorder.AddProcess(os.Getpid(), job.Greeting(filepath.Base(executable)), r)
		} else {
			l.process.AddRing(r)
		}
	}
	l.shared = nil
}
