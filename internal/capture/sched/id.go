package sched

// Invariants of NewID:
//
//  1. counters[p] is touched only while pinned to P number p, so it needs no
//     atomic operation, and no cache line moves between CPUs.
//  2. The low bits of an ID say which counter made it, so IDs never collide.
//     Ps beyond the array share the last number, and count atomically.

import "sync/atomic"

const counterBits = 10

var (
	// One counter for all would be slower as soon as two CPUs use it: see BenchmarkNewID.
	counters [1<<counterBits - 1]struct {
		n uint64
		_ [120]byte
	}
	sharedCounter atomic.Uint64
)

// NewID returns a number that is not zero, and that no other call in this process returns.
func NewID() uint64 {
	id := NewIDOn(Pin())
	Unpin()
	return id
}

// NewIDOn is NewID for a caller that is pinned to P number p. The race detector cannot see that pinning orders accesses.
//
//go:norace
func NewIDOn(p int) uint64 {
	if uint(p) >= uint(len(counters)) {
		return sharedCounter.Add(1)<<counterBits | uint64(len(counters))
	}
	counters[p].n++
	return counters[p].n<<counterBits | uint64(p)
}
