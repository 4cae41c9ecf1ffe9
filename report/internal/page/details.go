package page

// What the timeline's panel says of single spans.

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

const (
	// maxDetails is in bytes. Those of the leads come first, and then those of the longest spans.
	maxDetails = 1_500_000
	// detailLeftOut is the index of one that did not fit. That of none is 0.
	detailLeftOut = -1
	// A block of spans has so many numbers, of which the last is its detail.
	numbersOfSpan = 6
)

type detail struct {
	Attrs     int64         `json:"attrs,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
	Sampled   time.Duration `json:"sampled,omitempty"`
	Functions [][2]int64    `json:"functions,omitempty"`
	Cause     *[6]int64     `json:"cause,omitempty"`
}

// callEdge is the begin or the end of a call.
type callEdge struct {
	of  *stream.Process
	row *rows.Row
	at  time.Duration
}

type detailer struct {
	room       int
	byContent  map[string]int64
	waits      map[callEdge]*timeline.Wait
	knownWaits int
}

func (p *painter) startDetails() {
	waits := p.exchanges.Waits.Halved(p.halvings)
	p.detailer = detailer{maxDetails >> p.halvings, make(map[string]int64), make(map[callEdge]*timeline.Wait), len(waits)}
	for i := range waits {
		w := &waits[i]
		for _, edge := range []callEdge{{w.Of, w.Row, w.Begin}, {w.Of, w.Row, -w.End}} {
			p.waits[edge] = cmp.Or(p.waits[edge], w)
		}
	}
}

// causeOfCall returns nil unless a span is known to have waited for another rank. Of polls, the first and the last are.
func (p *painter) causeOfCall(of *stream.Process, row *rows.Row, begin, end time.Duration) *timeline.Cause {
	for _, edge := range []callEdge{{of, row, begin}, {of, row, -end}} {
		if w := p.waits[edge]; w != nil && w.Begin <= begin && end <= w.End && end > begin {
			return w.Cause()
		}
	}
	return nil
}

// detailOf takes nil for either. The span's own cause comes first.
func (p *painter) detailOf(known *timeline.Detail, cause *timeline.Cause) int64 {
	if known == nil && cause == nil {
		return 0
	}
	if p.room <= 0 {
		return detailLeftOut
	}
	known = cmp.Or(known, new(timeline.Detail))
	d := detail{Attrs: p.chargedText(known.Attrs), Truncated: known.Truncated, Sampled: known.Sampled}
	for _, share := range known.Functions {
		d.Functions = append(d.Functions, [2]int64{p.functionOf(share.Function), int64(share.Time)})
	}
	if c := cmp.Or(known.Cause, cause); c != nil {
		d.Cause = &[6]int64{
			p.text(c.Kind), int64(p.trackOf(c.By, c.End)), p.since(c.Begin), int64(c.End - c.Begin),
			p.chargedText(safetext.Escape(c.Code)), int64(*cmp.Or(c.RootRank, new(blank))),
		}
	}
	content := fmt.Sprint(d.Attrs, d.Truncated, d.Sampled, d.Functions, d.Cause)
	if p.byContent[content] == 0 {
		p.byContent[content] = int64(len(p.Details))
		p.Details = append(p.Details, d)
		p.room -= sizeOf(d)
	}
	return p.byContent[content]
}

func (p *painter) chargedText(escaped string) int64 {
	if _, isKnown := p.texts[escaped]; !isKnown {
		p.room -= len(escaped)
	}
	return p.text(escaped)
}

// addBlockDetails fills in the last number of each block that is one span.
func (p *painter) addBlockDetails() {
	type single struct {
		*timeline.Block
		of     *stream.Process
		detail *int64
	}
	var all []single
	for i, k := range p.source.Tracks {
		for depth, lane := range k.Spans {
			numbers := p.Tracks[i].Lanes[depth]
			for n := range lane {
				if lane[n].Count == 1 {
					all = append(all, single{&lane[n], k.Process, &numbers[(n+1)*numbersOfSpan-1]})
				}
			}
		}
	}
	lists.SortBy(all, func(s single) time.Duration { return s.End - s.Begin })
	for _, s := range all {
		*s.detail = p.detailOf(s.Detail, p.causeOfCall(s.of, s.Row, s.Begin, s.End))
	}
}
