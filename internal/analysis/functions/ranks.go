package functions

// What one rank ran. A job may have thousands, so only a digest of each one's largest stretches is kept.

import (
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

const (
	mostRankStretches = 16
	mostRankFunctions = 6
)

type rankStretch struct {
	rank int
	stretch
	digest
}

// callStretches follows the code between a process's calls of a library that passes messages.
type callStretches struct {
	begun   bool
	last    *rows.Row
	lastEnd time.Duration
	// since has each track's work since its last call.
	since spans.Indexed[tally]
	spots table[stretchSpot, weight]
}

// BeginCall takes the begin of a library call.
func (c *Collector) BeginCall(s *spans.Span) {
	all := &c.calls
	all.begun = true
	if s.Class.Role == traits.JoinJob && c.startup != nil { // start-up counts from here
		*c.startup = tally{}
	}
	work := all.since.At(s.Track.Index)
	if len(work.keys) == 0 {
		return
	}
	for at, w := range work.all {
		key := stretchSpot{stretch{betweenCalls, all.last, s.Data.Row}, at}
		if !all.spots.hasRoomFor(key, mostStretchSpots) {
			key.spot = spot{}
		}
		all.spots.at(key).add(*w)
	}
	*work = tally{}
}

// EndCall takes the end of one.
func (c *Collector) EndCall(s *spans.Span) {
	c.calls.last = s.Data.Row
	c.calls.lastEnd = c.table.Now
}

// addBetweenCalls leaves out the work in a span that began since the last call: a rank is said to be in that span.
func (c *Collector) addBetweenCalls(o *stream.Occurrence, in *spans.Span, at spot, w weight) {
	isInNewSpan := in != nil && in.Class.Role != traits.InitialTask && in.Begin >= c.calls.lastEnd
	track, exists := samples.ThreadTrack(o)
	if !c.calls.begun || isInNewSpan || !exists {
		return
	}
	if k := c.table.Find(track); k != nil {
		c.calls.since.At(k.Index).add(at, w)
	}
}

// rankSpots yields the work of the process, once for each of the stretches that it is in.
func (c *Collector) rankSpots(yield func(stretchSpot, weight) bool) {
	for at, w := range c.calls.spots.all {
		if !yield(at, *w) {
			return
		}
	}
	for at, w := range c.profile.placings.all {
		if at.own == nil {
			continue
		}
		if !yield(stretchSpot{stretch{Cause: wholeRank}, at.spot}, *w) {
			return
		}
		for call := at.call; call.Row() != nil; call = call.Parent() {
			role := call.Row().Class.Role
			isNamedInFindings := role != traits.InitialTask && role != traits.Member
			if isNamedInFindings && !yield(stretchSpot{stretch{Cause: inSpan, Row: call.Row()}, at.spot}, *w) {
				return
			}
		}
	}
}

func (c *Collector) rankStretches() (kept []rankStretch) {
	var sums table[stretch, weight]
	for at, w := range c.rankSpots {
		sums.at(at.stretch).add(w)
	}
	var tallies table[stretch, tally]
	for _, s := range lists.Largest(sums.keys, mostRankStretches, func(s stretch) time.Duration { return sums.values[s].time }) {
		tallies.at(s)
	}
	for at, w := range c.rankSpots {
		if t := tallies.values[at.stretch]; t != nil {
			t.add(at.spot, w)
		}
	}
	for s, t := range tallies.all {
		kept = append(kept, rankStretch{c.table.Process.Rank, s, t.digest(mostRankFunctions)})
	}
	return kept
}
