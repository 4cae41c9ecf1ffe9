// Package hashset has the tables behind interned payloads and points.
//
// A trace can have millions of names, and a job thousands of frameworks. So an
// entry is its own key and takes no allocation here, and an empty table takes no
// memory. BenchmarkFind and BenchmarkAdd set it beside general concurrent maps.
package hashset

// Invariants of a Set:
//
//  1. A slot is written once, after its entry is in the list. A reader that sees
//     the slot therefore finds the entry, and needs no lock.
//  2. Some slots are always empty, so every search ends.
//  3. A larger array is published only when it has every entry. The old one is
//     not written again, so a reader that still holds it finds all that was
//     added before its search began.

import "sync/atomic"

// Set holds pointers, which are never removed. The zero Set is empty. Find may be
// called at any time; the caller must hold one lock for the other methods.
type Set[T any] struct {
	// There is a power of two of slots, searched one after another. The low bits of a hash pick the first,
	// and a slot has the other bits, with 1 + the index of its entry in their place. Slots are read at
	// random, and at four bytes each they stay in the CPU's cache four times as long as whole entries would.
	slots   atomic.Pointer[[]uint32]
	entries List[T]
	hashes  *[]uint32 // of the entries, for growing. A slice would keep payload.Table from being comparable
}

const firstSlots = 8

// Find returns an entry with the given hash that matches, or nil. Only the low
// 32 bits of a hash count.
func (s *Set[T]) Find(hash uint64, matches func(*T) bool) *T {
	slots := s.current()
	if len(slots) == 0 {
		return nil
	}
	low := uint32(len(slots) - 1)
	for i := uint32(hash); ; i++ {
		slot := atomic.LoadUint32(&slots[i&low])
		if slot == 0 {
			return nil
		}
		if slot&^low != uint32(hash)&^low {
			continue
		}
		if entry := s.entries.At(slot&low - 1); matches(entry) {
			return entry
		}
	}
}

// Add adds an entry that Find has not found.
func (s *Set[T]) Add(hash uint64, entry *T) {
	index := int(s.entries.Len())
	if index == roomIn(s.current()) {
		s.grow()
	}
	s.entries.Append(entry)
	(*s.hashes)[index] = uint32(hash)
	slot, value := freeSlot(s.current(), uint32(hash), index)
	atomic.StoreUint32(slot, value)
}

// All returns the entries, in the order in which they were added.
func (s *Set[T]) All() []*T { return s.entries.All() }

func (s *Set[T]) current() []uint32 {
	if slots := s.slots.Load(); slots != nil {
		return *slots
	}
	return nil
}

// roomIn returns how many entries some slots may take.
func roomIn(slots []uint32) int { return len(slots) / 4 * 3 }

// grow needs the set to be full.
func (s *Set[T]) grow() {
	larger := make([]uint32, max(firstSlots, 2*len(s.current())))
	hashes := make([]uint32, roomIn(larger))
	if s.hashes != nil {
		copy(hashes, *s.hashes)
	}
	for index, hash := range hashes[:s.entries.Len()] {
		slot, value := freeSlot(larger, hash, index)
		*slot = value
	}
	s.hashes = &hashes
	s.slots.Store(&larger)
}

// freeSlot returns the slot for a new entry, and what to write there.
func freeSlot(slots []uint32, hash uint32, index int) (slot *uint32, value uint32) {
	low, i := uint32(len(slots)-1), hash
	for slots[i&low] != 0 {
		i++
	}
	return &slots[i&low], hash&^low | uint32(index+1)
}
