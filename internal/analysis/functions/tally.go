package functions

import "time"

// weight is some samples.
type weight struct {
	time    time.Duration
	samples uint64
}

func (w *weight) add(more weight) {
	w.time += more.time
	w.samples += more.samples
}

// table is a map that keeps the order of its keys, so that results do not vary. The zero value is empty.
type table[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

// at returns the value of a key, which begins as the zero value.
func (t *table[K, V]) at(key K) *V {
	if known := t.values[key]; known != nil {
		return known
	}
	if t.values == nil {
		t.values = make(map[K]*V)
	}
	value := new(V)
	t.values[key] = value
	t.keys = append(t.keys, key)
	return value
}

// hasRoomFor reports whether it would have no more than so many keys with this one.
func (t *table[K, V]) hasRoomFor(key K, most int) bool {
	return len(t.keys) < most || t.values[key] != nil
}

func (t *table[K, V]) all(yield func(K, *V) bool) {
	for _, key := range t.keys {
		if !yield(key, t.values[key]) {
			return
		}
	}
}

// spot is where a sample was. The zero value stands for those that there was no room for.
type spot struct {
	path *path
	// own is as in [stack.own]. It is nil for a sample that waited.
	own *line
}

// mostSpots is for one tally.
const mostSpots = 1 << 12

// tally is the samples of some stretch of code.
type tally struct{ table[spot, weight] }

func (t *tally) add(at spot, w weight) {
	if !t.hasRoomFor(at, mostSpots) {
		at = spot{}
	}
	t.at(at).add(w)
}

func (t *tally) addAll(other *tally) {
	for at, w := range other.all {
		t.add(at, *w)
	}
}
