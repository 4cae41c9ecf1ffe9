package hashset

// Invariants of a List:
//
//  1. An element is written once, atomically, and is nil until then.
//  2. A larger array is published only when it has every entry, and the old one is not written again.

import "sync/atomic"

// List holds pointers in the order in which they were added, and never removes one. The zero
// List is empty. At may be called at any time; the caller must hold one lock for the other methods.
type List[T any] struct {
	array atomic.Pointer[[]atomic.Pointer[T]]
	count uint32
}

const firstElements = 4

// At returns the entry that has the given index, or nil.
func (l *List[T]) At(index uint32) *T {
	if array := l.array.Load(); array != nil && uint(index) < uint(len(*array)) {
		return (*array)[index].Load()
	}
	return nil
}

// Len returns the number of entries, which is the index of the next.
func (l *List[T]) Len() uint32 { return l.count }

// Append adds an entry.
func (l *List[T]) Append(entry *T) {
	if array := l.array.Load(); array == nil || int(l.count) == len(*array) {
		l.grow()
	}
	(*l.array.Load())[l.count].Store(entry)
	l.count++
}

func (l *List[T]) grow() {
	larger := make([]atomic.Pointer[T], max(firstElements, 2*l.count))
	if old := l.array.Load(); old != nil {
		copy(larger, *old)
	}
	l.array.Store(&larger)
}

// All returns the entries in order.
func (l *List[T]) All() []*T {
	entries := make([]*T, l.count)
	for i := range l.count {
		entries[i] = l.At(i)
	}
	return entries
}
