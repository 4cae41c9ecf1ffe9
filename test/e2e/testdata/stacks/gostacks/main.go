// Command gostacks spends time in a goroutine, deep in one, in C, and in Go that C has called.
package main

// #cgo CFLAGS: -O2
// #cgo framepointers CFLAGS: -fno-omit-frame-pointer
// void in_c(void);
// void calls_back(void);
import "C"

import "sync"

//go:noinline
func spin() (sum int) {
	for i := range 300_000_000 {
		sum ^= i
	}
	return sum
}

func inlined() { spin() }

//go:noinline
func worker() { inlined() }

// descend has frames that add up to more than a sample copies.
//
//go:noinline
func descend(depth int) {
	var frame [4000]byte
	if depth > 1 {
		descend(depth - 1)
	} else {
		spin()
	}
	keep(&frame)
}

//go:noinline
func keep(*[4000]byte) {}

//export calledBack
func calledBack() { spin() }

func main() {
	var group sync.WaitGroup
	group.Go(worker)
	group.Wait()
	descend(20)
	C.in_c()
	C.calls_back()
}
