// Package lists sorts and shortens the lists of a report.
package lists

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/weft/weft/report/model"
)

// SortBy puts the largest first, and keeps the order of equals.
func SortBy[T any, S cmp.Ordered](list []T, size func(T) S) {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(size(b), size(a)) })
}

// AddUp puts together the losses that differ only in cost, the largest first.
func AddUp(losses []model.Loss) []model.Loss {
	sums := []model.Loss{}
	indexes := make(map[model.Loss]int)
	for _, l := range losses {
		key := l
		key.Cost = 0
		if _, exists := indexes[key]; !exists {
			indexes[key] = len(sums)
			sums = append(sums, key)
		}
		sums[indexes[key]].Cost += l.Cost
	}
	SortBy(sums, func(l model.Loss) time.Duration { return l.Cost })
	return sums
}

// Largest returns the n largest of a list, or all if n is 0, in the order of [SortBy]. It does not
// sort the rest, and leaves the list as it is.
func Largest[T any, S cmp.Ordered](list []T, n int, size func(T) S) []T {
	var kept []T
	var least S // of the n largest so far, once trimmed
	trimmed := false
	for _, entry := range list {
		if trimmed && size(entry) <= least {
			continue
		}
		kept = append(kept, entry)
		if len(kept) == 2*n {
			SortBy(kept, size)
			kept = kept[:n]
			least, trimmed = size(kept[n-1]), true
		}
	}
	SortBy(kept, size)
	return First(kept, n)
}

// Shown keeps track of the n largest of the entries that it is given, in the order of [SortBy].
// The zero value, or one with an N of 0, takes all to be shown.
type Shown[T any] struct {
	N       int
	entries []*T
}

// Add takes an entry, and returns one that is now known not to be shown, or nil.
func (s *Shown[T]) Add(entry *T, isLarger func(a, b *T) bool) (hidden *T) {
	if s.N == 0 {
		return nil
	}
	place := sort.Search(len(s.entries), func(i int) bool { return isLarger(entry, s.entries[i]) })
	s.entries = slices.Insert(s.entries, place, entry)
	if len(s.entries) > s.N {
		hidden = s.entries[s.N]
		s.entries = s.entries[:s.N]
	}
	return hidden
}

// First returns the first n of list, or all of it if n is 0.
func First[T any](list []T, n int) []T {
	if n > 0 && n < len(list) {
		return list[:n]
	}
	return list
}

// Top returns r with at most n entries in each list, and leaves r as it is.
func Top(r model.Result, n int) *model.Result {
	r.Findings = First(r.Findings, n)
	r.Spans = First(r.Spans, n)
	r.TopDown = Prune(r.TopDown, n)
	r.BottomUp = Prune(r.BottomUp, n)
	r.Threads = First(r.Threads, n)
	r.Losses = First(r.Losses, n)
	r.Teams = First(r.Teams, n)
	r.Blame = First(r.Blame, n)
	r.Transfers = First(r.Transfers, n)
	r.Metrics = First(r.Metrics, n)
	r.Routes = First(r.Routes, n)
	r.Graphs = slices.Clone(First(r.Graphs, n))
	r.Memory = slices.Clone(First(r.Memory, n))
	for i := range r.Graphs {
		g := &r.Graphs[i]
		g.Shares, g.Path = First(g.Shares, n), First(g.Path, n)
	}
	for i := range r.Memory {
		r.Memory[i].Labels = First(r.Memory[i].Labels, n)
	}
	if r.Job != nil {
		r.Job = new(*r.Job)
		r.Job.Spans = First(r.Job.Spans, n)
	}
	r.Functions = First(r.Functions, n)
	if r.Sampling != nil {
		r.Sampling = new(*r.Sampling)
		r.Sampling.Waits = First(r.Sampling.Waits, n)
	}
	r.Messages = First(r.Messages, n)
	if r.Communication != nil {
		r.Communication = topOfCommunication(*r.Communication, n)
	}
	return &r
}

func topOfCommunication(c model.Communication, n int) *model.Communication {
	c.Ranks = TopRanks(c.Ranks, n)
	c.Calls = First(c.Calls, n)
	c.CriticalPath = First(c.CriticalPath, n)
	c.Stuck = topStuck(c.Stuck, n)
	c.Waits = slices.Clone(First(c.Waits, n))
	for i := range c.Waits {
		c.Waits[i].Causes = First(c.Waits[i].Causes, n)
	}
	return &c
}

// TopRanks returns, in order, the n ranks that caused the most waiting, or all if n is 0.
func TopRanks(ranks []model.RankTime, n int) []model.RankTime {
	if n == 0 || len(ranks) <= n {
		return ranks
	}
	top := Largest(ranks, n, func(r model.RankTime) time.Duration { return r.Caused })
	slices.SortFunc(top, func(a, b model.RankTime) int { return cmp.Compare(a.Rank, b.Rank) })
	return top
}

// Nearness is greater for ranks that are more likely to be the cause.
func Nearness(s model.Stuck) int {
	switch {
	case s.InCycle:
		return 2
	case s.Outside:
		return 1
	default:
		return 0
	}
}

// topStuck returns, in order of rank, the n that are most likely to be the cause, or all if n is 0.
func topStuck(all []model.Stuck, n int) []model.Stuck {
	if n == 0 || len(all) <= n {
		return all
	}
	top := Largest(all, n, Nearness)
	slices.SortStableFunc(top, func(a, b model.Stuck) int { return cmp.Compare(a.Rank, b.Rank) })
	return top
}

// Flatten returns the calls of a forest, each before its children.
func Flatten(forest []*model.Call) (all []*model.Call) {
	for _, c := range forest {
		all = append(append(all, c), Flatten(c.Children)...)
	}
	return all
}

// Prune returns a copy of a forest with only its n largest calls, or all if n is 0.
func Prune(forest []*model.Call, n int) []*model.Call {
	all := Flatten(forest)
	// No child is larger than its parent, so a stable sort keeps the parent first.
	SortBy(all, func(c *model.Call) time.Duration { return c.Total })
	kept := make(map[*model.Call]bool)
	for _, c := range First(all, n) {
		kept[c] = true
	}
	return keep(forest, kept)
}

func keep(forest []*model.Call, kept map[*model.Call]bool) []*model.Call {
	copies := []*model.Call{}
	for _, c := range forest {
		if kept[c] {
			clone := *c
			clone.Children = keep(c.Children, kept)
			copies = append(copies, &clone)
		}
	}
	return copies
}
