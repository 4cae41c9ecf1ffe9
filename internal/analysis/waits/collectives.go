package waits

// Matching the entries of collectives.

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/spill"
)

// entry is one of a log, with the index of its rank.
type entry struct {
	msglog.Entry
	rank int32
}

func (e *entry) origin() origin { return origin{e.rank, e.Start} }
func (e *entry) target() target { return target{e.rank, e.In} }

// collective is one at a time.
type collective struct {
	job   *job
	edges edges
	sums  *totals
	hubs  uint64

	entries []entry
	byRank  []*entry // nil for a rank that has no entry
	byTime  []*entry
}

func matchCollectives(j *job, all edges, sums *totals, limits sorted.Limits) {
	c := &collective{job: j, edges: all, sums: sums, entries: make([]entry, 0, len(j.logs)), byRank: make([]*entry, len(j.logs))}
	entries := sorted.NewSorter[entry](limits)
	inOrderOfTime(j, func(log *msglog.Log) []*spill.Stream { return log.Entries }, func(rank int32, logged *msglog.Entry) {
		entries.Add(sorted.Key{Major: int64(logged.Sequence), Minor: logged.Comm}, &entry{*logged, rank})
	})
	entries.Sort()
	for first := entries.First(); first != nil; first = entries.First() {
		key := first.Key
		for next := first; next != nil && next.Key == key; next = entries.First() {
			c.add(&next.Value)
			entries.Drop()
		}
		c.finish()
	}
}

func (c *collective) add(e *entry) {
	if e.Sequence == 0 || c.byRank[e.rank] != nil { // nothing says which collective it is of
		c.edges.dependOnUnknown(e.target())
		if e.Flags.Has(counted) {
			c.sums.unmatched.Collectives++
		}
		return
	}
	c.entries = append(c.entries, *e) // it has room for every rank, so nothing moves
	c.byRank[e.rank] = &c.entries[len(c.entries)-1]
	c.byTime = append(c.byTime, c.byRank[e.rank])
}

func (c *collective) finish() {
	if len(c.entries) == 0 {
		return
	}
	slices.SortFunc(c.byTime, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Start.Time, b.Start.Time), cmp.Compare(b.rank, a.rank))
	})
	c.count()
	switch {
	case c.holdsAll():
		c.passThroughHub()
	case c.entries[0].Pattern == messages.Prefix:
		c.dependInOrder()
	default:
		for i := range c.entries {
			c.depend(&c.entries[i])
		}
	}
	for i := range c.entries {
		c.byRank[c.entries[i].rank] = nil
	}
	c.entries = c.entries[:0]
	c.byTime = c.byTime[:0]
}

func (c *collective) isComplete() bool { return len(c.entries) == int(c.entries[0].Size) }
func (c *collective) last() *entry     { return c.byTime[len(c.byTime)-1] }

// entryOf returns nil if a rank of the world has none.
func (c *collective) entryOf(rank int32) *entry {
	if index := c.job.indexOf(rank); index != absent {
		return c.byRank[index]
	}
	return nil
}

// count takes a collective to be in the window if its last entry is.
func (c *collective) count() {
	isSelected := slices.ContainsFunc(c.byTime, func(e *entry) bool { return e.Flags.Has(msglog.Selected) })
	switch {
	case !isSelected || !c.last().Flags.Has(msglog.InWindow):
	case c.isComplete():
		c.sums.collectives++
	default:
		c.sums.unmatched.Collectives++
	}
}

// holdsAll reports whether no rank left before the last had entered, in a collective where any may need any.
func (c *collective) holdsAll() bool {
	lastEntry := c.last().Start.Time
	return c.isComplete() && !slices.ContainsFunc(c.byTime, func(e *entry) bool {
		needsAny := e.Pattern == messages.AllToAll || e.Pattern == messages.Loose
		return !needsAny || !e.target().exists() || e.In.End < lastEntry
	})
}

