package skew

// A push works knot by knot. If the moves at two knots both satisfy the exchanges between them,
// so does the line through those moves. So each knot has a system of differences of its own,
// from the intervals on its two sides, and Bellman and Ford give its least solution.

import (
	"math"
	"slices"
)

const (
	// boundsPerHost is how many senders a check keeps for each host and interval. What a push
	// misses for that, the next check finds.
	boundsPerHost = 6
	// margin is how many nanoseconds further an early end is pushed, for rounding.
	margin = 4
	// mostSweeps is how often a push goes over the bounds of a knot.
	mostSweeps = 256
	// fading is the most by which one push changes the rate of a clock.
	fading = mostSlew / 4
)

// bound says that a host may move at most slack less than the host that it hears from.
type bound struct {
	from, to int32
	slack    int64
}

// check is what the present clocks make of the exchanges.
type check struct {
	early       uint64
	worst       int64
	first, last int64 // the times of all
	intervals   []checked
}

type checked struct {
	worst int64 // the most by which an exchange is early
	// tightest has boundsPerHost for each host, of which those that are unused are from itself. It is nil if there are none.
	tightest []bound
}

// count takes by how much an exchange is early.
func (c *check) count(by int64) {
	if by > 0 {
		c.early++
		c.worst = max(c.worst, by)
	}
}

// gainsOn reports whether it is clearly better than another.
func (c *check) gainsOn(other *check) bool { return c.early < other.early/2 || c.worst < other.worst/2 }

func (s *solver) check() *check {
	c := &check{first: math.MaxInt64, last: math.MinInt64, intervals: make([]checked, max(len(s.knots)-1, 1))}
	s.each(func(x *Exchange) {
		var worst int64
		x.latestStarts(rivals, func(start, end *Event) {
			worst = max(worst, start.Time-end.Time)
			c.first = min(c.first, start.Time, end.Time)
			c.last = max(c.last, start.Time, end.Time)
			c.intervals[intervalOf(s.knots, end.Time)].add(bound{start.Host, end.Host, end.Time - start.Time}, len(s.moving))
		})
		c.count(worst)
	})
	return c
}

func (c *checked) add(b bound, hosts int) {
	if c.tightest == nil {
		c.tightest = make([]bound, hosts*boundsPerHost)
		for i := range c.tightest {
			host := int32(i / boundsPerHost)
			c.tightest[i] = bound{host, host, math.MaxInt64}
		}
	}
	c.worst = max(c.worst, -b.slack)
	kept := c.tightest[int(b.to)*boundsPerHost:][:boundsPerHost]
	rival := 0
	for i := range kept {
		if kept[i].from == b.from {
			rival = i
			break
		}
		if kept[i].slack > kept[rival].slack {
			rival = i
		}
	}
	if b.slack < kept[rival].slack {
		kept[rival] = b
	}
}

// push moves the hosts that hear something early. It reports whether that can have satisfied all the bounds.
func (s *solver) push(c *check) (isSolvable bool) {
	isSolvable = true
	moves := make([][]int64, len(s.knots))
	for knot := range s.knots {
		moves[knot] = make([]int64, len(s.moving))
		sides := c.intervals[max(knot-1, 0):min(knot+1, len(c.intervals))]
		if !slices.ContainsFunc(sides, func(side checked) bool { return side.worst > 0 }) {
			continue
		}
		system := newDifferences(len(s.moving), sides)
		if system.solve() {
			isSolvable = false
			system.solve() // afresh, since the way round a cycle has moved hosts too far
		}
		moves[knot] = system.moves
	}
	s.spread(moves)
	for knot := range moves {
		for host, move := range moves[knot] {
			if s.keeper != nil {
				move -= moves[knot][s.keeper[host]]
			}
			s.move(int32(host), knot, move)
		}
	}
	s.limitRates()
	return isSolvable
}

// spread lets the moves at each knot fade over those near it, so that no clock jumps.
func (s *solver) spread(moves [][]int64) {
	fade := func(from, to int) {
		loss := int64(fading * math.Abs(float64(s.knots[to]-s.knots[from])))
		for host, move := range moves[from] {
			moves[to][host] = max(moves[to][host], move-loss)
		}
	}
	for knot := 1; knot < len(moves); knot++ {
		fade(knot-1, knot)
	}
	for knot := len(moves) - 1; knot > 0; knot-- {
		fade(knot, knot-1)
	}
}

// differences is the bounds of one knot.
type differences struct {
	bounds []bound // in the order of the hosts that they move
	moves  []int64
	causes []*bound // by host: what moved it last
}

func newDifferences(hosts int, sides []checked) *differences {
	d := &differences{moves: make([]int64, hosts), causes: make([]*bound, hosts)}
	for host := range hosts {
		for _, side := range sides {
			if side.tightest != nil {
				d.add(side.tightest[host*boundsPerHost:][:boundsPerHost])
			}
		}
	}
	return d
}

func (d *differences) add(bounds []bound) {
	for _, b := range bounds {
		if b.from == b.to {
			continue
		}
		if b.slack < 0 {
			b.slack -= margin
		}
		b.slack = clamp(b.slack, MostTime)
		d.bounds = append(d.bounds, b)
	}
}

// solve finds the least moves that are not negative. It reports whether it had to loosen bounds that contradict each other.
func (d *differences) solve() (loosened bool) {
	clear(d.moves)
	clear(d.causes)
	for range mostSweeps {
		if !d.sweep() {
			break
		}
		loosened = d.loosenCycles() || loosened
	}
	return loosened
}

// sweep goes both ways, so that one is enough for a chain of hosts. It reports whether any moved.
func (d *differences) sweep() (moved bool) {
	keep := func(b *bound) {
		if least := min(d.moves[b.from]-b.slack, MostTime); d.moves[b.to] < least {
			d.moves[b.to] = least
			d.causes[b.to] = b
			moved = true
		}
	}
	for i := range d.bounds {
		keep(&d.bounds[i])
	}
	for i := len(d.bounds) - 1; i >= 0; i-- {
		keep(&d.bounds[i])
	}
	return moved
}

// loosenCycles finds hosts that push each other round for ever, and reports whether there were any.
func (d *differences) loosenCycles() (found bool) {
	walkOf := make([]int, len(d.moves))
	for start := range d.moves {
		host, walk := int32(start), start+1
		for walkOf[host] == 0 && d.causes[host] != nil {
			walkOf[host] = walk
			host = d.causes[host].from
		}
		if walkOf[host] == walk {
			d.loosen(host)
			found = true
		}
	}
	return found
}

// loosen shares out what the cycle through a host lacks among its bounds.
func (d *differences) loosen(host int32) {
	var cycle []*bound
	var lack float64
	for b := d.causes[host]; b != nil; b = d.causes[b.from] {
		cycle = append(cycle, b)
		lack -= float64(b.slack)
		d.causes[b.to] = nil
	}
	share := max(nanoseconds(math.Ceil(lack/float64(len(cycle)))), 1)
	for _, b := range cycle {
		b.slack = min(b.slack+share, MostTime)
	}
}
