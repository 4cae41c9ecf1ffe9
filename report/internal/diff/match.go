package diff

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
)

// pair is one construct in two runs, or on two sides. Either may be nil.
type pair struct{ before, after *row }

// family is what a rebuild leaves alone: not lines, addresses or folders.
type family struct{ stream, kind, name, file string }

// A name may hold a position itself: that of a lambda, or of code with no symbol.
var position = regexp.MustCompile(`(\.\w+):\d+(?::\d+)?|\+0x[0-9a-f]+`)

func familyOf(s *row) family {
	name := s.Title()
	if s.File == "" && s.Module != "" && name == s.Location() {
		name = "" // the program may have been built under another name
	}
	return family{s.Stream, s.Kind, position.ReplaceAllString(name, "$1"), path.Base(s.File)}
}

// match pairs the constructs of each family, which pairUp gets in the order in which the source has them.
func match(before, after []*row, pairUp func(before, after []*row) []pair) (pairs []pair) {
	var order []family
	members := make(map[family]*[2][]*row)
	for side, rows := range [][]*row{before, after} {
		for _, r := range rows {
			f := familyOf(r)
			if members[f] == nil {
				members[f], order = new([2][]*row), append(order, f)
			}
			members[f][side] = append(members[f][side], r)
		}
	}
	for _, f := range order {
		for _, spans := range members[f] {
			slices.SortFunc(spans, inSourceOrder)
		}
		pairs = append(pairs, pairUp(members[f][0], members[f][1])...)
	}
	return pairs
}

func inSourceOrder(a, b *row) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Module, b.Module), cmp.Compare(a.Offset, b.Offset),
		cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name)) // so line 9 comes before line 10
}

// alignRepeats is for runs that are probably of one build. It pairs by position, if one has all the positions of the other.
func alignRepeats(before, after []*row) (pairs []pair) {
	rest := after
	for _, known := range before {
		for len(rest) > 0 && inSourceOrder(rest[0], known) < 0 {
			pairs, rest = append(pairs, pair{nil, rest[0]}), rest[1:]
		}
		if len(rest) > 0 && inSourceOrder(rest[0], known) == 0 {
			pairs, rest = append(pairs, pair{known, rest[0]}), rest[1:]
		} else {
			pairs = append(pairs, pair{known, nil})
		}
	}
	for _, added := range rest {
		pairs = append(pairs, pair{nil, added})
	}
	if hasMoved := len(pairs) > max(len(before), len(after)); hasMoved {
		return align(before, after)
	}
	return pairs
}

// align keeps the order, and pairs every construct of the shorter list. It leaves
// out those of the longer that are least like any partner.
func align(before, after []*row) []pair {
	if len(before) > len(after) {
		pairs := align(after, before)
		for i, p := range pairs {
			pairs[i] = pair{p.after, p.before}
		}
		return pairs
	}
	// cost[i][k] is that of pairing before[i:] once k of after have been left out.
	spare := len(after) - len(before)
	cost := make([][]float64, len(before)+1)
	for i := range cost {
		cost[i] = make([]float64, spare+1)
	}
	paired := func(i, k int) float64 { return distance(before[i], after[i+k]) + cost[i+1][k] }
	for i := len(before) - 1; i >= 0; i-- {
		for k := spare; k >= 0; k-- {
			if cost[i][k] = paired(i, k); k < spare {
				cost[i][k] = min(cost[i][k], cost[i][k+1])
			}
		}
	}
	var pairs []pair
	for i, k := 0, 0; i+k < len(after); {
		if i < len(before) && (k == spare || paired(i, k) <= cost[i][k+1]) {
			pairs, i = append(pairs, pair{before[i], after[i+k]}), i+1
		} else {
			pairs, k = append(pairs, pair{nil, after[i+k]}), k+1
		}
	}
	return pairs
}

// distance trusts counts most, then times, and breaks ties by position.
func distance(a, b *row) float64 {
	apart := func(x, y float64) float64 { return min(1, math.Abs(math.Log((x+1)/(y+1)))) }
	d := 2*apart(float64(a.Count), float64(b.Count)) + apart(float64(a.P50), float64(b.P50))
	if a.Line != b.Line || a.Offset != b.Offset || a.Name != b.Name {
		d += 0.25
	}
	return d
}
