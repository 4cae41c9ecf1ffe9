package recorder

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// probePatience is how long a probe waits for room in the queue of connections.
const probePatience = time.Second

// admit takes at least the connections that were in the queue when it was called.
func (s *Server) admit() {
	start, accepted := time.Now(), 0
	for more := true; more && accepted <= s.resources.queue; {
		n := s.accept()
		s.receiveAll()
		accepted, more = accepted+n, n == s.resources.batch()
	}
	if accepted > s.resources.queue && time.Since(s.lastAdmit) > probePatience {
		s.note("weft was held up until its queue was full, so processes that began meanwhile may be missing")
		s.addStandIn(0, "", 0).outlives = true
	}
	s.lastAdmit = start
	for key, c := range s.clients {
		if c.exited {
			c.close()
			delete(s.clients, key)
		}
	}
}

// noteRefusals reports probes that gave up sending a ring, and never counted the loss. The
// system refuses a descriptor once a user has too many on their way, and each try then
// leaves an empty connection.
func (s *Server) noteRefusals() {
	const tries = 10 // a probe makes hundreds; a process that is killed as it sends leaves one
	for _, n := range s.refusals {
		if n >= tries {
			s.note("events may be missing, because the system would not let a process hand its buffer to weft; raise `ulimit -n`")
			s.addStandIn(0, "", 0).outlives = true
			return
		}
	}
}

func (s *Server) accept() (accepted int) {
	// An accept that finds nothing has still made a socket, which costs more than the rest of an idle pass.
	if !pollNow(unix.PollFd{Fd: int32(s.listener), Events: unix.POLLIN}) {
		return 0
	}
	for ; accepted < s.resources.batch(); accepted++ {
		connection, _, err := unix.Accept4(s.listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		if err != nil {
			break
		}
		s.waiting = append(s.waiting, connection)
	}
	return accepted
}

func (s *Server) receiveAll() {
	s.waiting = slices.DeleteFunc(s.waiting, func(connection int) bool {
		done := s.receive(connection)
		if done {
			closeAll(connection)
		} else {
			s.sleeper.watch(connection)
		}
		return done
	})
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
		s.refusals[peer.Pid]++
		return true
	}
	file := receivedFile(control[:controlSize])
	kind, id := binary.NativeEndian.Uint32(message[:]), binary.NativeEndian.Uint32(message[4:])
	if file != nil || kind == ring.LostMessage {
		delete(s.refusals, peer.Pid)
	}
	key := clientKey{peer.Pid, id}
	if kind == ring.ModuleMessage {
		key.probe = ring.NativeProbe
	}
	switch c, text := s.clients[key], string(message[8:n]); {
	case kind == ring.ModuleMessage && c != nil && file != nil && s.resources.canKeep(file.Fd()): // or else it is read by its path
		c.AddModuleFile(id, file)
		return true
	case kind == ring.FlushMessage:
		s.recorder.Flush()
	case kind == ring.NoteMessage:
		s.note(text)
	case kind == ring.LostMessage:
		s.note(text + " lost events before it could share memory with weft; see `ulimit -v` and `ulimit -n`")
		s.addStandIn(int(peer.Pid), text, uint64(id))
	case kind == ring.ProcessMessage:
		if c, err = s.newClient(int(peer.Pid), text, file); err == nil {
			s.addClient(key, c)
		} else {
			s.addStandIn(int(peer.Pid), text, 0).outlives = true
		}
	case kind == ring.RingMessage && c != nil:
		var r *ring.Reader
		if r, err = s.resources.mapRing(file); err == nil {
			c.AddRing(r)
		} else {
			c.outlives = true
			c.Exited()
		}
	}
	if err != nil {
		s.note(fmt.Sprintf("events are missing, because the recorder could not map a buffer: %v", err))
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
