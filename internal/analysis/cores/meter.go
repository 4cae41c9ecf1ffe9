// Package cores follows how the threads of a job were scheduled: which of them computed, which
// waited for a CPU and whose fault that was, and what the kernel took.
//
// A wait for a CPU is placed if an instant says when it was. It is then taken out of its thread's
// busy time and spans at once. Any other is known only from a thread's totals, which come after the
// spans that it lengthened. The analyses take those out of their sums at the end, by [Seen].
package cores

import (
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Part is what a thread is to the runtimes of its process.
type Part uint8

// The parts.
const (
	Outsider Part = iota // no runtime shares work with it
	Worker
	Initial // it runs the code between regions
)

// Runtimes is what a meter needs of the analyses of spans.
type Runtimes interface {
	PartOf(*spans.Track) Part
	// IsInTeam is asked of a track, and HasTeamOpen of the process.
	IsInTeam(*spans.Track) bool
	HasTeamOpen() bool
	// KernelAbove returns the kernel that a track's team implements, or nil.
	KernelAbove(*spans.Track) *rows.Row
}

// Meter takes what the system saw of one process. It is not safe for concurrent use.
type Meter struct {
	table    *spans.Table
	runtimes Runtimes
	judge    code.Judge
	// onQueued is told of each placed wait of a thread that has a track.
	onQueued func(k *spans.Track, from, to time.Duration)

	live  []*thread // in any order that depends only on the trace
	byID  map[uint64]*thread
	ended Seen

	// What a rank waits for a CPU counts only while it is in its job.
	joined, left time.Duration
	demands      []*demand
	hostCPUs     int
	quota        quota
	places       places
}

// Threads past so many at a time are ignored. Only a damaged trace has them.
const mostThreads = 1 << 16

type thread struct {
	id    uint64
	index int // in live
	name  string
	cpus  string
	pool  *code.Pool // that started it, if its samples show one
	// track is nil unless it has spans that are kept. announced says that it has had some.
	track     *spans.Track
	announced bool
	// covered is the part of the window that its totals are of.
	covered time.Duration
	total   model.Scheduling
	// worked is the time in which it was runnable, less its spinning.
	worked time.Duration
	// These are the parts of that in whole intervals before its first span, and since lastSpan.
	beforeSpans, afterSpans time.Duration
	lastSpan                time.Duration

	recent recent
	// accounted is the time of its last totals, and mark is as of then.
	accounted time.Duration
	mark      trackTimes
	// computing is the share of its running that was no spinning, by its last samples.
	computing  float64
	wasSampled bool
	// besideSerial is the share of its running that was that, while no team was open.
	besideSerial float64
	// lastBeside is the share of its last interval in which it computed beside such code.
	lastBeside float64

	Share
	// These are of its time outside waits: how long it ran, and that with its waits for a CPU.
	ran, wanted series.Series
	// beside is when it computed, and placedAlone when it had placed waits outside any team.
	beside, placedAlone series.Series
	unplaced, system    series.Series
	queuedInCalls       time.Duration
}

// NewMeter returns a meter that has seen nothing.
func NewMeter(table *spans.Table, runtimes Runtimes, onQueued func(k *spans.Track, from, to time.Duration)) *Meter {
	return &Meter{table: table, runtimes: runtimes, onQueued: onQueued, left: table.To}
}

// Observe takes an instant of a [stream.SystemTrack].
func (m *Meter) Observe(point *stream.Point, role traits.Role, o *stream.Occurrence) {
	if role == traits.Quota {
		m.observeQuota(o)
		return
	}
	t := m.threadOf(o)
	if t == nil {
		return
	}
	isInWindow := m.table.Includes(o.Time)
	switch role {
	case traits.Sample:
		if t.pool == nil && m.partOf(t) == Outsider {
			t.pool = m.judge.PoolOf(o.Stack)
		}
		if isInWindow {
			spins := m.judge.State(o.Stack, code.SpanOf(m.table, o)) != code.Working
			t.recent.addSample(m.table.Hold(o.Time), spins, m.runtimes.HasTeamOpen())
			m.placeSample(t, o)
		}
	case traits.FaultSample:
		if isInWindow {
			m.placeFaults(t, o)
		}
	case traits.MissedSamples:
		m.places.lackSamples = true
	case traits.ThreadInfo:
		t.name = point.Origin().Payload.Name()
		t.cpus = o.Attrs.Get(samples.KeyCPUs).String()
		m.hostCPUs = max(m.hostCPUs, int(min(o.Attrs.Get(samples.KeyHostCPUs).Unsigned(), mostThreads)))
	case traits.OffCPU:
		m.observeOff(t, o)
	case traits.ThreadUsage:
		m.ended.stream = point.Stream().Name()
		m.observeUsage(t, o.Time, samples.ReadUsage(o.Attrs))
	case traits.ThreadExit:
		m.addLastStretch(t, o.Time)
		m.retire(t)
	}
}

func (m *Meter) threadOf(o *stream.Occurrence) *thread {
	t := m.byID[o.Track.ID]
	if t == nil {
		if len(m.live) == mostThreads {
			return nil
		}
		if m.byID == nil {
			m.byID = make(map[uint64]*thread)
		}
		t = &thread{id: o.Track.ID, index: len(m.live), computing: 1, besideSerial: 1}
		m.byID[t.id] = t
		m.live = append(m.live, t)
	}
	if t.track != nil {
		return t
	}
	if id, exists := samples.ThreadTrack(o); exists {
		k := m.table.Find(id)
		t.announced = k != nil || m.table.HasForgotten()
		if k != nil && k.Kept {
			t.track = k
			t.Share = Share{} // its waits so far have lengthened no span
		}
	}
	return t
}

func (m *Meter) retire(t *thread) {
	m.ended.add(t, m)
	last := m.live[len(m.live)-1]
	last.index = t.index
	m.live[t.index] = last
	m.live = m.live[:len(m.live)-1]
	delete(m.byID, t.id)
}

// Join is called when a rank has joined its job. What came before is mostly the launcher's doing.
func (m *Meter) Join(at time.Duration) {
	m.joined, m.left = at, m.table.To
	m.demands = nil
	m.ended.ran, m.ended.wanted = series.Series{}, series.Series{}
	for _, t := range m.live {
		t.ran, t.wanted = series.Series{}, series.Series{}
		t.queuedInCalls = 0
	}
}

// Leave is called when it begins to leave.
func (m *Meter) Leave(at time.Duration) { m.left = at }

// stretch is the part of an interval that counts.
type stretch struct {
	from, to time.Duration
	whole    time.Duration // the length of the interval
}

func stretchOf(end, length time.Duration) stretch {
	length = min(max(length, 0), end)
	return stretch{end - length, end, length}
}

func (s stretch) within(from, to time.Duration) stretch {
	from = max(s.from, from)
	return stretch{from, max(from, min(s.to, to)), s.whole}
}

func (s stretch) length() time.Duration { return s.to - s.from }

// part returns as much of what was spent in the interval as falls to the stretch.
func (s stretch) part(spent time.Duration) time.Duration {
	return series.Part(spent, s.length(), s.whole)
}

func (s stretch) count(events uint64) uint64 { return uint64(s.part(time.Duration(events))) }

func (s stretch) addTo(when *series.Series, spent time.Duration) {
	when.Add(s.from, s.to, s.part(spent))
}

// inWindow takes times of the trace, and returns those of the table, which all else here is in.
func (m *Meter) inWindow(s stretch) stretch {
	return stretch{m.table.Hold(s.from), m.table.Hold(s.to), s.whole}
}

func (m *Meter) inJob(s stretch) stretch { return s.within(m.joined, m.left) }
