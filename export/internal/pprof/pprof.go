// Package pprof sums time and allocations by the stack of spans that they were in, and samples by their call stacks.
// Its memory follows the number of different stacks.
package pprof

import (
	"cmp"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// The values of a sample.
const (
	count = iota
	allocations
	allocated
	selfTime
	values
)

// owner is whose a stack is. The processes of one rank, or of a host's that have none, are added up.
type owner struct {
	host   string
	ranked bool
	rank   int
	isRest bool // it stands for all those that came too late for stacks of their own
}

// maxOwnedStacks keeps a profile from growing with the ranks of a large job. A stack takes
// about 1 kB here, and more in pprof.
const maxOwnedStacks = 1 << 16

// frame is the top of a stack. At the bottom of each is a root, which has only an owner.
type frame struct {
	owner  *owner
	outer  *frame
	point  *spans.Point
	values [values]int64
}

type frameKey struct {
	outer *frame
	point *spans.Point
}

// Profile is a subscriber that is not safe for concurrent use.
type Profile struct {
	*spans.Reader[*frame]
	selection subscriber.Selection
	roots     map[owner]*frame
	byKey     map[frameKey]*frame
	frames    []*frame // but the roots, each after the one around it

	points   map[pointKey]*spans.Point // those of frames[:interned]
	interned int

	endedParents trace.EndedParents[*frame]

	threads spans.Threads[struct{}]
	calls   calls
}

// New returns an empty profile.
func New(selection subscriber.Selection) *Profile {
	p := &Profile{
		selection: selection,
		roots:     make(map[owner]*frame), byKey: make(map[frameKey]*frame), points: make(map[pointKey]*spans.Point),
	}
	p.Reader = spans.NewReader(p, selection)
	return p
}

// Begin is for the reader. A span that is not selected has the frame of the one around it.
func (p *Profile) Begin(s, outer *spans.Span[*frame]) {
	if outer != nil {
		s.Data = outer.Data
	} else {
		process := s.Track.Process
		s.Data = p.root(owner{host: process.Host, ranked: process.Ranked, rank: process.Rank})
	}
	if s.LacksParent {
		ofParent, _ := p.endedParents.Find(s.Track.Process, s.Parent)
		s.Data = cmp.Or(ofParent, s.Data)
	}
	if s.Selected {
		s.Data = p.frame(s.Data, s.Point)
	}
}

func (p *Profile) root(of owner) *frame {
	if known := p.roots[of]; known != nil {
		return known
	}
	if len(p.frames) >= maxOwnedStacks && !of.isRest {
		p.roots[of] = p.root(owner{isRest: true})
	} else {
		p.roots[of] = &frame{owner: new(of)}
	}
	return p.roots[of]
}

// frame folds recursion, as of tasks that run inside each other: the number of stacks
// would grow with the trace. So no point is twice in a stack.
func (p *Profile) frame(outer *frame, point *spans.Point) *frame {
	key := frameKey{outer, point}
	if known := p.byKey[key]; known != nil {
		return known
	}
	f := outer
	for f != nil && f.point != point {
		f = f.outer
	}
	if f == nil {
		f = &frame{owner: outer.owner, outer: outer, point: point}
		p.frames = append(p.frames, f)
	}
	p.byKey[key] = f
	return f
}

// End is for the reader.
func (p *Profile) End(s *spans.Span[*frame]) {
	if s.Class.Instrumented && !s.Class.Background {
		p.endedParents.Add(s.Track.Process, s.ID, s.Data)
	}
	if !s.Shown {
		return
	}
	sums := &s.Data.values
	sums[selfTime] += int64(s.Self)
	if !spans.IsSet(s.Attrs, stream.KeySuspended) {
		sums[count]++
	}
	if s.Class.Role == traits.Alloc {
		sums[allocations]++
		sums[allocated] += int64(s.Attrs.Get(stream.KeyBytes).Unsigned())
	}
}

// Instant is for the reader.
func (p *Profile) Instant(*spans.Event) {}

// NewPart returns the share of a file after the first.
func (p *Profile) NewPart(int) spans.Part {
	part := New(p.selection)
	return spans.Part{Subscriber: part, Close: func() func() error {
		frames, anyShown := part.frames, part.AnyShown
		calls := part.calls.summed()
		return func() error {
			p.AnyShown = p.AnyShown || anyShown
			p.merge(frames)
			p.calls.merge(calls)
			return nil
		}
	}}
}

// merge adds the frames of another profile.
func (p *Profile) merge(frames []*frame) {
	for _, f := range p.frames[p.interned:] {
		p.intern(f.point)
	}
	ours := make(map[*frame]*frame, len(frames))
	for _, f := range frames {
		outer := ours[f.outer]
		if outer == nil {
			outer = p.root(*f.owner)
		}
		into := p.frame(outer, p.intern(f.point))
		for i, value := range f.values {
			into.values[i] += value
		}
		ours[f] = into
	}
	p.interned = len(p.frames)
}

// pointKey is the same for a point in every file.
type pointKey struct {
	stream string
	origin stream.Origin // with no payload
	place  payload.Payload
}

// intern returns the first point that is like this one.
func (p *Profile) intern(point *spans.Point) *spans.Point {
	key := pointKey{point.Class.Stream, point.Origin, point.Payload.Payload()}
	key.origin.Payload = nil
	if known := p.points[key]; known != nil {
		return known
	}
	p.points[key] = point
	return point
}
