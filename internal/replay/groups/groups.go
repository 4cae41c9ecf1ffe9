// Package groups keeps numbers in disjoint sets, which can only be joined.
package groups

// Groups has the numbers from 0 to its length. The least member of a group stands for it.
type Groups []int32

// New returns n groups of one.
func New(n int) Groups {
	g := make(Groups, n)
	for i := range g {
		g[i] = int32(i)
	}
	return g
}

// Of returns the least member of the group that has n.
func (g Groups) Of(n int32) int32 {
	for g[n] != n {
		g[n] = g[g[n]]
		n = g[n]
	}
	return n
}

// Join makes one group of those of a and b, and reports whether they were two.
func (g Groups) Join(a, b int32) bool {
	a, b = g.Of(a), g.Of(b)
	g[max(a, b)] = min(a, b)
	return a != b
}

// Lists returns the groups and their members, both in order.
func (g Groups) Lists() (lists [][]int32) {
	index := make([]int, len(g))
	for n := range int32(len(g)) {
		first := g.Of(n)
		if first == n {
			index[n] = len(lists)
			lists = append(lists, nil)
		}
		lists[index[first]] = append(lists[index[first]], n)
	}
	return lists
}
