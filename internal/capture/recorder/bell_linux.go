package recorder

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// bell is a socket to which a probe sends an empty datagram when a ring is half full. A connection
// with a [ring.WakeMessage] does the same at several times the cost, to both sides. It also often
// wakes the recorder twice: once as it is made, and once for its message.
type bell int

const noBell bell = -1

// openBell takes the name of the recorder's socket.
func openBell(name string) (bell, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err == nil {
		err = unix.Bind(fd, &unix.SockaddrUnix{Name: "@" + name + ring.BellSuffix})
	}
	if err != nil {
		closeAll(fd)
		return noBell, err
	}
	return bell(fd), nil
}

// silence comes before a pass's cut, so that no ringing is missed. Anyone can ring, so it does not go on for ever.
func (b bell) silence() {
	const most = 1024
	for range most {
		if !discardDatagram(int(b)) {
			return
		}
	}
}
