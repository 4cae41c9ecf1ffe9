// Package recent remembers the last entries of an endless series, for readers that add
// one for every span and seldom look one up.
package recent

// Size is how many entries a table remembers.
const Size = 1 << 16

// Table makes adding cheap: entries go into a ring, and are indexed only when one is looked up. An
// entry is known by an ID within some scope S. The zero value is empty. It is not safe for concurrent use.
type Table[S comparable, V any] struct {
	ring []entry[S, V] // entry number n is at n % Size
	// numbers has the latest number of each key, among the entries before indexed.
	numbers        map[key[S]]uint64
	added, indexed uint64
	lastID         uint64
}

type key[S comparable] struct {
	id    uint64
	scope S
}

type entry[S comparable, V any] struct {
	key[S]
	value V
}

// Add remembers a value, and forgets the oldest if there are too many.
func (t *Table[S, V]) Add(scope S, id uint64, value V) {
	if id == t.lastID && t.replaceLast(scope, value) { // as for a retained event in a loop
		return
	}
	if len(t.ring) < Size {
		t.extend()
	} else if oldest := t.added - Size; oldest < t.indexed {
		t.unindex(oldest)
	}
	slot := &t.ring[t.added%Size]
	slot.id, slot.scope, slot.value = id, scope, value
	t.lastID = id
	t.added++
}

// replaceLast reports whether the last entry is of that scope, and so has taken the value.
func (t *Table[S, V]) replaceLast(scope S, value V) bool {
	if t.added == 0 {
		return false
	}
	last := &t.ring[(t.added-1)%Size]
	if last.scope != scope {
		return false
	}
	last.value = value
	return true
}

// extend adds a slot to the ring. Its room doubles: append would leave four times as much garbage.
func (t *Table[S, V]) extend() {
	count := len(t.ring)
	if count == cap(t.ring) {
		t.ring = append(make([]entry[S, V], 0, max(1, 2*count)), t.ring...)
	}
	t.ring = t.ring[:count+1]
}

func (t *Table[S, V]) unindex(n uint64) {
	if of := t.ring[n%Size].key; t.numbers[of] == n {
		delete(t.numbers, of)
	}
}

// Find returns the value that was last added with an ID in a scope.
func (t *Table[S, V]) Find(scope S, id uint64) (value V, isKnown bool) {
	if t.numbers == nil {
		t.numbers = make(map[key[S]]uint64)
	}
	oldest := t.added - uint64(len(t.ring))
	for n := max(t.indexed, oldest); n < t.added; n++ {
		t.numbers[t.ring[n%Size].key] = n
	}
	t.indexed = t.added
	n, isKnown := t.numbers[key[S]{id, scope}]
	if !isKnown {
		return value, false
	}
	return t.ring[n%Size].value, true
}

// Clear forgets everything.
func (t *Table[S, V]) Clear() { *t = Table[S, V]{ring: t.ring[:0]} }
