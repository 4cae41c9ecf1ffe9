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
	counters [1<<counterBits - 1]struct {
		n uint64
		_ [120]byte
	}
	sharedCounter atomic.Uint64
)

// NewID returns a number that is not zero, and that no other call in this
// process returns. The race detector cannot see that pinning orders accesses.
//
//go:norace
func NewID() uint64 {
	p := Pin()
	if p >= len(counters) {
		Unpin()
		return sharedCounter.Add(1)<<counterBits | uint64(len(counters))
	}
	counters[p].n++
	id := counters[p].n<<counterBits | uint64(p)
	Unpin()
	return id
}
