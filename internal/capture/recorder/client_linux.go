package recorder

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// client is a probe in another process.
type client struct {
	*Process
	pid     int
	pidfd   int      // readable once the process has exited; -1 if there is none
	gone    bool     // it had exited when last polled
	control *os.File // the recorder's own opening of the ring of definitions, or nil
}

// newClient arranges to notice an exec as well as an exit, which no pidfd shows.
// A lock lasts as long as anything refers to the opening of the file that it was
// taken on, and a mapping does. So it locks the probe's opening, and keeps to one
// of its own; when that can be locked, the probe's memory is gone.
func (s *Server) newClient(pid int, greeting string, file *os.File) (*client, error) {
	c := &client{pid: pid, pidfd: -1}
	if file != nil && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		if own, err := os.OpenFile(fmt.Sprint("/proc/self/fd/", file.Fd()), os.O_RDWR, 0); err == nil && s.resources.canKeep(own.Fd()) {
			c.control, file = own, own
		} else if err == nil {
			own.Close()
		}
	}
	control, err := s.resources.mapRing(file)
	if err != nil {
		c.close()
		return nil, err
	}
	if pidfd, err := unix.PidfdOpen(pid, 0); err != nil {
		c.gone = errors.Is(err, unix.ESRCH)
	} else if s.resources.canKeep(uintptr(pidfd)) {
		c.pidfd = pidfd
		s.sleeper.watch(pidfd)
	} else {
		closeAll(pidfd)
	}
	c.Process = s.recorder.AddProcess(pid, greeting, control)
	return c, nil
}

func (c *client) unmapped() bool {
	if c.control == nil {
		return c.pidfd < 0 && errors.Is(unix.Kill(c.pid, 0), unix.ESRCH)
	}
	return tryLock(c.control.Fd())
}

// addStandIn records a process that could share no ring, and lost so many events.
func (s *Server) addStandIn(pid int, name string, lost uint64) *Process {
	memory := make([]byte, ring.HeaderSize+64)
	control, _ := ring.NewReader(memory, func() {}) // the size is a good one
	counter, _ := ring.NewWriter(memory)
	counter.LoseMany(lost)
	p := s.recorder.AddProcess(pid, name, control)
	p.Exited()
	return p
}

func (c *client) close() {
	closeAll(c.pidfd)
	if c.control != nil {
		c.control.Close()
	}
}
