package timeline

import (
	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/stream"
)

// maxFlows is how many may leave one span, and maxWaiting how many nodes that have
// not run may have edges. Some never run.
const maxFlows, maxWaiting = 1 << 12, 1 << 20

type spanKey struct {
	process *stream.Process
	id      uint64
}

// flows ties spans together: along the edges of a graph, from the creation of a node
// to its run, and from a parent on another track.
type flows struct {
	unwritten    map[spanKey]*Slice   // the last of each ID that can still take a flow
	predecessors map[spanKey][]uint64 // of the nodes that have not run
	lastFlow     uint64
	unlinked     int
}

func newFlows() flows {
	return flows{unwritten: make(map[spanKey]*Slice), predecessors: make(map[spanKey][]uint64)}
}

func (f *flows) link(from, to *Slice) {
	if from == nil || len(from.Out) >= maxFlows {
		f.unlinked++
		return
	}
	f.lastFlow++
	from.Out, to.In = append(from.Out, f.lastFlow), append(to.In, f.lastFlow)
}

func (f *flows) edge(e *spans.Event) {
	source, target := e.Attrs.Get(stream.KeySource).Unsigned(), spanKey{e.Track.Process, e.Attrs.Get(stream.KeyTarget).Unsigned()}
	switch running := f.unwritten[target]; {
	case running != nil && running.Type != stream.NodeCreate:
		f.link(f.unwritten[spanKey{target.process, source}], running)
	case len(f.predecessors) < maxWaiting:
		f.predecessors[target] = append(f.predecessors[target], source)
	default:
		f.unlinked++
	}
}

func (f *flows) instant(s *Slice) {
	if s.Type == stream.NodeCreate && s.ID != 0 {
		f.unwritten[spanKey{s.Track.Process, s.ID}] = s
	}
}

// begin takes a span, and its slice unless it is not shown.
func (f *flows) begin(e *spans.Event, s *Slice) {
	key := spanKey{e.Track.Process, e.ID}
	sources := f.predecessors[key]
	delete(f.predecessors, key)
	if s == nil || e.ID == 0 {
		return
	}
	for _, source := range sources {
		f.link(f.unwritten[spanKey{key.process, source}], s)
	}
	created, parent := f.unwritten[key], f.unwritten[spanKey{key.process, e.Parent}]
	switch isOnDevice := e.Track.Kind == stream.DeviceTrack; {
	case created != nil && created.Type == stream.NodeCreate && (!isOnDevice || parent == nil):
		f.link(created, s)
	case e.Parent == 0 || e.Kind == ompt.ImplicitTask: // an arrow to each thread of each region would hide the others
	case parent != nil && parent.Track != e.Track && !spans.IsSet(e.Attrs, stream.KeyResumed) || parent == nil && isOnDevice:
		f.link(parent, s)
	}
	f.unwritten[key] = s
}

func (f *flows) forget(s *Slice) {
	if key := (spanKey{s.Track.Process, s.ID}); f.unwritten[key] == s {
		delete(f.unwritten, key)
	}
}
