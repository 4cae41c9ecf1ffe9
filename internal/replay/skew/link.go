package skew

// What the traffic of two hosts says of their clocks.
//
// Messages bound the second host's clock from below if they go to it, and from above if they come from it.
// The truth is half way only if both directions are as tight. They are not where one host is always late:
// its messages are awaited and the other's lie ready. So a direction whose receiver waited counts for more,
// and so do collectives that all ranks leave together.

import "math"

const (
	// mostDrift is the most that a fit believes. A crystal errs by 100 ppm, and ntpd slews by up to 500.
	mostDrift = 2e-3
	// usefulDrift is the doubt beyond which a drift is no better than a guess.
	usefulDrift = 1e-4
	// leastDoubt is what reading a clock is good for, in nanoseconds.
	leastDoubt = 50
)

// link is the traffic of two hosts in an interval. Its first host is the one with the lower number.
type link struct {
	first, second int32
	toSecond      direction
	toFirst       direction
	exits         exits
	// lead is positive if the first host is nearer to one that never waits, and negative if the second is.
	lead int32
}

// estimate says how much more the second host should move than the first, or how much faster.
type estimate struct {
	first, second int32
	value, doubt  float64
	isOneWay      bool
}

func (l *link) isTwoWay() bool { return l.toSecond.exists() && l.toFirst.exists() }

// appendDrifts gives logarithms of rates, since those add up along a chain of hosts. No drift beyond reach is believed.
func (l *link) appendDrifts(all []estimate, reach float64) []estimate {
	for _, find := range [...]func() (float64, float64){l.driftOfMessages, l.exits.drift} {
		if drift, doubt := find(); doubt <= usefulDrift && math.Abs(drift) <= min(mostDrift, reach) {
			all = append(all, estimate{first: l.first, second: l.second, value: math.Log1p(drift), doubt: doubt})
		}
	}
	return all
}

func (l *link) driftOfMessages() (drift, doubt float64) {
	enough := func(senderLeads bool) waiting {
		if senderLeads && l.isTwoWay() {
			return mayHaveWaited
		}
		return waited
	}
	drift, doubt = l.toSecond.drift(enough(l.lead > 0))
	if back, backDoubt := l.toFirst.drift(enough(l.lead < 0)); backDoubt < doubt {
		drift = -back
		doubt = backDoubt
	}
	if !l.isTwoWay() {
		return drift, doubt
	}
	widest := bisect(-mostDrift, mostDrift, func(drift float64) bool { return l.widening(drift) <= 0 })
	lever := min(l.widening(-mostDrift), -l.widening(mostDrift))
	if widestDoubt := (math.Abs(l.width(widest))/2 + leastDoubt) / lever; lever > 0 && widestDoubt < doubt {
		drift = widest
		doubt = widestDoubt
	}
	if common, commonDoubt := l.driftOfFloors(); commonDoubt < doubt {
		drift = common
		doubt = commonDoubt
	}
	if doubt > usefulDrift || math.Abs(drift) > mostDrift {
		drift = 0
		doubt = usefulDrift
	}
	if l.width(drift) < 0 && l.width(widest) >= 0 { // the nearest drift that explains all
		drift = bisect(drift, widest, func(drift float64) bool { return l.width(drift) >= 0 })
	}
	return drift, doubt
}

// driftOfFloors is for a steady program: however long its messages lie ready, both directions change by as much.
func (l *link) driftOfFloors() (drift, doubt float64) {
	from, to, hasThere := l.toSecond.floor()
	backFrom, backTo, hasBack := l.toFirst.floor()
	if !hasThere || !hasBack {
		return 0, math.Inf(1)
	}
	there, back := -slope(from, to), slope(backFrom, backTo)
	return (there + back) / 2, math.Abs(there-back) + leeway*usualLatency/min(l.toSecond.span(), l.toFirst.span())
}

// width returns the room that the second host's offset has, if it is given a drift.
func (l *link) width(drift float64) float64 {
	there, _ := l.toSecond.tightest(drift)
	back, _ := l.toFirst.tightest(-drift)
	return there + back
}

// widening is the derivative of width, which only falls.
func (l *link) widening(drift float64) float64 {
	_, there := l.toSecond.tightest(drift)
	_, back := l.toFirst.tightest(-drift)
	return there.at - back.at
}

// bisect returns the point nearest to from at which isPast holds, or to.
func bisect(from, to float64, isPast func(float64) bool) float64 {
	const steps = 40
	for range steps {
		if middle := (from + to) / 2; isPast(middle) {
			to = middle
		} else {
			from = middle
		}
	}
	return to
}

