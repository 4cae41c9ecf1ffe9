// Package sorted orders more items than fit in memory. It writes them to a [spill.Store] in sorted
// runs, and merges those. Items with equal keys come out in the order in which they went in.
//
// An item is stored as its bytes, so its value must hold no pointer.
package sorted

import (
	"math/bits"
	"unsafe"

	"github.com/weft/weft/internal/trace/spill"
)

// Key orders items, by Major first.
type Key struct {
	Major int64
	Minor uint64
}

// Less reports whether k comes before other.
func (k Key) Less(other Key) bool {
	return k.Major < other.Major || k.Major == other.Major && k.Minor < other.Minor
}

// Item is a value and its key.
type Item[T any] struct {
	Key
	Value T
}

const (
	mostWords   = 16
	longestItem = (1 + mostWords) * spill.MaxNumber
)

// words returns the item's memory. No item has more than mostWords.
func (i *Item[T]) words() []int64 {
	const wordSize = 8
	return unsafe.Slice((*int64)(unsafe.Pointer(i)), unsafe.Sizeof(*i)/wordSize)
}

// Writer writes a run. Of each item it stores which words differ from those of the last, and by how much.
type Writer[T any] struct {
	Stream  *spill.Stream
	last    Item[T]
	encoded [longestItem]byte
}

// Add takes an item whose key is not less than the last one.
func (w *Writer[T]) Add(item *Item[T]) {
	now, last := item.words(), w.last.words()
	var changed uint64
	for i, word := range now {
		if word != last[i] {
			changed |= 1 << i
		}
	}
	length := spill.PutNumber(w.encoded[:], changed)
	for ; changed != 0; changed &= changed - 1 {
		i := bits.TrailingZeros64(changed)
		change := now[i] - last[i]
		length += spill.PutNumber(w.encoded[length:], uint64(change<<1^change>>63))
		last[i] = now[i]
	}
	w.Stream.Append(w.encoded[:length])
}

// reader is at one item of a run.
type reader[T any] struct {
	item   Item[T]
	from   *spill.Reader
	number int
}

// next returns false at the end of the run, or where a failure of the store has cut it.
func (r *reader[T]) next() bool {
	if !r.from.More() {
		return false
	}
	words, encoded := r.item.words(), r.from.Peek(longestItem)
	changed, length := spill.Number(encoded)
	for changed &= 1<<len(words) - 1; changed != 0; changed &= changed - 1 {
		zigzag, n := spill.Number(encoded[length:])
		words[bits.TrailingZeros64(changed)] += int64(zigzag>>1) ^ -int64(zigzag&1)
		length += n
	}
	return r.from.Skip(length)
}

// Merger reads runs as one. The zero value has none.
type Merger[T any] struct {
	heap    heap
	readers []*reader[T] // by number; nil once read
}

// Add takes a run, which is numbered after those before it.
func (m *Merger[T]) Add(run *spill.Reader) {
	r := &reader[T]{from: run, number: len(m.readers)}
	m.readers = append(m.readers, nil)
	if r.next() {
		m.readers[r.number] = r
		m.heap.push(entry{r.item.Key, r.number})
	}
}

// First returns the least item, which is valid until the next change, or nil if there is none.
func (m *Merger[T]) First() *Item[T] {
	if len(m.heap) == 0 {
		return nil
	}
	return &m.readers[m.Run()].item
}

// Run returns the number of the run that the first item is in.
func (m *Merger[T]) Run() int { return m.heap[0].index }

// Drop removes the first item.
func (m *Merger[T]) Drop() {
	r := m.readers[m.Run()]
	if r.next() {
		m.heap.replaceFirst(entry{r.item.Key, r.number})
		return
	}
	m.readers[r.number] = nil
	m.heap.pop()
}
