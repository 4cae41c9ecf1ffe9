// Package timeline keeps a picture of each track that is of bounded size. It holds
// every span until there are too many. From then on, neighbours that together last
// no longer than the resolution are one block, and the resolution doubles as needed.
package timeline

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/stream"
)

// The limits of a timeline.
const (
	MaxTracks = 512
	MaxDepth  = 24
	maxBlocks = 150_000
)

// Block is one span or several, or a stretch of a track's activity.
type Block struct {
	Begin, End time.Duration
	// Row is that of most of the time, if any has most. It is nil in an activity lane.
	Row   *spans.Row
	Count uint64
	// Spent is the time of each class but idle. For spans, all their time is in the first.
	Spent [spans.Idle]time.Duration
	lead  time.Duration // by how much Row is ahead of the others
}

// Lanes are the blocks of one track.
type Lanes struct {
	// Activity says how the track's time counted.
	Activity []Block
	// Spans has the lane of the background, and then one for each depth.
	Spans [][]Block

	since time.Duration
	spent [spans.Idle]time.Duration
}

// Timeline is the lanes of all tracks.
type Timeline struct {
	// Resolution is zero as long as every span is a block.
	Resolution time.Duration
	// TooDeep counts the spans that are left out for their depth.
	TooDeep uint64

	table  *spans.Table
	tracks spans.Indexed[Lanes]
	drawn  int
	blocks int
}

// New returns an empty timeline.
func New(table *spans.Table) *Timeline { return &Timeline{table: table} }

// Of returns the lanes of a track, or nil if it has none.
func (t *Timeline) Of(k *spans.Track) *Lanes {
	if k.Index < len(t.tracks) && k.Kept {
		return t.tracks[k.Index]
	}
	return nil
}

// Sample is called at each begin and end of a span.
func (t *Timeline) Sample(s *spans.Span) {
	k := s.Track
	l := t.Of(k)
	if l == nil {
		if !k.Kept || t.drawn >= MaxTracks || !s.Selected() || t.table.Late {
			return
		}
		l, t.drawn = t.tracks.At(k.Index), t.drawn+1
		l.since = t.table.From()
	}
	b := Block{End: t.table.Now}
	var busy time.Duration
	for c := range spans.Idle {
		spent := k.SpentInSelection(c)
		b.Spent[c], l.spent[c], busy = spent-l.spent[c], spent, busy+spent-l.spent[c]
	}
	if b.Begin, l.since = max(l.since, b.End-busy), b.End; busy > 0 {
		t.add(&l.Activity, &b)
	}
}

// End takes a span that has ended.
func (t *Timeline) End(s *spans.Span) {
	t.Sample(s)
	l := t.Of(s.Track)
	if l == nil || s.Outside || !s.Selected() || s.Point.Type == stream.Thread && s.Depth < 0 {
		return
	}
	if s.Depth >= MaxDepth {
		t.TooDeep++
		return
	}
	for len(l.Spans) <= int(s.Depth)+1 {
		l.Spans = append(l.Spans, nil)
	}
	length := max(0, t.table.Now-s.Begin)
	t.add(&l.Spans[s.Depth+1], &Block{s.Begin, s.Begin + length, s.Point.Row, 1, [spans.Idle]time.Duration{length}, length})
}

func (t *Timeline) add(lane *[]Block, b *Block) {
	if last := len(*lane) - 1; last >= 0 && t.absorb(&(*lane)[last], b) {
		return
	}
	*lane = append(*lane, *b)
	if t.blocks++; t.blocks > maxBlocks {
		for t.blocks > maxBlocks*3/4 {
			t.coarsen()
		}
	}
}

// absorb adds b to a, if the two are short enough.
func (t *Timeline) absorb(a, b *Block) bool {
	begin, end := min(a.Begin, b.Begin), max(a.End, b.End)
	// Activity that goes on unchanged is one block at any resolution.
	unchanged := a.Row == nil && a.End == b.Begin && a.class() == b.class() && a.class() != spans.Idle
	if end-begin >= t.Resolution && !unchanged {
		return false
	}
	a.Begin, a.End, a.Count = begin, end, a.Count+b.Count
	for c := range a.Spent {
		a.Spent[c] += b.Spent[c]
	}
	// A weighted majority vote needs no memory of the losers.
	switch {
	case a.Row == b.Row:
		a.lead += b.lead
	case a.lead >= b.lead:
		a.lead -= b.lead
	default:
		a.Row, a.lead = b.Row, b.lead-a.lead
	}
	return true
}

// class returns the class that fills a block, or Idle if none does.
func (b *Block) class() spans.Class {
	for c := range spans.Idle {
		if b.Spent[c] == b.End-b.Begin {
			return c
		}
	}
	return spans.Idle
}

func (t *Timeline) coarsen() {
	t.Resolution, t.blocks = max(2*t.Resolution, 64), 0
	for _, l := range t.tracks.All {
		t.compact(&l.Activity)
		for depth := range l.Spans {
			t.compact(&l.Spans[depth])
		}
	}
}

func (t *Timeline) compact(lane *[]Block) {
	kept := (*lane)[:0]
	for i := range *lane {
		if b := &(*lane)[i]; len(kept) == 0 || !t.absorb(&kept[len(kept)-1], b) {
			kept = append(kept, *b)
		}
	}
	*lane, t.blocks = kept, t.blocks+len(kept)
}
