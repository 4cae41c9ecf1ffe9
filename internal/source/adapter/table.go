package adapter

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// Table is a map for what decoders look up, add or remove at nearly every record. It costs
// a fraction of what Go's does, since its hash is one multiplication. The zero value is empty.
//
// A key is in the first slot that was free from its home on. At least half of the slots are
// free, and there is never a free one between a key and its home.
type Table[V any] struct {
	slots []slot[V] // a power of two of them, or none
	count int
}

type slot[V any] struct {
	key   uint64
	used  bool
	value V
}

const minSlots = 32

// seed keeps a file from choosing keys that collide.
var seed = rand.Uint64()

func hash(key uint64) uint64 {
	hi, lo := bits.Mul64(key^seed, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// search returns the index of the slot that holds key, or that would. There must be slots.
func (t *Table[V]) search(key uint64) uint64 {
	mask := uint64(len(t.slots) - 1)
	i := hash(key) & mask
	for t.slots[i].used && t.slots[i].key != key {
		i = (i + 1) & mask
	}
	return i
}

// Get returns the value of key, or the zero value.
func (t *Table[V]) Get(key uint64) (value V) {
	if t.count == 0 {
		return value
	}
	return t.slots[t.search(key)].value
}

// Set gives key a value.
func (t *Table[V]) Set(key uint64, value V) {
	if 2*t.count >= len(t.slots) {
		t.grow()
	}
	s := &t.slots[t.search(key)]
	if !s.used {
		s.key, s.used = key, true
		t.count++
	}
	s.value = value
}

func (t *Table[V]) grow() {
	old := t.slots
	t.slots = make([]slot[V], max(minSlots, 2*len(old)))
	for _, s := range old {
		if s.used {
			t.slots[t.search(s.key)] = s
		}
	}
}

// Delete removes key, if it is there.
func (t *Table[V]) Delete(key uint64) {
	if t.count == 0 {
		return
	}
	hole := t.search(key)
	if !t.slots[hole].used {
		return
	}
	t.count--
	mask := uint64(len(t.slots) - 1)
	for i := (hole + 1) & mask; t.slots[i].used; i = (i + 1) & mask {
		fromHome := (i - hash(t.slots[i].key)) & mask
		fromHole := (i - hole) & mask
		if fromHome >= fromHole { // a search for it would stop at the hole
			t.slots[hole] = t.slots[i]
			hole = i
		}
	}
	t.slots[hole] = slot[V]{}
}

// Keys yields the keys, in no order. The loop must not change the table.
func (t *Table[V]) Keys() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := range t.slots {
			if s := &t.slots[i]; s.used && !yield(s.key) {
				return
			}
		}
	}
}
