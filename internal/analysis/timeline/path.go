package timeline

import (
	"time"

	"github.com/weft/weft/stream"
)

const maxPathBlocks = 16_000

// Path is the stretches of tracks that are on a critical path. The zero value is empty.
type Path struct {
	budget
	Lanes []*PathLane
	// LacksTracks says that some of it is on tracks that are not kept.
	LacksTracks bool

	byTrack map[stream.Track]*PathLane
}

// PathLane is one track's part of a path.
type PathLane struct {
	On stream.Track
	Lane
}

// Add takes a stretch. Those of a track must come roughly in order of time, forwards or backwards.
func (p *Path) Add(on stream.Track, begin, end time.Duration) {
	if end > begin {
		p.addBlock(on, stretchOf(begin, end, end-begin))
	}
}

func (p *Path) addBlock(on stream.Track, b *Block) {
	of := p.byTrack[on]
	if of == nil {
		if len(p.Lanes) == maxTracks {
			p.LacksTracks = true
			return
		}
		if p.byTrack == nil {
			p.byTrack = make(map[stream.Track]*PathLane)
		}
		of = &PathLane{On: on}
		p.byTrack[on] = of
		p.Lanes = append(p.Lanes, of)
	}
	p.add(&of.Lane, b)
	if p.blocks > maxPathBlocks {
		p.shrink(maxPathBlocks, p.lanes)
	}
}

func (p *Path) lanes(yield func(*Lane) bool) {
	for _, of := range p.Lanes {
		if !yield(&of.Lane) {
			return
		}
	}
}

func (p *Path) merge(other *Path) {
	p.Resolution = max(p.Resolution, other.Resolution)
	p.LacksTracks = p.LacksTracks || other.LacksTracks
	for _, theirs := range other.Lanes {
		for i := range theirs.Lane {
			p.addBlock(theirs.On, &theirs.Lane[i])
		}
	}
}
