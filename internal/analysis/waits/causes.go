package waits

// Root causes. A rank is late for another because of what it spent more time on since they last met.
// Where that is a wait of its own, the causes of that wait are already in its history.

import (
	"cmp"
	"slices"
	"time"
)

// A wait is split among at most so many causes, each with at least that share. The rest is scattered.
const (
	mostShares = 8
	leastShare = 1.0 / 256
)

// share is a part of a wait. The weights of a wait's shares add up to 1.
type share struct {
	cause      causeID
	weight     float64
	isIndirect bool
}

// explainer holds what is used again from one wait to the next.
type explainer struct {
	// excess is the late rank's time less that of the early one, which waited.
	excess, early profile
	places        keyed[int]
	candidates    []candidate
	shares        []share
}

type candidate struct {
	key    historyKey
	weight float64
}

// balance sums up the excess.
type balance struct {
	// waiting is of the late rank's waits, where it is positive. more and less are of its own doings.
	waiting    float64
	more, less [doingSorts]float64
}

// explain returns the shares of a wait, which are valid until the next.
func (p *replay) explain(r *rank, h *hold, waited time.Duration) []share {
	defer p.excess.clear()
	p.compare(r, h)
	b := p.balance()

	// Doings of one sort that only one of the ranks has are set against each other, as the
	// code before a send is against that before the receive.
	var net, surplus float64
	for sort := range doingSorts {
		net += b.more[sort] - b.less[sort]
		surplus += max(0, b.more[sort]-b.less[sort])
	}
	direct := max(net, float64(waited)-b.waiting, 0)
	if surplus == 0 && b.waiting > 0 {
		direct = 0
	}

	p.candidates = p.candidates[:0]
	for _, key := range p.excess.keys {
		weight := p.excess.values[key]
		if weight > 0 && !key.isWait() {
			weight *= direct * b.sharePerExcess(p.doings.all[key.doing()].sort(), surplus)
		}
		if weight > 0 {
			p.candidates = append(p.candidates, candidate{key, weight / (direct + b.waiting)})
		}
	}
	if len(p.candidates) == 0 { // the histories do not show it, as when another of the rank's threads was in a call
		p.candidates = append(p.candidates, candidate{ownKey(p.doings.idOf(doing{})), 1})
	}
	return p.choose(h.by)
}

// compare fills in the excess. What the early rank did that had kept the late one waiting is left out on both sides.
func (p *replay) compare(early *rank, h *hold) {
	defer p.early.clear()
	h.by.history.addTo(&p.excess, h.metAt, h.until)
	early.history.addTo(&p.early, h.metAt, h.until)
	for _, key := range p.excess.keys {
		if !key.isWait() {
			continue
		}
		if root := p.causes.all[key.cause()]; root.rank == early.sums {
			done := p.early.at(ownKey(root.doing))
			*done = max(0, *done-p.excess.values[key])
			p.excess.values[key] = 0
		}
	}
	for _, key := range p.early.keys {
		p.excess.add(key, -p.early.values[key])
	}
}

func (p *replay) balance() (b balance) {
	for _, key := range p.excess.keys {
		switch excess := p.excess.values[key]; {
		case key.isWait():
			b.waiting += max(0, excess)
		case excess > 0:
			b.more[p.doings.all[key.doing()].sort()] += excess
		default:
			b.less[p.doings.all[key.doing()].sort()] -= excess
		}
	}
	return b
}

// sharePerExcess returns the part of the direct wait that goes to each nanosecond more of a doing.
func (b *balance) sharePerExcess(sort doingSort, surplus float64) float64 {
	if b.more[sort] <= b.less[sort] {
		return 0
	}
	return (1 - b.less[sort]/b.more[sort]) / surplus
}

// choose turns the largest candidates into shares.
func (p *replay) choose(late *rank) []share {
	large := slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.weight < leastShare })
	if len(large) > mostShares {
		slices.SortStableFunc(large, func(a, b candidate) int { return cmp.Compare(b.weight, a.weight) })
		large = large[:mostShares]
	}
	p.shares = p.shares[:0]
	rest := 1.0
	for _, c := range large {
		s := share{c.key.cause(), c.weight, c.key.isWait()}
		if !s.isIndirect {
			s.cause = p.causes.idOf(cause{late.sums, c.key.doing()})
		}
		p.shares = append(p.shares, s)
		rest -= c.weight
	}
	const roundingError = 1e-12
	if rest > roundingError {
		p.shares = append(p.shares, share{cause: scattered, weight: rest})
	}
	return p.shares
}

// charge adds a wait in one call to the totals.
func (t *totals) charge(at *site, kind waitKind, waited time.Duration, shares []share) {
	sums := &at.sums.waits[kind]
	var given, ofProgram time.Duration
	var weights float64
	for i, s := range shares {
		weights += s.weight
		length := min(waited, time.Duration(weights*float64(waited)+0.5)) - given
		if i == len(shares)-1 {
			length = waited - given
		}
		given += length
		if s.cause == startup {
			t.startup += length
		} else {
			sums.addCause(s, length)
			ofProgram += length
		}
	}
	if ofProgram > 0 {
		at.waited[kind] += ofProgram
		sums.Count++
		sums.Waited += ofProgram
		sums.Worst = max(sums.Worst, ofProgram)
	}
}
