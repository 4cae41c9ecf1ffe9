// Package analysis hands each notification to the analyses that it means something
// to, and gathers their results. They are called directly, by role, because at
// millions of notifications a second each cannot afford to look at them all.
package analysis

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/memory"
	"github.com/weft/weft/internal/analysis/ranks"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// Analysis is a subscriber that is not safe for concurrent use.
type Analysis struct {
	Table    *spans.Table
	Memory   *memory.Memory
	Timeline *timeline.Timeline // nil unless it was asked for

	selection subscriber.Selection
	graphs    *graph.Graphs
	teams     *teams.Teams
	locks     *blame.Locks
	pools     *blame.Pools
	transfers *memory.Transfers
	ranks     *ranks.Ranks
	inferred  uint64
	latest    time.Duration
}

// New returns an analysis that has seen nothing. If pictured, it keeps what the page draws.
func New(selection subscriber.Selection, pictured bool) *Analysis {
	table := spans.NewTable(selection)
	a := &Analysis{
		Table: table, Memory: memory.New(table, pictured), selection: selection,
		graphs: graph.New(table), pools: blame.NewPools(table), transfers: memory.NewTransfers(table), ranks: ranks.New(table),
	}
	a.teams = teams.New(table, a.graphs)
	a.locks = blame.NewLocks(table, a.teams.Blame)
	if pictured {
		a.Timeline = timeline.New(table)
	}
	return a
}

// Notify takes in one notification.
func (a *Analysis) Notify(n stream.Notification) {
	p, now := a.Table.Point(n), n.Time()
	a.Table.SetTime(now)
	if a.latest = max(a.latest, now); n.Inferred() {
		a.inferred++
	} else {
		p.Signalled++
	}
	switch {
	case p.Opens:
		a.begin(n, a.Table.Begin(n, p))
	case p.Ends:
		if s := a.Table.End(n); s != nil {
			a.end(n, s)
			a.Table.Remove(s)
		}
	case p.Role != spans.Plain:
		a.instant(n, p)
	}
}

func (a *Analysis) begin(n stream.Notification, s *spans.Span) {
	switch s.Point.Role {
	case spans.InitialTask:
		a.teams.BeginInitial(s)
	case spans.Region:
		a.teams.BeginRegion(s)
	case spans.Member:
		a.teams.BeginMember(s)
	case spans.Loop, spans.Single:
		a.teams.BeginWork(s)
	case spans.Task:
		a.graphs.BeginTask(s)
	case spans.Taskgroup:
		a.graphs.BeginTaskgroup(s, a.teams.Strand(s.Track))
	case spans.Unit:
		a.teams.BeginUnit(s)
		a.graphs.BeginUnit(s)
	case spans.Wait, spans.Hold:
		if s.Mutex != 0 {
			a.locks.Begin(s)
		}
	case spans.Transfer:
		a.transfers.Begin(n, s)
	case spans.Release:
		a.Memory.Release(n, s)
	case spans.Paused:
		a.Memory.Blind(s.Track.Of)
	}
	if !s.Point.OpenMP && a.pools.Needed(s) {
		a.pools.Update(s.Track, s.Track.Last)
	}
	if a.Timeline != nil {
		a.Timeline.Sample(s)
	}
}

func (a *Analysis) end(n stream.Notification, s *spans.Span) {
	if s.Track.Process.Ranked && !s.Abandoned {
		a.ranks.End(s)
	}
	switch s.Point.Role {
	case spans.Plain:
		a.teams.EndPlain(s)
	case spans.InitialTask:
		a.teams.EndInitial(s)
	case spans.Region:
		a.teams.EndRegion(s)
	case spans.Member:
		a.teams.EndMember(s)
	case spans.Single:
		a.teams.EndSingle(s)
	case spans.Barrier:
		a.teams.EndBarrier(s)
	case spans.Task:
		a.graphs.EndTask(s)
	case spans.Taskwait:
		a.graphs.EndTaskwait(s, a.teams.Strand(s.Track))
	case spans.Taskgroup:
		a.graphs.EndTaskgroup(s, a.teams.Strand(s.Track))
	case spans.Unit:
		a.teams.EndUnit(s)
		a.graphs.EndUnit(s)
	case spans.Wait, spans.Hold:
		if s.Mutex != 0 {
			if a.locks.End(s); s.Point.Role == spans.Wait {
				a.teams.EndLockWait(s)
			}
		}
	case spans.Transfer:
		a.transfers.End(s)
	case spans.Alloc:
		a.Memory.Alloc(n, s)
	}
	if s.Headless && a.Table.Resumed && !s.Point.OpenMP && s.Class() == spans.Work && s.Depth >= 0 {
		a.pools.Miss()
	}
	// A transfer that runs alone has findings of its own.
	if role := s.Point.Role; s.Class() == spans.Work && !s.Fenced && !s.Abandoned && role != spans.Member && role != spans.Transfer && a.teams.HasOpenMP() {
		a.teams.EndWork(s)
	}
	if innermost := s.Track.Last; !s.Point.OpenMP && a.pools.Needed(s) {
		if innermost == s {
			innermost = s.Before
		}
		a.pools.Update(s.Track, innermost)
	}
	if a.Timeline != nil {
		a.Timeline.End(s)
	}
}

func (a *Analysis) instant(n stream.Notification, p *spans.Point) {
	on := n.Track()
	switch k := a.Table.Find(on); {
	case p.Role == spans.Spawn && k != nil:
		a.graphs.Spawn(n, k, a.teams.Strand(k))
	case p.Role == spans.Depend && k != nil:
		a.graphs.Depend(n, k, a.teams.Strand(k))
	case p.Role == spans.Node:
		a.graphs.Node(n, p)
	case p.Role == spans.Edge:
		a.graphs.Edge(n, p)
	case p.Role == spans.Finalize:
		a.Memory.Finalize(n, a.Table.Process(on.Process))
	case p.Role == spans.Stall && k != nil && a.Table.Inside():
		k.Stall(a.Table.Now, time.Duration(n.Attrs().Get(recording.KeyDuration).Unsigned()))
	case p.Role == spans.Resume:
		a.Table.Resumed = true
	case p.Role == spans.Loss:
		a.Memory.Blind(a.Table.Process(on.Process))
		a.teams.Break(a.Table.Process(on.Process))
	}
}
