package timeline

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
)

const firstResolution = 64 * time.Nanosecond

// Block is one span or several, or a stretch of a track's activity.
type Block struct {
	Begin, End time.Duration
	// Row is that of most of the time, if any has most. It is nil unless the block is of spans.
	Row   *rows.Row
	Count uint64
	// Spent is the time of each use but idle. Outside a lane of activity, all the time is in the first.
	Spent [traits.Idle]time.Duration
	// Detail is nil unless the block is one span, of which more is known.
	Detail *Detail
	lead   time.Duration // by how much Row is ahead of the others
}

// stretchOf returns a block that has no spans, of which so much is filled.
func stretchOf(begin, end, filled time.Duration) *Block {
	return &Block{Begin: begin, End: end, Spent: [traits.Idle]time.Duration{filled}}
}

// isContinuedBy reports whether activity goes on unchanged. That is one block at any resolution.
func (b *Block) isContinuedBy(next *Block) bool {
	if b.Row != nil || b.End != next.Begin {
		return false
	}
	return b.use() == next.use() && b.use() != traits.Idle
}

// use returns the use that fills a block, or Idle if none does.
func (b *Block) use() traits.Use {
	for use := range traits.Idle {
		if b.Spent[use] == b.End-b.Begin {
			return use
		}
	}
	return traits.Idle
}

// Lane is blocks in the order in which they were added.
type Lane []Block

// budget keeps the blocks of some lanes within a number.
type budget struct {
	// Resolution is zero as long as nothing has been joined to fit.
	Resolution time.Duration
	blocks     int
}

// add reports whether b is a block of its own.
func (g *budget) add(lane *Lane, b *Block) (isAlone bool) {
	if last := len(*lane) - 1; last >= 0 && g.absorb(&(*lane)[last], b) {
		return false
	}
	*lane = append(*lane, *b)
	g.blocks++
	return true
}

// absorb adds b to a, if the two are short enough.
func (g *budget) absorb(a, b *Block) bool {
	begin, end := min(a.Begin, b.Begin), max(a.End, b.End)
	if end-begin >= g.Resolution && !a.isContinuedBy(b) {
		return false
	}
	a.Begin, a.End = begin, end
	a.Count += b.Count
	a.Detail = nil
	for use := range a.Spent {
		a.Spent[use] += b.Spent[use]
	}
	// A weighted majority vote needs no memory of the losers.
	switch {
	case a.Row == b.Row:
		a.lead += b.lead
	case a.lead >= b.lead:
		a.lead -= b.lead
	default:
		a.Row = b.Row
		a.lead = b.lead - a.lead
	}
	return true
}

// shrink doubles the resolution until a quarter of the room is free, or each lane is one block.
func (g *budget) shrink(room int, lanes func(yield func(*Lane) bool)) {
	for g.blocks > room*3/4 && g.Resolution < math.MaxInt64/2 {
		g.Resolution = max(2*g.Resolution, firstResolution)
		g.blocks = 0
		for lane := range lanes {
			g.compact(lane)
		}
	}
}

func (g *budget) compact(lane *Lane) {
	kept := (*lane)[:0]
	for i := range *lane {
		if b := &(*lane)[i]; len(kept) == 0 || !g.absorb(&kept[len(kept)-1], b) {
			kept = append(kept, *b)
		}
	}
	*lane = slices.Clone(kept) // a lane of a process that has ended would keep its room for good
	g.blocks += len(kept)
}
