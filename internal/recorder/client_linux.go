package recorder

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ring"
)

// client is a probe in another process.
type client struct {
	*Process
	pidfd   int      // readable once the process has exited; -1 if there is none
	gone    bool     // it had exited when last polled
	control *os.File // the recorder's own opening of the ring of definitions, or nil
}

// newClient arranges to notice an exec as well as an exit, which no pidfd shows.
// A lock lasts as long as anything refers to the opening of the file that it was
// taken on, and a mapping does. So it locks the probe's opening, and keeps to one
// of its own; when that can be locked, the probe's memory is gone.
func newClient(r *Recorder, pid int, greeting string, file *os.File) (*client, error) {
	c := &client{pidfd: -1}
	if file != nil && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		if own, err := os.OpenFile(fmt.Sprint("/proc/self/fd/", file.Fd()), os.O_RDWR, 0); err == nil {
			c.control, file = own, own
		}
	}
	control, err := mapRing(file)
	if err != nil {
		c.close()
		return nil, err
	}
	if pidfd, err := unix.PidfdOpen(pid, 0); err == nil {
		c.pidfd = pidfd
	} else {
		c.gone = errors.Is(err, unix.ESRCH)
	}
	c.Process = r.AddProcess(pid, greeting, control)
	return c, nil
}

func (c *client) unmapped() bool {
	return c.control != nil && unix.Flock(int(c.control.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

func (c *client) close() {
	closeAll(c.pidfd)
	if c.control != nil {
		c.control.Close()
	}
}

func mapRing(file *os.File) (*ring.Reader, error) {
	if file == nil {
		return nil, errors.New("too many open files")
	}
	// Memory that can shrink could kill the recorder with SIGBUS.
	if seals, err := unix.FcntlInt(file.Fd(), unix.F_GET_SEALS, 0); err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return nil, errors.New("it is not sealed")
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	unmap := func() { _ = unix.Munmap(memory) } // fails only for what is not mapped
	r, err := ring.NewReader(memory, unmap)
	if err != nil {
		unmap()
	}
	return r, err
}
