package graph

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/report/model"
)

// maxSteps is how much of a path is listed.
const maxSteps = 1000

// sums adds up graphs that run one after another.
type sums struct {
	model.Graph // without its lists
	shares      []share
	shareOf     map[*rows.Row]int // indexes into those
	lastShare   int               // saves most look-ups in that
	longest     *step
}

// share is the part of the critical paths that is tasks of one row.
type share struct {
	row   *rows.Row
	count uint64
	time  time.Duration
	// onLastPath is 0 except while a path is added.
	onLastPath time.Duration
}

func (sum *sums) share(row *rows.Row) *share {
	if len(sum.shares) > 0 && sum.shares[sum.lastShare].row == row {
		return &sum.shares[sum.lastShare]
	}
	i, isKnown := sum.shareOf[row]
	if !isKnown {
		if sum.shareOf == nil {
			sum.shareOf = make(map[*rows.Row]int)
		}
		i = len(sum.shares)
		sum.shareOf[row] = i
		sum.shares = append(sum.shares, share{row: row})
	}
	sum.lastShare = i
	return &sum.shares[i]
}

// addPath takes a critical path, and appends its own shares to a list.
func (sum *sums) addPath(path *step, own []PathShare) []PathShare {
	sum.CriticalPath += path.total()
	sum.longest = longer(sum.longest, path)
	for s := path; s != nil; s = s.before {
		of := sum.share(s.row)
		if of.onLastPath == 0 && s.time > 0 {
			own = append(own, PathShare{Row: s.row})
		}
		of.time += s.time
		of.onLastPath += s.time
		if s.first {
			of.count++
		}
	}
	for i := range own {
		of := sum.share(own[i].Row)
		own[i].Time, of.onLastPath = of.onLastPath, 0
	}
	return own
}

// summed is the graphs of one region, or the one that a stream of a process declared.
type summed struct {
	sums
	region *rows.Row // nil if it was declared
	// pathLength is that of the path that Graph.Path lists.
	pathLength time.Duration
}

// selected returns what is in the selection, or nil. If the graph itself is selected, that is all.
func (sum *sums) selected(whole bool) *summed {
	part := &summed{sums: sums{Graph: sum.Graph}, pathLength: sum.longest.total()}
	for _, s := range sum.shares {
		if whole || s.row.Selected {
			*part.share(s.row) = s
		}
	}
	if sum.Tasks == 0 || !whole && len(part.shares) == 0 {
		return nil
	}
	var backwards []*step
	for s := sum.longest; s != nil; s = s.before {
		if whole || s.row.Selected {
			backwards = append(backwards, s)
		}
	}
	part.Path, part.Steps = listPath(backwards)
	return part
}

// listPath returns the start of a path, and how many steps it has. Stretches of a task that
// follow each other are one step.
func listPath(backwards []*step) (listed []model.Step, steps int) {
	listed = []model.Step{}
	var previous *step
	for _, s := range slices.Backward(backwards) {
		isNew := previous == nil || previous.id != s.id
		previous = s
		if isNew {
			steps++
		}
		switch {
		case steps > maxSteps:
		case isNew:
			listed = append(listed, model.Step{Construct: s.row.Construct(), ID: s.id, At: s.at, Time: s.time})
		default:
			listed[steps-1].Time += s.time
		}
	}
	return listed, steps
}

// Summary is the selected graphs of one or more processes.
type Summary struct {
	all      []*summed
	byRegion map[*rows.Row]*summed
	shown    lists.Shown[summed] // of those that were declared, only these keep their paths and shares
}

// NewSummary returns a summary of nothing. Unless shown is 0, only so many of its largest graphs are sure to have their lists.
func NewSummary(shown int) *Summary {
	return &Summary{byRegion: make(map[*rows.Row]*summed), shown: lists.Shown[summed]{N: shown}}
}

// Summary returns the graphs so far. shown is as in [NewSummary].
func (g *Graphs) Summary(shown int) *Summary {
	s := NewSummary(shown)
	for i, sum := range g.byRegion.All {
		region := g.table.Rows.All[i]
		if part := sum.selected(region.Selected); part != nil {
			part.region = region
			s.add(part)
		}
	}
	for _, d := range g.declared {
		if part := d.solve().selected(!g.table.Rows.Narrowed()); part != nil {
			s.add(part)
		}
	}
	return s
}

func (s *Summary) add(graph *summed) {
	s.all = append(s.all, graph)
	if graph.region != nil {
		s.byRegion[graph.region] = graph
	} else if hidden := s.shown.Add(graph, func(a, b *summed) bool { return a.Work > b.Work }); hidden != nil {
		hidden.Path, hidden.shares, hidden.shareOf = nil, nil, nil
	}
}

// Merge adds another summary, whose rows have been merged.
func (s *Summary) Merge(other *Summary, merged rows.Mapping) {
	for _, theirs := range other.all {
		region := merged.Of(theirs.region)
		if ours := s.byRegion[region]; ours != nil {
			ours.addTotals(theirs)
			ours.addShares(theirs, merged)
			continue
		}
		ours := &summed{sums: sums{Graph: theirs.Graph}, region: region, pathLength: theirs.pathLength}
		ours.addShares(theirs, merged)
		s.add(ours)
	}
}

func (g *summed) addShares(more *summed, merged rows.Mapping) {
	for _, theirs := range more.shares {
		ours := g.share(merged.Of(theirs.row))
		ours.count += theirs.count
		ours.time += theirs.time
	}
}

func (g *summed) addTotals(more *summed) {
	g.Tasks += more.Tasks
	g.Edges += more.Edges
	g.Work += more.Work
	g.CriticalPath += more.CriticalPath
	if more.pathLength > g.pathLength {
		g.pathLength = more.pathLength
		g.Path, g.Steps = more.Path, more.Steps
	}
}

// Result returns the graphs, by their work.
func (s *Summary) Result() []model.Graph {
	all := []model.Graph{}
	for _, sum := range s.all {
		g := sum.Graph
		if sum.region != nil {
			g.Construct = sum.region.Construct()
		}
		g.Parallelism = float64(g.Work) / float64(max(g.CriticalPath, 1))
		g.Path = slices.Clone(g.Path)
		g.Shares = []model.Share{}
		for _, of := range sum.shares {
			g.Shares = append(g.Shares, model.Share{Construct: of.row.Construct(), Count: of.count, Time: of.time})
		}
		lists.SortBy(g.Shares, func(s model.Share) time.Duration { return s.Time })
		all = append(all, g)
	}
	lists.SortBy(all, func(g model.Graph) time.Duration { return g.Work })
	return all
}
