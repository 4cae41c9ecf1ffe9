package graph

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// declared is the nodes of one stream. Devices report late and in any order, so nothing
// is concluded before the end.
type declared struct {
	model.Construct
	nodes []*node
}

type node struct {
	clock
	row        *rows.Row // of its span, once it has run
	id         uint64
	at         time.Duration
	index      int
	graph      *declared
	successors []*node

	beganInWindow, launchOnly bool
}

func (n *node) isInWindow() bool { return n.beganInWindow || n.own > 0 }

// Node takes the creation of a node.
func (g *Graphs) Node(o *stream.Occurrence, row *rows.Row) {
	if o.ID == 0 || g.nodes[o.ID] != nil {
		return
	}
	d := g.declaredOn(row.Class.Stream)
	created := &node{row: row, id: o.ID, index: len(d.nodes), graph: d}
	d.nodes = append(d.nodes, created)
	g.nodes[o.ID] = created
}

func (g *Graphs) declaredOn(streamName string) *declared {
	if i := slices.IndexFunc(g.declared, func(d *declared) bool { return d.Stream == streamName }); i >= 0 {
		return g.declared[i]
	}
	of := g.table.Process
	place := model.Place{Stream: streamName, Name: of.Name + " (" + words.Process(of.PID, words.Rank(of), of.Host) + ")"}
	d := &declared{Construct: model.Construct{Place: place, Kind: "graph"}}
	g.declared = append(g.declared, d)
	return d
}

// Edge takes the creation of an edge, of either sort of graph.
func (g *Graphs) Edge(o *stream.Occurrence, row *rows.Row) {
	source, target := o.Attrs.Get(stream.KeySource).Unsigned(), o.Attrs.Get(stream.KeyTarget).Unsigned()
	if row.Class.HasTeams {
		g.order(source, target)
		return
	}
	if before, after := g.nodes[source], g.nodes[target]; before != nil && after != nil && before.graph == after.graph {
		before.successors = append(before.successors, after)
	}
}

// BeginUnit takes the begin of a kernel or task, which is a node's run if it has its ID.
func (g *Graphs) BeginUnit(s *spans.Span) {
	if len(g.declared) == 0 {
		return
	}
	run := g.nodes[s.ID]
	if run == nil {
		return
	}
	if !run.beganInWindow {
		run.row, run.at = s.Data.Row, g.table.Clock.Began(s.Begin)
		run.track = keptTrack(s)
		run.launchOnly = s.Data.LaunchOnly
		run.beganInWindow = g.table.Inside()
	}
	g.start(&run.clock, s)
}

// EndUnit takes the end of a kernel or task.
func (g *Graphs) EndUnit(s *spans.Span) {
	if len(g.declared) > 0 {
		g.stop(s)
	}
}

func (d *declared) solve() *sums {
	sum := &sums{Graph: model.Graph{Construct: d.Construct}}
	for _, n := range d.nodes {
		if n.isInWindow() {
			sum.Tasks++
			sum.Edges += uint64(len(n.successors))
			sum.Work += n.own
			sum.LaunchOnly = sum.LaunchOnly || n.launchOnly
		}
	}
	path, reached := d.longestPath()
	sum.addPath(path, nil)
	sum.Cyclic = uint64(len(d.nodes) - reached)
	return sum
}

// longestPath visits the nodes in topological order. It reaches none that is on a cycle, or after one.
func (d *declared) longestPath() (longest *step, reached int) {
	predecessors := make([]int, len(d.nodes)) // those not yet visited
	for _, n := range d.nodes {
		for _, next := range n.successors {
			predecessors[next.index]++
		}
	}
	pathTo := make([]*step, len(d.nodes))
	ready := slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return predecessors[n.index] > 0 })
	for ; reached < len(ready); reached++ {
		n := ready[reached]
		path := pathTo[n.index]
		if n.isInWindow() {
			path = &step{before: path, track: n.track, row: n.row, id: n.id, at: n.at, time: n.own, length: path.total() + n.own, first: true}
		}
		longest = longer(longest, path)
		for _, next := range n.successors {
			pathTo[next.index] = longer(pathTo[next.index], path)
			predecessors[next.index]--
			if predecessors[next.index] == 0 {
				ready = append(ready, next)
			}
		}
	}
	return longest, reached
}
