package profilers

// Invariants of a Process:
//
//  1. Only its feeding goroutine writes to the profiler, so nothing else ever waits for that to read.
//  2. It is in a process group of its own, so Ctrl-C ends the traced program and the profiler still hears the end of the trace.
//  3. failure is set before ended is closed.
//  4. The thread that started it lasts as long as it does, since Linux takes that thread's end for weft's.

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// patience is for how long a profiler may get no further, once it is waited for.
const patience = 10 * time.Second

// Process is a profiler that has started.
type Process struct {
	name     string
	command  *exec.Cmd
	input    io.WriteCloser
	alive    chan struct{} // has room for one
	finished chan struct{}
	ended    chan struct{}
	failure  error
}

// Start starts a profiler whose standard output is out. It then waits for [Process.Read] or [Process.Follow].
func (p Program) Start(out *os.File) (*Process, error) {
	status, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	command := exec.Command(p.path)
	command.Env = append(os.Environ(), Variable+"=1")
	command.Stdout, command.Stderr = out, os.Stderr
	command.ExtraFiles = []*os.File{theirs}
	command.SysProcAttr = apart()
	process := &Process{
		name: p.Name, command: command,
		alive: make(chan struct{}, 1), finished: make(chan struct{}), ended: make(chan struct{}),
	}
	process.input, err = command.StdinPipe()
	if err == nil {
		started := make(chan error)
		go process.run(started)
		err = <-started
	}
	if err != nil {
		status.Close()
		return nil, fmt.Errorf("the profiler %s cannot start: %w", p.Name, err)
	}
	go process.watch(status)
	return process, nil
}

// run keeps its thread from other goroutines, which may end the one that they are on.
func (p *Process) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.command.Start()
	started <- err
	if err != nil {
		return
	}
	p.failure = p.command.Wait()
	close(p.ended)
}

func (p *Process) watch(status *os.File) {
	defer status.Close()
	var said [1]byte
	for {
		if _, err := status.Read(said[:]); err != nil {
			return
		}
		if said[0] == Finished {
			close(p.finished)
			return
		}
		select {
		case p.alive <- struct{}{}:
		default:
		}
	}
}

// Read has it read files.
func (p *Process) Read(request Request) { p.feed(request, nil) }

// Follow has it read a trace as that grows. It closes the trace.
func (p *Process) Follow(trace io.ReadCloser) { p.feed(Request{}, trace) }

// feed leaves errors to the profiler, which has either ended or will find its input cut short.
func (p *Process) feed(request Request, trace io.ReadCloser) {
	go func() {
		defer p.input.Close()
		err := gob.NewEncoder(p.input).Encode(request)
		if trace == nil {
			return
		}
		defer trace.Close()
		if err == nil {
			_, _ = io.Copy(p.input, trace)
		}
	}()
}

// Wait is called once it has all of the trace to read. One that has reached the end may take as long as it likes.
func (p *Process) Wait() error {
	for {
		select {
		case <-p.alive:
		case <-p.finished:
			<-p.ended
			return p.outcome(true)
		case <-p.ended:
			return p.outcome(p.saidItFinished())
		case <-time.After(patience):
			p.Kill()
			return fmt.Errorf("the profiler %s got no further for %v, and was stopped", p.name, patience)
		}
	}
}

// saidItFinished allows for the last word of a process that has ended to be read.
func (p *Process) saidItFinished() bool {
	select {
	case <-p.finished:
		return true
	case <-time.After(2 * Beat):
		return false
	}
}

func (p *Process) outcome(hasFinished bool) error {
	switch {
	case p.failure != nil:
		return fmt.Errorf("the profiler %s failed: %w", p.name, p.failure)
	case !hasFinished:
		return errors.New("the profiler " + p.name + " ended before the trace did; its main must call recording.Serve")
	default:
		return nil
	}
}

// Kill ends it, and what it has started.
func (p *Process) Kill() {
	killGroup(p.command.Process)
	<-p.ended
}
