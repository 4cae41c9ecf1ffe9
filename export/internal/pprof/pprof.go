// Package pprof sums time and allocations by the stack of spans that they were in.
// Its memory follows the number of different stacks.
package pprof

import (
	"io"
	"strconv"

	"github.com/google/pprof/profile"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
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

// frame is the top of a stack.
type frame struct {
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
	*spans.Pairer[*frame]
	selection subscriber.Selection
	byKey     map[frameKey]*frame
	frames    []*frame
}

// New returns an empty profile.
func New(selection subscriber.Selection) *Profile {
	p := &Profile{selection: selection, byKey: make(map[frameKey]*frame)}
	p.Pairer = spans.NewPairer(p, selection)
	return p
}

// Begin is for the pairer. A span that is not selected has the frame of the one around it.
func (p *Profile) Begin(s *spans.Span[*frame]) {
	if outer := s.Outer(); outer != nil {
		s.Data = outer.Data
	}
	if s.Selected {
		s.Data = p.frame(s.Data, s.Point)
	}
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
		f = &frame{outer: outer, point: point}
		p.frames = append(p.frames, f)
	}
	p.byKey[key] = f
	return f
}

// End is for the pairer.
func (p *Profile) End(s *spans.Span[*frame]) {
	if !s.Shown {
		return
	}
	sums := &s.Data.values
	if sums[selfTime] += int64(s.Self); !spans.IsSet(s.Attrs, stream.KeySuspended) {
		sums[count]++
	}
	if s.Type == stream.MemAllocBegin {
		sums[allocations]++
		sums[allocated] += int64(s.Attrs.Get(stream.KeyBytes).Unsigned())
	}
}

// Instant is for the pairer.
func (p *Profile) Instant(*spans.Event) {}

// Write writes the profile, compressed.
func (p *Profile) Write(w io.Writer, summary recording.Summary) error {
	from, to := p.selection.Window()
	out := &profile.Profile{
		SampleType: []*profile.ValueType{
			count: {Type: "spans", Unit: "count"}, allocations: {Type: "alloc_objects", Unit: "count"},
			allocated: {Type: "alloc_space", Unit: "bytes"}, selfTime: {Type: "time", Unit: "nanoseconds"},
		},
		DefaultSampleType: "time", DurationNanos: int64(max(0, min(to, summary.Wall)-from)),
		Mapping: []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}}, // or pprof looks for a binary
	}
	if summary.Lost > 0 {
		out.Comments = append(out.Comments, strconv.FormatUint(summary.Lost, 10)+" events were lost")
	}
	for _, note := range summary.Notes {
		out.Comments = append(out.Comments, safetext.Printable(note))
	}
	locations := make(map[*spans.Point]*profile.Location)
	for _, f := range p.frames { // each after the one around it
		if locations[f.point] == nil {
			locations[f.point] = addLocation(out, f.point)
		}
		sample := &profile.Sample{Value: f.values[:], Label: map[string][]string{
			"stream": {safetext.Printable(f.point.Stream)}, "activity": {f.point.Activity.String()},
		}}
		for up := f; up != nil && len(sample.Location) < maxDepth; up = up.outer {
			sample.Location = append(sample.Location, locations[up.point])
		}
		if f.values != [values]int64{} {
			out.Sample = append(out.Sample, sample)
		}
	}
	return out.Write(w)
}

// maxDepth is how many of a stack's innermost frames are written.
const maxDepth = 256

// addLocation names a function after the kind too, since one construct has spans of several.
func addLocation(out *profile.Profile, point *spans.Point) *profile.Location {
	id, name := uint64(len(out.Location)+1), point.Name
	if point.Kind != stream.KindAlgorithm {
		name += " [" + point.KindName + "]"
	}
	function := &profile.Function{ID: id, Name: safetext.Printable(name), Filename: safetext.Printable(point.File), StartLine: int64(point.Line)}
	location := &profile.Location{ID: id, Mapping: out.Mapping[0], Line: []profile.Line{{Function: function, Line: int64(point.Line)}}}
	out.Function, out.Location = append(out.Function, function), append(out.Location, location)
	return location
}
