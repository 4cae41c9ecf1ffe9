package recorder

// Invariants of a sleeper:
//
//  1. Only stop and wake may be called while another goroutine sleeps.
//  2. Each sets its flag and then the deadline; sleep sets the deadline and then reads
//     the flags. So no sleep outlasts either.

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// sleeper waits for descriptors in Go's own poller. While a goroutine blocks in a system
// call, Go's monitor thread wakes dozens of times to look at it, and on a full machine
// each of those takes a core from the traced program.
type sleeper struct {
	epoll   *os.File
	raw     syscall.RawConn
	stopped atomic.Bool
	woken   atomic.Bool
	isDue   func() bool // may be nil; is asked before a sleep, and whenever a descriptor has stirred
}

func newSleeper() (*sleeper, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil { // which makes Go poll it
		closeAll(fd)
		return nil, err
	}
	s := &sleeper{epoll: os.NewFile(uintptr(fd), "the recorder's poller")}
	s.raw, _ = s.epoll.SyscallConn() // it fails only for a nil file
	if err := s.epoll.SetReadDeadline(time.Time{}); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// watch ends every sleep while fd is readable, until fd is closed.
func (s *sleeper) watch(fd int) { s.add(fd, unix.EPOLLIN) }

// watchEdges is for a descriptor that stays readable once its other end has gone.
func (s *sleeper) watchEdges(fd int) { s.add(fd, unix.EPOLLIN|unix.EPOLLET) }

func (s *sleeper) add(fd int, events uint32) {
	_ = s.raw.Control(func(epoll uintptr) { // at worst, a sleep times out
		_ = unix.EpollCtl(int(epoll), unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events})
	})
}

func (s *sleeper) sleep(longest time.Duration) {
	_ = s.epoll.SetReadDeadline(time.Now().Add(longest)) // newSleeper has tried it
	_ = s.raw.Read(func(epoll uintptr) bool {            // the error is the deadline
		isInterrupted := s.stopped.Load() || s.woken.Load()
		return takeEvent(epoll) || isInterrupted || s.isDue != nil && s.isDue()
	})
	s.woken.Store(false)
}

// wake ends this sleep, or else the next.
func (s *sleeper) wake() {
	s.woken.Store(true)
	_ = s.epoll.SetReadDeadline(time.Now())
}

// stop ends this sleep and all later ones.
func (s *sleeper) stop() {
	s.stopped.Store(true)
	_ = s.epoll.SetReadDeadline(time.Now())
}

func (s *sleeper) close() { s.epoll.Close() }
