package cores

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// CPUs is a set of them, as ranges that are in order and do not touch. It is empty if they are not known.
type CPUs []cpuRange

type cpuRange struct{ first, last int }

// mostRanges is more than the largest machine can have.
const mostRanges = 1 << 13

// parseCPUs reads a list such as "0-3,8". It returns nil for anything else.
func parseCPUs(list string) (set CPUs) {
	const cpuBits = 24
	for entry := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(entry, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, cpuBits)
		last, lastErr := strconv.ParseUint(to, 10, cpuBits)
		if cmp.Or(firstErr, lastErr) != nil || last < first || len(set) == mostRanges {
			return nil
		}
		set = append(set, cpuRange{int(first), int(last)})
	}
	return set.union(nil)
}

func (c CPUs) union(other CPUs) (set CPUs) {
	all := slices.Concat(c, other)
	slices.SortFunc(all, func(a, b cpuRange) int { return cmp.Compare(a.first, b.first) })
	for _, r := range all {
		if last := len(set) - 1; last >= 0 && r.first <= set[last].last+1 {
			set[last].last = max(set[last].last, r.last)
		} else {
			set = append(set, r)
		}
	}
	return set
}

func (c CPUs) includes(other CPUs) bool {
	for _, r := range other {
		for len(c) > 0 && c[0].last < r.last {
			c = c[1:]
		}
		if len(c) == 0 || c[0].first > r.first {
			return false
		}
	}
	return true
}

// Count returns how many there are.
func (c CPUs) Count() (n int) {
	for _, r := range c {
		n += r.last - r.first + 1
	}
	return n
}

func (c CPUs) String() string {
	entries := make([]string, len(c))
	for i, r := range c {
		entries[i] = strconv.Itoa(r.first)
		if r.last > r.first {
			entries[i] += fmt.Sprint("-", r.last)
		}
	}
	return strings.Join(entries, ",")
}
