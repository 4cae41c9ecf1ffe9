package stuck

// waitGraph leads from ranks to their blockers, and from those to ranks again. So a collective
// of thousands of ranks has as many edges, and not their square.
type waitGraph struct {
	nodes      []node
	ofRank     map[int32]int
	ofBlockers map[*blockers]int

	stack      []int
	visited    int
	components int
}

// node has the state of Tarjan's search for strongly connected components.
type node struct {
	rank    int32
	isRank  bool
	edges   []int
	order   int // from 1, once it has been visited
	lowest  int
	onStack bool

	component int
}

func newWaitGraph() *waitGraph {
	return &waitGraph{ofRank: make(map[int32]int), ofBlockers: make(map[*blockers]int)}
}

func (g *waitGraph) rankNode(rank int32) int {
	i, exists := g.ofRank[rank]
	if !exists {
		i = len(g.nodes)
		g.ofRank[rank] = i
		g.nodes = append(g.nodes, node{rank: rank, isRank: true})
	}
	return i
}

// add says that a rank cannot go on without some others.
func (g *waitGraph) add(rank int32, on *blockers) {
	to, exists := g.ofBlockers[on]
	if !exists {
		var edges []int
		for _, other := range on.ranks {
			edges = append(edges, g.rankNode(other))
		}
		to = len(g.nodes)
		g.ofBlockers[on] = to
		g.nodes = append(g.nodes, node{edges: edges})
	}
	from := g.rankNode(rank)
	g.nodes[from].edges = append(g.nodes[from].edges, to)
}

// solve is called once all has been added.
func (g *waitGraph) solve() {
	for i := range g.nodes {
		if g.nodes[i].order == 0 {
			g.visit(i)
		}
	}
}

func (g *waitGraph) visit(i int) {
	n := &g.nodes[i]
	g.visited++
	n.order, n.lowest = g.visited, g.visited
	n.onStack = true
	depth := len(g.stack)
	g.stack = append(g.stack, i)
	for _, j := range n.edges {
		if g.nodes[j].order == 0 {
			g.visit(j)
		}
		if next := &g.nodes[j]; next.onStack {
			n.lowest = min(n.lowest, next.lowest)
		}
	}
	if n.lowest < n.order {
		return
	}
	g.components++
	for _, j := range g.stack[depth:] {
		g.nodes[j].onStack = false
		g.nodes[j].component = g.components
	}
	g.stack = g.stack[:depth]
}

// isInCycle reports whether the blockers of a rank were waiting for it in turn.
func (g *waitGraph) isInCycle(rank int32, on *blockers) bool {
	from, hasRank := g.ofRank[rank]
	to, hasBlockers := g.ofBlockers[on]
	return hasRank && hasBlockers && g.nodes[from].component == g.nodes[to].component
}

// cycleFrom takes a rank that is in a cycle. It returns ranks that each wait for the next, and the last for the first.
func (g *waitGraph) cycleFrom(rank int32) (cycle []int) {
	places := make(map[int]int) // in cycle, by node
	for i := g.ofRank[rank]; ; i = g.nextInComponent(i) {
		if !g.nodes[i].isRank {
			continue
		}
		if place, isBack := places[i]; isBack {
			return cycle[place:]
		}
		places[i] = len(cycle)
		cycle = append(cycle, int(g.nodes[i].rank))
	}
}

func (g *waitGraph) nextInComponent(i int) int {
	for _, j := range g.nodes[i].edges {
		if g.nodes[j].component == g.nodes[i].component {
			return j
		}
	}
	panic("a node of a cycle leads nowhere")
}
