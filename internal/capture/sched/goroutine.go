// Package sched asks Go's scheduler what a tracer needs to know and the
// standard library does not tell: which goroutine runs, and on which P.
package sched

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// searched is how many bytes of the runtime's g struct may hold the ID. The
// struct has been larger than this in every Go release.
const searched = 256

// idOffset is where the g struct holds the ID, or 0 while that is unknown.
var idOffset atomic.Uintptr

// Goroutine returns the ID of the calling goroutine, as in a stack trace.
func Goroutine() uint64 {
	if offset := idOffset.Load(); offset != 0 {
		return loadFromG(offset)
	}
	findIDOffset()
	return idFromStackTrace()
}

// CanStamp reports whether the ID is known to be in the g struct, as [Stamp] needs. Once true, it stays so.
func CanStamp() bool {
	if idOffset.Load() == 0 {
		findIDOffset()
	}
	return idOffset.Load() != 0
}

// idFromStackTrace is portable, and takes microseconds: see BenchmarkGoroutine.
func idFromStackTrace() uint64 {
	var buf [64]byte
	text := bytes.TrimPrefix(buf[:runtime.Stack(buf[:], false)], []byte("goroutine "))
	digits, _, _ := bytes.Cut(text, []byte(" "))
	id, _ := strconv.ParseUint(string(digits), 10, 64)
	return id
}

// findIDOffset sets idOffset if exactly one word of the g struct holds the ID
// in each of several goroutines. No layout is assumed, so a new Go release can
// make this slow but not wrong.
var findIDOffset = sync.OnceFunc(func() {
	var candidates []uintptr
	for offset := uintptr(8); offset < searched; offset += 8 {
		candidates = append(candidates, offset)
	}
	for range 3 {
		var witness sync.WaitGroup
		witness.Go(func() {
			id := idFromStackTrace()
			candidates = slices.DeleteFunc(candidates, func(offset uintptr) bool { return loadFromG(offset) != id })
		})
		witness.Wait()
	}
	if len(candidates) == 1 {
		idOffset.Store(candidates[0])
	}
})
