package timeline

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// Timeline draws the picture of one process.
type Timeline struct {
	picture Picture
	table   *spans.Table
	drawn   []*drawnTrack // by the index of the track; nil if it is not drawn
}

type drawnTrack struct {
	Track
	// These are as they were at the last sample.
	since time.Duration
	spent [traits.Idle]time.Duration
}

// New returns an empty timeline.
func New(table *spans.Table) *Timeline { return &Timeline{table: table} }

func (t *Timeline) of(k *spans.Track) *drawnTrack {
	if k.Kept && k.Index < len(t.drawn) {
		return t.drawn[k.Index]
	}
	return nil
}

// start begins to draw the track of a span, or returns nil.
func (t *Timeline) start(s *spans.Span) *drawnTrack {
	hasRoom := s.Track.Kept && len(t.picture.Tracks) < maxTracks
	if !hasRoom || !s.Selected() || t.table.Late {
		return nil
	}
	d := &drawnTrack{Track: Track{Process: t.table.Process}, since: t.table.From}
	for len(t.drawn) <= s.Track.Index {
		t.drawn = append(t.drawn, nil)
	}
	t.drawn[s.Track.Index] = d
	t.picture.Tracks = append(t.picture.Tracks, &d.Track)
	return d
}

// Sample is called at each begin and end of a span.
func (t *Timeline) Sample(s *spans.Span) {
	d := t.of(s.Track)
	if d == nil {
		d = t.start(s)
	}
	if d == nil {
		return
	}
	b := Block{End: t.table.Now}
	var busy time.Duration
	for use := range traits.Idle {
		spent := s.Track.SpentInSelection(use)
		b.Spent[use] = spent - d.spent[use]
		busy += b.Spent[use]
		d.spent[use] = spent
	}
	b.Begin = max(d.since, b.End-busy)
	d.since = b.End
	if busy > 0 {
		t.picture.add(&d.Activity, &b)
	}
}

// End takes a span that has ended.
func (t *Timeline) End(s *spans.Span) {
	t.Sample(s)
	d := t.of(s.Track)
	isTheThread := s.Class.Type == stream.Thread && s.Class.Background
	if d == nil || isTheThread {
		return
	}
	if s.Outside || !s.Selected() {
		return
	}
	if s.Depth >= maxDepth {
		t.picture.TooDeep++
		return
	}
	lane := int(s.Depth) + 1
	for len(d.Spans) <= lane {
		d.Spans = append(d.Spans, nil)
	}
	length := t.table.Length(s)
	b := Block{Begin: s.Begin, End: s.Begin + length, Row: s.Data.Row, Count: 1, lead: length}
	b.Spent[0] = length
	t.picture.add(&d.Spans[lane], &b)
}

// Picture returns the tracks that a report shows, by number. It shares their blocks with the timeline.
func (t *Timeline) Picture() *Picture {
	picture := t.picture
	picture.Tracks = nil
	shown := t.table.Shown()
	for _, k := range shown {
		if d := t.of(k); d != nil {
			d.Name = t.table.Name(k)
			picture.Tracks = append(picture.Tracks, &d.Track)
		}
	}
	picture.LacksTracks = len(shown) > maxTracks || t.table.HasForgotten()
	return &picture
}
