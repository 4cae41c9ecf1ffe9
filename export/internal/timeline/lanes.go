package timeline

import (
	"container/heap"
	"fmt"
	"maps"
	"time"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

// Process is a process as a viewer shows it.
type Process struct {
	// PID is its own, unless an earlier process, or a thread, may have that.
	PID       int
	Name      string
	described bool
}

// Lane holds spans that nest, or a counter.
type Lane struct {
	Process *Process
	// ID is unique among lanes, and no PID. Viewers take it for that of a thread.
	ID        int
	Name      string
	IsThread  bool
	IsCounter bool
	Beside    *Lane // the track's own lane, if this takes what overlaps there

	busyUntil time.Duration
	described bool
}

// firstMadeUpID is above every PID that Linux gives.
const firstMadeUpID = 10_000_000

// lanes holds the tracks. Goroutines signal no exit, so idle tracks are forgotten when there are many.
type lanes struct {
	processes map[*stream.Process]*Process
	pids      map[int]bool
	tracks    map[stream.Track]*track
	sweepAt   int
	lastID    int
}

const minSweep = 1 << 14

func newLanes() lanes {
	return lanes{
		processes: make(map[*stream.Process]*Process), pids: make(map[int]bool), tracks: make(map[stream.Track]*track),
		sweepAt: minSweep, lastID: firstMadeUpID,
	}
}

func (l *lanes) newID() int {
	l.lastID++
	return l.lastID
}

func (l *lanes) process(of *stream.Process) *Process {
	if l.processes[of] == nil {
		p := &Process{PID: of.PID, Name: safetext.Valid(of.Name)}
		if of.Ranked {
			p.Name = fmt.Sprintf("rank %d: %s on %s", of.Rank, p.Name, safetext.Valid(of.Host))
		}
		if l.pids[p.PID] || p.PID <= 0 {
			p.PID, p.Name = l.newID(), fmt.Sprintf("%s (pid %d)", p.Name, of.PID)
		}
		l.pids[p.PID], l.processes[of] = true, p
	}
	return l.processes[of]
}

type track struct {
	own    *Lane
	last   *Slice // of those that are open on that
	open   int
	others laneHeap
}

func (l *lanes) track(id stream.Track) *track {
	if l.tracks[id] != nil {
		return l.tracks[id]
	}
	if len(l.tracks) >= l.sweepAt {
		maps.DeleteFunc(l.tracks, func(_ stream.Track, k *track) bool { return k.open == 0 })
		l.sweepAt = max(minSweep, 2*len(l.tracks))
	}
	name := map[stream.TrackKind]string{stream.ThreadTrack: "thread", stream.GoroutineTrack: "goroutine", stream.DeviceTrack: "device track"}[id.Kind]
	l.tracks[id] = &track{own: &Lane{Process: l.process(id.Process), ID: l.newID(), Name: fmt.Sprint(name, " ", id.ID), IsThread: id.Kind == stream.ThreadTrack}}
	return l.tracks[id]
}

func (k *track) push(s *Slice) {
	if s.before = k.last; k.last != nil {
		k.last.after = s
	}
	k.last = s
	k.open++
}

// lift takes an open span off the track's own lane. The begins that waited for it
// then wait for the span around it, or no longer.
func (t *Timeline) lift(s *Slice, withOwnBegin bool) {
	held, outer := s.held, s.before
	if withOwnBegin {
		held = append([]*Slice{s}, held...)
	}
	if outer != nil && outer.Begin == s.Begin {
		outer.held = append(outer.held, held...)
	} else {
		for _, waiting := range held {
			t.enqueue(write{slice: waiting, is: begin})
		}
	}
	if outer != nil {
		outer.after = s.after
	}
	if s.after != nil {
		s.after.before = outer
	} else {
		s.track.last = outer
	}
	s.before, s.after, s.held = nil, nil, nil
}

// place writes a span that has ended. If spans that began in it are still open, either
// it or they go aside: it, if it is of a sort that is not expected to nest.
func (t *Timeline) place(s *Slice) {
	k := s.track
	k.open--
	if !s.aside && (!s.Shown || s.after != nil && (s.Type == stream.Lock || s.Activity == stream.Background && s.Type != stream.Thread)) {
		s.aside = true
		t.lift(s, false)
	}
	for !s.aside && k.last != s {
		k.last.aside = true
		t.lift(k.last, false)
	}
	switch s.Lane = k.own; {
	case !s.Shown:
		t.flows.forget(s)
		return
	case s.aside:
		s.Lane = t.laneBeside(k, s)
		t.enqueue(write{slice: s, is: begin})
	case s.Begin == s.End: // its end must not come before its begin
		t.lift(s, false)
		t.enqueue(write{slice: s, is: begin})
	default:
		t.lift(s, true)
	}
	t.enqueue(write{slice: s, is: end})
}

func (l *lanes) laneBeside(k *track, s *Slice) *Lane {
	if len(k.others) == 0 || k.others[0].busyUntil > s.Begin {
		lane := &Lane{Process: k.own.Process, ID: l.newID(), Name: k.own.Name + ", overlapping", Beside: k.own, busyUntil: s.End}
		heap.Push(&k.others, lane)
		return lane
	}
	lane := k.others[0]
	lane.busyUntil = s.End
	heap.Fix(&k.others, 0)
	return lane
}

// laneHeap has on top the lane that has been free the longest. None is ever taken off.
type laneHeap []*Lane

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].busyUntil < h[j].busyUntil }
func (h laneHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(lane any)     { *h = append(*h, lane.(*Lane)) }
func (h *laneHeap) Pop() any          { panic("a lane is never taken off") }
