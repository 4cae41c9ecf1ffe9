package timeline

import (
	"container/heap"
	"fmt"
	"maps"
	"time"

	"github.com/weft/weft/stream"
)

// Lane holds spans that nest, or a counter.
type Lane struct {
	Process *Process
	// ID is unique among lanes, and no PID. Viewers take it for that of a thread.
	ID int
	// Key is unique among the processes and lanes of all parts.
	Key          uint64
	Name         string
	IsThread     bool
	IsCounter    bool
	IsMetric     bool // it is a counter, but not of memory
	IsScheduling bool
	Beside       *Lane // the track's own lane, if this takes what overlaps there, or its scheduling

	busyUntil time.Duration
	described bool
}

// lanes holds the tracks. Goroutines signal no exit, so idle tracks are forgotten when there are many.
type lanes struct {
	ids
	processes map[*stream.Process]*Process
	inOrder   []*Process // of their first events
	tracks    map[stream.Track]*track
	sweepAt   int
}

const minSweep = 1 << 14

func newLanes(part int) lanes {
	return lanes{ids: newIDs(part), processes: make(map[*stream.Process]*Process), tracks: make(map[stream.Track]*track), sweepAt: minSweep}
}

func (l *lanes) process(of *stream.Process) *Process {
	if known := l.processes[of]; known != nil {
		return known
	}
	p := &Process{identity: *of}
	l.identify(p)
	p.Key = l.keyOf(p.PID)
	l.processes[of] = p
	l.inOrder = append(l.inOrder, p)
	return p
}

func (l *lanes) newLane(process *Process, name string) *Lane {
	id := l.newID()
	return &Lane{Process: process, ID: id, Key: l.keyOf(id), Name: name}
}

type track struct {
	own    *Lane
	last   *Slice // of those that are open on that
	open   int
	others laneHeap
}

var trackNames = map[stream.TrackKind]string{stream.ThreadTrack: "thread", stream.GoroutineTrack: "goroutine", stream.DeviceTrack: "device track"}

func (l *lanes) track(id stream.Track) *track {
	if known := l.tracks[id]; known != nil {
		return known
	}
	if len(l.tracks) >= l.sweepAt {
		maps.DeleteFunc(l.tracks, func(_ stream.Track, k *track) bool { return k.open == 0 })
		l.sweepAt = max(minSweep, 2*len(l.tracks))
	}
	k := &track{own: l.newLane(l.process(id.Process), fmt.Sprint(trackNames[id.Kind], " ", id.ID))}
	k.own.IsThread = id.Kind == stream.ThreadTrack
	l.tracks[id] = k
	return k
}

func (k *track) push(s *Slice) {
	s.before = k.last
	if k.last != nil {
		k.last.after = s
	}
	k.last = s
	k.open++
}

// lift takes an open span off the track's own lane. The begins that waited for it
// then wait for the span around it, or no longer.
func (t *Timeline) lift(s *Slice, withOwnBegin bool) {
	if withOwnBegin {
		t.passOn(s, s)
	}
	for _, waiting := range s.held {
		t.passOn(waiting, s)
	}
	outer := s.before
	if outer != nil {
		outer.after = s.after
	}
	if s.after != nil {
		s.after.before = outer
	} else {
		s.track.last = outer
	}
	s.before, s.after = nil, nil
	s.held = nil
}

// passOn takes a begin that waited for a span.
func (t *Timeline) passOn(waiting, from *Slice) {
	if outer := from.before; outer != nil && outer.Begin == from.Begin {
		outer.held = append(outer.held, waiting)
	} else {
		t.enqueue(write{slice: waiting, is: begin})
	}
}

// mayOverlap reports whether s is of a sort that is not expected to nest.
func (s *Slice) mayOverlap() bool {
	return s.Type == stream.Lock || s.Activity == stream.Background && s.Type != stream.Thread
}

// place writes a span that has ended. If spans that began in it are still open, either
// it or they go aside: it, if it may overlap.
func (t *Timeline) place(s *Slice) {
	k := s.track
	k.open--
	givesWay := !s.Shown || s.after != nil && s.mayOverlap()
	if !s.aside && givesWay {
		s.aside = true
		t.lift(s, false)
	}
	for !s.aside && k.last != s {
		k.last.aside = true
		t.lift(k.last, false)
	}
	s.Lane = k.own
	switch {
	case !s.Shown:
		s.refuseFlows()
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
		lane := l.newLane(k.own.Process, k.own.Name+", overlapping")
		lane.Beside = k.own
		lane.busyUntil = s.End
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
