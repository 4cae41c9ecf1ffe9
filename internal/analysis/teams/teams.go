// Package teams follows threads that share work: how evenly they share it, how much
// of it is too small to be worth sharing, and what runs on one thread alone.
package teams

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/spans"
)

// Teams follows the teams of all processes.
type Teams struct {
	table     *spans.Table
	graphs    *graph.Graphs
	ledger    blame.Ledger
	processes spans.Indexed[process]
	threads   spans.Indexed[thread]
	rows      spans.Indexed[sums]
	initials  int // tasks so far
	forks     map[*spans.Span]*fork
	forked    usage // by all of those
	spare     spans.Spares[team]
}

type process struct {
	open   []*team
	widest int
	first  *spans.Track // of its initial threads
	serial blame.Ledger // only Ran is set: how many threads it kept idle is known last
	// nested says that its teams may be inside one that began before the trace, and still works.
	nested bool
}

type thread struct {
	member *member // in its innermost team
	// lastTeam is when the last team that it began ended.
	lastTeam   time.Duration
	lockWaited time.Duration
	// leaders are the open kernels that have had a team right beneath them, innermost
	// last. cut says that the last team had no real end.
	leaders []*spans.Span
	cut     bool

	initial  *spans.Span
	mark     time.Duration  // of the initial task's self time
	previous *spans.Row     // the last outermost region
	gap      *blame.Account // the last that was charged for the code between two
	scope    graph.Scope    // of the tasks outside any region
	strand   graph.Strand
}

// team is an OpenMP region that has not ended.
type team struct {
	span *spans.Span
	// owner is the kernel that it is beneath, or else the region.
	owner     *spans.Row
	members   []*member
	outermost bool
	serial    time.Duration // what ran alone just before it
	phase
	// broken says that it cannot be judged, as when its members' barriers no longer match.
	broken bool
	scope  graph.Scope
}

type member struct {
	team        *team
	outer       *member
	span        *spans.Span // nil once it has ended
	barriers    int
	mark, final progress
	busy        time.Duration // in the whole region, once it has ended
	strand      graph.Strand
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table, graphs *graph.Graphs) *Teams {
	return &Teams{table: table, graphs: graphs, forks: make(map[*spans.Span]*fork)}
}

// Strand returns a track's share of its innermost team.
func (t *Teams) Strand(k *spans.Track) *graph.Strand {
	th := t.threads.At(k.Index)
	if th.member != nil && th.member.team != nil {
		return &th.member.strand
	}
	if th.strand.Scope == nil {
		th.strand.Enter(&th.scope)
	}
	return &th.strand
}

// BeginRegion starts a team. A league that runs on one thread is none: the regions inside it are.
func (t *Teams) BeginRegion(s *spans.Span) {
	if s.Sequential {
		return
	}
	th, p, tm := t.threads.At(s.Track.Index), t.processes.At(s.Track.Of.Index), t.spare.Get()
	p.open = append(p.open, tm)
	tm.span, tm.owner, tm.members = s, s.Point.Row, tm.members[:0]
	tm.outermost, tm.broken, tm.serial = th.member == nil && th.initial != nil, false, 0
	tm.phase = phase{start: s.Begin, lead: lead(s), blamed: tm.blamed[:0]}
	if s.Before != nil && s.Before.Point.Role == spans.Unit {
		if tm.owner = s.Before.Point.Row; !slices.Contains(th.leaders, s.Before) {
			th.leaders = append(th.leaders, s.Before)
		}
	}
	if t.table.Resumed && th.member == nil {
		t.placeRegion(tm, th, p)
	}
	if tm.outermost {
		tm.serial, th.mark = th.initial.Self-th.mark, th.initial.Self
	}
}

// BeginMember takes the begin of a thread's share of a region.
func (t *Teams) BeginMember(s *spans.Span) {
	th, open := t.threads.At(s.Track.Index), t.processes.At(s.Track.Of.Index).open
	i := len(open) - 1
	for i >= 0 && open[i].span.ID != s.Parent {
		i--
	}
	if i < 0 {
		return
	}
	tm := open[i]
	tm.members = slices.Grow(tm.members, 1)[:len(tm.members)+1]
	last := &tm.members[len(tm.members)-1] // an earlier team's, if there was one
	if *last == nil {
		*last = new(member)
	}
	m := *last
	m.team, m.outer, m.span, m.barriers, m.mark = tm, th.member, s, 0, progressOf(s.Track, th)
	th.member = m
	m.strand.Enter(&tm.scope)
	if tm.span != s.Before {
		t.table.Place(s, tm.span.Call)
	}
}

// EndMember takes the end of a thread's share.
func (t *Teams) EndMember(s *spans.Span) {
	if th := t.threads.At(s.Track.Index); th.member != nil && th.member.span == s {
		m := th.member
		if th.member, m.span, m.busy, m.final = m.outer, nil, s.Busy(), progressOf(s.Track, th); m.team != nil {
			m.team.broken = m.team.broken || m.barriers != m.team.barriers
		}
	}
}

// EndRegion ends a team.
func (t *Teams) EndRegion(s *spans.Span) {
	if s.Sequential {
		return
	}
	th, p := t.threads.At(s.Track.Index), t.processes.At(s.Track.Of.Index)
	i := len(p.open) - 1
	for i >= 0 && p.open[i].span != s {
		i--
	}
	tm := p.open[i]
	p.open = append(p.open[:i], p.open[i+1:]...)
	t.finish(tm)

	var total, most time.Duration
	size := 0
	for i, m := range tm.members {
		if m.span != nil { // it outlives the region, and so cannot be used again
			m.team, tm.members[i] = nil, nil
		} else {
			size, total, most = size+1, total+m.busy, max(most, m.busy)
		}
	}
	if s.Point.Row.AddTeam(size, total, most); tm.owner != s.Point.Row {
		tm.owner.AddTeam(size, total, most)
	}
	if tm.outermost {
		t.chargeGap(tm, th, p)
	}
	th.lastTeam, th.cut, s.Track.UnitEnded = t.table.Now, s.Truncated, t.table.Now
	t.spare.Put(tm)
}

// teamOf returns a track's innermost team, or nil.
func (t *Teams) teamOf(k *spans.Track) *team {
	if m := t.threads.At(k.Index).member; m != nil {
		return m.team
	}
	return nil
}
