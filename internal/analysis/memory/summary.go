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
	spaces  []model.Space
	charted []chartedSpace
}

type chartedSpace struct {
	process *stream.Process
	name    string
	peak    uint64
	curve   curve
}

// Summary returns the spaces as they are now.
func (m *Memory) Summary() *Summary {
	s := new(Summary)
	for _, in := range m.spaces {
		if result := m.result(in); len(result.Labels) > 0 {
			s.spaces = append(s.spaces, result)
		}
		if m.charted && in.peak.bytes > 0 {
			s.chart(chartedSpace{m.table.Process, in.name, in.peak.bytes, in.curve})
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

func (s *Summary) chart(more ...chartedSpace) {
	s.charted = append(s.charted, more...)
	lists.SortBy(s.charted, func(c chartedSpace) uint64 { return c.peak })
	s.charted = lists.First(s.charted, maxCurves)
}

// Merge adds another summary.
func (s *Summary) Merge(other *Summary) {
	s.spaces = append(s.spaces, other.spaces...)
	s.chart(other.charted...)
}

// Result returns the spaces, by their peaks.
func (s *Summary) Result() []model.Space {
	all := append([]model.Space{}, s.spaces...)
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
}

// Curves returns the curves of the fullest spaces, all with the same step.
func (s *Summary) Curves(window time.Duration) (curves []Curve) {
	for _, space := range s.charted {
		c := space.curve
		c.levels = slices.Clone(c.levels)
		c.add(window, c.last, false)
		curves = append(curves, Curve{space.process, space.name, 1 << c.shift, c.levels})
	}
	return curves
}
