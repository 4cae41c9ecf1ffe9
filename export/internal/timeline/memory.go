package timeline

import (
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

// memory has a counter of the bytes that are live in each space.
type memory struct {
	spaces map[spaceKey]*space
	early  []*space // those that changed only before the window
}

type spaceKey struct {
	process *stream.Process
	name    string
}

type space struct {
	trace.Space[struct{}]
	lane        *Lane
	isEarly     bool
	liveAtStart uint64 // of the window
}

func newMemory() memory { return memory{spaces: make(map[spaceKey]*space)} }

func (t *Timeline) space(process *stream.Process, name string) *space {
	key := spaceKey{process, name}
	if known := t.spaces[key]; known != nil {
		return known
	}
	title := "memory"
	if name != "" {
		title += " in " + safetext.Valid(name)
	}
	s := &space{lane: t.newLane(t.process(process), title)}
	s.lane.IsCounter = true
	t.spaces[key] = s
	return s
}

// allocate takes an allocation that has ended.
func (t *Timeline) allocate(e *spans.Event) {
	extent := trace.ExtentOf(e.Attrs)
	if !e.Selected || extent.Address == 0 {
		return
	}
	s := t.space(e.Track.Process, extent.Space)
	s.Add(extent.Address, trace.Block[struct{}]{Bytes: extent.Bytes})
	t.showChange(s, e.End)
}

// release takes a release that has begun.
func (t *Timeline) release(e *spans.Event) {
	extent := trace.ExtentOf(e.Attrs)
	s := t.space(e.Track.Process, extent.Space)
	if _, wasLive := s.Release(extent.Address); wasLive {
		t.showChange(s, e.Begin)
	}
}

func (t *Timeline) showChange(s *space, at time.Duration) {
	from, to := t.selection.Window()
	switch {
	case at == from && from > 0:
		s.liveAtStart = s.Live
		if !s.isEarly {
			s.isEarly = true
			t.early = append(t.early, s)
		}
	case at < to:
		t.showEarlierMemory()
		t.enqueue(write{is: counter, lane: s.lane, at: at, bytes: int64(s.Live)})
	}
}

// showEarlierMemory starts the counters of a window at what was live then.
func (t *Timeline) showEarlierMemory() {
	for _, s := range t.early {
		s.isEarly = false
		t.enqueue(write{is: counter, lane: s.lane, at: t.selection.From, bytes: int64(s.liveAtStart)})
	}
	t.early = nil
}
