// Package memory follows allocations and transfers. What it keeps follows the blocks
// that are live in the program.
package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Memory follows the spaces of all processes.
type Memory struct {
	table     *spans.Table
	processes spans.Indexed[process]
	charted   bool
}

type process struct {
	spaces    []*space
	byName    map[string]*space
	finalized []string // the streams whose runtimes have shut down
	// blind says that frees may have gone unrecorded.
	blind bool
}

type space struct {
	model.Space
	blocks map[uint64]block
	byRow  map[*spans.Row]*label
	labels []*label
	peaks  int // how often there has been a new one
	curve  curve
}

type block struct {
	label *label
	bytes uint64
}

// label notes what it had live at the peak only when it first changes after it, so a
// new peak costs nothing.
type label struct {
	model.Label
	peaks int
}

// New returns an analysis that has seen nothing. If charted, it also keeps [Memory.Curves].
func New(table *spans.Table, charted bool) *Memory { return &Memory{table: table, charted: charted} }

func (m *Memory) space(n stream.Notification, s *spans.Span) *space {
	p, name := m.processes.At(s.Track.Of.Index), cmp.Or(n.Attrs().Get(stream.KeySpace).String(), unknown)
	in := p.byName[name]
	if in == nil {
		if p.byName == nil {
			p.byName = make(map[string]*space)
		}
		in = &space{Space: model.Space{PID: s.Track.Process.PID, Name: name}, blocks: make(map[uint64]block), byRow: make(map[*spans.Row]*label)}
		p.byName[name], p.spaces = in, append(p.spaces, in)
	}
	return in
}

const unknown = "(unknown)"

// Alloc takes the end of an allocation.
func (m *Memory) Alloc(n stream.Notification, s *spans.Span) {
	address, bytes := n.Attrs().Get(stream.KeyAddress).Unsigned(), n.Attrs().Get(stream.KeyBytes).Unsigned()
	if address == 0 || m.table.Late {
		return
	}
	in, row := m.space(n, s), s.Point.Row
	if m.free(in, address); !row.Selected { // an address is given out again only after a free
		return
	}
	l := in.byRow[row]
	if l == nil {
		l = &label{Label: model.Label{Place: row.Place}, peaks: in.peaks}
		in.byRow[row], in.labels = l, append(in.labels, l)
	}
	if scratch, _ := n.Attrs().Get(stream.KeyScratch).Bool(); scratch {
		l.Scratch = true
	}
	if m.table.Inside() {
		l.Allocations, l.Allocated = l.Allocations+1, l.Allocated+bytes
	}
	in.blocks[address] = block{l, bytes}
	l.LiveBlocks++
	m.change(in, l, bytes)
}

// Release takes the begin of a free. One whose allocation was not seen is ignored.
func (m *Memory) Release(n stream.Notification, s *spans.Span) {
	if address := n.Attrs().Get(stream.KeyAddress).Unsigned(); address != 0 && !m.table.Late {
		m.free(m.space(n, s), address)
	}
}

func (m *Memory) free(in *space, address uint64) {
	b, live := in.blocks[address]
	if !live {
		return
	}
	delete(in.blocks, address)
	if b.label.LiveBlocks--; m.table.Inside() {
		b.label.Frees, b.label.Freed = b.label.Frees+1, b.label.Freed+b.bytes
	}
	m.change(in, b.label, -b.bytes)
}

// change adds to what is live; a free wraps round. Until the window opens, whatever
// is live counts as the peak.
func (m *Memory) change(in *space, l *label, bytes uint64) {
	if l.peaks != in.peaks {
		l.AtPeak, l.peaks = l.Live, in.peaks
	}
	l.Live, in.Live = l.Live+bytes, in.Live+bytes
	if l.Live > l.Most || m.table.Early {
		l.Most = l.Live
	}
	if in.Live > in.Peak || m.table.Early {
		in.Peak, in.PeakAt, in.peaks = in.Live, m.table.Now, in.peaks+1
	}
	if m.charted {
		in.curve.add(m.table.Now-m.table.From(), in.Live, m.table.Early)
	}
}

// Finalize takes a runtime's word that it has shut down. Only then is what is still
// live a leak: a program that was killed might yet have freed it.
func (m *Memory) Finalize(n stream.Notification, in *spans.Process) {
	if p := m.processes.At(in.Index); !n.Truncated() && !m.table.Late && !slices.Contains(p.finalized, n.Stream().Name()) {
		p.finalized = append(p.finalized, n.Stream().Name())
	}
}

// Blind is called when events of a process are missing.
func (m *Memory) Blind(in *spans.Process) { m.processes.At(in.Index).blind = true }

// Result returns the spaces, by their peaks.
func (m *Memory) Result() []model.Space {
	all := []model.Space{}
	for _, p := range m.processes.All {
		for _, in := range p.spaces {
			result := in.Space
			for _, l := range in.labels {
				label := l.Label
				if l.peaks != in.peaks {
					label.AtPeak = l.Live
				}
				label.Leaked = l.Live > 0 && !l.Scratch && !p.blind && slices.Contains(p.finalized, l.Stream)
				result.Allocations, result.Allocated = result.Allocations+l.Allocations, result.Allocated+l.Allocated
				if l.Allocations+l.Most > 0 {
					result.Labels = append(result.Labels, label)
				}
			}
			lists.SortBy(result.Labels, func(l model.Label) uint64 { return l.Allocated })
			lists.SortBy(result.Labels, func(l model.Label) uint64 { return l.AtPeak })
			if len(result.Labels) > 0 {
				all = append(all, result)
			}
		}
	}
	lists.SortBy(all, func(s model.Space) uint64 { return s.Peak })
	return all
}

// Curve is the live bytes of a space over time.
type Curve struct {
	PID  int
	Name string
	// Levels has the most that was live in each Step from the start of the window.
	Step   time.Duration
	Levels []uint64
}

// Curves returns the curves of the fullest spaces, all with the same step.
func (m *Memory) Curves(most int, window time.Duration) (curves []Curve) {
	var spaces []*space
	for _, p := range m.processes.All {
		spaces = append(spaces, p.spaces...)
	}
	spaces = slices.DeleteFunc(spaces, func(in *space) bool { return in.Peak == 0 })
	lists.SortBy(spaces, func(in *space) uint64 { return in.Peak })
	for _, in := range lists.First(spaces, most) {
		c := in.curve
		c.levels = slices.Clone(c.levels)
		c.add(window, in.Live, false)
		curves = append(curves, Curve{in.PID, in.Name, 1 << c.shift, c.levels})
	}
	return curves
}
