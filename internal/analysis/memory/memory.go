// Package memory follows the allocations and transfers of a process. What it keeps follows
// the blocks that are live in the program.
package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/stream"
)

// Memory is not safe for concurrent use.
type Memory struct {
	table     *spans.Table
	charted   bool
	origin    time.Duration // of the curves
	spaces    []*space
	byName    map[string]*space
	finalized []string // the streams whose runtimes have shut down
	// missesEvents says that frees may have gone unrecorded.
	missesEvents bool
	// changed has the labels that have changed in the present gap of the window.
	changed []changed
}

type changed struct {
	in    *space
	label *label
}

type space struct {
	trace.Space[*label]
	name   string
	byRow  map[*rows.Row]*label
	labels []*label
	peak   peak
	curve  curve
}

type peak struct {
	bytes  uint64
	at     time.Duration
	number int // how many there have been
}

// label sums up the blocks of one row.
type label struct {
	row                    *rows.Row
	allocations, allocated uint64
	frees, freed           uint64
	liveBlocks, live, most uint64
	// atPeak is noted only when the label first changes after a peak, so a new peak costs nothing.
	atPeak     uint64
	peakNumber int
	scratch    bool
	isChanged  bool
}

const unknown = "(unknown)"

// New returns an analysis that has seen nothing. If charted, it also keeps curves from some time on.
func New(table *spans.Table, charted bool, origin time.Duration) *Memory {
	return &Memory{table: table, charted: charted, origin: origin, byName: make(map[string]*space)}
}

func (m *Memory) space(name string) *space {
	name = cmp.Or(name, unknown)
	in := m.byName[name]
	if in == nil {
		in = &space{name: name, byRow: make(map[*rows.Row]*label)}
		m.byName[name] = in
		m.spaces = append(m.spaces, in)
	}
	return in
}

func (in *space) label(row *rows.Row) *label {
	l := in.byRow[row]
	if l == nil {
		l = &label{row: row, peakNumber: in.peak.number}
		in.byRow[row] = l
		in.labels = append(in.labels, l)
	}
	return l
}

// Alloc takes the end of an allocation.
func (m *Memory) Alloc(o *stream.Occurrence, s *spans.Span) {
	extent := trace.ExtentOf(o.Attrs)
	if extent.Address == 0 || m.table.Late {
		return
	}
	in := m.space(extent.Space)
	m.free(in, extent.Address) // of a block whose release is missing
	if !s.Data.Row.Selected {
		return
	}
	l := in.label(s.Data.Row)
	if scratch, _ := o.Attrs.Get(stream.KeyScratch).Bool(); scratch {
		l.scratch = true
	}
	if m.table.Inside() {
		l.allocations++
		l.allocated += extent.Bytes
	}
	in.Add(extent.Address, trace.Block[*label]{Bytes: extent.Bytes, Data: l})
	l.liveBlocks++
	m.setLive(in, l, l.live+extent.Bytes)
}

// Release takes the begin of a free. One whose allocation was not seen is ignored.
func (m *Memory) Release(o *stream.Occurrence) {
	if extent := trace.ExtentOf(o.Attrs); extent.Address != 0 && !m.table.Late {
		m.free(m.space(extent.Space), extent.Address)
	}
}

func (m *Memory) free(in *space, address uint64) {
	block, wasLive := in.Release(address)
	if !wasLive {
		return
	}
	l := block.Data
	if m.table.Inside() {
		l.frees++
		l.freed += block.Bytes
	}
	l.liveBlocks--
	m.setLive(in, l, l.live-block.Bytes)
}

// setLive is called after each change. Until the window opens, whatever is live counts as the peak.
func (m *Memory) setLive(in *space, l *label, live uint64) {
	l.atPeak = l.liveAt(in.peak)
	l.peakNumber = in.peak.number
	l.live = live
	switch {
	case !m.table.IsInGap():
		m.noteLevels(in, l, m.table.Now, m.table.Early)
	case !l.isChanged:
		l.isChanged = true
		m.changed = append(m.changed, changed{in, l})
	}
}

// noteLevels takes what is live now. If isEarly, that replaces all before it.
func (m *Memory) noteLevels(in *space, l *label, now time.Duration, isEarly bool) {
	if l.live > l.most || isEarly {
		l.most = l.live
	}
	if in.Live > in.peak.bytes || isEarly {
		in.peak = peak{bytes: in.Live, at: m.table.Clock.Began(now), number: in.peak.number + 1}
	}
	if m.charted {
		in.curve.add(m.table.Clock.Began(now)-m.origin, in.Live, isEarly)
	}
}

// Resume is called when a gap in the window has ended. Of what changed in it, only the outcome counts.
func (m *Memory) Resume(at time.Duration) {
	for _, c := range m.changed {
		c.label.isChanged = false
		m.noteLevels(c.in, c.label, at, false)
	}
	m.changed = m.changed[:0]
}

func (l *label) liveAt(latest peak) uint64 {
	if l.peakNumber == latest.number {
		return l.atPeak
	}
	return l.live
}

// Finalize takes the word of a stream's runtime that it has shut down. Only then is what is still
// live a leak: a program that was killed might yet have freed it.
func (m *Memory) Finalize(name string, o *stream.Occurrence) {
	if !o.Truncated && !m.table.Late && !slices.Contains(m.finalized, name) {
		m.finalized = append(m.finalized, name)
	}
}

// MissEvents is called where events are missing.
func (m *Memory) MissEvents() { m.missesEvents = true }

func (m *Memory) hasLeaked(l *label) bool {
	allFreesAreKnown := !m.missesEvents && slices.Contains(m.finalized, l.row.Class.Stream)
	return l.live > 0 && !l.scratch && allFreesAreKnown
}
