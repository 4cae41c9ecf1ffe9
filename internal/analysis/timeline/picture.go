// Package timeline keeps a picture of each track that is of bounded size. It holds
// every span until there are too many. From then on, neighbours that together last
// no longer than the resolution are one block, and the resolution doubles as needed.
//
// The instances that a report points to are kept apart, and are never joined.
package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/stream"
)

// The limits of a picture. Tracks past maxDetailed are only outlines.
const (
	maxTracks   = 4096
	maxDetailed = 512
	maxDepth    = 24
	maxBlocks   = 150_000
	maxSamples  = 60_000
)

// Track is the blocks of one track. That of a sampled thread with no spans is a [stream.SystemTrack].
type Track struct {
	stream.Track
	Name string
	// MakesCalls says that it has called a library that passes messages.
	MakesCalls bool
	// Activity says how the track's time counted, and Queued when it waited for a CPU.
	Activity, Queued Lane
	// Spans has the lane of the background, and then one for each depth.
	Spans   []Lane
	Samples []Sample
	// Outline, unless it is nil, is all that is kept.
	Outline *Outline
}

func (k *Track) lanes() []*Lane {
	lanes := []*Lane{&k.Activity, &k.Queued}
	for depth := range k.Spans {
		lanes = append(lanes, &k.Spans[depth])
	}
	return lanes
}

// Picture is the tracks of one or more processes. The zero value is empty.
type Picture struct {
	budget
	// Tracks are in order of rank. Those of processes that have none come last.
	Tracks []*Track
	// TooDeep counts the spans that are left out for their depth.
	TooDeep uint64
	// LacksTracks says that there were too many to draw.
	LacksTracks bool
	// Thinned is how often the samples have been halved.
	Thinned int
	// Tasks is the critical paths of task graphs.
	Tasks     Path
	Instances Instances

	samples int
	halved  int // how often its limits have been
}

// CompareRanks orders processes as a picture does.
func CompareRanks(a, b *stream.Process) int {
	rank := func(p *stream.Process) int {
		if p.Ranked {
			return p.Rank
		}
		return math.MaxInt
	}
	return cmp.Compare(rank(a), rank(b))
}

// Merge adds another picture, whose rows have been merged.
func (p *Picture) Merge(other *Picture, merged rows.Mapping) {
	p.mergeTracks(other, merged.Of)
	p.Tasks.merge(&other.Tasks)
	p.Instances.merge(&other.Instances, merged)
}

// Halved returns a picture whose limits on blocks and samples have been halved so many times.
func (p *Picture) Halved(times int) *Picture {
	if times == 0 {
		return p
	}
	smaller := &Picture{Tasks: p.Tasks, Instances: p.Instances, halved: times}
	smaller.mergeTracks(p, func(r *rows.Row) *rows.Row { return r })
	return smaller
}

func (p *Picture) mergeTracks(other *Picture, merged func(*rows.Row) *rows.Row) {
	p.LacksTracks = p.LacksTracks || other.LacksTracks
	p.TooDeep += other.TooDeep
	p.Resolution = max(p.Resolution, other.Resolution)
	p.Thinned = max(p.Thinned, other.Thinned)
	for _, theirs := range other.Tracks {
		ours := &Track{Track: theirs.Track, Name: theirs.Name, MakesCalls: theirs.MakesCalls}
		if isDetailed := p.insert(ours); !isDetailed || theirs.Outline != nil {
			ours.Outline = theirs.outline()
			continue
		}
		ours.Spans = make([]Lane, len(theirs.Spans))
		into := ours.lanes()
		for i, lane := range theirs.lanes() {
			for _, b := range *lane {
				b.Row = merged(b.Row)
				p.add(into[i], &b)
				p.fit()
			}
		}
		ours.Samples = thinned(theirs.Samples, p.Thinned-other.Thinned)
		p.samples += len(ours.Samples)
		p.fitSamples()
	}
}

// insert puts a track in its place. That may push another past a limit.
func (p *Picture) insert(k *Track) (isDetailed bool) {
	at := sort.Search(len(p.Tracks), func(i int) bool { return CompareRanks(p.Tracks[i].Process, k.Process) > 0 })
	p.Tracks = slices.Insert(p.Tracks, at, k)
	if len(p.Tracks) > maxTracks {
		p.Tracks = slices.Delete(p.Tracks, maxTracks, len(p.Tracks))
		p.LacksTracks = true
	}
	if at < maxDetailed && len(p.Tracks) > maxDetailed {
		p.reduceToOutline(p.Tracks[maxDetailed])
	}
	return at < maxDetailed
}

func (p *Picture) reduceToOutline(k *Track) {
	for _, lane := range k.lanes() {
		p.blocks -= len(*lane)
	}
	p.samples -= len(k.Samples)
	*k = Track{Track: k.Track, Name: k.Name, MakesCalls: k.MakesCalls, Outline: k.outline()}
}

// leastBlocks is well above the number of lanes that a picture can have.
const leastBlocks = 2 * maxDetailed * maxDepth

// fit is called after each block is added.
func (p *Picture) fit() {
	if room := max(maxBlocks>>p.halved, leastBlocks); p.blocks > room {
		p.shrink(room, p.lanes)
	}
}

func (p *Picture) lanes(yield func(*Lane) bool) {
	for _, k := range p.Tracks {
		for _, lane := range k.lanes() {
			if !yield(lane) {
				return
			}
		}
	}
}
