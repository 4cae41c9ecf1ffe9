package adapter

import (
	"iter"
)

// Table is a map for what decoders look up, add or remove at nearly every record. Few
// keys are live at once, so most have a slot to themselves, which costs a tenth of what a
// map does. The zero value is empty.
type Table[V any] struct {
	crowded map[uint64]V // those whose slot was taken
	slots   [1 << slotBits]slot[V]
}

const slotBits = 6

type slot[V any] struct {
	key   uint64
	used  bool
	value V
}

func (t *Table[V]) slot(key uint64) *slot[V] {
	return &t.slots[key*0x9e3779b97f4a7c15>>(64-slotBits)]
}

// Get returns the value of key, or the zero value.
func (t *Table[V]) Get(key uint64) (value V) {
	if s := t.slot(key); s.key == key && s.used {
		return s.value
	}
	if len(t.crowded) > 0 {
		value = t.crowded[key]
	}
	return value
}

// Set gives key a value.
func (t *Table[V]) Set(key uint64, value V) {
	switch s := t.slot(key); {
	case !s.used:
		if *s = (slot[V]{key, true, value}); len(t.crowded) > 0 {
			delete(t.crowded, key)
		}
	case s.key == key:
		s.value = value
	case t.crowded == nil:
		t.crowded = map[uint64]V{key: value}
	default:
		t.crowded[key] = value
	}
}

// Delete removes key, if it is there.
func (t *Table[V]) Delete(key uint64) {
	if s := t.slot(key); s.key == key && s.used {
		*s = slot[V]{}
	} else {
		delete(t.crowded, key)
	}
}

// Keys yields the keys, in no order.
func (t *Table[V]) Keys() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := range t.slots {
			if s := &t.slots[i]; s.used && !yield(s.key) {
				return
			}
		}
		for key := range t.crowded {
			if !yield(key) {
				return
			}
		}
	}
}
