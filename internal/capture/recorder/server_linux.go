package recorder

// Invariants of a Server:
//
//  1. Serve's goroutine owns the Recorder and every descriptor.
//  2. A probe makes one connection for each message, and sends a process before
//     its rings. After connections have been accepted, all that are open are read,
//     in order, so a ring never overtakes its process.
//  3. A process is marked as exited only between passes, and before the pass
//     that reads its last messages.
//  4. A process whose ring cannot be taken is no longer recorded, or the ring's
//     thread would wait for ever. The trace then says that it is unfinished.

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// Server is where the probes of other processes find the recorder.
type Server struct {
	settings ring.Settings
	name     string
	listener int
	bell     bell
	sleeper  *sleeper // watches the listener, the bell, the waiting connections and the clients
	attached atomic.Int64
	admitted atomic.Int64
	sighted  atomic.Int64
	awaited  atomic.Pointer[chan struct{}] // to be closed after the next pass

	resources *resources
	lastAdmit time.Time

	recorder *Recorder
	notify   func(note string)
	waiting  []int // connections that have not yet sent their message
	clients  map[clientKey]*client
	replaced []*client     // by another process with the same PID
	refusals map[int32]int // by PID: empty connections since the last descriptor
}

type clientKey struct {
	pid   int32
	probe uint32
}

// Listen opens a socket in the abstract namespace: it needs no folder, and
// vanishes with the recorder.
func Listen(settings ring.Settings) (*Server, error) {
	s := &Server{settings: settings, bell: noBell, name: "weft-" + rand.Text(), clients: make(map[clientKey]*client), refusals: make(map[int32]int)}
	s.resources, s.lastAdmit = findResources(), time.Now()
	var err error
	if s.sleeper, err = newSleeper(); err != nil {
		return nil, fmt.Errorf("cannot open the recorder's socket: %w", err)
	}
	s.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err == nil {
		err = errors.Join(unix.Bind(s.listener, &unix.SockaddrUnix{Name: "@" + s.name}), unix.Listen(s.listener, longestQueue))
	}
	if err == nil {
		s.bell, err = openBell(s.name)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open the recorder's socket: %w", err)
	}
	s.sleeper.watch(s.listener)
	s.sleeper.watch(int(s.bell))
	tellEnclosing()
	return s, nil
}

// tellEnclosing explains to the recorder of this very process, if there is one, why it
// will hear nothing.
func tellEnclosing() {
	_, name, err := ring.ParseSettings(os.Getenv(ring.Variable))
	if err != nil {
		return
	}
	connection, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer closeAll(connection)
	if unix.Connect(connection, &unix.SockaddrUnix{Name: "@" + name}) == nil {
		message := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, ring.NoteMessage), 0)
		const text = "a recording ran inside this one, and the events of its command are in its own trace"
		_ = unix.Send(connection, append(message, text...), unix.MSG_NOSIGNAL) // it is only a courtesy
	}
}

// Variable returns the entry of the environment that leads probes to s.
func (s *Server) Variable() string {
	return ring.Variable + "=" + s.settings.Format(s.name)
}

// Attached returns how many traced processes the last pass had yet to find ended.
func (s *Server) Attached() int { return int(s.attached.Load()) }

// Admitted returns how many there have been in all.
func (s *Server) Admitted() int { return int(s.admitted.Load()) }

// Sightings returns a count that grows whenever a traced process is found alive.
func (s *Server) Sightings() int64 { return s.sighted.Load() }

// Stop makes Serve return after two more passes: one admits the last processes,
// and the next finds which of them have ended.
func (s *Server) Stop() { s.sleeper.stop() }

// AwaitPass has a pass start now, and waits for its end, though not for long. One goroutine at a time may call it.
func (s *Server) AwaitPass() {
	const longest = time.Second
	passed := make(chan struct{})
	s.awaited.Store(&passed)
	s.sleeper.wake()
	select {
	case <-passed:
	case <-time.After(longest):
	}
}

// Close releases s, which must not be serving.
func (s *Server) Close() {
	for _, c := range s.clients {
		c.outlives = true
		c.close()
	}
	closeAll(append(s.waiting, s.listener, int(s.bell))...)
	s.sleeper.close()
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		if fd >= 0 {
			_ = unix.Close(fd) // nothing was written through it
		}
	}
}

// Serve feeds r until Stop is called. It passes each new note to notify.
func (s *Server) Serve(r *Recorder, notify func(note string)) {
	s.recorder, s.notify = r, notify
	if r.outside != nil {
		s.sleeper.isDue = r.isPressed
		for _, fd := range r.outside.Wakers() {
			s.sleeper.watchEdges(fd)
		}
	}
	for timeout, left := r.pause(false), 2; left > 0; {
		if s.sleeper.stopped.Load() {
			left--
		}
		s.poll(timeout)
		awaited := s.awaited.Swap(nil)
		r.isThorough = awaited != nil
		hasBacklog := r.Pass(s.admit)
		if awaited != nil {
			close(*awaited)
		}
		timeout = r.pause(len(s.clients) > 0)
		if hasBacklog {
			timeout = 0
		}
		s.attached.Store(int64(len(s.clients)))
	}
	s.noteRefusals()
}

// poll waits for something to do, and notes which processes have ended.
func (s *Server) poll(timeout time.Duration) {
	var fds []unix.PollFd
	var polled []*client
	for _, c := range s.clients {
		if c.pidfd >= 0 { // more entries than there can be descriptors are refused
			fds, polled = append(fds, unix.PollFd{Fd: int32(c.pidfd), Events: unix.POLLIN}), append(polled, c)
		}
		if c.gone {
			timeout = 0
		}
	}
	if timeout > 0 {
		s.sleeper.sleep(timeout)
	}
	s.bell.silence()
	pollNow(fds...) // what an interruption misses, the next pass sees
	for i, c := range polled {
		c.gone = c.gone || fds[i].Revents != 0
	}
	for _, c := range s.clients {
		switch {
		case c.gone:
			c.Exited()
		case c.unmapped():
			c.Vanished()
		default:
			s.sighted.Add(1)
		}
	}
	for _, c := range s.replaced {
		c.Vanished()
	}
	s.replaced = nil
}
