package capture

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Starter is a thread that does nothing but start a program. A sampler follows all that its thread starts,
// so any other would bring along whatever else this process runs.
//
// The thread lasts until Release, since its end is the parent's death to a child that asked for a signal then.
type Starter struct {
	// TID is the thread's ID, for [Request].
	TID   int
	calls chan func()
}

// NewStarter returns a Starter that must be released.
func NewStarter() *Starter {
	s := &Starter{calls: make(chan func())}
	tid := make(chan int)
	go s.serve(tid)
	s.TID = <-tid
	return s
}

func (s *Starter) serve(tid chan<- int) {
	runtime.LockOSThread() // for good, so the thread ends with the goroutine; Go starts no other from it
	if unix.Gettid() == unix.Getpid() {
		// The first thread cannot end, and would be lost to the program.
		defer runtime.UnlockOSThread()
		other := make(chan int)
		go s.serve(other)
		tid <- <-other
		return
	}
	tid <- unix.Gettid()
	for call := range s.calls {
		call()
	}
}

// Do calls start on the thread.
func (s *Starter) Do(start func() error) error {
	result := make(chan error)
	s.calls <- func() { result <- start() }
	return <-result
}

// Release ends the thread.
func (s *Starter) Release() { close(s.calls) }
