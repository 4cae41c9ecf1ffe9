package graph

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
)

// TakeStep takes a stretch of a task on a critical path, from its begin for as long as it was busy. The track is nil unless it is kept.
type TakeStep = func(k *spans.Track, row *rows.Row, begin, end time.Duration)

// DeclaredSteps gives the critical paths of the declared graphs, as they are so far.
func (g *Graphs) DeclaredSteps(take TakeStep) {
	for _, d := range g.declared {
		path, _ := d.longestPath()
		path.give(take)
	}
}

// give takes the last step of a path, or nil.
func (s *step) give(take TakeStep) {
	var backwards []*step
	for ; s != nil; s = s.before {
		backwards = append(backwards, s)
	}
	for _, s := range slices.Backward(backwards) {
		if s.time > 0 {
			take(s.track, s.row, s.at, s.at+s.time)
		}
	}
}

// keptTrack returns that of a span, or nil if it may be forgotten.
func keptTrack(s *spans.Span) *spans.Track {
	if s.Track.Kept {
		return s.Track
	}
	return nil
}
