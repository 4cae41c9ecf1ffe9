package skew

import (
	"math"
	"slices"
)

// mostCorners is more than the hull of noisy points has. Only a clock that curves gives more.
const mostCorners = 16

// point is one message between two hosts.
type point struct {
	at      float64 // when, on the second host of the link, from the begin of the interval
	slack   float64 // how long after its start it ended
	took    float32
	transit float32 // the usual one
	waiting waiting
}

// hull is the lower convex hull of some points, in order of time. Whatever the drift, the tightest message is among them.
type hull []point

func (h hull) with(p point) hull {
	i := len(h)
	for i > 0 && h[i-1].at >= p.at {
		i--
	}
	if i < len(h) && h[i].at == p.at {
		if h[i].slack <= p.slack {
			return h
		}
		h = slices.Delete(h, i, i+1)
	}
	if 0 < i && i < len(h) && depth(&h[i-1], &p, &h[i]) <= 0 {
		return h
	}
	h = slices.Insert(h, i, p)
	for i+2 < len(h) && h.depthAt(i+1) <= 0 {
		h = slices.Delete(h, i+1, i+2)
	}
	for ; i >= 2 && h.depthAt(i-1) <= 0; i-- {
		h = slices.Delete(h, i-1, i)
	}
	if len(h) > mostCorners {
		return h.withoutFlattest()
	}
	return h
}

// depth returns how far b is below the line from a to c.
func depth(a, b, c *point) float64 {
	return a.slack - b.slack + (c.slack-a.slack)*(b.at-a.at)/(c.at-a.at)
}

func slope(from, to *point) float64 { return (to.slack - from.slack) / (to.at - from.at) }

func (h hull) depthAt(i int) float64 { return depth(&h[i-1], &h[i], &h[i+1]) }

func (h hull) withoutFlattest() hull {
	flattest := 1
	for i := 2; i < len(h)-1; i++ {
		if h.depthAt(i) < h.depthAt(flattest) {
			flattest = i
		}
	}
	return slices.Delete(h, flattest, flattest+1)
}

// tightest returns the least slack once each has gained tilt times its time, and its point. The hull must not be empty.
func (h hull) tightest(tilt float64) (slack float64, of *point) {
	slack = math.Inf(1)
	for i := range h {
		if tilted := h[i].slack + tilt*h[i].at; tilted < slack {
			slack = tilted
			of = &h[i]
		}
	}
	return slack, of
}

func (h hull) span() float64 {
	if len(h) == 0 {
		return 0
	}
	return h[len(h)-1].at - h[0].at
}

// floor returns the ends of the edge that is closest to all the points, which is the one under the middle.
func (h hull) floor() (from, to *point, ok bool) {
	for i := 1; i < len(h); i++ {
		if h[i].at >= h[0].at+h.span()/2 {
			return &h[i-1], &h[i], true
		}
	}
	return nil, nil, false
}