// tightest returns each direction's tightest message, once the hosts have been given their drifts.
func (l *link) tightest(firstDrift, secondDrift float64) (there, back tightest) {
	tilt := (secondDrift - firstDrift) / (1 + firstDrift)
	return l.toSecond.tightestWith(tilt, 1+firstDrift), l.toFirst.tightestWith(-tilt, 1+firstDrift)
}

// appendOffsets gives those at the begin of the interval, for hosts that are given these drifts.
// reach is how wrong the clocks can still be: what asks for more, or is less sure than that, is not believed.
func (l *link) appendOffsets(all []estimate, firstDrift, secondDrift, reach float64) []estimate {
	there, back := l.tightest(firstDrift, secondDrift)
	add := func(e estimate) {
		if max(math.Abs(e.value), e.doubt) > reach {
			e.value = leastOffset(there, back)
			e.doubt = reach
		}
		all = append(all, e)
	}
	if len(l.exits.samples) > 0 {
		offset, doubt := l.exits.offset((secondDrift - firstDrift) / (1 + firstDrift))
		add(estimate{first: l.first, second: l.second, value: offset * (1 + firstDrift), doubt: doubt})
	}
	// To leave an offset as it is means nothing once a drift has moved the messages.
	mayStay := math.Abs(secondDrift-firstDrift)*max(math.Abs(there.at), math.Abs(back.at), l.toSecond.span(), l.toFirst.span()) < usualLatency
	e := estimate{first: l.first, second: l.second, isOneWay: !l.isTwoWay()}
	switch {
	case l.isTwoWay():
		e.value, e.doubt = offsetBetween(there, back, l.lead, mayStay)
	case there.waiting == waited:
		e.value, e.doubt = offsetOfWait(there, mayStay)
	case back.waiting == waited:
		e.value, e.doubt = offsetOfWait(back, mayStay)
		e.value = -e.value
	default: // nothing is known but a bound, which is for a push to keep
		return all
	}
	add(e)
	return all
}

// leastOffset returns that nearest to 0 which leaves nothing early, if any does.
func leastOffset(there, back tightest) float64 {
	return max(-there.slack, 0) - max(-back.slack, 0)
}

// offsetBetween shares out the slack of a round trip.
func offsetBetween(there, back tightest, lead int32, mayStay bool) (offset, doubt float64) {
	width := there.slack + back.slack
	thereWaits, backWaits := there.waitingBeside(back, width, lead < 0), back.waitingBeside(there, width, lead > 0)
	share := width / 2 // that of there
	doubt = math.Abs(share)
	switch {
	case width <= 0:
	case thereWaits > backWaits:
		share, doubt = shareOfWait(there, width)
	case backWaits > thereWaits:
		share, doubt = shareOfWait(back, width)
		share = width - share
	case thereWaits == waited:
		share = width * float64(there.transit) / float64(there.transit+back.transit)
		doubt = min(share, width-share)
	case mayStay && there.slack >= 0 && back.slack >= 0:
		share = there.slack
		doubt = max(there.slack, back.slack)
	}
	return share - there.slack, doubt + leastDoubt
}

// waitingBeside judges a message's wait again, in the light of the other direction's.
func (t tightest) waitingBeside(other tightest, width float64, receiverLeads bool) waiting {
	const muchLonger = 4
	isJustSlow := other.took > muchLonger*t.took && width > muchLonger*float64(t.took) // as any call is on a slow network
	isForAnother := t.waiting == mayHaveWaited && receiverLeads
	if isJustSlow || isForAnother {
		return didNotWait
	}
	return t.waiting
}

func shareOfWait(t tightest, width float64) (share, doubt float64) {
	share = min(width/2, float64(t.transit))
	if t.waiting == waited {
		return share, min(width/2, leeway*float64(t.transit))
	}
	return share, width / 2
}

// offsetOfWait moves the receiver of an awaited message only if that was not sent during the wait.
func offsetOfWait(t tightest, mayStay bool) (offset, doubt float64) {
	doubt = leeway * float64(t.transit)
	if mayStay && 0 <= t.slack && t.slack <= float64(t.took) {
		return 0, max(doubt, t.slack)
	}
	return -t.slack, doubt
}

// misfit returns by how much the link's worst message is early, once its hosts have been moved.
func (l *link) misfit(firstDrift, secondDrift, offset float64) (early float64) {
	there, back := l.tightest(firstDrift, secondDrift)
	if there.exists {
		early = max(early, -there.slack-offset)
	}
	if back.exists {
		early = max(early, -back.slack+offset)
	}
	return early
}
