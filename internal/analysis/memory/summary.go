package memory

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// maxCurves is for how many of the fullest spaces a summary has curves.
const maxCurves = 8

// Summary is the spaces of one or more processes.
type Summary struct {
	// Labels adds up the labels of all the spaces by name, but for scratch.
	Labels []*LabelSums
	byKey  map[LabelKey]*LabelSums

	spaces  []*model.Space
	shown   lists.Shown[model.Space] // only these keep their labels
	charted []chartedSpace
}

type chartedSpace struct {
	process *stream.Process
	name    string
	peak    uint64
	peakAt  time.Duration
	curve   curve
}

// LabelKey is a label in the spaces of one name.
type LabelKey struct {
	model.Place
	Space string
}

// LabelSums is what a label did in all processes.
type LabelSums struct {
	LabelKey
	Frees, Freed, Most   uint64
	Leaked, LeakedBlocks uint64
}

// NewSummary returns a summary of nothing. Unless shown is 0, only so many of its fullest spaces will list their labels.
func NewSummary(shown int) *Summary {
	return &Summary{byKey: make(map[LabelKey]*LabelSums), shown: lists.Shown[model.Space]{N: shown}}
}

// Summary returns the spaces as they are now. shown is as in [NewSummary].
func (m *Memory) Summary(shown int) *Summary {
	s := NewSummary(shown)
	for _, in := range m.spaces {
		if result := m.result(in); len(result.Labels) > 0 {
			s.addLabelsOf(&result)
			s.addSpace(result)
		}
		if m.charted && in.peak.bytes > 0 {
			s.chart(chartedSpace{m.table.Process, in.name, in.peak.bytes, in.peak.at, in.curve})
		}
	}
	return s
}

func (m *Memory) result(in *space) model.Space {
	of := m.table.Process
	result := model.Space{
		PID: of.PID, Rank: words.Rank(of), Host: of.Host, Name: in.name, Peak: in.peak.bytes, PeakAt: in.peak.at, Live: in.Live,
	}
	for _, l := range in.labels {
		if l.allocations+l.most == 0 {
			continue
		}
		result.Allocations += l.allocations
		result.Allocated += l.allocated
		result.Labels = append(result.Labels, model.Label{
			Place: l.row.Place(), Scratch: l.scratch, Leaked: m.hasLeaked(l), AtPeak: l.liveAt(in.peak), Most: l.most,
			Allocations: l.allocations, Allocated: l.allocated, Frees: l.frees, Freed: l.freed, LiveBlocks: l.liveBlocks, Live: l.live,
		})
	}
	lists.SortBy(result.Labels, func(l model.Label) uint64 { return l.Allocated })
	lists.SortBy(result.Labels, func(l model.Label) uint64 { return l.AtPeak })
	return result
}

func (s *Summary) addSpace(space model.Space) {
	s.spaces = append(s.spaces, &space)
	if hidden := s.shown.Add(&space, func(a, b *model.Space) bool { return a.Peak > b.Peak }); hidden != nil {
		hidden.Labels = nil
	}
}

func (s *Summary) addLabelsOf(space *model.Space) {
	for _, l := range space.Labels {
		if l.Scratch {
			continue
		}
		sums := LabelSums{LabelKey: LabelKey{l.Place, space.Name}, Frees: l.Frees, Freed: l.Freed, Most: l.Most}
		if l.Leaked {
			sums.Leaked, sums.LeakedBlocks = l.Live, l.LiveBlocks
		}
		s.addLabel(&sums)
	}
}

func (s *Summary) addLabel(more *LabelSums) {
	sums := s.byKey[more.LabelKey]
	if sums == nil {
		sums = &LabelSums{LabelKey: more.LabelKey}
		s.byKey[more.LabelKey] = sums
		s.Labels = append(s.Labels, sums)
	}
	sums.Frees += more.Frees
	sums.Freed += more.Freed
	sums.Most += more.Most
	sums.Leaked += more.Leaked
	sums.LeakedBlocks += more.LeakedBlocks
}

func (s *Summary) chart(more ...chartedSpace) {
	s.charted = append(s.charted, more...)
	lists.SortBy(s.charted, func(c chartedSpace) uint64 { return c.peak })
	s.charted = lists.First(s.charted, maxCurves)
}

// Merge adds another summary.
func (s *Summary) Merge(other *Summary) {
	for _, space := range other.spaces {
		s.addSpace(*space)
	}
	for _, sums := range other.Labels {
		s.addLabel(sums)
	}
	s.chart(other.charted...)
}

// Result returns the spaces, by their peaks.
func (s *Summary) Result() []model.Space {
	all := make([]model.Space, len(s.spaces))
	for i, space := range s.spaces {
		all[i] = *space
	}
	lists.SortBy(all, func(s model.Space) uint64 { return s.Peak })
	return all
}

// Curve is the live bytes of a space over time.
type Curve struct {
	Process *stream.Process
	Name    string
	// Levels has the most that was live in each Step from the start of the window.
	Step   time.Duration
	Levels []uint64
	Peak   uint64
	PeakAt time.Duration
}

// Curves returns the curves of the fullest spaces, all with the same step.
func (s *Summary) Curves(window time.Duration) (curves []Curve) {
	for _, space := range s.charted {
		c := space.curve
		c.levels = slices.Clone(c.levels)
		c.add(window, c.last, false)
		curves = append(curves, Curve{space.process, space.name, 1 << c.shift, c.levels, space.peak, space.peakAt})
	}
	return curves
}
