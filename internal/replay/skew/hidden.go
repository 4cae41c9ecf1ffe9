package skew

// Where one host is always late, its clock can be wrong by as much without any exchange being early.
// The waits for it would then pass for time under way.

import (
	"math"
	"slices"
	"time"
)

const (
	// longestLatency is more than the network of a cluster takes, in nanoseconds.
	longestLatency = 500_000
	// fewestTelling is how many exchanges it takes to rule out that a rank was just preempted.
	fewestTelling = 8
)

// findHidden looks at the groups in which nothing is early. It has those move whose hosts leave collectives apart.
// Of the others, it returns the most that all the awaited messages from one host to another seem to take, if that is suspect.
func (s *solver) findHidden() (slowest time.Duration) {
	still := &solver{scan: s.scan, clocks: s.clocks}
	for _, moves := range s.moving {
		still.moving = append(still.moving, !moves)
	}
	if !slices.Contains(still.moving, true) {
		return 0
	}
	links := still.gatherAll().links
	areApart := make(map[int32]bool) // by group
	for _, l := range links {
		if l.leavesApart() {
			areApart[s.joined.Of(l.first)] = true
		}
	}
	for host := range s.moving {
		s.moving[host] = s.moving[host] || areApart[s.joined.Of(int32(host))]
	}
	for _, l := range links {
		// A wrong clock cannot make both directions slow.
		areBothAwaited := l.toSecond.usualWaiting() == waited && l.toFirst.usualWaiting() == waited
		if !s.moving[l.first] && !areBothAwaited {
			slowest = max(slowest, l.toSecond.suspectTransit(), l.toFirst.suspectTransit())
		}
	}
	return slowest
}

// leavesApart reports whether one host steadily seems to leave collectives long after the other, and its messages allow that its clock is why.
func (l *link) leavesApart() bool {
	if len(l.exits.samples) < fewestTelling {
		return false
	}
	drift, _ := l.exits.drift()
	offset, doubt := l.exits.offset(drift)
	usual, _ := l.exits.offset(0)
	return math.Abs(usual) > max(longestLatency, leeway*doubt) && leeway*l.misfit(0, drift, offset) < math.Abs(usual)
}

// suspectTransit is no proof of a wrong clock, since a library may also hold a message until its sender's next call.
func (d *direction) suspectTransit() time.Duration {
	t := d.tightestWith(0, 1)
	if d.counts[waited] < fewestTelling || d.usualWaiting() != waited || t.slack <= max(longestLatency, leeway*float64(t.transit)) {
		return 0
	}
	return time.Duration(t.slack)
}
