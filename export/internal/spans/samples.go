package spans

import (
	"fmt"
	"maps"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Observation is what the system saw of a thread from outside. Its Track is a [stream.SystemTrack].
// One of time off the CPU, or of usage, lasts for the interval that it tells of.
type Observation[T any] struct {
	Event
	Stack *payload.Frame // nil unless it is a sample
	// Inside is the innermost span that is open on the thread, or nil.
	Inside *Span[T]
}

func (r *Reader[T]) observe(n stream.Notification, point *Point) {
	o := &r.observation
	r.start(&o.Event, n, point)
	o.Stack = n.Stack()
	o.Shown = point.Selected && r.tracker.Inside()
	if role := point.Class.Role; role == traits.OffCPU || role == traits.ThreadUsage {
		r.reachBack(&o.Event)
	}
	o.Inside = nil
	if own, exists := ownTrack(&o.Event); exists {
		if k := r.tracker.Find(own); k != nil && k.Last != nil {
			o.Inside = &k.Last.Data
		}
	}
	r.AnyShown = r.AnyShown || o.Shown
	r.handler.Observe(o)
}

// reachBack moves the begin of an instant to that of the interval which ends with it.
func (r *Reader[T]) reachBack(e *Event) {
	began := e.Notified - samples.Duration(e.Attrs, samples.KeyDuration)
	e.Begin = min(max(began, r.tracker.From), e.End)
	e.Truncated = e.Begin != began || e.End != e.Notified
	e.Shown = e.Selected && (e.Begin < e.End || !e.Truncated)
}

func ownTrack(e *Event) (own stream.Track, exists bool) {
	return samples.ThreadTrack(&stream.Occurrence{Track: e.Track, Attrs: e.Attrs})
}

// Thread is one of the system's, with what an export keeps of it.
type Thread[D any] struct {
	stream.Track
	Name, CPUs string // valid UTF-8, and empty until they are known
	// Own is the track that has its spans, if HasOwn. That is learnt after the first of those.
	Own    stream.Track
	HasOwn bool
	// IsChanged says that the last observation gave it another name or other CPUs.
	IsChanged bool
	Data      D
}

// Title is what it is called if no runtime has announced it.
func (t *Thread[D]) Title() string {
	if t.Name == "" {
		return fmt.Sprint("unnamed ", t.ID)
	}
	return fmt.Sprint(t.Name, " ", t.ID)
}

// Threads follows those that are alive. The zero value is ready.
type Threads[D any] struct {
	alive   map[stream.Track]*Thread[D]
	sweepAt int
}

// Of must be given every observation, shown or not. It forgets a thread at its exit, since the ID may be used again.
func (ts *Threads[D]) Of(e *Event) (t *Thread[D], isNew bool) {
	t = ts.alive[e.Track]
	if t == nil {
		t, isNew = ts.add(e.Track), true
	}
	if own, exists := ownTrack(e); exists {
		t.Own, t.HasOwn = own, true
	}
	t.IsChanged = false
	switch e.Class.Role {
	case traits.ThreadInfo:
		cpus := safetext.Valid(e.Attrs.Get(samples.KeyCPUs).String())
		t.IsChanged = t.Name != e.Name || t.CPUs != cpus
		t.Name, t.CPUs = e.Name, cpus
	case traits.ThreadExit:
		delete(ts.alive, e.Track)
	}
	return t, isNew
}

func (ts *Threads[D]) add(id stream.Track) *Thread[D] {
	if ts.alive == nil {
		ts.alive = make(map[stream.Track]*Thread[D])
	}
	if len(ts.alive) >= ts.sweepAt {
		maps.DeleteFunc(ts.alive, func(id stream.Track, _ *Thread[D]) bool { return id.Process.Ended })
		ts.sweepAt = 2 * len(ts.alive)
	}
	t := &Thread[D]{Track: id}
	ts.alive[id] = t
	return t
}
