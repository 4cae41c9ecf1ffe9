package tracefile

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/weft/weft/internal/record"
)

// merger interleaves the tracks of one generation after another by time.
type merger struct {
	now       int64
	malformed bool
	sequences map[uint32]map[uint32]uint32 // the block expected next, by process and track
	spare     []*decoder
}

// cursor walks the blocks of one track.
type cursor struct {
	process, track uint32
	time           int64          // of record, or of the first block while that is nil
	record         *record.Record // what the cursor yields next
	endsInGap      bool
	blocks         []*Block // not yet begun
	decoder        *decoder // nil between blocks, so that waiting tracks cost little
}

// run takes the blocks of a generation. If that is not whole, any track may lack
// its last blocks, so each gets a gap where its records run out.
func (m *merger) run(blocks []Block, v Visitor, whole bool) {
	var queue cursorHeap
	byTrack := make(map[[2]uint32]*cursor)
	cursorOf := func(process, track uint32) *cursor {
		c := byTrack[[2]uint32{process, track}]
		if c == nil {
			c = &cursor{process: process, track: track, time: m.now, endsInGap: !whole && track != 0}
			byTrack[[2]uint32{process, track}] = c
			queue = append(queue, c)
		}
		return c
	}
	if !whole {
		for _, process := range slices.Sorted(maps.Keys(m.sequences)) {
			for _, track := range slices.Sorted(maps.Keys(m.sequences[process])) {
				cursorOf(process, track)
			}
		}
	}
	for i := range blocks {
		switch b := &blocks[i]; b.Type {
		case Definitions:
			d := m.open(b)
			for d.next() {
				v.Define(b.Process, &d.record)
			}
			m.close(d)
		case Records:
			c := cursorOf(b.Process, b.Track)
			c.blocks = append(c.blocks, b)
		}
	}
	heap.Init(&queue)
	for len(queue) > 0 {
		c := queue[0]
		if c.record != nil {
			m.visit(c, v)
		}
		more := c.decoder != nil && c.decoder.next() // the usual case, without a call of advance
		if more {
			c.record, c.time = &c.decoder.record, c.decoder.record.Time
		}
		switch {
		case !more && !m.advance(c):
			heap.Pop(&queue)
		case len(queue) > 1:
			queue.sink()
		}
	}
}

func (m *merger) visit(c *cursor, v Visitor) {
	r := c.record
	m.now = max(m.now, r.Time)
	stored := r.Time // the decoder adds the next delta to it
	r.Time = m.now
	v.Record(c.process, c.track, r)
	r.Time = stored
	switch r.Kind() {
	case record.TrackEnd:
		c.endsInGap = false
		delete(m.sequences[c.process], c.track)
	case record.ProcessEnd:
		delete(m.sequences, c.process)
	}
}

// advance moves c to its next record, or to the time of its next block.
func (m *merger) advance(c *cursor) bool {
	for {
		if d := c.decoder; d != nil {
			if d.next() {
				c.record, c.time = &d.record, d.record.Time
				return true
			}
			c.decoder = nil
			if m.close(d); d.bad() {
				return c.gap()
			}
		}
		if len(c.blocks) == 0 {
			gap := c.endsInGap
			c.endsInGap = false
			return gap && c.gap()
		}
		b := c.blocks[0]
		if m.sequences[c.process] == nil {
			m.sequences[c.process] = make(map[uint32]uint32)
		}
		expected := m.sequences[c.process]
		if expected[c.track] != b.Sequence {
			expected[c.track] = b.Sequence
			return c.gap()
		}
		if b.First > c.time {
			c.record, c.time = nil, b.First
			return true
		}
		expected[c.track]++
		c.blocks, c.decoder = c.blocks[1:], m.open(b)
	}
}

func (c *cursor) gap() bool {
	c.record = &record.Record{Header: record.NewHeader(record.Gap, 0, 0), Time: c.time}
	return true
}

func (m *merger) open(b *Block) *decoder {
	if len(m.spare) == 0 {
		m.spare = append(m.spare, new(decoder))
	}
	d := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	d.reset(b)
	return d
}

func (m *merger) close(d *decoder) {
	m.malformed = m.malformed || d.bad()
	m.spare = append(m.spare, d)
}

type cursorHeap []*cursor

func (h cursorHeap) Len() int      { return len(h) }
func (h cursorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(c any)   { *h = append(*h, c.(*cursor)) }

// Less breaks ties by track, with track 0, which ends the process, last.
func (h cursorHeap) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].track-1 < h[j].track-1
}

// sink is heap.Fix for the first cursor, without the calls through an interface.
func (h cursorHeap) sink() {
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h.Less(child+1, child) {
			child++
		}
		if !h.Less(child, i) {
			return
		}
		h.Swap(i, child)
	}
}

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
