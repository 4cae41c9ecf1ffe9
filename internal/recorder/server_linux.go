package recorder

// Invariants of a Server:
//
//  1. Serve's goroutine owns the Recorder and every descriptor but wake.
//  2. A probe makes one connection for each message, and sends a process before
//     its rings. All waiting connections are accepted before any is read, and
//     they are read in order, so a ring never overtakes its process.
//  3. A process is marked as exited only between passes, and before the pass
//     that reads its last messages.

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ring"
)

// Server is where the probes of other processes find the recorder.
type Server struct {
	settings ring.Settings
	name     string
	listener int
	wake     int // an eventfd
	stopping atomic.Bool
	attached atomic.Int64
	admitted atomic.Int64

	recorder *Recorder
	notify   func(note string)
	waiting  []int // connections that have not yet sent their message
	clients  map[clientKey]*client
	replaced []*client // by another process with the same PID
}

type clientKey struct {
	pid   int32
	probe uint32
}

// Listen opens a socket in the abstract namespace: it needs no folder, and
// vanishes with the recorder.
func Listen(settings ring.Settings) (*Server, error) {
	s := &Server{settings: settings, name: "weft-" + rand.Text(), wake: -1, clients: make(map[clientKey]*client)}
	var err error
	s.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err == nil {
		err = errors.Join(unix.Bind(s.listener, &unix.SockaddrUnix{Name: "@" + s.name}), unix.Listen(s.listener, 1<<16))
	}
	if err == nil {
		s.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open the recorder's socket: %w", err)
	}
	return s, nil
}

// Variable returns the entry of the environment that leads probes to s.
func (s *Server) Variable() string {
	return ring.Variable + "=" + s.settings.Format(s.name)
}

// Attached returns how many traced processes were alive at the last pass.
func (s *Server) Attached() int { return int(s.attached.Load()) }

// Admitted returns how many there have been in all.
func (s *Server) Admitted() int { return int(s.admitted.Load()) }

// Stop makes Serve return after one more pass.
func (s *Server) Stop() {
	s.stopping.Store(true)
	_, _ = unix.Write(s.wake, binary.NativeEndian.AppendUint64(nil, 1)) // at worst, the poll times out
}

// Close releases s, which must not be serving.
func (s *Server) Close() {
	for _, c := range s.clients {
		c.outlives = true
		c.close()
	}
	closeAll(append(s.waiting, s.listener, s.wake)...)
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
	for timeout, last := IdlePoll, false; !last; {
		last = s.stopping.Load()
		s.poll(timeout)
		if timeout = IdlePoll; r.Pass(s.admit) {
			timeout = 0
		}
		s.attached.Store(int64(len(s.clients)))
	}
}

// poll waits for something to do, and notes which processes have ended.
func (s *Server) poll(timeout time.Duration) {
	var fds []unix.PollFd
	var keys []clientKey
	for key, c := range s.clients {
		fds, keys = append(fds, unix.PollFd{Fd: int32(c.pidfd), Events: unix.POLLIN}), append(keys, key)
		if c.gone {
			timeout = 0
		}
	}
	for _, fd := range append([]int{s.listener, s.wake}, s.waiting...) {
		fds = append(fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	_, _ = unix.Poll(fds, int(timeout.Milliseconds())) // an interruption only brings a pass forward
	for i, key := range keys {
		if c := s.clients[key]; c.gone || fds[i].Revents != 0 {
			c.gone = true
			c.Exited()
		} else if c.unmapped() {
			c.Vanished()
		}
	}
	for _, c := range s.replaced {
		c.Vanished()
	}
	s.replaced = nil
}

func (s *Server) admit() {
	for {
		connection, _, err := unix.Accept4(s.listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		if err != nil {
			break
		}
		s.waiting = append(s.waiting, connection)
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(connection int) bool {
		done := s.receive(connection)
		if done {
			closeAll(connection)
		}
		return done
	})
	for key, c := range s.clients {
		if c.exited {
			c.close()
			delete(s.clients, key)
		}
	}
}

// receive handles the message of a connection, or returns false if none is there yet.
func (s *Server) receive(connection int) (done bool) {
	peer, err := unix.GetsockoptUcred(connection, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || int(peer.Uid) != os.Geteuid() {
		s.note("a process of another user is not traced; run weft as that user")
		return true
	}
	var message [4096]byte
	control := make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := unix.Recvmsg(connection, message[:], control, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return false
	}
	if err != nil || n < 8 {
		return true
	}
	file := receivedFile(control[:controlSize])
	kind, id := binary.NativeEndian.Uint32(message[:]), binary.NativeEndian.Uint32(message[4:])
	key := clientKey{peer.Pid, id}
	if kind == ring.ModuleMessage {
		key.probe = ring.NativeProbe
	}
	switch c, text := s.clients[key], string(message[8:n]); {
	case kind == ring.ModuleMessage && c != nil && file != nil:
		c.AddModuleFile(id, file)
		return true
	case kind == ring.FlushMessage:
		s.recorder.Flush()
	case kind == ring.NoteMessage:
		s.note(text)
	case kind == ring.ProcessMessage:
		if c, err = newClient(s.recorder, int(peer.Pid), text, file); err == nil {
			s.addClient(key, c)
		}
	case kind == ring.RingMessage && c != nil:
		var r *ring.Reader
		if r, err = mapRing(file); err == nil {
			c.AddRing(r)
		}
	}
	if err != nil {
		s.note(fmt.Sprintf("events are missing, because the recorder could not map a ring: %v", err))
	}
	if file != nil {
		file.Close()
	}
	return true
}

func (s *Server) note(text string) {
	if s.recorder.Note(text) {
		s.notify(text)
	}
}

func (s *Server) addClient(key clientKey, c *client) {
	if old := s.clients[key]; old != nil { // it called exec, or its PID has been reused
		old.close()
		s.replaced = append(s.replaced, old)
	}
	s.clients[key] = c
	s.admitted.Add(1)
}

func receivedFile(control []byte) *os.File {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return nil
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return nil
	}
	closeAll(fds[1:]...)
	return os.NewFile(uintptr(fds[0]), "file of a traced process")
}
