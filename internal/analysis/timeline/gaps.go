package timeline

// A timeline keeps the times of its table. If the window has gaps, those are readings of a clock,
// and the picture must be given the times of the trace before it is shown beside any other.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/trace"
)

// retimer makes copies with the times of the trace.
type retimer struct {
	clock *trace.Clock
	into  *Picture
}

// InTraceTime returns such a copy of the picture of one process. A span is drawn across the gaps, and all else is left out of them.
func (p *Picture) InTraceTime(clock *trace.Clock) *Picture {
	r := retimer{clock, &Picture{TooDeep: p.TooDeep, LacksTracks: p.LacksTracks, Thinned: p.Thinned, samples: p.samples}}
	r.into.Resolution = p.Resolution
	for _, k := range p.Tracks {
		r.addTrack(k)
	}
	r.addPath(&p.Tasks)
	for i := range p.Instances.bySort {
		for subject, s := range p.Instances.bySort[i].byKey {
			r.into.Instances.bySort[i].put(subject, sized{r.instance(*s.Instance), s.size})
		}
	}
	return r.into
}

func (r retimer) addTrack(theirs *Track) {
	ours := new(*theirs)
	ours.Activity, ours.Queued = nil, nil
	ours.Spans = make([]Lane, len(theirs.Spans))
	ours.Samples = slices.Clone(theirs.Samples)
	r.into.Tracks = append(r.into.Tracks, ours)
	for i := range ours.Samples {
		ours.Samples[i].At = r.clock.Began(ours.Samples[i].At)
	}
	into := ours.lanes()
	for i, lane := range theirs.lanes() {
		for _, b := range *lane {
			r.addBlock(into[i], b)
		}
	}
}

func (r retimer) addBlock(lane *Lane, b Block) {
	if isOfSpans := b.Count > 0; isOfSpans {
		b.Begin, b.End = r.times(b.Begin, b.End)
		b.Detail = r.detail(b.Detail)
		r.into.add(lane, &b)
		r.into.fit()
		return
	}
	for s := range r.clock.Between(b.Begin, b.End) {
		r.into.add(lane, b.partIn(s))
		r.into.fit()
	}
}

// partIn takes the block to be filled evenly.
func (b *Block) partIn(s trace.Stretch) *Block {
	part := &Block{Begin: s.From, End: s.To}
	for use, spent := range b.Spent {
		part.Spent[use] = series.Part(spent, s.To-s.From, b.End-b.Begin)
	}
	return part
}

func (r retimer) addPath(theirs *Path) {
	ours := &r.into.Tasks
	ours.Resolution, ours.LacksTracks = theirs.Resolution, theirs.LacksTracks
	for _, of := range theirs.Lanes {
		for _, b := range of.Lane {
			for s := range r.clock.Between(b.Begin, b.End) {
				ours.addBlock(of.On, b.partIn(s))
			}
		}
	}
}

func (r retimer) times(begin, end time.Duration) (_, _ time.Duration) {
	begin = r.clock.Began(begin)
	return begin, max(begin, r.clock.Ended(end))
}

func (r retimer) instance(x Instance) *Instance {
	x.Begin, x.End = r.times(x.Begin, x.End)
	x.Detail = r.detail(x.Detail)
	return &x
}

// detail takes nil too.
func (r retimer) detail(theirs *Detail) *Detail {
	if theirs == nil || theirs.Cause == nil {
		return theirs
	}
	ours := new(*theirs)
	ours.Cause = new(*theirs.Cause)
	ours.Cause.Begin, ours.Cause.End = r.times(theirs.Cause.Begin, theirs.Cause.End)
	return ours
}
