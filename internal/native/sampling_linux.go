package native

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// RequirePerfEvents ends the test unless the kernel lets this user sample.
func RequirePerfEvents(t testing.TB) {
	t.Helper()
	attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Bits: unix.PerfBitDisabled | unix.PerfBitExcludeKernel}
	attr.Size = uint32(unsafe.Sizeof(attr))
	fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		missing(t, "the right to call perf_event_open (see `weft doctor`)")
	}
	_ = unix.Close(fd) // nothing was written through it
}
