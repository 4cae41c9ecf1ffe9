// Package teams follows the threads of a process that share work: how evenly they share it,
// how much of it is too small to be worth sharing, and what runs on one thread alone.
// Teams are measured in phases, from barrier to barrier. A phase's lost time is handed to one cause after another.
package teams

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
)

// Teams is not safe for concurrent use.
type Teams struct {
	// Samples is nil until some span's data may say Sampled.
	Samples Samples

	table   *spans.Table
	graphs  *graph.Graphs
	threads spans.Indexed[thread]
	open    []*team
	spare   spans.Spares[team]
	forks   map[*spans.Span]*fork

	byRow  spans.Indexed[sums]
	ledger blame.Ledger // of the time lost inside teams
	serial serialCode
	// These are of the selected outermost teams, and of the selected forks.
	inTeams, inForks usage
	ofTeams, ofForks accounts
	timing           timing

	sawTeams, sawInitial, lostRecords bool
}

type thread struct {
	member     *member // in its innermost team
	lockWaited time.Duration
	// queuedBefore is its track's time in placed waits when it last left a team.
	queuedBefore          time.Duration
	wasInitial, wasMember bool

	// lastTeam is when the last team that it began ended, and lastTeamCut says that this was no real end.
	lastTeam    time.Duration
	lastTeamCut bool
	// kernels are the open ones that have had a team right beneath them.
	kernels []*spans.Span

	sinceUnit
	initialThread
	scope  graph.Scope // of the tasks outside any region
	strand graph.Strand
}

// team is a region that has not ended.
type team struct {
	span *spans.Span
	// owner is the kernel that it is beneath, or else the region.
	owner     *rows.Row
	members   []*member
	outermost bool
	// serialBefore is how long its thread ran alone just before it.
	serialBefore time.Duration
	// broken says that it cannot be judged, as when its members' barriers no longer match.
	broken bool

	// heldUp is how much longer library calls have made its phases, and delay how much waits for a CPU have.
	heldUp, delay time.Duration

	barriers int // how many are behind it
	phase    phase
	// lastTiny is what the phase before was added to, if that was tiny.
	lastTiny    *sums
	lastBarrier lastBarrier
	// launched is what the gap before it was added to, as the launch of tiny work. It may be nil.
	launched  *sums
	launchGap cover
	scope     graph.Scope
}

func (tm *team) region() *rows.Row { return tm.span.Data.Row }

// isCounted reports whether the efficiency takes it in.
func (tm *team) isCounted() bool { return tm.outermost && tm.owner.Selected }

func (tm *team) isBeneathKernel() bool { return tm.owner != tm.region() }

type member struct {
	team     *team       // nil if it has outlived that
	outer    *member     // the same thread's, in the team around this one
	span     *spans.Span // nil once it has ended
	barriers int
	// track is valid while it runs, or if it started the team.
	track      *spans.Track
	trackIndex int
	lastBusy   time.Duration // in the last phase
	resumed    time.Duration // when it began, or left its last barrier
	// These are its thread's totals when it began, when the phase began, and when it ended.
	first, mark, final      progress
	markQueued, finalQueued queuedTimes
	strand                  graph.Strand
}

// New returns an analysis that has seen nothing.
func New(table *spans.Table, graphs *graph.Graphs) *Teams {
	return &Teams{table: table, graphs: graphs}
}

