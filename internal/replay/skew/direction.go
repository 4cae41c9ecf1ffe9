package skew

import "math"

// direction is the messages from one host of a link to the other.
type direction struct {
	hull
	counts [waited + 1]int // by how sure it is that they were awaited
	took   float64         // the sum over their calls
}

func (d *direction) add(p point) {
	d.hull = d.with(p)
	d.counts[p.waiting]++
	d.took += float64(p.took)
}

func (d *direction) exists() bool { return len(d.hull) > 0 }

func (d *direction) count() int {
	return d.counts[didNotWait] + d.counts[mayHaveWaited] + d.counts[waited]
}

func (d *direction) meanTook() float64 { return d.took / float64(max(d.count(), 1)) }

// usualWaiting is what holds for a good share of the messages. It then holds for any that is tighter than those.
func (d *direction) usualWaiting() waiting {
	const oneIn = 4
	switch {
	case oneIn*d.counts[waited] > d.count():
		return waited
	case oneIn*(d.counts[waited]+d.counts[mayHaveWaited]) > d.count():
		return mayHaveWaited
	default:
		return didNotWait
	}
}

// drift returns that of the receiver which makes its awaited messages equally quick. Waiting of less than enough says nothing.
func (d *direction) drift(enough waiting) (drift, doubt float64) {
	from, to, ok := d.floor()
	if !ok || max(min(from.waiting, to.waiting), d.usualWaiting()) < enough {
		return 0, math.Inf(1)
	}
	return -slope(from, to), leeway * float64(max(from.transit, to.transit)) / d.span()
}

// tightest is a direction's tightest message. It is zero if there is none.
type tightest struct {
	point
	exists bool
}

// tightestWith gives slacks as they are once each has gained tilt times its time, and has been scaled.
func (d *direction) tightestWith(tilt, scale float64) tightest {
	if !d.exists() {
		return tightest{}
	}
	slack, of := d.tightest(tilt)
	found := tightest{*of, true}
	found.slack = slack * scale
	found.waiting = max(of.waiting, d.usualWaiting())
	found.took = max(of.took, float32(d.meanTook()))
	return found
}
