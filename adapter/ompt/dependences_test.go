package ompt

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const dependOut = 2

// graph is what a subscriber hears of tasks that one thread creates. They are numbered from 0.
type graph struct {
	edges, joins int
	numbers      map[uint64]int      // of the tasks, by ID
	sources      map[uint64][]uint64 // of every node
}

// graphOf creates a task for each clause.
func graphOf(t *testing.T, clauses [][]item) *graph {
	s := newScript(t)
	g := &graph{numbers: make(map[uint64]int), sources: make(map[uint64][]uint64)}
	subscription := subscriber.Attach(s.Streams, subscriber.Func(func(n stream.Notification) { g.hear(t, n) }),
		subscriber.Options{Types: []stream.Type{stream.NodeCreate, stream.EdgeCreate}})
	s.team()
	for i, clause := range clauses {
		key := uint64(1 + i)
		s.at(1, 0, taskCreate, barrierSite, key)
		for _, item := range clause {
			s.at(1, 0, dependence, 0, key, item.kind, item.variable)
		}
	}
	require.NoError(t, subscription.Err())
	require.Len(t, g.numbers, len(clauses))
	return g
}

func (g *graph) hear(t *testing.T, n stream.Notification) {
	if n.Type() == stream.EdgeCreate {
		source, target := n.Attrs().Get(stream.KeySource).Unsigned(), n.Attrs().Get(stream.KeyTarget).Unsigned()
		if g.sources[source] == nil || g.sources[target] == nil {
			t.Errorf("the edge from %d to %d comes before its nodes", source, target)
		}
		g.sources[target] = append(g.sources[target], source)
		g.edges++
		return
	}
	g.sources[n.ID()] = []uint64{}
	if n.Kind() == Task {
		g.numbers[n.ID()] = len(g.numbers)
		return
	}
	assert.Equal(t, Dependence, n.Kind())
	assert.True(t, n.Inferred())
	g.joins++
}

// predecessors returns those of each task in order, with every join replaced by its own.
func (g *graph) predecessors() [][]int {
	all := make([][]int, len(g.numbers))
	for id, number := range g.numbers {
		found := make(map[int]bool)
		for _, source := range g.sources[id] {
			tasks := []uint64{source}
			if _, isTask := g.numbers[source]; !isTask {
				tasks = g.sources[source]
			}
			for _, task := range tasks {
				found[g.numbers[task]] = true
			}
		}
		all[number] = slices.Sorted(maps.Keys(found))
	}
	return all
}

func set(tasks int, kind uint64) [][]item { return slices.Repeat([][]item{{{kind, 10}}}, tasks) }

func TestEdgesBetweenTwoSetsAreLinear(t *testing.T) {
	shared := []uint64{dependIn, dependMutex, dependSet}
	for _, c := range []struct{ n, m, edges, joins int }{
		{n: 32, m: 32, edges: 32 * 32},
		{n: 4, m: 2000, edges: 4 * 2000},
		{n: 2000, m: 4, edges: 4 * 2000},
		{n: 32, m: 33, edges: 32*32 + 32 + 1, joins: 1},
		{n: 5, m: 2000, edges: 5*204 + 5 + 1796, joins: 1},
		{n: 2000, m: 3000, edges: 4*2000 + 2000 + 2996, joins: 1},
	} {
		for _, first := range shared {
			for _, second := range shared {
				g := graphOf(t, slices.Concat(set(c.n, first), set(c.m, second)))
				want := []int{c.edges, c.joins}
				if first == second { // they are one set
					want = []int{0, 0}
				}
				assert.Equal(t, want, []int{g.edges, g.joins}, "%d of kind %d, then %d of kind %d", c.n, first, c.m, second)
			}
		}
	}
}

func TestATaskThatRepeatsAnItemIsOneMemberOfItsSet(t *testing.T) {
	repeating := [][]item{slices.Repeat([]item{{dependMutex, 10}}, 2000)}
	g := graphOf(t, slices.Concat(set(100, dependIn), repeating, set(100, dependIn)))
	assert.Equal(t, []int{200, 0}, []int{g.edges, g.joins})
}

func TestADependenceOnAllMemoryFollowsAndPrecedesAllOthers(t *testing.T) {
	const x, y, z = 10, 20, 30
	g := graphOf(t, [][]item{
		{{dependOut, x}}, {{dependSet, y}}, {{dependSet, y}},
		{{outAllMemory, 0}}, {{inoutAllMemory, 0}}, {{dependIn, z}}, {{dependOut, x}},
	})
	assert.Equal(t, [][]int{nil, nil, nil, {0, 1, 2}, {3}, {4}, {4}}, g.predecessors())
}

// everyPair returns the predecessors of each task, by a search back through the uses of each variable.
func everyPair(clauses [][]item) (all [][]int) {
	type use struct{ task, set int }
	uses, lastKind := make(map[uint64][]use), make(map[uint64]uint64)
	for task, clause := range clauses {
		found := make(map[int]bool)
		for _, item := range clause {
			earlier, set := uses[item.variable], 0
			if len(earlier) > 0 {
				set = earlier[len(earlier)-1].set
			}
			if item.kind == dependOut || item.kind != lastKind[item.variable] {
				set++
			}
			for _, u := range earlier {
				if u.set == set-1 && u.task != task {
					found[u.task] = true
				}
			}
			uses[item.variable] = append(earlier, use{task, set})
			lastKind[item.variable] = item.kind
		}
		all = append(all, slices.Sorted(maps.Keys(found)))
	}
	return all
}

func TestJoinsOrderExactlyThePairsThatTheClausesDo(t *testing.T) {
	const variables, meanSet = 2, 50
	kinds := []uint64{dependIn, dependMutex, dependSet, dependIn, dependMutex, dependSet, dependOut}
	random := rand.New(rand.NewPCG(1, 2))
	joins := 0
	for range 20 {
		kindOf := [variables]uint64{dependIn, dependIn}
		clauses := make([][]item, 500)
		for i := range clauses {
			for range 1 + random.IntN(3) { // so a task may repeat an item, or be in two sets of one variable
				variable := random.Uint64N(variables)
				if kindOf[variable] == dependOut || random.IntN(meanSet) == 0 {
					kindOf[variable] = kinds[random.IntN(len(kinds))]
				}
				clauses[i] = append(clauses[i], item{kindOf[variable], variable})
			}
		}
		g := graphOf(t, clauses)
		require.Equal(t, everyPair(clauses), g.predecessors())
		joins += g.joins
	}
	assert.Greater(t, joins, 50, "too few sets are large to test anything")
}
