package timeline

import (
	"maps"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

const (
	// maxFlows is how many may leave one span.
	maxFlows = 1 << 12
	// maxWaiting is how many nodes of a process may have edges and not have run. Some never run.
	maxWaiting = 1 << 20
)

// flows ties spans together: along the edges of a graph, from the creation of a node
// to its run, and from a parent on another track.
type flows struct {
	graphs   map[*stream.Process]*graph
	sweepAt  int // how many graphs there may be before those of ended processes are dropped
	lastFlow uint64
	unlinked int
}

// graph is what is kept of one process, by the IDs of its spans.
type graph struct {
	unwritten    map[uint64]*Slice   // the last of each ID that can still take a flow
	predecessors map[uint64][]uint64 // of the nodes that have not run
}

func newFlows(firstKey uint64) flows {
	return flows{graphs: make(map[*stream.Process]*graph), lastFlow: firstKey}
}

func (f *flows) graphOf(process *stream.Process) *graph {
	if known := f.graphs[process]; known != nil {
		return known
	}
	if len(f.graphs) >= f.sweepAt {
		f.drop(func(p *stream.Process) bool { return p.Ended })
		f.sweepAt = 2 * len(f.graphs)
	}
	g := &graph{unwritten: make(map[uint64]*Slice), predecessors: make(map[uint64][]uint64)}
	f.graphs[process] = g
	return g
}

// drop forgets processes, and counts the edges to their nodes that never ran.
func (f *flows) drop(isOver func(*stream.Process) bool) {
	maps.DeleteFunc(f.graphs, func(process *stream.Process, g *graph) bool {
		if !isOver(process) {
			return false
		}
		for _, sources := range g.predecessors {
			f.unlinked += len(sources)
		}
		return true
	})
}

func (f *flows) link(from, to *Slice) {
	if from == nil || len(from.Out) >= maxFlows {
		f.unlinked++
		return
	}
	f.lastFlow++
	from.Out = append(from.Out, f.lastFlow)
	to.In = append(to.In, f.lastFlow)
}

func (f *flows) edge(e *spans.Event) {
	g := f.graphOf(e.Track.Process)
	source, target := e.Attrs.Get(stream.KeySource).Unsigned(), e.Attrs.Get(stream.KeyTarget).Unsigned()
	switch running := g.unwritten[target]; {
	case running != nil && running.Type != stream.NodeCreate:
		f.link(g.unwritten[source], running)
	case len(g.predecessors) < maxWaiting:
		g.predecessors[target] = append(g.predecessors[target], source)
	default:
		f.unlinked++
	}
}

func (f *flows) instant(s *Slice) {
	if s.Type == stream.NodeCreate && s.ID != 0 {
		s.graph = f.graphOf(s.Track.Process)
		s.graph.unwritten[s.ID] = s
	}
}

// begin takes a span, and its slice unless it is not shown.
func (f *flows) begin(e *spans.Event, s *Slice) {
	g := f.graphOf(e.Track.Process)
	sources := g.predecessors[e.ID]
	delete(g.predecessors, e.ID)
	if s == nil || e.ID == 0 {
		return
	}
	for _, source := range sources {
		f.link(g.unwritten[source], s)
	}
	if cause, hasFlow := g.causeOf(e); hasFlow {
		f.link(cause, s)
	}
	s.graph = g
	g.unwritten[e.ID] = s
}

// causeOf returns where a flow to a span should come from, which is nil if that is no longer known.
func (g *graph) causeOf(e *spans.Event) (cause *Slice, hasFlow bool) {
	created, parent := g.unwritten[e.ID], g.unwritten[e.Parent]
	isOnDevice := e.Track.Kind == stream.DeviceTrack
	wasCreated := created != nil && created.Type == stream.NodeCreate
	switch {
	case wasCreated && (!isOnDevice || parent == nil):
		return created, true
	case e.Parent == 0, e.Class.Role == traits.Member: // an arrow to each thread of each region would hide the others
		return nil, false
	case parent == nil:
		return nil, isOnDevice
	default:
		return parent, parent.Track != e.Track && !spans.IsSet(e.Attrs, stream.KeyResumed)
	}
}

// refuseFlows is for a slice that is being written, or never will be.
func (s *Slice) refuseFlows() {
	if s.graph != nil && s.graph.unwritten[s.ID] == s {
		delete(s.graph.unwritten, s.ID)
	}
}