// Forget is told of a track whose index will pass to another.
func (t *Teams) Forget(k *spans.Track) {
	if k.Index < len(t.threads) && t.threads[k.Index] != nil {
		t.threads[k.Index].hasUnit = false
	}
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

// teamOf returns a track's innermost team, or nil.
func (t *Teams) teamOf(k *spans.Track) *team {
	if m := t.threads.At(k.Index).member; m != nil {
		return m.team
	}
	return nil
}

// Break is called when records have been lost.
func (t *Teams) Break() {
	t.lostRecords = true
	for _, tm := range t.open {
		tm.broken = true
	}
}

// BeginRegion starts a team. A league that runs on one thread is none: the regions inside it are.
func (t *Teams) BeginRegion(s *spans.Span) {
	if s.Data.Sequential {
		return
	}
	th, tm := t.threads.At(s.Track.Index), t.spare.Get()
	t.sawTeams = true
	t.open = append(t.open, tm)
	tm.span, tm.owner = s, s.Data.Row
	tm.members = tm.members[:0]
	tm.broken = false
	tm.heldUp, tm.delay = 0, 0
	tm.barriers = 0
	tm.lastTiny, tm.launched = nil, nil
	tm.lastBarrier = lastBarrier{}
	tm.launchGap = th.launchGap(s)
	tm.phase.begin(s.Begin)

	if kernel := s.Before; kernel != nil && kernel.Class.Role == traits.Unit {
		tm.owner = kernel.Data.Row
		if !slices.Contains(th.kernels, kernel) {
			th.kernels = append(th.kernels, kernel)
		}
	}
	t.leaveSerialCode(tm, th)
}

// BeginMember takes the begin of a thread's share of a region.
func (t *Teams) BeginMember(s *spans.Span) {
	t.sawTeams = true
	i := len(t.open) - 1
	for i >= 0 && t.open[i].span.ID != s.Parent {
		i--
	}
	if i < 0 {
		return
	}
	tm, th := t.open[i], t.threads.At(s.Track.Index)
	m := tm.addMember()
	m.team, m.span = tm, s
	m.barriers = 0
	m.resumed = s.Begin
	m.first = th.progress(s.Track)
	m.mark = m.first
	if t.isObserved() { // it may have come late for want of a CPU
		late := max(0, min(s.Begin-tm.phase.start, s.Track.Queued-th.queuedBefore))
		m.markQueued = queuedTimes{s.Track.Queued - late, s.Track.QueuedBusy}
	}
	m.track, m.trackIndex = s.Track, s.Track.Index
	th.wasMember = true
	m.strand.Enter(&tm.scope)
	m.outer = th.member
	th.member = m
	if tm.span != s.Before {
		t.table.Place(s, tm.span.Data.Call)
	}
}

// addMember uses the member of an earlier team again, if one is left in the slice.
func (tm *team) addMember() *member {
	tm.members = slices.Grow(tm.members, 1)[:len(tm.members)+1]
	last := &tm.members[len(tm.members)-1]
	if *last == nil {
		*last = new(member)
	}
	return *last
}

// EndMember takes the end of a thread's share.
func (t *Teams) EndMember(s *spans.Span) {
	th := t.threads.At(s.Track.Index)
	m := th.member
	if m == nil || m.span != s {
		return
	}
	if m.team != nil && m.barriers != m.team.barriers {
		m.team.broken = true
	}
	m.span = nil
	m.final = th.progress(s.Track)
	if t.isObserved() {
		m.finalQueued = queuedOf(s.Track)
		th.queuedBefore = m.finalQueued.all
	}
	th.member = m.outer
}

// ChargeCalls is called when a region ends, before it is counted. It adds what its threads' library calls cost it.
func (t *Teams) ChargeCalls(s *spans.Span) {
	for _, tm := range slices.Backward(t.open) {
		if tm.span == s {
			spans.AddCallTime(s, tm.timeInCalls())
			return
		}
	}
}

// timeInCalls takes a team whose phases are not known to have had just one.
func (tm *team) timeInCalls() time.Duration {
	if tm.barriers > 0 && tm.canBeJudged() {
		return tm.heldUp
	}
	var whole load
	for _, m := range tm.members {
		if m.span == nil {
			busy := m.final.busy - m.first.busy
			whole.lastArrival = max(whole.lastArrival, busy)
			whole.calls.addThread(m.final.inCalls-m.first.inCalls, busy)
		}
	}
	return whole.heldUp()
}

// EndRegion ends a team.
func (t *Teams) EndRegion(s *spans.Span) {
	if s.Data.Sequential {
		return
	}
	i := len(t.open) - 1
	for t.open[i].span != s {
		i--
	}
	tm, th := t.open[i], t.threads.At(s.Track.Index)
	t.open = append(t.open[:i], t.open[i+1:]...)
	t.endLastPhase(tm)
	tm.dismiss()
	if tm.outermost {
		t.chargeGap(tm, th)
	}
	th.lastTeam, th.lastTeamCut = t.table.Now, s.Truncated
	th.endUnit(s.Track, t.table.Now)
	t.spare.Put(tm)
}

// dismiss adds the members' busy times to the rows of the region and its kernel.
func (tm *team) dismiss() {
	var ended int
	var total, most time.Duration
	for i, m := range tm.members {
		if m.span != nil { // it outlives the region, and so cannot be used again
			m.team = nil
			tm.members[i] = nil
			continue
		}
		busy := m.final.busy - m.first.busy
		ended++
		total += busy
		most = max(most, busy)
	}
	tm.region().AddTeam(ended, total, most)
	if tm.isBeneathKernel() {
		tm.owner.AddTeam(ended, total, most)
	}
}
