// Package graph finds the work and the critical path of task graphs. A task weighs
// the time for which it was busy, without the tasks that ran inside it.
//
// OpenMP's graphs end at barriers, and are solved as they run (openmp.go). Those that
// other runtimes declare are kept whole, and solved at the end (declared.go).
package graph

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// maxSteps is how much of a path is listed.
const maxSteps = 1000

// Graphs follows the graphs of all processes.
type Graphs struct {
	anyNode   bool // has been declared
	table     *spans.Table
	processes spans.Indexed[process]
	runners   spans.Indexed[runner]
	byRegion  spans.Indexed[summary]

	spareTasks spans.Spares[task]
	spareSteps spans.Spares[step]
}

type process struct {
	tasks    map[uint64]*task // OpenMP's
	declared []*declared
	nodes    map[uint64]*node
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table) *Graphs { return &Graphs{table: table} }

// clock times one task.
type clock struct {
	span  *spans.Span // while it runs
	outer *clock      // the one that it interrupted
	own   time.Duration
	task  *task // nil in a declared graph
}

// runner is a track's stack of running tasks.
type runner struct {
	current *clock
	mark    time.Duration
}

// settle brings the clock of a track's current task up to date.
func (g *Graphs) settle(k *spans.Track) *runner {
	r, busy := g.runners.At(k.Index), k.Busy()
	if r.current != nil {
		r.current.own += busy - r.mark
	}
	r.mark = busy
	return r
}

func (g *Graphs) start(c *clock, s *spans.Span) {
	if c.span != nil { // it is running already
		return
	}
	r := g.settle(s.Track)
	if r.current != nil {
		r.current.span.Point.Row.Hosts = true
	}
	c.span, c.outer, r.current = s, r.current, c
}

// stop returns the clock that a span started, or nil.
func (g *Graphs) stop(s *spans.Span) *clock {
	for link := &g.settle(s.Track).current; *link != nil; link = &(*link).outer {
		if c := *link; c.span == s {
			*link, c.span, c.outer = c.outer, nil, nil
			return c
		}
	}
	return nil
}

// step is the last task on a path, or a stretch of it. Paths share their earlier
// steps, and those that no path leads through are garbage.
type step struct {
	before       *step
	row          *spans.Row
	id           uint64
	at           time.Duration
	time, length time.Duration // its own, and the path's
	first        bool          // the task's first stretch
}

func (s *step) total() time.Duration {
	if s == nil {
		return 0
	}
	return s.length
}

func longer(a, b *step) *step {
	if a == nil || b.total() > a.length {
		return b
	}
	return a
}

// summary adds up graphs that run one after another.
type summary struct {
	model.Graph
	shares  []share
	longest *step
}

type share struct {
	row   *spans.Row
	count uint64
	time  time.Duration
}

// add takes a critical path, and returns the construct of its longest step.
func (sum *summary) add(path *step) (heaviest *spans.Row) {
	sum.CriticalPath, sum.longest = sum.CriticalPath+path.total(), longer(sum.longest, path)
	var most time.Duration
	for s := path; s != nil; s = s.before {
		i := slices.IndexFunc(sum.shares, func(of share) bool { return of.row == s.row })
		if i < 0 {
			i, sum.shares = len(sum.shares), append(sum.shares, share{row: s.row})
		}
		if sum.shares[i].time += s.time; s.first {
			sum.shares[i].count++
		}
		if s.time >= most {
			heaviest, most = s.row, s.time
		}
	}
	return heaviest
}

// result returns the graph, and whether it is in the selection.
func (sum *summary) result(whole bool) (model.Graph, bool) {
	g := sum.Graph
	g.Parallelism, g.Shares, g.Path = float64(g.Work)/float64(max(g.CriticalPath, 1)), []model.Share{}, []model.Step{}
	for _, s := range sum.shares {
		if whole || s.row.Selected {
			g.Shares = append(g.Shares, model.Share{Construct: s.row.Construct, Count: s.count, Time: s.time})
		}
	}
	lists.SortBy(g.Shares, func(s model.Share) time.Duration { return s.Time })

	var backwards []*step
	for s := sum.longest; s != nil; s = s.before {
		if whole || s.row.Selected {
			backwards = append(backwards, s)
		}
	}
	for i, s := range slices.Backward(backwards) {
		if i+1 < len(backwards) && backwards[i+1].id == s.id {
			if g.Steps <= maxSteps {
				g.Path[g.Steps-1].Time += s.time
			}
		} else if g.Steps++; g.Steps <= maxSteps {
			g.Path = append(g.Path, model.Step{Construct: s.row.Construct, ID: s.id, At: s.at, Time: s.time})
		}
	}
	return g, g.Tasks > 0 && (whole || len(g.Shares) > 0)
}

// Result returns the graphs, by their work.
func (g *Graphs) Result() []model.Graph {
	all := []model.Graph{}
	for i, sum := range g.byRegion.All {
		if graph, selected := sum.result(g.table.Rows[i].Selected); selected {
			graph.Construct = g.table.Rows[i].Construct
			all = append(all, graph)
		}
	}
	for _, p := range g.processes.All {
		for _, d := range p.declared {
			if graph, selected := d.solve().result(!g.table.Narrowed()); selected {
				all = append(all, graph)
			}
		}
	}
	lists.SortBy(all, func(g model.Graph) time.Duration { return g.Work })
	return all
}
