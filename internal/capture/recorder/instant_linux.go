package recorder

// The system calls of every pass. None of them can block, so they are made without telling Go's
// scheduler. Telling it would wake its monitor thread, which then looks in every 20 us until the
// pass is over, and on a full machine takes a core from the traced program each time.

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// pollNow fills in the events that have happened. It returns false only if it knows of none.
func pollNow(fds ...unix.PollFd) (mayBeReady bool) {
	var noWait unix.Timespec
	ready, _, err := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(fds))), uintptr(len(fds)), uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return ready != 0 || err != 0
}

// takeEvent reports whether an epoll had one, or failed.
func takeEvent(epoll uintptr) bool {
	var event unix.EpollEvent
	ready, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, epoll, uintptr(unsafe.Pointer(&event)), 1, 0, 0, 0)
	return ready != 0
}

// tryLock reports whether it got an exclusive lock on a file in memory.
func tryLock(fd uintptr) bool {
	_, _, err := unix.RawSyscall(unix.SYS_FLOCK, fd, unix.LOCK_EX|unix.LOCK_NB, 0)
	return err == 0
}

// discardDatagram reports whether there was one.
func discardDatagram(socket int) bool {
	_, _, err := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(socket), 0, 0, unix.MSG_DONTWAIT, 0, 0)
	return err == 0
}
