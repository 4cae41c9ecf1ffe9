package functions

// A region or a library call is on the stack of the thread that opened it. So a sample of that thread shows
// the path into it, which holds for the whole team. Most short ones get no sample, and are estimated from those that do.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// With so many samples of its workers and none of its opener, a region is not like those whose openers were seen.
const leastUnopened = 3

// findOpeners takes a sample of a thread whose innermost span may be nil.
func (c *Collector) findOpeners(s stack, in *spans.Span, period time.Duration) {
	if in == nil {
		return
	}
	if library := s.library(); library >= 0 && in.Class.Role.IsLibraryCall() {
		c.setOpener(in, s.upTo(s.upTo(library).body()), period)
	}
	regions, forks := 0, 0
	for r := innermost(in, traits.Region); r != nil; r = innermost(r.Outer(), traits.Region) {
		regions++
	}
	for rest, hasFork := s.beforeFork(); hasFork && regions > 0; rest, hasFork = rest.beforeFork() {
		forks++
	}
	if forks != regions { // one that is run serially may have no frame, and so cannot be told from the others
		return
	}
	for r := innermost(in, traits.Region); r != nil; r = innermost(r.Outer(), traits.Region) {
		s, _ = s.beforeFork()
		c.setOpener(r, s, period)
	}
}

func (c *Collector) setOpener(of *spans.Span, s stack, period time.Duration) {
	call, outer := of.Data.Call, of.Outer()
	if hasOwnCall := call.Parent() == c.callOf(outer) && call.Row() == of.Data.Row; !hasOwnCall {
		return
	}
	if h := c.hold(of); h.opener == nil {
		h.opener = c.pathOf(within(outer, s))
		h.period = period
	}
}

// regionOf returns the innermost region that a span is in, which may be another thread's, or nil.
func (c *Collector) regionOf(s *spans.Span) *spans.Span {
	for ; s != nil; s = s.Outer() {
		if s.Class.Role == traits.Region {
			return s
		}
		if s.Class.Role == traits.Member {
			return c.table.Open(s.Track.Track, s.Parent, stream.Region)
		}
	}
	return nil
}

// place puts samples into the call tree, beneath a span that may be nil.
func (c *Collector) place(in *spans.Span, where spot, w weight) {
	if in != nil && in.Class.Role == traits.Member {
		c.hold(in).ownCode.add(where, w)
	} else {
		c.placeAt(in, placing{call: c.callOf(in), spot: where}, w)
	}
}

// EndOwnCode is told which call has a member's code since its last barrier or construct. Its data says Sampled.
func (c *Collector) EndOwnCode(member *spans.Span, call *rows.Call) {
	own := &c.held[member].ownCode
	for where, w := range own.all {
		c.placeAt(member, placing{call: call, spot: where}, *w)
	}
	*own = tally{}
}

func (c *Collector) placeAt(in *spans.Span, at placing, w weight) {
	if region := c.regionOf(in); region != nil {
		h := c.hold(region)
		if h.opener == nil && h.unplaced.hasRoomFor(at, mostSpots) {
			h.unplaced.at(at).add(w)
			return
		}
		at.opener = h.opener
	}
	c.profile.addPlacing(at, w)
}

func (c *Collector) endOpening(s *spans.Span, h *held) {
	var unplaced weight
	for _, w := range h.unplaced.all {
		unplaced.add(*w)
	}
	if h.opener == nil && unplaced.samples >= leastUnopened && c.table.Length(s) >= unplaced.time/time.Duration(unplaced.samples) {
		h.opener = c.profile.empty
	}
	for at, w := range h.unplaced.all {
		at.opener = h.opener
		c.profile.addPlacing(at, *w)
	}
	if h.opener == nil {
		return
	}
	// One that is shorter than the period was seen only by chance, and stands for as many as would fill that.
	length := max(c.table.Length(s), 1)
	stoodFor := max(length, h.period)
	c.profile.addOpening(opening{s.Data.Call, h.opener}, openingSums{seen: 1, missed: float64(stoodFor)/float64(length) - 1, time: stoodFor})
}
