package functions

// A stretch is code that a finding may be about, and that has no span of its own. What it
// belongs to is known only at its end, so its samples are held until then.

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// stretch has one of the causes of [model.Blame], with its rows, or else one of those below.
type stretch blame.Key

const (
	// onBusiest is the busiest thread in the phases of a row, and onOthers the mean of the rest.
	onBusiest = "busiest"
	onOthers  = "others"
	// These are of one rank. Either row of betweenCalls may be nil, and wholeRank has none.
	betweenCalls = "calls"
	inSpan       = "span"
	wholeRank    = "rank"
)

func (s stretch) mapped(merged rows.Mapping) stretch {
	return stretch{s.Cause, merged.Of(s.Row), merged.Of(s.Next)}
}

type stretchSpot struct {
	stretch
	spot
}

func (p *Profile) addToStretch(of stretch, at spot, w weight) {
	if !p.stretches.hasRoomFor(stretchSpot{of, at}, mostStretchSpots) {
		at = spot{}
	}
	p.stretches.at(stretchSpot{of, at}).add(w)
}

// commit empties a tally, and gives a stretch one part in so many of its time.
func (c *Collector) commit(t *tally, to stretch, parts int) {
	for at, w := range t.all {
		c.profile.addToStretch(to, at, weight{w.time / time.Duration(parts), w.samples})
	}
	*t = tally{}
}

// BeginInitial takes the begin of an initial task.
func (c *Collector) BeginInitial(s *spans.Span) {
	if c.startup != nil {
		c.commit(c.startup, stretch{Cause: model.CauseStartup, Row: s.Data.Row}, 1)
		c.startup = nil
	}
}

// EndGap is told what the code of an initial task since its last region is charged to. Its data says Sampled.
func (c *Collector) EndGap(initial *spans.Span, key blame.Key) {
	c.commit(&c.held[initial].work, stretch(key), 1)
}

// EndPhase is told what a member's work since the last barrier is put down to. Its data says Sampled.
func (c *Collector) EndPhase(member *spans.Span, construct *rows.Row, isBusiest bool, threads int) {
	work := &c.held[member].work
	if isBusiest {
		c.commit(work, stretch{Cause: onBusiest, Row: construct}, 1)
	} else {
		c.commit(work, stretch{Cause: onOthers, Row: construct}, max(threads-1, 1))
	}
}
