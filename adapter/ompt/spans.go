package ompt

import (
	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// span is open on a thread.
type span struct {
	class  class
	at     *place
	point  *stream.Point
	id     uint64
	sync   uint64            // of a synchronisation region
	region *region           // of a parallel region or an implicit task
	floor  adapter.Certainty // its end is at best this sure
}

// region is a parallel or teams region that has not ended.
type region struct {
	key     uint64
	at      *place
	id      uint64  // of its span; 0 if its begin is not in the trace
	starter *thread // nil likewise
	workers []*thread
}

// begin opens a span. The result is valid until the next one is opened.
func (t *thread) begin(c class, at *place, parent uint64, certainty adapter.Certainty, attrs ...metadata.Attr) *span {
	s := span{class: c, at: at, point: t.point(c, at), id: t.NewID()}
	if top := t.top(); top != nil {
		s.floor = top.floor
	}
	t.track.Notify(s.point, s.id, parent, certainty, attrs...)
	t.open = append(t.open, s)
	return t.top()
}

// top returns the innermost open span, or nil.
func (t *thread) top() *span {
	if len(t.open) == 0 {
		return nil
	}
	return &t.open[len(t.open)-1]
}

// enclosing returns the place that names a construct that has no address of
// its own.
func (t *thread) enclosing() *place {
	if i := t.find(implicitTaskSpan, initialTaskSpan); i >= 0 {
		return t.open[i].at
	}
	return t.name(adapter.Unknown)
}

// find returns the index of the innermost span of class a or b, or -1. It looks
// no further out than the current task.
func (t *thread) find(a, b class) int {
	for i := len(t.open) - 1; i >= 0; i-- {
		switch c := t.open[i].class; c {
		case a, b:
			return i
		case implicitTaskSpan, initialTaskSpan:
			return -1
		default:
		}
	}
	return -1
}

// closeTo ends open spans until depth are left.
func (t *thread) closeTo(depth int, certainty adapter.Certainty) {
	for len(t.open) > depth {
		s := *t.top()
		t.open = t.open[:len(t.open)-1]
		if s.region != nil && s.class != implicitTaskSpan {
			t.release(s.region, max(certainty, adapter.Inferred))
		}
		t.track.Notify(s.point.End(), s.id, 0, max(certainty, s.floor))
	}
}

// end handles the runtime's signal that the span at index i, or -1, has ended.
func (t *thread) end(i int, c class) {
	switch {
	case i >= 0:
		t.closeTo(i+1, adapter.Inferred)
		t.closeTo(i, adapter.Signalled)
	case t.closedEarly > 0:
		t.closedEarly--
	default:
		t.begin(c, t.name(adapter.Unknown), 0, adapter.Truncated)
		t.closeTo(len(t.open)-1, adapter.Truncated)
	}
}

// release ends the workers' shares of a region, because the region has ended.
//
// A worker reports leaving the closing barrier only when it is next woken, which
// may be any time later. Taken at its word, all the serial time of a program
// would count as waiting at barriers. So its spans end here, it is idle from
// here on, and its late ends are discarded when they come.
func (p *process) release(r *region, certainty adapter.Certainty) {
	if p.regions[r.key] == r {
		delete(p.regions, r.key)
	}
	workers := r.workers
	r.workers = nil
	for _, worker := range workers {
		for i, s := range worker.open {
			if s.class == implicitTaskSpan && s.region == r {
				worker.closedEarly += len(worker.open) - i
				worker.closeTo(i, certainty)
				if certainty != adapter.Truncated {
					worker.rest(r.at)
				}
				break
			}
		}
	}
}

// rest makes a worker that has nothing to do idle.
func (t *thread) rest(after *place) {
	if top := t.top(); top == nil || top.class == threadSpan && t.worker {
		t.begin(idleSpan, after, 0, adapter.Inferred)
	}
}

// wake ends idleness. All late ends have arrived by now.
func (t *thread) wake() {
	if top := t.top(); top != nil && top.class == idleSpan {
		t.closeTo(len(t.open)-1, adapter.Inferred)
		t.closedEarly = 0
	}
}
