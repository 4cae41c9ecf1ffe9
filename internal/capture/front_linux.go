package capture

// Invariants of the front of a detached session:
//
//  1. Orders are sent by the caller's goroutine. Replies are read by another, from Begin on.
//  2. failure is set before ended is closed.
//  3. An order that cannot be sent is no error by itself: the recorder has gone, and the
//     end of its replies shows that.

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/selfexec"
)

// front is a session whose recorder is another process.
type front struct {
	recorder *selfexec.Part
	pipes    []*os.File
	orders   *gob.Encoder
	replies  *gob.Decoder
	variable string
	log      func(string)

	wantsReason chan sampler.Loaded
	caughtUp    chan struct{} // has room for one
	ended       chan struct{}
	failure     error
}

func openDetached(request Request, to Destinations) (*front, error) {
	f := &front{log: to.Log, wantsReason: make(chan sampler.Loaded, 1), caughtUp: make(chan struct{}, 1), ended: make(chan struct{})}
	if err := f.start(to.Output); err != nil {
		f.closePipes()
		return nil, err
	}
	_ = f.orders.Encode(request) // invariant 3
	var first reply
	if err := f.replies.Decode(&first); err != nil {
		return nil, f.reap(err)
	}
	if first.Kind != replyReady {
		return nil, f.reap(errors.New(first.Text))
	}
	f.variable = first.Text
	return f, nil
}

// start puts the recorder in a session of its own, which a signal to the job's process
// group, or from its terminal, does not reach.
func (f *front) start(output *os.File) error {
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	f.pipes = append(f.pipes, orders)
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirReplies.Close()
	f.pipes = append(f.pipes, replies)

	f.orders = gob.NewEncoder(orders)
	f.replies = gob.NewDecoder(replies)
	f.recorder = selfexec.New(recorderName)
	f.recorder.ExtraFiles = []*os.File{theirOrders, theirReplies, output}
	f.recorder.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return withTimerSlack(f.recorder.Start)
}

// withTimerSlack lets the timers of the process that start makes run a little late. Whenever a Go program
// stirs, its monitor thread naps for 20 µs at a time, and each of those wake-ups can take a core from the traced program.
// A probe or a filling buffer wakes the recorder through a descriptor, which is as prompt as ever.
func withTimerSlack(start func() error) error {
	const slack = time.Millisecond
	runtime.LockOSThread() // the setting is the thread's, and the traced program must not inherit it
	defer runtime.UnlockOSThread()
	before, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err == nil && before > 0 && before < int(slack) {
		setTimerSlack(int(slack))
		defer setTimerSlack(before)
	}
	return start()
}

func setTimerSlack(ns int) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(ns), 0, 0, 0) // it only saves time
}

func (f *front) closePipes() {
	for _, pipe := range f.pipes {
		pipe.Close()
	}
}

// reap waits for a recorder that is ending. It returns why that failed, or else otherwise.
func (f *front) reap(otherwise error) error {
	f.closePipes()
	if err := f.recorder.Wait(); err != nil {
		return &DeathError{err}
	}
	return otherwise
}

// DeathError is the error for a recorder that was killed, or that crashed.
type DeathError struct{ how error }

func (e *DeathError) Error() string { return fmt.Sprintf("the recorder died (%v)", e.how) }

func (f *front) send(o order) {
	_ = f.orders.Encode(o) // invariant 3
}

func (f *front) Variable() string { return f.variable }

func (f *front) Abandon() {
	f.send(order{Kind: orderAbandon})
	_ = f.reap(nil) // it had nothing to lose
}

func (f *front) Begin(start Start) {
	f.send(order{Kind: orderBegin, Start: start})
	go func() {
		f.failure = f.readReplies()
		close(f.ended)
	}()
}

func (f *front) readReplies() error {
	for {
		var r reply
		if err := f.replies.Decode(&r); err != nil {
			return err
		}
		switch {
		case r.Kind == replyLog:
			f.log(r.Text)
		case r.Kind == replyCaughtUp:
			f.caughtUp <- struct{}{}
		case r.Kind == replyWantsReason:
			f.wantsReason <- r.Loaded
		case r.Text != "":
			return errors.New(r.Text)
		default:
			return nil
		}
	}
}

func (f *front) CatchUp() {
	const longest = time.Second // the recorder may have been stopped
	f.send(order{Kind: orderCatchUp})
	select {
	case <-f.caughtUp:
	case <-f.ended:
	case <-time.After(longest):
	}
}

func (f *front) Finish(ctx context.Context, exit *Exit, explain Explain) error {
	f.send(order{Kind: orderFinish, Exit: exit})
	hurry := ctx.Done()
	for {
		select {
		case <-hurry:
			f.send(order{Kind: orderHurry})
			hurry = nil
		case loaded := <-f.wantsReason:
			f.send(order{Kind: orderReason, Reason: explain(loaded)})
		case <-f.ended:
			return f.reap(f.failure)
		}
	}
}
