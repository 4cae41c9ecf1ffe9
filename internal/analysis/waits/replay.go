package waits

import (
	"math"
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/waits/sorted"
	"github.com/weft/weft/internal/trace/spill"
)

// replay is the second pass over a job. When it takes an edge, no rank has gone past the edge's time.
type replay struct {
	*totals
	ranks []*rank
	// later has what must be done to ranks at some later time.
	later *sorted.Queue[errand]
	hubs  map[uint64]hub
	paths *paths

	spareEpisodes spans.Spares[episode]

	explainer
	instant
}

// errand has a rank advance to the time of its key. Unless episode is 0, that one cannot ideally end before ideal.
type errand struct {
	episode uint64
	ideal   time.Duration
	rank    int32
}

// hub is a collective that some ranks have entered and not yet left.
type hub struct {
	ideal time.Duration // of the latest entry
	ranks int
}

func newReplay(j *job, sums *totals, limits sorted.Limits) *replay {
	p := &replay{totals: sums, later: sorted.NewQueue[errand](limits), hubs: make(map[uint64]hub), paths: newPaths(limits.Store)}
	p.pending = make([]pendingEdges, len(j.logs))
	for i, log := range j.logs {
		p.ranks = append(p.ranks, newRank(p, int32(i), log, j.first, spill.BufferFor(len(j.logs))))
	}
	return p
}

func (p *replay) run(all edges) {
	for first := all.First(); first != nil; first = all.First() {
		now := first.Major
		for next := first; next != nil && next.Major == now && len(p.edges) < mostAtOnce; next = all.First() {
			p.edges = append(p.edges, next.Value)
			all.Drop()
		}
		p.runErrands(time.Duration(now))
		p.takeAll(time.Duration(now))
	}
	p.runErrands(math.MaxInt64)
	for _, r := range p.ranks {
		r.finish()
	}
	p.addJob(p.ranks, p.paths)
}

func (p *replay) runErrands(until time.Duration) {
	for first := p.later.First(); first != nil && first.Major <= int64(until); first = p.later.First() {
		due := *first
		p.later.Drop()
		r := p.ranks[due.Value.rank]
		r.advanceTo(time.Duration(due.Major))
		if due.Value.episode != 0 {
			r.episodeOf(due.Value.episode).endsAfter(due.Value.ideal)
		}
	}
}

// take is given an edge whose origin has been reached by all that leads to it.
func (p *replay) take(e *edge, now time.Duration) {
	switch e.role {
	case unknownOrigin:
		p.ranks[e.to].advanceTo(now)
		p.ranks[e.to].episodeOf(e.episode.Call).isUnsplit = true
	case intoHub:
		h := p.hubs[e.hub]
		p.hubs[e.hub] = hub{max(h.ideal, p.reach(e, now).ideal), h.ranks + 1}
	case outOfHub:
		h := p.hubs[e.hub]
		if h.ranks--; h.ranks > 0 {
			p.hubs[e.hub] = h
		} else {
			delete(p.hubs, e.hub)
		}
		p.deliver(e, now, h.ideal)
	case direct:
		p.deliver(e, now, p.reach(e, now).ideal)
	}
}

// reach advances the rank that an edge leaves to that call, and returns it.
func (p *replay) reach(e *edge, now time.Duration) *rank {
	r := p.ranks[e.from]
	r.advanceToCall(e.start.Call, now)
	return r
}

func (p *replay) deliver(e *edge, now, ideal time.Duration) {
	to := p.ranks[e.to]
	if now < e.episode.Begin {
		if ideal > to.ideal {
			p.later.Add(sorted.Key{Major: int64(e.episode.Begin)}, errand{e.episode.Call, ideal, e.to})
		}
		return
	}
	to.advanceTo(now)
	waiting := to.episodeOf(e.episode.Call)
	if !waiting.needs(e, now) {
		return
	}
	waiting.endsAfter(ideal)
	if e.comm != 0 {
		waiting.gathering = gathering{e.comm, now, e.isWholeJob}
	}
	if now == e.episode.Begin || e.from == e.to || !waiting.hasBegun {
		return
	}
	if !waiting.hasWaited() { // its causes must be looked for while the other rank's history has them
		p.later.Add(sorted.Key{Major: int64(e.episode.End) + 1}, errand{rank: e.to})
	}
	to.wait(waiting, e, now)
}
