package graph

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// declared is the nodes of one stream of a process. Devices report late and in any
// order, so nothing is concluded before the end.
type declared struct {
	model.Construct
	nodes []*node
}

type node struct {
	clock
	row        *spans.Row // of its span, once it has run
	id         uint64
	at         time.Duration
	index      int
	graph      *declared
	successors []*node

	inside, launchOnly bool
}

// Node takes the creation of a node.
func (g *Graphs) Node(n stream.Notification, p *spans.Point) {
	of := g.table.Process(n.Track().Process)
	in := g.processes.At(of.Index)
	if n.ID() == 0 || in.nodes[n.ID()] != nil {
		return
	}
	if in.nodes == nil {
		in.nodes, g.anyNode = make(map[uint64]*node), true
	}
	i := slices.IndexFunc(in.declared, func(d *declared) bool { return d.Stream == p.Row.Stream })
	if i < 0 {
		place := model.Place{Stream: p.Row.Stream, Name: fmt.Sprintf("%s (pid %d)", of.Name, of.PID)}
		i, in.declared = len(in.declared), append(in.declared, &declared{Construct: model.Construct{Place: place, Kind: "graph"}})
	}
	d := in.declared[i]
	created := &node{row: p.Row, id: n.ID(), index: len(d.nodes), graph: d}
	d.nodes, in.nodes[n.ID()] = append(d.nodes, created), created
}

// Edge takes the creation of an edge, of either sort of graph.
func (g *Graphs) Edge(n stream.Notification, p *spans.Point) {
	in := g.processes.At(g.table.Process(n.Track().Process).Index)
	source, target := n.Attrs().Get(stream.KeySource).Unsigned(), n.Attrs().Get(stream.KeyTarget).Unsigned()
	if p.OpenMP {
		in.order(source, target)
	} else if before, after := in.nodes[source], in.nodes[target]; before != nil && after != nil && before.graph == after.graph {
		before.successors = append(before.successors, after)
	}
}

// BeginUnit takes the begin of a kernel or task, which is a node's run if it has its ID.
func (g *Graphs) BeginUnit(s *spans.Span) {
	if !g.anyNode {
		return
	}
	run := g.processes.At(s.Track.Of.Index).nodes[s.ID]
	if run == nil {
		return
	}
	if !run.inside {
		run.row, run.at, run.launchOnly, run.inside = s.Point.Row, s.Begin, s.LaunchOnly, g.table.Inside()
	}
	g.start(&run.clock, s)
}

// EndUnit takes the end of a kernel or task.
func (g *Graphs) EndUnit(s *spans.Span) {
	if g.anyNode && g.processes.At(s.Track.Of.Index).nodes != nil {
		g.stop(s)
	}
}

// solve visits the nodes in topological order.
func (d *declared) solve() *summary {
	sum := &summary{Graph: model.Graph{Construct: d.Construct, Cyclic: uint64(len(d.nodes))}}
	waiting, paths := make([]int, len(d.nodes)), make([]*step, len(d.nodes))
	for _, n := range d.nodes {
		for _, next := range n.successors {
			waiting[next.index]++
		}
		if n.inside || n.own > 0 {
			sum.Tasks, sum.Edges, sum.Work = sum.Tasks+1, sum.Edges+uint64(len(n.successors)), sum.Work+n.own
			sum.LaunchOnly = sum.LaunchOnly || n.launchOnly
		}
	}
	ready := slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return waiting[n.index] > 0 })
	var longest *step
	for ; len(ready) > 0; ready = ready[1:] {
		n := ready[0]
		path := paths[n.index]
		if sum.Cyclic--; n.inside || n.own > 0 {
			path = &step{path, n.row, n.id, n.at, n.own, path.total() + n.own, true}
		}
		longest = longer(longest, path)
		for _, next := range n.successors {
			paths[next.index] = longer(paths[next.index], path)
			if waiting[next.index]--; waiting[next.index] == 0 {
				ready = append(ready, next)
			}
		}
	}
	sum.add(longest)
	return sum
}
