package otf2

// An event of OTF2 has no sequence number. A reader pairs the first send of a channel with its first receive, and
// so on, and likewise the collectives of a communicator. If a window or a loss took one from one side, all later
// pairs would be wrong. So each side notes its gaps, and the other side leaves out what falls into them.

import (
	"cmp"
	"math"
	"slices"
)

// These bound the memory of a process, and of all together. A whole trace has no gaps.
const (
	mostChannels  = 1 << 16
	mostGaps      = 1 << 16
	mostGapsInAll = 1 << 20
)

// These take the place of the sequence number of a message.
const (
	inDoubt   = math.MaxUint64     // a receive that must be left out
	withdrawn = math.MaxUint64 - 1 // a send that failed or was cancelled, so that the next has its number
)

// channel is what has one series of sequence numbers, as one process sees it.
type channel struct {
	op              op // opSend, opReceive or opCollective
	comm, peer, tag uint32
}

func channelOf(e *entry) channel {
	if e.op == opSend || e.op == opReceive {
		return channel{e.op, uint32(e.comm), uint32(e.peer), uint32(e.tag)}
	}
	return channel{op: opCollective, comm: uint32(e.comm)}
}

// interval is the sequence numbers from first to last.
type interval struct{ first, last uint64 }

func (i interval) compareWith(n uint64) int {
	switch {
	case i.last < n:
		return -1
	case i.first > n:
		return 1
	default:
		return 0
	}
}

// sequences finds the gaps of one process. What is missing after the last number of a channel harms no pair.
type sequences struct {
	highest map[channel]uint64
	gaps    map[channel][]interval // in order
	count   int
}

func newSequences() sequences {
	return sequences{highest: make(map[channel]uint64), gaps: make(map[channel][]interval)}
}

// see takes a number that is in the export, or 0 for one that is not known.
func (s *sequences) see(c channel, n uint64) {
	highest, isKnown := s.highest[c]
	switch {
	case n == 0, !isKnown && len(s.highest) >= mostChannels:
	case n <= highest:
		s.fill(c, n)
	default:
		if n > highest+1 && s.count < mostGaps {
			s.gaps[c] = append(s.gaps[c], interval{highest + 1, n - 1})
			s.count++
		}
		s.highest[c] = n
	}
}

// fill takes a number that comes after a higher one, as it may from another thread.
func (s *sequences) fill(c channel, n uint64) {
	gaps := s.gaps[c]
	i, isInGap := slices.BinarySearchFunc(gaps, n, interval.compareWith)
	if !isInGap {
		return
	}
	var rest []interval
	if gaps[i].first < n {
		rest = append(rest, interval{gaps[i].first, n - 1})
	}
	if n < gaps[i].last {
		rest = append(rest, interval{n + 1, gaps[i].last})
	}
	s.count += len(rest) - 1
	s.gaps[c] = slices.Replace(gaps, i, i+1, rest...)
}

// route is a channel as all its ranks see it. That of a communicator's collectives has only comm.
type route struct {
	isCollective        bool
	comm, from, to, tag uint32
}

// allGaps holds those of every process.
type allGaps struct {
	byRoute map[route][]interval
	count   int
}

func (a *allGaps) add(r route, gaps []interval) {
	if len(gaps) == 0 {
		return
	}
	known := a.byRoute[r]
	joined := union(append(known, gaps...))
	a.byRoute[r] = joined
	a.count += len(joined) - len(known)
}

func (a *allGaps) has(r route, n uint64) bool {
	if a.count == 0 {
		return false
	}
	_, isInGap := slices.BinarySearchFunc(a.byRoute[r], n, interval.compareWith)
	return isInGap
}

// union returns intervals that are in order and do not overlap. It takes at least one, and changes them.
func union(all []interval) []interval {
	slices.SortFunc(all, func(a, b interval) int { return cmp.Compare(a.first, b.first) })
	joined := all[:1]
	for _, next := range all[1:] {
		if last := &joined[len(joined)-1]; next.first <= last.last {
			last.last = max(last.last, next.last)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
