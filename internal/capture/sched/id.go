package sched

// Invariants of NewID:
//
//  1. counters[p] is touched only while pinned to P number p, so it needs no
//     atomic operation, and no cache line moves between CPUs.
//  2. Some bits of an ID say which counter made it, so IDs never collide.
//     Ps beyond the array share the last number, and count atomically.

import "sync/atomic"

// From its lowest bit, an ID has runBits of its count, the number of its counter, and the rest of its count.
// So a P's IDs come in consecutive runs, and a trace stores each in one byte. That halves the time of encoding a span.
const (
	runBits     = 10
	counterBits = 10
)

// reservedIDs are never made, so a program that numbers a few spans of its own from 1 does not collide with weft.
const reservedIDs = 1 << (runBits + counterBits)

func makeID(count uint64, counter int) uint64 {
	inRun := count % (1 << runBits)
	return reservedIDs + ((count-inRun)<<counterBits | uint64(counter)<<runBits | inRun)
}

// CounterOf returns the number of the counter that made an ID. That is its P's, unless there are over a thousand.
func CounterOf(id uint64) uint64 { return id >> runBits % (1 << counterBits) }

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
		return makeID(sharedCounter.Add(1), len(counters))
	}
	counters[p].n++
	return makeID(counters[p].n, p)
}
