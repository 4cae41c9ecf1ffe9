// Package ring holds the buffers that probes write and the recorder drains.
//
// Invariants, shared with internal/capture/probe/runtime/ring.c:
//
//  1. A ring has one producer at a time and one consumer. Head and tail count
//     words and never wrap; only the producer writes head, only the consumer tail.
//  2. The producer advances head only past whole records, with a release store.
//     So whenever the producer dies, what lies before head is whole.
//  3. A record never straddles the end. A Wrap header skips what is left.
//  4. The memory belongs to a program that may have bugs. The consumer keeps its
//     own tail, reads each size once, and checks it before use.
//  5. An overwritten head or tail never leaves the producer waiting. It takes a tail
//     that cannot be true for a full ring, and when the ring is full it publishes head
//     again and vouches for it. The consumer publishes tail at every pass, and jumps
//     to a head that is out of its reach only if that is vouched for.
package ring

import (
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// header is the start of a ring's memory. Each side writes its own cache lines.
type header struct {
	head    atomic.Uint64
	lost    atomic.Uint64 // records that the producer has dropped, times oneLoss
	canary  atomic.Uint64 // shows that its neighbours have been overwritten
	vouched atomic.Uint64 // head xor canary, when the ring was last full
	_       [96]byte

	tail      atomic.Uint64
	heartbeat atomic.Uint64 // kept up only in the ring of a process's definitions
	_         [112]byte
}

// HeaderSize is the number of bytes before the records.
const HeaderSize = int(unsafe.Sizeof(header{}))

// These are values that no stray write is likely to leave.
const (
	// Closed is the heartbeat of a recorder that will not drain again.
	Closed uint64 = 0xc105edc105edc105
	// Blocked is that of one whose output is stuck, and which is not to be waited for. Only
	// a recorder inside a Go program gives it.
	Blocked uint64 = 0xb10ccedb10ccedb1

	canary uint64 = 0x57ef7ca9a271b12d
)

// Losses are counted in steps of a large odd number, so that whatever else is written
// over the count comes out as far too many.
const (
	oneLoss        uint64 = 0x9e3779b97f4a7c15
	oneLossInverse uint64 = 0xf1de83e19937733d
)

// Stamp readies zeroed memory for [Open].
func Stamp(bytes []byte) { headerOf(bytes).canary.Store(canary) }

func headerOf(bytes []byte) *header { return (*header)(unsafe.Pointer(&bytes[0])) }

func checkSize(bytes int) error {
	if size := bytes - HeaderSize; size < 64 || bits.OnesCount(uint(size)) != 1 {
		return fmt.Errorf("a buffer cannot be %d bytes long", bytes)
	}
	return nil
}

func wordsOf(bytes []byte) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(&bytes[HeaderSize])), (len(bytes)-HeaderSize)/8)
}
