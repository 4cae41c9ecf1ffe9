// Package recent remembers the last entries of an endless series, for readers that add
// one for every span and seldom look one up.
package recent

// Size is how many entries a table remembers.
const Size = 1 << 16

// Table makes adding cheap: entries go into a ring, and are indexed only when one is
// looked up. The zero value is empty. It is not safe for concurrent use.
type Table[K comparable, V any] struct {
	ring []entry[K, V] // entry number n is at n % Size
	// numbers has the latest number of each key, among the entries before indexed.
	numbers        map[K]uint64
	added, indexed uint64
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// Add remembers a value, and forgets the oldest if there are too many.
func (t *Table[K, V]) Add(key K, value V) {
	if last := (t.added - 1) % Size; t.added > 0 && t.ring[last].key == key { // as for a retained event in a loop
		t.ring[last].value = value
		return
	}
	if len(t.ring) < Size {
		t.ring = append(t.ring, entry[K, V]{key, value})
		t.added++
		return
	}
	slot, oldest := &t.ring[t.added%Size], t.added-Size
	if oldest < t.indexed && t.numbers[slot.key] == oldest {
		delete(t.numbers, slot.key)
	}
	slot.key, slot.value = key, value
	t.added++
}

// Find returns the value that was last added with a key.
func (t *Table[K, V]) Find(key K) (value V, isKnown bool) {
	if t.numbers == nil {
		t.numbers = make(map[K]uint64)
	}
	oldest := t.added - uint64(len(t.ring))
	for n := max(t.indexed, oldest); n < t.added; n++ {
		t.numbers[t.ring[n%Size].key] = n
	}
	t.indexed = t.added
	n, isKnown := t.numbers[key]
	if !isKnown {
		return value, false
	}
	return t.ring[n%Size].value, true
}

// Clear forgets everything.
func (t *Table[K, V]) Clear() { *t = Table[K, V]{ring: t.ring[:0]} }
