// Package timeline keeps a picture of each track that is of bounded size. It holds
// every span until there are too many. From then on, neighbours that together last
// no longer than the resolution are one block, and the resolution doubles as needed.
package timeline

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// The limits of a picture.
const (
	maxTracks       = 512
	maxDepth        = 24
	maxBlocks       = 150_000
	firstResolution = 64 * time.Nanosecond
)

// Block is one span or several, or a stretch of a track's activity.
type Block struct {
	Begin, End time.Duration
	// Row is that of most of the time, if any has most. It is nil in an activity lane.
	Row   *rows.Row
	Count uint64
	// Spent is the time of each use but idle. For spans, all their time is in the first.
	Spent [traits.Idle]time.Duration
	lead  time.Duration // by how much Row is ahead of the others
}

// Track is the blocks of one track.
type Track struct {
	Process *stream.Process
	Name    string
	// Activity says how the track's time counted.
	Activity []Block
	// Spans has the lane of the background, and then one for each depth.
	Spans [][]Block
}

// Picture is the tracks of one or more processes. The zero value is empty.
type Picture struct {
	Tracks []*Track
	// Resolution is zero as long as every span is a block.
	Resolution time.Duration
	// TooDeep counts the spans that are left out for their depth.
	TooDeep uint64
	// LacksTracks says that there were too many to draw.
	LacksTracks bool

	blocks int
}

// Merge adds the tracks of another picture, whose rows have been merged.
func (p *Picture) Merge(other *Picture, merged rows.Mapping) {
	room := maxTracks - len(p.Tracks)
	p.LacksTracks = p.LacksTracks || other.LacksTracks || len(other.Tracks) > room
	if room == 0 {
		return
	}
	p.TooDeep += other.TooDeep
	p.Resolution = max(p.Resolution, other.Resolution)
	for _, theirs := range other.Tracks[:min(room, len(other.Tracks))] {
		ours := &Track{Process: theirs.Process, Name: theirs.Name, Spans: make([][]Block, len(theirs.Spans))}
		p.Tracks = append(p.Tracks, ours)
		p.addAll(&ours.Activity, theirs.Activity, merged)
		for depth, lane := range theirs.Spans {
			p.addAll(&ours.Spans[depth], lane, merged)
		}
	}
}

func (p *Picture) addAll(lane *[]Block, blocks []Block, merged rows.Mapping) {
	for _, b := range blocks {
		b.Row = merged.Of(b.Row)
		p.add(lane, &b)
	}
}

func (p *Picture) add(lane *[]Block, b *Block) {
	if last := len(*lane) - 1; last >= 0 && p.absorb(&(*lane)[last], b) {
		return
	}
	*lane = append(*lane, *b)
	p.blocks++
	if p.blocks > maxBlocks {
		for p.blocks > maxBlocks*3/4 {
			p.coarsen()
		}
	}
}

// absorb adds b to a, if the two are short enough.
func (p *Picture) absorb(a, b *Block) bool {
	begin, end := min(a.Begin, b.Begin), max(a.End, b.End)
	if end-begin >= p.Resolution && !a.isContinuedBy(b) {
		return false
	}
	a.Begin, a.End = begin, end
	a.Count += b.Count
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

func (p *Picture) coarsen() {
	p.Resolution = max(2*p.Resolution, firstResolution)
	p.blocks = 0
	for _, k := range p.Tracks {
		p.compact(&k.Activity)
		for depth := range k.Spans {
			p.compact(&k.Spans[depth])
		}
	}
}

func (p *Picture) compact(lane *[]Block) {
	kept := (*lane)[:0]
	for i := range *lane {
		if b := &(*lane)[i]; len(kept) == 0 || !p.absorb(&kept[len(kept)-1], b) {
			kept = append(kept, *b)
		}
	}
	*lane = slices.Clone(kept) // a lane of a process that has ended would keep its room for good
	p.blocks += len(kept)
}
