package main

import (
	"os"
	"runtime"
	"syscall"
)

// Under a limit on address space, weft's threads must not use it up, or Go dies when its
// heap next grows. Where weft is linked against glibc, each takes a stack and 64 MiB for
// malloc, and only the environment that a process starts with can prevent the latter.
func init() {
	const arenas, one = "MALLOC_ARENA_MAX", "01" // spelt so as to be known again
	const perThread = 256 << 20
	var space syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur == ^uint64(0) || os.Args[0] == witnessName {
		return
	}
	runtime.GOMAXPROCS(int(min(uint64(runtime.GOMAXPROCS(0)), 1+space.Cur/perThread)))
	if value, set := os.LookupEnv(arenas); value == one {
		os.Unsetenv(arenas) // the traced program is not to inherit it
	} else if self, err := os.Executable(); !set && err == nil {
		_ = syscall.Exec(self, os.Args, append(os.Environ(), arenas+"="+one)) // or go on as it is
	}
}
