//go:build weft_portable

package clock

import (
	"syscall"
	"unsafe"
)

// Monotonic returns CLOCK_MONOTONIC in nanoseconds. Package time does not give the value that other processes read.
func Monotonic() int64 {
	const clockMonotonic = 1
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(&now)), 0) // it cannot fail
	return now.Nano()
}
