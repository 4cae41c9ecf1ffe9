// Package skew corrects the clocks of hosts, from messages that cannot have arrived before they were sent.
//
// Hosts whose clocks already explain all their messages are left alone, unless they seem to leave
// collectives apart (hidden.go). For the others, two steps alternate:
//
//   - A fit estimates where the clocks are. Each pair of hosts that talk gives a drift and an offset
//     (link.go), and least squares makes those agree (reconcile.go).
//   - A push moves clocks just far enough that nothing is early (push.go).
//
// A clock is at first an offset, and then one line. An interval in which messages are still early is
// split, and its parts get lines of their own. Of each group of hosts that talk, one keeps its clock.
//
// Exchanges are scanned once for each step and never kept, so memory follows the hosts and the intervals.
package skew

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/replay/groups"
)

const (
	// mostLevels is how often an interval may be split, each time into so many parts.
	mostLevels = 14
	parts      = 4
	// mostPushes is how many follow one fit.
	mostPushes = 6

	shortestInterval = 100 * time.Microsecond
	mostIntervals    = 1 << 12
	// mostCells limits the intervals times the hosts.
	mostCells = 1 << 19
)

// Result is what the exchanges say of the hosts.
type Result struct {
	// Clocks has one for each host. It is nil for a clock that is kept as it is.
	Clocks []*Clock
	// Ties says for each host how it is tied to the largest group.
	Ties []Tie
	// Doubt is about how far the corrected clocks of hosts that talk both ways may differ, or 0 if there are none.
	Doubt time.Duration
	// Early counts the exchanges that still end before they start, and Worst is the most by which one does.
	Early uint64
	Worst time.Duration
	// WasEarly says that some did before the correction.
	WasEarly bool
	// Slowest is how long all the awaited messages between two hosts that keep their clocks seem to take, or 0 unless that is suspect.
	Slowest time.Duration
}

// Tie says how much is known of a clock.
type Tie uint8

// The ties. Only a group whose clocks were corrected is told apart into the first two.
const (
	Tied   Tie = iota
	OneWay     // it talks both ways with no host that is Tied
	Untied     // no exchange joins it to the others
)

type solver struct {
	scan Scan
	clocks
	joined groups.Groups // by exchanges
	moving []bool        // by host: its group needs correcting
	keeper []int32       // by host: the one of its group that keeps its clock. Nil until those are chosen
	links  int           // how many a fit of the whole run has

	best      clocks
	bestCheck *check
}

// Solve takes the exchanges of hosts that are numbered from 0.
func Solve(hosts int, scan Scan) Result {
	s := &solver{scan: scan, clocks: newClocks(hosts), joined: groups.New(hosts), moving: make([]bool, hosts)}
	s.join()
	result := Result{Clocks: make([]*Clock, hosts), Ties: make([]Tie, hosts)}
	for host := range outsideLargest(s.joined) {
		result.Ties[host] = Untied
	}
	result.WasEarly = s.bestCheck.early > 0
	result.Slowest = s.findHidden()
	if !slices.Contains(s.moving, true) {
		return result
	}

	s.refine(s.align())
	s.clocks = s.best
	result.Early = s.bestCheck.early
	result.Worst = time.Duration(s.bestCheck.worst)
	for host := range result.Clocks {
		if c := s.of(int32(host)); !c.isIdentity() {
			result.Clocks[host] = &c
		}
	}
	s.judge(&result)
	return result
}

// join finds the groups of hosts that talk, and those of them that need correcting.
func (s *solver) join() {
	wasEarly := make([]bool, len(s.moving))
	s.best = s.clone()
	s.bestCheck = new(check)
	s.scan(func(x *Exchange) {
		var worst int64
		x.latestStarts(1, func(start, end *Event) {
			worst = max(worst, start.Time-end.Time)
			wasEarly[end.Host] = wasEarly[end.Host] || end.Time < start.Time
		})
		s.bestCheck.count(worst)
		x.pairs(func(start, end *Event) { s.joined.Join(start.Host, end.Host) })
	})
	for _, group := range s.joined.Lists() {
		moves := slices.ContainsFunc(group, func(host int32) bool { return wasEarly[host] })
		for _, host := range group {
			s.moving[host] = moves
		}
	}
}

