package pprof

import (
	"io"
	"slices"
	"strconv"

	"github.com/google/pprof/profile"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// maxDepth is how many of a stack's innermost frames are written.
const maxDepth = 256

// Write writes the profile, compressed.
func (p *Profile) Write(w io.Writer, summary recording.Summary) error {
	out := p.header(summary)
	locations := make(map[*spans.Point]*profile.Location)
	labels := labeller{manyHosts: p.hasManyHosts(), known: make(map[labelKey]profile.Sample)}
	for _, f := range p.frames {
		if locations[f.point] == nil {
			locations[f.point] = addLocation(out, f.point)
		}
		if f.values == [values]int64{} {
			continue
		}
		sample := labels.newSample(f)
		sample.Value = f.values[:]
		for up := f; up.point != nil && len(sample.Location) < maxDepth; up = up.outer {
			sample.Location = append(sample.Location, locations[up.point])
		}
		out.Sample = append(out.Sample, sample)
	}
	p.calls.addTo(out)
	return out.Write(w)
}

func (p *Profile) header(summary recording.Summary) *profile.Profile {
	from, to := p.selection.Window()
	out := &profile.Profile{
		SampleType: []*profile.ValueType{
			count:       {Type: "spans", Unit: "count"},
			allocations: {Type: "alloc_objects", Unit: "count"},
			allocated:   {Type: "alloc_space", Unit: "bytes"},
			selfTime:    {Type: "time", Unit: "nanoseconds"},
		},
		DefaultSampleType: "time",
		DurationNanos:     int64(max(0, min(to, summary.Wall)-from)),
		Mapping:           []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}}, // or pprof looks for a binary
	}
	if summary.Lost > 0 {
		out.Comments = append(out.Comments, strconv.FormatUint(summary.Lost, 10)+" events were lost")
	}
	for _, note := range slices.Concat(summary.Notes, p.Notes()) {
		out.Comments = append(out.Comments, safetext.Printable(note))
	}
	return out
}

// Notes returns what the user should know of the profile.
func (p *Profile) Notes() []string {
	if p.roots[owner{isRest: true}] == nil {
		return p.calls.notes()
	}
	return append(p.calls.notes(), "the profile is large, so the later ranks and hosts are added up, with no labels; export fewer to tell them apart")
}

func (p *Profile) hasManyHosts() bool {
	hosts := make(map[string]bool)
	for of := range p.roots {
		if !of.isRest {
			hosts[of.host] = true
		}
	}
	return len(hosts) > 1
}

// functionName has the kind too, since one construct has spans of several.
func functionName(point *spans.Point) string {
	if point.Kind == stream.KindAlgorithm {
		return point.Name
	}
	return point.Name + " [" + point.KindName + "]"
}

func addLocation(out *profile.Profile, point *spans.Point) *profile.Location {
	id := uint64(len(out.Location) + 1)
	function := &profile.Function{ID: id, Name: safetext.Printable(functionName(point)), Filename: safetext.Printable(point.File), StartLine: int64(point.Line)}
	location := &profile.Location{ID: id, Mapping: out.Mapping[0], Line: []profile.Line{{Function: function, Line: int64(point.Line)}}}
	out.Function = append(out.Function, function)
	out.Location = append(out.Location, location)
	return location
}

// labeller has samples share their maps of labels, which would be most of their memory.
type labeller struct {
	manyHosts bool
	known     map[labelKey]profile.Sample
}

type labelKey struct {
	owner    *owner
	stream   string
	activity stream.Activity
}

// rankUnit keeps the label of rank 0, since pprof drops a zero that has no unit.
var rankUnit = map[string][]string{"rank": {"rank"}}

// newSample returns one that has only its labels.
func (l *labeller) newSample(f *frame) *profile.Sample {
	key := labelKey{f.owner, f.point.Stream, f.point.Activity}
	sample, isKnown := l.known[key]
	if isKnown {
		return &sample
	}
	sample.Label = map[string][]string{"stream": {safetext.Printable(key.stream)}, "activity": {key.activity.String()}}
	if f.owner.host != "" && (f.owner.ranked || l.manyHosts) {
		sample.Label["host"] = []string{safetext.Printable(f.owner.host)}
	}
	if f.owner.ranked {
		sample.NumLabel = map[string][]int64{"rank": {int64(f.owner.rank)}}
		sample.NumUnit = rankUnit
	}
	l.known[key] = sample
	return &sample
}
