// Command gosteps is followed one instruction at a time between two traps. Nothing there checks
// the stack's size, so the scheduler cannot interrupt it.
package main

import (
	"runtime"
	_ "unsafe"
)

func init() { runtime.LockOSThread() }

// nanotime calls the vdso on the system's stack.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:noinline
//go:nosplit
func leaf(n int64) int64 { return 3 * n }

//go:noinline
//go:nosplit
func middle(n int64) int64 { return leaf(n) + leaf(nanotime()) }

//go:noinline
//go:nosplit
func outer() int64 {
	runtime.Breakpoint()
	n := middle(1)
	runtime.Breakpoint()
	return n
}

func main() { outer() }
