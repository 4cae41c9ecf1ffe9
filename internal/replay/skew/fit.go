package skew

import (
	"math"
	"slices"
)

// gather fills in networks. networkAt returns nil for a time that is of no interest.
func (s *solver) gather(networkAt func(time int64) *network) {
	s.each(func(x *Exchange) {
		x.pairs(func(start, end *Event) {
			if n := networkAt(end.Time); n != nil {
				n.addMessage(start, end, mostLinks)
			}
		})
		if len(x.Starts) > 1 && len(x.Ends) > 1 { // the last to come is whom the others have waited for
			x.latestStarts(1, func(start, end *Event) {
				if n := networkAt(end.Time); n != nil {
					n.addMessage(start, end, min(linksPerHost*len(s.moving), mostLinks))
				}
			})
		}
		for i := 1; x.Together && i < len(x.Ends); i++ {
			if n := networkAt(x.Ends[i].Time); n != nil && x.Ends[i].Host != x.Ends[0].Host {
				n.addExits(&x.Ends[0], &x.Ends[i])
			}
		}
	})
}

// gatherAll takes the whole run as one interval.
func (s *solver) gatherAll() *network {
	all := newNetwork(len(s.moving), s.knots[0])
	s.gather(func(int64) *network { return all })
	all.findLeads()
	return all
}

func (s *solver) networksPerScan() int {
	return max(mostLinks/max(s.links, linksPerHost*len(s.moving)), 1)
}

// fitOffsets is for clocks that have one knot.
func (s *solver) fitOffsets() {
	all := s.gatherAll()
	s.links = len(all.links)
	for host, offset := range s.offsets(all, make([]float64, len(s.moving))) {
		s.move(int32(host), 0, nanoseconds(offset))
	}
}

func (s *solver) offsets(n *network, drifts []float64) []float64 {
	var estimates []estimate
	for _, l := range n.links {
		estimates = l.appendOffsets(estimates, drifts[l.first], drifts[l.second], n.reach)
	}
	return reconcile(len(s.moving), estimates, s.keeper)
}

func (s *solver) drifts(n *network, length int64) []float64 {
	var estimates []estimate
	for _, l := range n.links {
		estimates = l.appendDrifts(estimates, 2*n.reach/float64(length))
	}
	drifts := reconcile(len(s.moving), estimates, s.keeper)
	for host, logarithm := range drifts {
		drifts[host] = clamp(math.Expm1(logarithm), mostSlew)
	}
	return drifts
}

// proposal is the weighted sum of the moves that the intervals beside a knot ask for.
type proposal struct {
	weight float64
	moves  []float64 // by host; nil if all are 0
}

// weightOf lets an interval that a line explains decide a knot that it shares with one in which a clock bends.
func weightOf(misfit float64) float64 { return 1 / ((misfit + leastDoubt) * (misfit + leastDoubt)) }

// plan is what a fit is to do with an interval.
type plan struct {
	// reach is how wrong the clocks can still be. Unless it is 0, the interval gets new lines.
	reach float64
	// isOccupied says that it may have exchanges. One that gets no lines then asks for its knots to stay.
	isOccupied bool
}

// fitLines takes a plan for each interval.
func (s *solver) fitLines(plans []plan) {
	proposals := make([]proposal, len(s.knots))
	var todo []int
	for i, p := range plans {
		if p.reach > 0 {
			todo = append(todo, i)
		} else if p.isOccupied {
			proposals[i].weight += weightOf(0)
			proposals[i+1].weight += weightOf(0)
		}
	}
	for batch := range slices.Chunk(todo, s.networksPerScan()) {
		networks := make([]*network, len(plans))
		for _, i := range batch {
			networks[i] = newNetwork(len(s.moving), s.knots[i])
			networks[i].reach = plans[i].reach
		}
		s.gather(func(time int64) *network { return networks[intervalOf(s.knots, time)] })
		for _, i := range batch {
			s.propose(networks[i], s.knots[i:i+2], proposals[i:i+2])
		}
	}
	for knot, p := range proposals {
		for host, move := range p.moves {
			s.move(int32(host), knot, nanoseconds(move/p.weight))
		}
	}
	s.limitRates()
}

// propose adds what an interval asks of its two knots.
func (s *solver) propose(n *network, knots []int64, proposals []proposal) {
	if len(n.links) == 0 {
		return
	}
	n.findLeads()
	drifts := s.drifts(n, knots[1]-knots[0])
	offsets := s.offsets(n, drifts)
	var misfit float64
	for _, l := range n.links {
		misfit = max(misfit, l.misfit(drifts[l.first], drifts[l.second], offsets[l.second]-offsets[l.first]))
	}
	weight := weightOf(misfit)
	for i, knot := range knots {
		p := &proposals[i]
		p.weight += weight
		if p.moves == nil {
			p.moves = make([]float64, len(offsets))
		}
		for host, drift := range drifts { // the move of the reading that comes to lie at the knot
			p.moves[host] += weight * (offsets[host] + drift*float64(knot-n.begin)) / (1 + drift)
		}
	}
}
