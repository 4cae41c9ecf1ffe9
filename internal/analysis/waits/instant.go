package waits

import (
	"cmp"
	"slices"
	"time"
)

// mostAtOnce bounds the edges of one instant that are put in order.
const mostAtOnce = 1 << 15

// instant orders edges that have the same time. A coarse clock lets a message arrive, and
// lead to another, with no time passing.
type instant struct {
	edges   []edge
	isTaken []bool
	pending []pendingEdges // by rank
	// firstEntry has the first edge into each hub that is not yet taken, and nextEntry the one after each of those. Both count from 1.
	firstEntry map[uint64]int
	nextEntry  []int
}

// pendingEdges has the indexes of those that leave a rank and reach it, each in the order of its calls.
type pendingEdges struct {
	out, in         []int
	nextOut, nextIn int
}

func (p *replay) takeAll(now time.Duration) {
	if len(p.edges) == 1 {
		p.take(&p.edges[0], now)
	} else {
		p.indexEdges()
		for i := range p.edges {
			p.takeInTurn(i, now)
		}
		p.clearIndex()
	}
	p.edges = p.edges[:0]
}

func (n *instant) indexEdges() {
	n.isTaken = append(n.isTaken[:0], make([]bool, len(n.edges))...)
	if n.firstEntry == nil {
		n.firstEntry = make(map[uint64]int)
	}
	n.nextEntry = slices.Grow(n.nextEntry[:0], len(n.edges))[:len(n.edges)]
	for i := range n.edges {
		e := &n.edges[i]
		if e.role == direct || e.role == intoHub {
			n.pending[e.from].out = append(n.pending[e.from].out, i)
		}
		if e.role == intoHub {
			n.nextEntry[i] = n.firstEntry[e.hub]
			n.firstEntry[e.hub] = i + 1
		} else {
			n.pending[e.to].in = append(n.pending[e.to].in, i)
		}
	}
	for i := range n.edges {
		if to := n.edges[i].to; to != absent && n.pending[to].in[0] == i && len(n.pending[to].in) > 1 {
			slices.SortStableFunc(n.pending[to].in, func(a, b int) int { return cmp.Compare(n.edges[a].episode.Call, n.edges[b].episode.Call) })
		}
	}
}

func (n *instant) clearIndex() {
	for i := range n.edges {
		if n.edges[i].role == intoHub {
			delete(n.firstEntry, n.edges[i].hub)
		}
		for _, rank := range [...]int32{n.edges[i].from, n.edges[i].to} {
			if rank != absent {
				pending := &n.pending[rank]
				*pending = pendingEdges{out: pending.out[:0], in: pending.in[:0]}
			}
		}
	}
}

// takeInTurn takes an edge after those that lead to it.
func (p *replay) takeInTurn(i int, now time.Duration) {
	if p.isTaken[i] {
		return
	}
	p.isTaken[i] = true
	switch e := &p.edges[i]; e.role {
	case direct, intoHub:
		p.takeBefore(&p.pending[e.from], e.start.Call, now)
	case outOfHub:
		p.takeEntries(e.hub, now)
	}
	p.take(&p.edges[i], now)
}

// takeBefore takes the edges that leave or reach a rank before one of its calls.
func (p *replay) takeBefore(r *pendingEdges, call uint64, now time.Duration) {
	for r.nextOut < len(r.out) && p.edges[r.out[r.nextOut]].start.Call < call {
		r.nextOut++
		p.takeInTurn(r.out[r.nextOut-1], now)
	}
	for r.nextIn < len(r.in) && p.edges[r.in[r.nextIn]].episode.Call < call {
		r.nextIn++
		p.takeInTurn(r.in[r.nextIn-1], now)
	}
}

// takeEntries may be called again for the same hub before it returns.
func (p *replay) takeEntries(hub uint64, now time.Duration) {
	for first := p.firstEntry[hub]; first > 0; first = p.firstEntry[hub] {
		p.firstEntry[hub] = p.nextEntry[first-1]
		p.takeInTurn(first-1, now)
	}
}
