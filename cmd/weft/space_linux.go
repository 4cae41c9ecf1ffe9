package main

import (
	"runtime"
	"syscall"
)

// Under a limit on address space, weft's threads must not use it up, or Go dies when its
// heap next grows.
func init() {
	const perThread = 256 << 20
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil && space.Cur/perThread < uint64(runtime.GOMAXPROCS(0)) {
		runtime.GOMAXPROCS(int(1 + space.Cur/perThread))
	}
}
