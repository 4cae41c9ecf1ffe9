package traffic

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/spill"
)

// runLength is how many entries are sorted at once.
const runLength = 1 << 14

// entry is one rank's start or end of the exchange that its key and sequence name.
type entry struct {
	key, sequence  uint64
	time, took     time.Duration
	process, place int32
	bytes          uint32
	flags          uint8
}

// The flags of entries. Those of exchanges and their events mean the same.
const (
	isEnd = 1 << iota
	isAlone
	isOrdered
	isTogether
)

// runWriter writes entries in runs, each in the order of keys and then of sequences.
type runWriter struct {
	store   *spill.Store
	entries []entry
	written []*spill.Stream
}

func (w *runWriter) add(e entry) {
	w.entries = append(w.entries, e)
	if len(w.entries) == runLength {
		w.flush()
	}
}

func (w *runWriter) close() {
	if len(w.entries) > 0 {
		w.flush()
	}
	w.entries = nil
}

// flush sorts by chaining the entries of each key, since keys are few and their entries mostly in order.
func (w *runWriter) flush() {
	firsts := make(map[uint64]int32) // indexes from 1, as in next
	next := make([]int32, len(w.entries))
	for i := len(w.entries) - 1; i >= 0; i-- {
		next[i] = firsts[w.entries[i].key]
		firsts[w.entries[i].key] = int32(i + 1)
	}
	run := w.store.Create()
	var series []*entry
	var encoded []byte
	previous := new(entry)
	for _, key := range slices.Sorted(maps.Keys(firsts)) {
		series = series[:0]
		for i := firsts[key]; i != 0; i = next[i-1] {
			series = append(series, &w.entries[i-1])
		}
		slices.SortFunc(series, func(a, b *entry) int { return cmp.Compare(a.sequence, b.sequence) })
		for _, e := range series {
			encoded = e.append(encoded[:0], previous)
			run.Append(encoded)
			previous = e
		}
	}
	run.Close()
	w.written = append(w.written, run)
	w.entries = w.entries[:0]
}

func (e *entry) append(out []byte, previous *entry) []byte {
	out = append(out, e.flags)
	out = binary.AppendUvarint(out, e.key-previous.key)
	out = binary.AppendUvarint(out, e.sequence-previous.sequence)
	out = binary.AppendVarint(out, int64(e.time-previous.time))
	out = binary.AppendUvarint(out, uint64(e.process))
	if e.flags&isOrdered != 0 {
		out = binary.AppendUvarint(out, uint64(e.place))
	}
	if e.flags&isEnd != 0 {
		out = binary.AppendUvarint(out, uint64(e.took))
		out = binary.AppendUvarint(out, uint64(e.bytes))
	}
	return out
}

// cursor reads a run.
type cursor struct {
	entry
	from *spill.Reader
	file int32
}

// advance reports whether there was another entry.
func (c *cursor) advance() bool {
	r := c.from
	if !r.More() {
		return false
	}
	c.flags = r.Byte()
	c.key += r.Uvarint()
	c.sequence += r.Uvarint()
	c.time += time.Duration(r.Varint())
	c.process = int32(r.Uvarint())
	c.place = 0
	if c.flags&isOrdered != 0 {
		c.place = int32(r.Uvarint())
	}
	if c.flags&isEnd != 0 {
		c.took = time.Duration(r.Uvarint())
		c.bytes = uint32(r.Uvarint())
	}
	return true
}

func (c *cursor) isBefore(other *cursor) bool {
	return c.key < other.key || c.key == other.key && c.sequence < other.sequence
}

// merge gives visit the entries of all runs in order.
func merge(files []*File, visit func(*cursor)) {
	var runs int
	for _, f := range files {
		runs += len(f.runs.written)
	}
	var heap []*cursor
	for i, f := range files {
		for _, run := range f.runs.written {
			if c := (&cursor{from: run.Open(spill.BufferFor(runs)), file: int32(i)}); c.advance() {
				heap = append(heap, c)
			}
		}
	}
	for i := len(heap)/2 - 1; i >= 0; i-- {
		sink(heap, i)
	}
	for len(heap) > 0 {
		visit(heap[0])
		if !heap[0].advance() {
			heap[0] = heap[len(heap)-1]
			heap = heap[:len(heap)-1]
		}
		sink(heap, 0)
	}
}

// sink is that of container/heap, without the calls through an interface.
func sink(heap []*cursor, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].isBefore(heap[child]) {
			child++
		}
		if !heap[child].isBefore(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