// outsideLargest returns the hosts that are not in the first of the largest groups.
func outsideLargest(g groups.Groups) map[int32]bool {
	largest := slices.MaxFunc(g.Lists(), func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	outside := make(map[int32]bool)
	for host := range int32(len(g)) {
		if g.Of(host) != largest[0] {
			outside[host] = true
		}
	}
	return outside
}

// each scans the exchanges of the hosts that move, with corrected times.
func (s *solver) each(visit func(*Exchange)) {
	s.scan(func(x *Exchange) {
		if !s.moving[x.Ends[len(x.Ends)-1].Host] {
			return
		}
		for _, events := range [...][]Event{x.Starts, x.Ends} {
			for i := range events {
				clock := s.of(events[i].Host)
				events[i].Time = clock.At(events[i].Time)
			}
		}
		visit(x)
	})
}

// align gives each host an offset, and then the time of its group's keeper. It returns the range of the exchanges.
func (s *solver) align() (first, last int64) {
	s.fitOffsets()
	c := s.check()
	s.push(c)

	s.keeper = make([]int32, len(s.moving))
	offsets := make([]float64, len(s.moving))
	for host := range offsets {
		offsets[host] = float64(s.knots[0] - s.readings[host][0])
	}
	for _, group := range s.joined.Lists() {
		keeper := medianOf(group, offsets)
		ahead := s.readings[keeper][0] - s.knots[0]
		for _, host := range group {
			s.keeper[host] = keeper
			s.move(host, 0, ahead)
		}
	}
	c = s.check()
	s.consider(c)
	return c.first, c.last
}

// refine fits lines to a range, and to ever smaller parts of it, until nothing is early.
func (s *solver) refine(first, last int64) {
	room := int64(2*mostDrift*float64(last-first)) + int64(shortestInterval) // for exchanges that the fit moves outwards
	s.setKnots([]int64{first - room, last + room})
	plans := []plan{{reach: math.Inf(1)}}
	reach := math.Inf(1)
	for range mostLevels {
		s.fitLines(plans)
		c := s.settle()
		if c.early == 0 {
			return
		}
		reach = min(reach, reachOf(c.worst)) // or a fit that errs would let the next err more
		plans = s.split(c, reach)
	}
}

// settle pushes for as long as that gains, and returns the last check.
func (s *solver) settle() *check {
	c := s.check()
	s.consider(c)
	for range mostPushes {
		if c.early == 0 {
			break
		}
		before := c
		isSolvable := s.push(c)
		c = s.check()
		s.consider(c)
		if !isSolvable && !c.gainsOn(before) {
			break
		}
	}
	return c
}

// consider keeps the present clocks, unless others have left fewer exchanges early.
func (s *solver) consider(c *check) {
	if c.early < s.bestCheck.early || c.early == 0 {
		s.best = s.clone()
		s.bestCheck = &check{early: c.early, worst: c.worst}
	}
}

// split divides the intervals that have early exchanges. It returns a plan for each interval that there then is.
func (s *solver) split(c *check, reach float64) (plans []plan) {
	spare := min(mostIntervals, mostCells/len(s.moving)) - len(c.intervals)
	knots := []int64{s.knots[0]}
	for i, in := range c.intervals {
		begin, length := s.knots[i], s.knots[i+1]-s.knots[i]
		pieces := int64(1)
		if in.worst > 0 && spare >= parts-1 && length >= parts*int64(shortestInterval) {
			pieces = parts
			spare -= parts - 1
		}
		p := plan{isOccupied: in.tightest != nil}
		if in.worst > 0 {
			p.reach = min(reach, reachOf(in.worst))
		}
		for piece := range pieces {
			knots = append(knots, begin+length-length/pieces*(pieces-1-piece))
			plans = append(plans, p)
		}
	}
	s.setKnots(knots)
	return plans
}

// reachOf takes the clocks to be wrong by a few times what shows, since a fit or a push has shared that out.
func reachOf(worst int64) float64 {
	const timesWhatShows = 4
	return timesWhatShows*float64(worst) + leeway*usualLatency
}

// judge says how well the corrected clocks are known.
func (s *solver) judge(result *Result) {
	doubt, tied := s.doubtOf(s.gatherAll())
	for host := range outsideLargest(tied) {
		if s.moving[host] && result.Ties[host] == Tied {
			result.Ties[host] = OneWay
		}
	}
	if hasBends := len(s.knots) > 2; hasBends { // a tight round trip then speaks only for its own part of the run
		const mostSlices = 8
		slice := make([]*network, min(mostSlices, s.networksPerScan()))
		length := (s.knots[len(s.knots)-1]-s.knots[0])/int64(len(slice)) + 1
		for i := range slice {
			slice[i] = newNetwork(len(s.moving), s.knots[0])
		}
		s.gather(func(time int64) *network { return slice[min(max((time-s.knots[0])/length, 0), int64(len(slice)-1))] })
		for _, n := range slice {
			local, _ := s.doubtOf(n)
			doubt = max(doubt, local)
		}
	}
	result.Doubt = time.Duration(nanoseconds(doubt))
}

// doubtOf returns the groups of hosts that talk both ways, and the doubt of the weakest link that they need.
func (s *solver) doubtOf(n *network) (doubt float64, tied groups.Groups) {
	var twoWay []estimate
	for _, l := range n.links {
		twoWay = l.appendOffsets(twoWay, 0, 0, math.Inf(1))
	}
	twoWay = slices.DeleteFunc(twoWay, func(e estimate) bool { return e.isOneWay })
	forest, tied := spanningForest(len(s.moving), twoWay)
	for _, e := range forest {
		doubt = max(doubt, e.doubt)
	}
	return doubt, tied
}