func (c *collective) passThroughHub() {
	c.hubs++
	last := c.last()
	leaving := edge{role: outOfHub, kind: collectiveWait, hub: c.hubs, from: last.rank, start: last.Start}
	if areTogether := !slices.ContainsFunc(c.byTime, func(e *entry) bool { return e.In.Begin > last.Start.Time }); areTogether {
		leaving.comm = last.Comm
		leaving.isWholeJob = len(c.entries) == len(c.job.logs)
	}
	for _, e := range c.byTime {
		c.edges.add(e.Start.Time, &edge{role: intoHub, hub: c.hubs, from: e.rank, start: e.Start, to: absent})
	}
	for _, e := range c.byTime {
		leaving.to = e.rank
		leaving.episode = e.In
		c.edges.add(last.Start.Time, &leaving)
	}
}

// needs gathers what one entry depends on.
type needs struct {
	*collective
	of *entry
	// metAt is when the last of them was met, or else the begin of the episode.
	metAt     time.Duration
	lacksSome bool
}

func (c *collective) needsOf(e *entry) needs { return needs{collective: c, of: e, metAt: e.In.Begin} }

// add takes an entry that the pattern names, or nil if that is missing.
func (n *needs) add(other *entry) {
	switch {
	case other == nil:
		n.lacksSome = true
	case other == n.of:
	case other.Start.Time <= n.of.In.End || n.of.Flags.Has(msglog.Binds):
		n.edges.depend(collectiveWait, other.origin(), n.of.target())
		n.metAt = max(n.metAt, other.Start.Time)
	}
}

// finish adds the last rank to enter during the episode, if that evidently held it up, as on the way through a tree.
func (n *needs) finish() {
	to := n.of.target()
	if n.lacksSome {
		n.edges.dependOnUnknown(to)
	}
	if to.End-n.metAt < leastHeld {
		return
	}
	entered, _ := slices.BinarySearchFunc(n.byTime, to.End+1, func(e *entry, t time.Duration) int { return cmp.Compare(e.Start.Time, t) })
	if entered == 0 {
		return
	}
	latest := n.byTime[entered-1]
	if isEvidentlyHeld(n.metAt, latest.Start.Time, to.End) {
		n.edges.depend(collectiveWait, latest.origin(), to)
	}
}

func (c *collective) depend(e *entry) {
	if !e.target().exists() {
		return
	}
	n := c.needsOf(e)
	root := c.entryOf(e.Root)
	switch isLeaf := root != e; {
	case e.Pattern == messages.FromRoot && isLeaf:
		n.add(root)
	case e.Pattern == messages.ToRoot && isLeaf:
		n.lacksSome = root == nil
	case e.Pattern == messages.Neighbours:
		n.addNeighbours()
	case e.Pattern == messages.ToRoot:
		n.lacksSome = !c.isComplete()
		for _, other := range c.byTime {
			n.add(other)
		}
	case e.Pattern == messages.AllToAll:
		n.lacksSome = !c.isComplete()
		n.add(c.last())
	default:
		n.lacksSome = !c.isComplete()
	}
	n.finish()
}

func (n *needs) addNeighbours() {
	sources := n.job.logs[n.of.rank].Neighbours[n.of.Neighbours]
	// Two ranks may be neighbours on several sides, but a longer list than that is not worth the time.
	const mostSides = 16
	if sources.Len() > mostSides*len(n.entries) {
		n.lacksSome = true
		return
	}
	for rank := range sources.All() {
		n.add(n.entryOf(rank))
	}
}

// dependInOrder has each rank depend on the last to enter of those ahead of it.
func (c *collective) dependInOrder() {
	inOrder := slices.SortedStableFunc(slices.Values(c.byTime), func(a, b *entry) int { return cmp.Compare(a.Index, b.Index) })
	latest := inOrder[0]
	for ahead, e := range inOrder {
		if e.target().exists() {
			n := c.needsOf(e)
			n.lacksSome = ahead != int(e.Index)
			n.add(latest)
			n.finish()
		}
		if e.Start.Time > latest.Start.Time {
			latest = e
		}
	}
}
