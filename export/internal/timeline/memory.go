package timeline

import (
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

// memory follows the bytes that are live in each space.
type memory struct {
	spaces map[spaceKey]*space
	early  []*space // those that changed only before the window
}

type spaceKey struct {
	process *stream.Process
	name    string
}

type space struct {
	lane    *Lane
	blocks  map[uint64]int64
	live    int64
	isEarly bool
}

func newMemory() memory { return memory{spaces: make(map[spaceKey]*space)} }

func (t *Timeline) space(e *spans.Event) *space {
	key := spaceKey{e.Track.Process, e.Attrs.Get(stream.KeySpace).String()}
	if t.spaces[key] == nil {
		name := "memory"
		if key.name != "" {
			name += " in " + safetext.Valid(key.name)
		}
		lane := &Lane{Process: t.process(key.process), ID: t.newID(), Name: name, IsCounter: true}
		t.spaces[key] = &space{lane: lane, blocks: make(map[uint64]int64)}
	}
	return t.spaces[key]
}

// allocate takes a span that has ended.
func (t *Timeline) allocate(e *spans.Event) {
	if address := e.Attrs.Get(stream.KeyAddress).Unsigned(); e.Type == stream.MemAllocBegin && e.Selected && address != 0 {
		s, bytes := t.space(e), int64(e.Attrs.Get(stream.KeyBytes).Unsigned())
		t.change(s, e, bytes-s.blocks[address]) // the release of an earlier block there may be missing
		s.blocks[address] = bytes
	}
}

// release takes a span that has begun.
func (t *Timeline) release(e *spans.Event) {
	if e.Type != stream.MemReleaseBegin {
		return
	}
	s, address := t.space(e), e.Attrs.Get(stream.KeyAddress).Unsigned()
	if bytes, isLive := s.blocks[address]; isLive {
		delete(s.blocks, address)
		t.change(s, e, -bytes)
	}
}

func (t *Timeline) change(s *space, e *spans.Event, bytes int64) {
	from, to := t.selection.Window()
	switch {
	case e.End == from && from > 0:
		if s.live += bytes; !s.isEarly {
			s.isEarly, t.early = true, append(t.early, s)
		}
	case e.End < to:
		t.showEarlierMemory()
		s.live += bytes
		t.enqueue(write{is: counter, lane: s.lane, at: e.End, bytes: s.live})
	}
}

// showEarlierMemory starts the counters of a window at what was live then.
func (t *Timeline) showEarlierMemory() {
	for _, s := range t.early {
		s.isEarly = false
		t.enqueue(write{is: counter, lane: s.lane, at: t.selection.From, bytes: s.live})
	}
	t.early = nil
}
