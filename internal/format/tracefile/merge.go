package tracefile

import (
	"container/heap"
	"maps"
	"math"
	"slices"

	"github.com/weft/weft/internal/format/record"
)

// merger interleaves the tracks of one generation after another by time.
type merger struct {
	*workspace
	visitor Visitor
	skipper Skipper // nil if the visitor needs everything

	now          int64
	skippedUntil int64 // the last time of the blocks that were not decoded
	malformed    bool
	resumed      bool                         // the file holds only the end of a run
	sequences    map[uint32]map[uint32]uint32 // the block expected next, by process and track
	unbroken     map[uint64]struct{}          // the tracks that have not ended, nor been given a gap at their end
}

func (m *merger) start(v Visitor) {
	m.workspace = workspaces.Get().(*workspace)
	m.visitor = v
	m.skipper, _ = v.(Skipper)
	m.sequences = make(map[uint32]map[uint32]uint32)
	m.unbroken = make(map[uint64]struct{})
}

func (m *merger) release() {
	m.forgetBlocks()
	workspaces.Put(m.workspace)
	m.workspace = nil
}

// needs reports whether the visitor has use for the body of b.
func (m *merger) needs(b Block) bool {
	isOfThreads := b.Type == Definitions || b.Type == Records && b.Track != 0
	return m.skipper == nil || !isOfThreads || !m.skipper.Skips(b.Process, b.Track)
}

// add takes a block of the generation that is being gathered.
func (m *merger) add(b Block) {
	if m.needs(b) {
		m.keep(b)
	} else {
		m.skip(&b)
	}
}

func (m *merger) skip(b *Block) {
	if b.Type == Records {
		m.skippedUntil = max(m.skippedUntil, b.Last)
	}
}

func trackKey(process, track uint32) uint64 { return uint64(process)<<32 | uint64(track) }

// cursor walks the blocks of one track.
type cursor struct {
	process, track uint32
	time           int64           // of the first of records or, if there are none, of blocks
	records        []record.Record // what the cursor yields next
	endsInGap      bool
	blocks         []*Block // not yet begun
	decoder        *decoder // nil between blocks, so that waiting tracks cost little
}

// run plays the generation that has been gathered. If that is not whole, any track may lack
// its last blocks, so each gets a gap where its records run out.
func (m *merger) run(whole bool) {
	if !whole {
		m.dropRepeatedBlocks()
	}
	for i := range m.blocks {
		if b := &m.blocks[i]; b.Type == Definitions && m.needs(*b) {
			m.define(b)
		}
	}
	queue := m.cursors(whole)
	heap.Init(&queue)
	for len(queue) > 0 {
		c := queue[0]
		if len(c.records) > 0 {
			m.visit(c, queue.turn())
		}
		if len(c.records) > 0 || m.advance(c) {
			queue.sink()
		} else {
			heap.Pop(&queue)
		}
	}
	if !whole {
		m.unbroken = make(map[uint64]struct{})
	}
	m.forgetBlocks()
}

// dropRepeatedBlocks is for a file whose copying was interrupted.
func (m *merger) dropRepeatedBlocks() {
	seen := make(map[[3]uint32]bool)
	m.blocks = slices.DeleteFunc(m.blocks, func(b Block) bool {
		if b.Type != Records {
			return false
		}
		key := [3]uint32{b.Process, b.Track, b.Sequence}
		again := seen[key]
		seen[key] = true
		return again
	})
}

func (m *merger) define(b *Block) {
	d := m.open(b)
	for run := d.next(); len(run) > 0; run = d.next() {
		for i := range run {
			m.visitor.Define(b.Process, &run[i])
		}
	}
	m.close(d)
}

// cursors returns one for each track that has blocks in the generation, or may have lost some.
func (m *merger) cursors(whole bool) (all cursorHeap) {
	byTrack := make(map[uint64]*cursor)
	cursorOf := func(process, track uint32) *cursor {
		c := byTrack[trackKey(process, track)]
		if c == nil {
			c = &cursor{process: process, track: track, time: m.now, endsInGap: !whole && track != 0}
			byTrack[trackKey(process, track)] = c
			all = append(all, c)
		}
		return c
	}
	if !whole {
		for _, key := range slices.Sorted(maps.Keys(m.unbroken)) {
			cursorOf(uint32(key>>32), uint32(key))
		}
	}
	for i := range m.blocks {
		if b := &m.blocks[i]; b.Type == Records {
			c := cursorOf(b.Process, b.Track)
			c.blocks = append(c.blocks, b)
		}
	}
	return all
}

// visit gives the visitor the first of a cursor's records, and those after it up to a time.
func (m *merger) visit(c *cursor, until int64) {
	run := c.records
	n := len(run)
	if run[n-1].Time > until {
		for n = 1; n < len(run) && run[n].Time <= until; {
			n++
		}
	}
	run, c.records = run[:n], run[n:]
	if len(c.records) > 0 {
		c.time = c.records[0].Time
	}
	for i := 0; i < n && run[i].Time < m.now; i++ {
		run[i].Time = m.now
	}
	m.now = run[n-1].Time
	m.visitor.Records(c.process, c.track, run)
	switch run[n-1].Kind() {
	case record.TrackEnd:
		c.endsInGap = false
		delete(m.sequences[c.process], c.track)
		delete(m.unbroken, trackKey(c.process, c.track))
	case record.ProcessEnd:
		for track := range m.sequences[c.process] {
			delete(m.unbroken, trackKey(c.process, track))
		}
		delete(m.sequences, c.process)
	}
}

// advance moves c to its next record, or to the time of its next block.
func (m *merger) advance(c *cursor) bool {
	for {
		if d := c.decoder; d != nil {
			c.records = d.next()
			if len(c.records) > 0 {
				c.time = c.records[0].Time
				return true
			}
			c.decoder = nil
			m.close(d)
			if d.bad {
				return c.mark(record.Gap)
			}
		}
		if !m.needs(Block{Type: Records, Process: c.process, Track: c.track}) {
			for _, b := range c.blocks {
				m.skip(b)
			}
			return false
		}
		if len(c.blocks) == 0 {
			gap := c.endsInGap
			c.endsInGap = false
			return gap && c.mark(record.Gap, 1)
		}
		b := c.blocks[0]
		if m.sequences[c.process] == nil {
			m.sequences[c.process] = make(map[uint32]uint32)
		}
		expected := m.sequences[c.process]
		if next, seen := expected[c.track]; next != b.Sequence {
			expected[c.track] = b.Sequence
			if m.resumed && !seen {
				return c.mark(record.Resume)
			}
			return c.mark(record.Gap)
		}
		if b.First > c.time {
			c.time = b.First
			return true
		}
		expected[c.track]++
		m.unbroken[trackKey(c.process, c.track)] = struct{}{}
		c.blocks, c.decoder = c.blocks[1:], m.open(b)
	}
}

func (c *cursor) mark(kind record.Kind, args ...uint64) bool {
	c.records = []record.Record{{Header: record.NewHeader(kind, len(args), 0), Time: c.time, Args: args}}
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
	m.malformed = m.malformed || d.bad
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

// turn returns the last time at which the first cursor stays the first.
func (h cursorHeap) turn() int64 {
	until := int64(math.MaxInt64)
	for _, next := range h[1:min(len(h), 3)] {
		if next.track-1 < h[0].track-1 {
			until = min(until, next.time-1)
		} else {
			until = min(until, next.time)
		}
	}
	return until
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
