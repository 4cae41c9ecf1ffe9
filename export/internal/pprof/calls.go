package pprof

import (
	"math"
	"slices"
	"strconv"

	"github.com/google/pprof/profile"

	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/internal/trace/safetext"
)

var observedTypes = [observedValues]profile.ValueType{
	cpuTime:     {Type: "cpu", Unit: "nanoseconds"},
	pageFaults:  {Type: "page_faults", Unit: "count"},
	runningTime: {Type: "running", Unit: "nanoseconds"},
	queuedTime:  {Type: "queued", Unit: "nanoseconds"},
	blockedTime: {Type: "blocked", Unit: "nanoseconds"},
}

// callWriter adds call stacks to a profile that has its spans.
type callWriter struct {
	out       *profile.Profile
	manyHosts bool
	mappings  map[string]*profile.Mapping
	functions map[stacks.Place]*profile.Function // with no line
	locations map[string]*profile.Location       // by their functions and lines
	byFrame   map[*stacks.Frame]*profile.Location
	labels    map[origin]profile.Sample
}

// addTo leaves the values of spans, and the default if there are any, as they are.
func (cs *calls) addTo(out *profile.Profile) {
	if cs.missed > 0 {
		out.Comments = append(out.Comments, strconv.FormatUint(cs.missed, 10)+" samples were lost")
	}
	if len(cs.list) == 0 {
		return
	}
	if len(out.Sample) == 0 {
		out.DefaultSampleType = cs.defaultType()
	} else {
		out.Comments = append(out.Comments, "the default sample type is the time of spans; what was sampled is under -sample_index="+cs.defaultType())
	}
	for _, t := range observedTypes {
		out.SampleType = append(out.SampleType, new(profile.ValueType{Type: t.Type, Unit: t.Unit}))
	}
	for _, s := range out.Sample {
		s.Value = slices.Concat(s.Value, make([]int64, observedValues))
	}
	w := &callWriter{
		out: out, manyHosts: cs.hasManyHosts(), mappings: map[string]*profile.Mapping{"": out.Mapping[0]},
		functions: make(map[stacks.Place]*profile.Function), locations: make(map[string]*profile.Location),
		byFrame: make(map[*stacks.Frame]*profile.Location), labels: make(map[origin]profile.Sample),
	}
	for _, c := range cs.list {
		w.add(c)
	}
}

// defaultType falls back on the threads' totals, where the kernel allows no samples.
func (cs *calls) defaultType() string {
	if slices.ContainsFunc(cs.list, func(c *call) bool { return c.values[cpuTime] > 0 }) {
		return observedTypes[cpuTime].Type
	}
	return observedTypes[runningTime].Type
}

func (cs *calls) hasManyHosts() bool {
	isElsewhere := func(c *call) bool { return c.origin != origin{} && c.owner.host != cs.list[0].owner.host }
	return slices.ContainsFunc(cs.list, isElsewhere)
}

func (w *callWriter) add(c *call) {
	sample := w.newSample(c.origin)
	sample.Value = slices.Concat(make([]int64, values), c.values[:])
	for f := c.stack; f != nil; f = hostOf(f).Caller {
		sample.Location = append(sample.Location, w.location(f))
	}
	w.out.Sample = append(w.out.Sample, sample)
}

// hostOf returns the function that has the code of f: f itself, unless that is inlined.
func hostOf(f *stacks.Frame) *stacks.Frame {
	for f.Inlined && f.Caller != nil {
		f = f.Caller
	}
	return f
}

// location has a line for each frame from innermost to its host.
func (w *callWriter) location(innermost *stacks.Frame) *profile.Location {
	if known := w.byFrame[innermost]; known != nil {
		return known
	}
	host := hostOf(innermost)
	var lines []profile.Line
	var key []byte
	for f := innermost; f != host.Caller; f = f.Caller {
		line := profile.Line{Function: w.function(f.Place), Line: int64(f.Line)}
		lines = append(lines, line)
		key = append(strconv.AppendUint(key, line.Function.ID, 10), ':')
		key = append(strconv.AppendInt(key, line.Line, 10), ' ')
	}
	location := w.locations[string(key)]
	if location == nil {
		location = &profile.Location{ID: uint64(len(w.out.Location) + 1), Mapping: w.mapping(host.Module), Address: host.Offset, Line: lines}
		w.locations[string(key)] = location
		w.out.Location = append(w.out.Location, location)
	}
	w.byFrame[innermost] = location
	return location
}

func (w *callWriter) function(p *stacks.Place) *profile.Function {
	key := *p
	key.Line = 0
	if known := w.functions[key]; known != nil {
		return known
	}
	f := &profile.Function{ID: uint64(len(w.out.Function) + 1), Name: safetext.Printable(p.Name), Filename: safetext.Printable(p.File)}
	w.functions[key] = f
	w.out.Function = append(w.out.Function, f)
	return f
}

// mapping says that it has all its names, or pprof looks for the binary.
func (w *callWriter) mapping(module string) *profile.Mapping {
	if known := w.mappings[module]; known != nil {
		return known
	}
	m := &profile.Mapping{
		ID: uint64(len(w.out.Mapping) + 1), File: safetext.Printable(module), Limit: math.MaxInt64,
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	}
	w.mappings[module] = m
	w.out.Mapping = append(w.out.Mapping, m)
	return m
}

// newSample returns one that has only its labels, which it shares with others.
func (w *callWriter) newSample(from origin) *profile.Sample {
	sample, isKnown := w.labels[from]
	if isKnown || from == (origin{}) {
		return &sample
	}
	sample.Label = make(map[string][]string)
	for key, text := range map[string]string{"thread": from.thread, "span": from.span.name, "stream": from.span.stream} {
		if text != "" {
			sample.Label[key] = []string{safetext.Printable(text)}
		}
	}
	if from.span != (spanLabel{}) {
		sample.Label["activity"] = []string{from.span.activity.String()}
	}
	if from.owner.host != "" && (from.owner.ranked || w.manyHosts) {
		sample.Label["host"] = []string{safetext.Printable(from.owner.host)}
	}
	sample.NumLabel = map[string][]int64{"tid": {int64(from.tid)}}
	if from.owner.ranked {
		sample.NumLabel["rank"] = []int64{int64(from.owner.rank)}
		sample.NumUnit = rankUnit
	}
	w.labels[from] = sample
	return &sample
}
