package main

// A signal that is sent to weft alone must be passed on to the program. One that
// is sent to the whole job, by a terminal or a batch system, must not: a second
// copy would ask for a second checkpoint, or read as "skip the clean-up". weft
// cannot tell the two apart by itself, so it keeps a witness: a process beside
// it that reports the signals that it gets.
//
// A shell stops its script at Ctrl-C only if the command dies of it. So weft does, once
// the trace is finished, if the program did or if no program was there to decide.

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/weft/weft/internal/capture/selfexec"
	"github.com/weft/weft/internal/capture/witness"
)

// testimony is how far apart weft's copy of a signal and the witness's may be.
const testimony = 200 * time.Millisecond

// requestsToEnd are those of the relayed signals that ask for an end.
var requestsToEnd = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}

// relay keeps weft alive through signals, and passes them to the program.
type relay struct {
	caught    chan os.Signal
	witnessed [256]chan time.Time // by signal
	asked     context.Context     // done at the first request to end, with an *exit as its cause
	release   func()

	lastInterrupt <-chan time.Time          // is sent once, after release; zero if there was no SIGINT
	endedAt       atomic.Pointer[time.Time] // when the program did
}

func catchSignals() *relay {
	asked, ask := context.WithCancelCause(context.Background())
	requests := witness.Notify(requestsToEnd)
	lastInterrupt := make(chan time.Time, 1)
	go func() {
		var last time.Time
		for s := range requests {
			if s == syscall.SIGINT {
				last = time.Now()
			}
			ask(&exit{status: 128 + int(s.(syscall.Signal)), interrupted: s == syscall.SIGINT})
		}
		lastInterrupt <- last
	}()
	r := &relay{caught: witness.Notify(witness.Relayed), asked: asked, lastInterrupt: lastInterrupt}
	// Otherwise a message to a closed pipe would kill weft, and lose the trace.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	for _, s := range witness.Relayed {
		r.witnessed[s] = make(chan time.Time, 16)
	}
	stopWitness := r.startWitness()
	r.release = sync.OnceFunc(func() {
		for _, signals := range []chan os.Signal{r.caught, requests} {
			signal.Stop(signals)
			close(signals)
		}
		stopWitness()
	})
	return r
}

// command returns a program that does not start after a request to end, which it
// would have missed if that was sent to the whole job.
func (r *relay) command(args []string) *exec.Cmd {
	program := exec.CommandContext(r.asked, args[0], args[1:]...)
	program.Cancel = nil // once it runs, how to end is its own affair
	return program
}

// startWitness may fail, and then every signal is passed on.
func (r *relay) startWitness() (stop func()) {
	w := selfexec.New(witness.Name)
	w.Env = []string{"GOMAXPROCS=1"}
	input, inputErr := w.StdinPipe()
	output, outputErr := w.StdoutPipe()
	if inputErr != nil || outputErr != nil || w.Start() != nil {
		return func() {}
	}
	var report [1]byte
	_, _ = output.Read(report[:]) // it is ready, or has failed
	go func() {
		for {
			if _, err := output.Read(report[:]); err != nil {
				return
			}
			select {
			case r.witnessed[report[0]] <- time.Now():
			default:
			}
		}
	}()
	return func() {
		input.Close()
		_ = w.Wait() // how it ended is of no use
	}
}

// forwardTo returns a context that is done once a signal has asked for an end.
func (r *relay) forwardTo(program *os.Process) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		awaitEnd(program)
		r.endedAt.Store(new(time.Now()))
	}()
	go func() {
		defer cancel()
		for s := range r.caught {
			if !inOurGroup(program) || !r.wasWitnessed(s.(syscall.Signal)) {
				_ = program.Signal(s) // it may have ended
			}
			if slices.Contains(requestsToEnd, s.(syscall.Signal)) {
				cancel()
			}
		}
	}()
	return ctx
}

// wasInterrupted reports, after release, whether Ctrl-C would have stopped a script that ran
// the program untraced. A program that catches it may end before weft has noticed it, hence the margin.
func (r *relay) wasInterrupted(program *os.ProcessState) bool {
	interrupted := <-r.lastInterrupt
	if interrupted.IsZero() {
		return false
	}
	ended := r.endedAt.Load()
	cameLate := ended != nil && interrupted.Sub(*ended) > testimony
	return cameLate || fatalSignal(program) == syscall.SIGINT
}

// fatalSignal returns the signal that a process died of, or 0.
func fatalSignal(state *os.ProcessState) syscall.Signal {
	if state == nil {
		return 0
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return 0
}

func (r *relay) wasWitnessed(s syscall.Signal) bool {
	for timeout := time.After(testimony); ; {
		select {
		case at := <-r.witnessed[s]:
			if time.Since(at) < 2*testimony {
				return true
			}
		case <-timeout:
			return false
		}
	}
}
