package cores

// What the kernel took, and where. Samples do not see it, so it is known by what they miss.

import (
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

const (
	// A process keeps so many regions and so many functions apart, and its summary the largest few.
	mostPlaces, placesInSummary = 4096, 8
	// Fewer samples than this may be missing by chance.
	leastMissing = 10
)

// Kernel is what the kernel did for threads that were at work.
type Kernel struct {
	// System adds up all threads. Paging is the time for which they were blocked by major faults.
	System, Paging           time.Duration
	MinorFaults, MajorFaults uint64
	// Regions and Functions have the parts that can be placed. Functions have only faults.
	Regions, Functions []KernelPlace
	// SampledFaults is what their faults are a part of.
	SampledFaults uint64
}

// KernelPlace is a part of a [Kernel].
type KernelPlace struct {
	model.Place
	System time.Duration
	Faults uint64
}

type places struct {
	Kernel
	regions   []*region
	byRow     map[*rows.Row]*region
	functions map[functionKey]int // in Functions

	period time.Duration
	// lackSamples says that some running was not sampled, and unplacedOff is the busy time off the CPU that has no instants.
	lackSamples bool
	unplacedOff time.Duration
}

type functionKey struct{ name, module string }

// region is of the time in which a row's spans were innermost.
type region struct {
	row, named *rows.Row
	// seen is the part that was sampled, or off the CPU.
	seen time.Duration
	// system is of the intervals that one span filled.
	system time.Duration
	faults uint64
}

// regionOf returns nil unless the thread is in a span that means something to the user.
func (m *Meter) regionOf(t *thread) *region {
	if t.track == nil || t.track.Last == nil || t.state() != busy {
		return nil
	}
	s, p := t.track.Last, &m.places
	if s.Class.Background || s.Class.Declared.Lifelong || s.Class.Role == traits.InitialTask {
		return nil
	}
	if known := p.byRow[s.Data.Row]; known != nil || len(p.regions) == mostPlaces {
		return known
	}
	r := &region{row: s.Data.Row, named: s.Data.Row}
	if kernel := m.runtimes.KernelAbove(t.track); kernel != nil {
		r.named = kernel
	}
	if p.byRow == nil {
		p.byRow = make(map[*rows.Row]*region)
	}
	p.byRow[r.row] = r
	p.regions = append(p.regions, r)
	return r
}

func (m *Meter) placeSample(t *thread, o *stream.Occurrence) {
	period := samples.Duration(o.Attrs, samples.KeyPeriod)
	m.places.period = max(m.places.period, period)
	m.placeOff(t, period)
}

// placeOff takes time that was not in the kernel.
func (m *Meter) placeOff(t *thread, length time.Duration) {
	if r := m.regionOf(t); r != nil {
		r.seen += length
	}
}

func (m *Meter) placeFaults(t *thread, o *stream.Occurrence) {
	if t.state() != busy {
		return
	}
	p, count := &m.places, o.Attrs.Get(samples.KeyCount).Unsigned()
	p.SampledFaults += count
	if r := m.regionOf(t); r != nil {
		r.faults += count
	}
	if o.Stack == nil {
		return
	}
	at := aboveCLibrary(o.Stack).Place.Payload()
	key := functionKey{at.Name, at.Module}
	i, isKnown := p.functions[key]
	if !isKnown {
		if len(p.Functions) == mostPlaces {
			return
		}
		if p.functions == nil {
			p.functions = make(map[functionKey]int)
		}
		i = len(p.Functions)
		p.functions[key] = i
		p.Functions = append(p.Functions, KernelPlace{Place: model.Place{Name: at.Name, File: at.File, Line: at.Line, Module: at.Module, Offset: at.Address}})
	}
	p.Functions[i].Faults += count
}

// aboveCLibrary returns the caller of memset and the like, which is what chose the memory.
func aboveCLibrary(f *payload.Frame) *payload.Frame {
	for f.Caller != nil && isCLibrary(f.Place.Payload().Module) {
		f = f.Caller
	}
	return f
}

func isCLibrary(module string) bool {
	name := module[strings.LastIndexByte(module, '/')+1:]
	return strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libc-")
}

// addKernelTime takes the system time of an interval that was not in waits or library calls.
func (m *Meter) addKernelTime(t *thread, v *interval, s stretch, system time.Duration) {
	p := &m.places
	blocked := min(v.Blocked(), v.busy)
	p.lackSamples = p.lackSamples || !v.HasSamples
	if !v.HasSwitches && t.track != nil {
		p.unplacedOff += min(v.Blocked()+v.Queued, v.busy)
	}
	if v.busy == 0 {
		return
	}
	var paging time.Duration
	if isMostlyPaging := v.MajorFaults > 0 && 2*v.MajorFaults >= v.Switches; isMostlyPaging {
		paging = blocked
	}
	p.System += system
	p.Paging += paging
	p.MinorFaults += v.MinorFaults
	p.MajorFaults += v.MajorFaults
	s.addTo(&t.system, system+paging)
	if r := m.regionOf(t); r != nil && t.track.Latest() <= s.from {
		r.system += system
	}
}

// summary leaves p as it is.
func (p *places) summary() Kernel {
	k := p.Kernel
	k.Regions = nil
	for _, r := range p.regions {
		system := r.system
		if unseen := r.row.Innermost() - r.seen - p.unplacedOff; !p.lackSamples && p.period > 0 && unseen >= leastMissing*p.period {
			system = max(system, min(unseen, p.System))
		}
		if system > 0 || r.faults > 0 {
			k.Regions = append(k.Regions, KernelPlace{r.named.Place(), system, r.faults})
		}
	}
	k.Regions = largestPlaces(k.Regions, &k)
	k.Functions = largestPlaces(k.Functions, &k)
	return k
}

// largestPlaces adds up those that are the same.
func largestPlaces(all []KernelPlace, of *Kernel) []KernelPlace {
	var sums []KernelPlace
	indexes := make(map[model.Place]int)
	for _, p := range all {
		if i, isKnown := indexes[p.Place]; isKnown {
			sums[i].System += p.System
			sums[i].Faults += p.Faults
		} else {
			indexes[p.Place] = len(sums)
			sums = append(sums, p)
		}
	}
	return lists.Largest(sums, placesInSummary, func(p KernelPlace) float64 {
		return max(float64(p.System)/float64(max(of.System, 1)), float64(p.Faults)/float64(max(of.SampledFaults, 1)))
	})
}

func (k *Kernel) add(more *Kernel) {
	k.System += more.System
	k.Paging += more.Paging
	k.MinorFaults += more.MinorFaults
	k.MajorFaults += more.MajorFaults
	k.SampledFaults += more.SampledFaults
	k.Regions = largestPlaces(append(k.Regions, more.Regions...), k)
	k.Functions = largestPlaces(append(k.Functions, more.Functions...), k)
}
