// Package hashset is the table behind interned payloads, points and streams.
//
// A trace can have millions of names, and a job thousands of frameworks. So an
// entry is its own key and takes no allocation here, and an empty set takes no
// memory. A general concurrent map costs twice as much for each entry, and
// kilobytes before the first.
package hashset

// Invariants of a Set:
//
//  1. A slot is written once, and its entry last. A reader that sees the entry
//     therefore sees the rest, and needs no lock.
//  2. Some slots are always empty, so every search ends.
//  3. A larger array is published only when it has every entry. The old one is
//     not written again, so a reader that still holds it finds all that was
//     added before its search began.

import "sync/atomic"

// Set holds pointers, which are never removed. The zero Set is empty. Find may be
// called at any time; the caller must hold one lock for Add and All.
type Set[T any] struct {
	slots atomic.Pointer[[]slot[T]] // a power of two of them, searched one after another
	count uint32
}

type slot[T any] struct {
	entry atomic.Pointer[T]
	hash  uint32
	index uint32 // how many entries were added before this one
}

const firstSlots = 8

// Find returns an entry with the given hash that matches, or nil. Only the low
// 32 bits of a hash count.
func (s *Set[T]) Find(hash uint64, matches func(*T) bool) *T {
	slots := s.current()
	for i := int(hash); len(slots) > 0; i++ {
		slot := &slots[i&(len(slots)-1)]
		entry := slot.entry.Load()
		if entry == nil || slot.hash == uint32(hash) && matches(entry) {
			return entry
		}
	}
	return nil
}

// Add adds an entry that Find has not found.
func (s *Set[T]) Add(hash uint64, entry *T) {
	if room := len(s.current()) / 4 * 3; int(s.count) == room {
		s.grow()
	}
	insert(s.current(), entry, uint32(hash), s.count)
	s.count++
}

// All returns the entries, in the order in which they were added.
func (s *Set[T]) All() []*T {
	entries := make([]*T, s.count)
	slots := s.current()
	for i := range slots {
		if entry := slots[i].entry.Load(); entry != nil {
			entries[slots[i].index] = entry
		}
	}
	return entries
}

func (s *Set[T]) current() []slot[T] {
	if slots := s.slots.Load(); slots != nil {
		return *slots
	}
	return nil
}

func (s *Set[T]) grow() {
	old := s.current()
	larger := make([]slot[T], max(firstSlots, 2*len(old)))
	for i := range old {
		if entry := old[i].entry.Load(); entry != nil {
			insert(larger, entry, old[i].hash, old[i].index)
		}
	}
	s.slots.Store(&larger)
}

func insert[T any](slots []slot[T], entry *T, hash, index uint32) {
	for i := int(hash); ; i++ {
		if slot := &slots[i&(len(slots)-1)]; slot.entry.Load() == nil {
			slot.hash, slot.index = hash, index
			slot.entry.Store(entry)
			return
		}
	}
}
