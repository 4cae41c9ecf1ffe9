package sorted

import (
	"slices"

	"github.com/weft/weft/internal/trace/spill"
)

// Limits say where items go once there are too many.
type Limits struct {
	Store *spill.Store
	// Items is how many a sorter or a queue keeps in memory.
	Items int
}

// fewItems is how many a sorter takes before it makes room for all that it may keep.
const fewItems = 256

// Sorter takes all its items first, and then gives them in order.
type Sorter[T any] struct {
	limits         Limits
	items          []Item[T]
	entries, spare []entry
	runs           []*spill.Stream
	merger         Merger[T]
}

// NewSorter returns an empty sorter.
func NewSorter[T any](limits Limits) *Sorter[T] { return &Sorter[T]{limits: limits} }

// Add takes an item.
func (s *Sorter[T]) Add(key Key, value *T) {
	if len(s.items) == s.limits.Items {
		s.writeRun()
	}
	if len(s.items) == fewItems && cap(s.items) < s.limits.Items { // at once, since append's small steps leave more garbage
		s.items = slices.Grow(s.items, s.limits.Items-fewItems)
		s.entries = slices.Grow(s.entries, s.limits.Items-fewItems)
	}
	s.entries = append(s.entries, entry{key, len(s.items)})
	s.items = append(s.items, Item[T]{key, *value})
}

func (s *Sorter[T]) sortEntries() {
	s.spare = slices.Grow(s.spare[:0], len(s.entries))[:len(s.entries)]
	sortEntries(s.entries, s.spare)
}

func (s *Sorter[T]) writeRun() {
	s.sortEntries()
	w := Writer[T]{Stream: s.limits.Store.Create()}
	for _, e := range s.entries {
		w.Add(&s.items[e.index])
	}
	w.Stream.Close()
	s.runs = append(s.runs, w.Stream)
	s.items = s.items[:0]
	s.entries = s.entries[:0]
}

// Sort ends the adding.
func (s *Sorter[T]) Sort() {
	if len(s.runs) == 0 {
		s.sortEntries()
		return
	}
	s.writeRun()
	s.items, s.entries, s.spare = nil, nil, nil
	for _, run := range s.runs {
		s.merger.Add(run.Open(runBuffer))
	}
}

// runBuffer holds a few dozen items, and a run has thousands.
const runBuffer = 1 << 10

// First returns the least item, which is valid until the next change, or nil if there is none.
func (s *Sorter[T]) First() *Item[T] {
	if len(s.entries) > 0 {
		return &s.items[s.entries[0].index]
	}
	return s.merger.First()
}

// Drop removes the first item.
func (s *Sorter[T]) Drop() {
	if len(s.entries) > 0 {
		s.entries = s.entries[1:]
		return
	}
	s.merger.Drop()
}
