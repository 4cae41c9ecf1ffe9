package analysis

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/memory"
	"github.com/weft/weft/internal/analysis/metrics"
	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/stuck"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// process hands each notification of one process to the analyses that it means something
// to. They are called directly, by role, because at millions of notifications a second
// each cannot afford to look at them all.
type process struct {
	table     *spans.Table
	teams     *teams.Teams
	graphs    *graph.Graphs
	meter     *cores.Meter
	locks     *blame.Locks
	pool      *blame.Pool
	memory    *memory.Memory
	transfers *memory.Transfers
	metrics   *metrics.Metrics
	requests  *requests.Requests
	log       msglog.Recorder
	timeline  *timeline.Timeline   // nil unless it was asked for
	stuck     *stuck.Watch         // nil until it calls a library that passes messages
	functions *functions.Collector // nil until the system has seen something of it

	options       Options
	raised        bool // it has had a notification of its own, and so has a number and a start
	number        int  // in order of those
	stopped       bool
	isGo          bool
	wasQueued     bool // some span may have a delay
	inferred      uint64
	overhead      time.Duration
	stalled       time.Duration // for the recorder
	start, latest time.Duration
}

func newProcess(of *stream.Process, options Options, clock *trace.Clock) *process {
	table := spans.NewTable(of, options.Selection)
	if clock != nil {
		table.Follow(clock)
	}
	p := &process{
		table: table, options: options, graphs: graph.New(table), pool: blame.NewPool(table),
		memory: memory.New(table, options.Pictured, options.start()), transfers: memory.NewTransfers(table), log: msglog.NewRecorder(table, options.Logs),
	}
	p.requests = requests.New(table, options.Query)
	p.metrics = metrics.New(table, options.Pictured)
	p.teams = teams.New(table, p.graphs)
	p.locks = blame.NewLocks(table, p.teams.Blame)
	p.meter = cores.NewMeter(table, p.teams, p.queued)
	if options.Pictured {
		p.timeline = timeline.New(table)
		table.OnFault, p.graphs.OnStep = p.timeline.TakeFault, p.timeline.TakeStep
	}
	return p
}

func (p *process) readClock(now time.Duration) {
	stoodAt := p.table.Now
	if hasResumed := p.table.ReadClock(now); hasResumed {
		p.memory.Resume(stoodAt)
	}
}

func (p *process) count(o *stream.Occurrence, cost time.Duration) {
	if !o.Inferred {
		p.overhead += cost
		return
	}
	p.inferred++
	if p.table.Process.Stopped && !p.stopped {
		p.stop()
	}
}

// stop is called when reading stops after the window. The replay will end what is open one track
// after another, but tasks and phases must be closed on all tracks at once.
func (p *process) stop() {
	p.stopped = true
	p.graphs.FinishAll()
	p.teams.Stop()
}

func (p *process) begin(o *stream.Occurrence, s *spans.Span) {
	switch s.Class.Role {
	case traits.InitialTask:
		p.teams.BeginInitial(s)
		if p.functions != nil {
			p.functions.BeginInitial(s)
		}
	case traits.Region:
		p.teams.BeginRegion(s)
	case traits.Member:
		p.teams.BeginMember(s)
	case traits.Loop, traits.Single:
		p.teams.BeginWork(s, o.Attrs)
		p.endOwnCode(o, s)
	case traits.Barrier:
		p.teams.BeginBarrier(s)
		p.endOwnCode(o, s)
	case traits.Task:
		p.graphs.BeginTask(s)
	case traits.Taskgroup:
		p.graphs.BeginTaskgroup(s, p.teams.Strand(s.Track))
	case traits.Unit:
		p.teams.BeginUnit(s)
		p.graphs.BeginUnit(s)
	case traits.Wait, traits.Hold:
		if s.Data.Mutex != 0 {
			p.locks.Begin(s)
		}
	case traits.Transfer:
		p.transfers.Begin(o, s)
	case traits.Release:
		p.memory.Release(o)
	case traits.Paused:
		p.beginPause(o, s)
	case traits.Communication, traits.FileAccess, traits.JoinJob, traits.LeaveJob:
		p.beginCall(o, s)
	}
	if p.stuck != nil {
		p.log.Begin(o, s)
	}
	if !s.Class.HasTeams {
		p.pool.Begin(s)
	}
	if s.Class.Instrumented || p.requests.TakesAll {
		p.requests.Begin(o, s)
	}
	if p.timeline != nil {
		p.timeline.Begin(o, s)
	}
}

// endOwnCode takes the begin of a barrier or of a construct that shares out work.
func (p *process) endOwnCode(o *stream.Occurrence, s *spans.Span) {
	member := s.Before
	if member == nil || member.Class.Role != traits.Member {
		return
	}
	call := p.table.EndOwnCode(member, s, o)
	if member.Data.Sampled {
		p.functions.EndOwnCode(member, call)
	}
}

func (p *process) end(o *stream.Occurrence, s *spans.Span) {
	if p.stuck != nil && s.Class.Role == traits.Region {
		p.teams.ChargeCalls(s)
	}
	if p.wasQueued && s.Class.Role == traits.Region {
		p.teams.ChargeDelay(s)
	}
	p.table.End(s, o)
	if s.Class.Instrumented || p.requests.TakesAll {
		p.requests.End(o, s)
	}
	p.endByRole(o, s)
	if s.Data.Sampled {
		p.functions.End(s)
	}
	if p.stuck != nil {
		p.log.End(o, s)
	}
	if s.Use() == traits.Work && !s.Class.Background {
		p.endWork(s)
	}
	if !s.Class.HasTeams {
		p.pool.End(s)
	}
	if p.timeline != nil {
		p.timeline.End(o, s)
	}
	if p.table.Pop(s) {
		return
	}
	if forgotten := p.table.Remove(s); forgotten {
		p.teams.Forget(s.Track)
	}
}

func (p *process) endByRole(o *stream.Occurrence, s *spans.Span) {
	switch s.Class.Role {
	case traits.Plain:
		p.teams.EndPlain(s)
	case traits.InitialTask:
		p.teams.EndInitial(s)
	case traits.Region:
		p.teams.EndRegion(s)
	case traits.Member:
		p.teams.EndMember(s)
	case traits.Single:
		p.teams.EndSingle(s)
	case traits.Barrier:
		p.teams.EndBarrier(s)
	case traits.Task:
		p.graphs.EndTask(s)
	case traits.Taskwait:
		p.graphs.EndTaskwait(s, p.teams.Strand(s.Track))
	case traits.Taskgroup:
		p.graphs.EndTaskgroup(s, p.teams.Strand(s.Track))
	case traits.Unit:
		p.teams.EndUnit(s)
		p.graphs.EndUnit(s)
	case traits.Wait:
		if s.Data.Mutex != 0 {
			p.locks.End(s)
			p.teams.EndLockWait(s)
		}
	case traits.Hold:
		if s.Data.Mutex != 0 {
			p.locks.End(s)
		}
	case traits.Transfer:
		p.transfers.End(s)
	case traits.Alloc:
		p.memory.Alloc(o, s)
	case traits.Paused:
		p.teams.EndPause(s)
		p.log.EndPause(o, s)
	case traits.Communication, traits.FileAccess, traits.JoinJob, traits.LeaveJob:
		p.endCall(o, s)
	}
}

// beginPause takes one of a runtime's, or one in the background, which hides only the calls of a library.
func (p *process) beginPause(o *stream.Occurrence, s *spans.Span) {
	p.log.BeginPause(o, s)
	if !s.Class.Background {
		p.memory.MissEvents()
		return
	}
	p.teams.BeginPause(s)
	if p.stuck != nil {
		p.stuck.Loss(nil)
	}
}

func (p *process) beginCall(o *stream.Occurrence, s *spans.Span) {
	if p.stuck == nil {
		p.stuck = stuck.NewWatch(p.table)
	}
	p.stuck.Begin(o, s)
	p.table.BeginCall(s, o)
	if p.functions != nil {
		p.functions.BeginCall(s)
	}
	switch s.Class.Role {
	case traits.JoinJob:
		p.teams.BeginJoin(s)
	case traits.LeaveJob:
		p.meter.Leave(p.table.Now)
	}
}

func (p *process) endCall(o *stream.Occurrence, s *spans.Span) {
	p.table.EndCall(s, o)
	p.teams.EndCall(s)
	if s.Class.Role == traits.JoinJob {
		p.meter.Join(p.table.Now)
	}
	p.stuck.End(o, s)
	if p.functions != nil {
		p.functions.EndCall(s)
	}
}

func (p *process) endWork(s *spans.Span) {
	if s.BeginMissing && p.table.Resumed && !s.Class.HasTeams {
		p.pool.Reset()
	}
	if p.teams.HasInitial() && mayBeSerialCode(s) {
		p.teams.EndWork(s)
	}
}

// mayBeSerialCode leaves out transfers, which have findings of their own.
func mayBeSerialCode(s *spans.Span) bool {
	if role := s.Class.Role; role == traits.Member || role == traits.Transfer {
		return false
	}
	return !s.Data.Fenced && !s.Data.Threw
}

// instant takes a track that is nil if it is not known.
func (p *process) instant(o *stream.Occurrence, point *spans.Point, k *spans.Track) {
	switch point.Class.Role {
	case traits.Node:
		p.graphs.Node(o, point.Row)
	case traits.Edge:
		p.graphs.Edge(o, point.Row)
	case traits.Finalize:
		p.memory.Finalize(point.Class.Stream, o)
	case traits.Metric:
		p.metrics.Update(o, point)
	case traits.TrackName:
		p.table.SetName(o.Track, point.Row.Name())
	case traits.DeviceName:
		if of := point.Class.Runtime.Devices; of != nil {
			p.table.NameDevice(of, o.Attrs)
		}
	case traits.Resume:
		p.table.Resumed = true
		p.log.Gap(o, k)
	case traits.Loss:
		p.memory.MissEvents()
		p.teams.Break()
		p.loseCalls(point, k)
		p.log.Gap(o, k)
	default:
		if k != nil {
			p.instantOnTrack(o, point.Class.Role, k)
		}
	}
}

func (p *process) loseCalls(why *spans.Point, k *spans.Track) {
	switch {
	case p.stuck == nil:
	case k != nil && why.Class.Kind == recording.Damage:
		p.stuck.Damage(k)
	default:
		p.stuck.Loss(k)
	}
}

func (p *process) instantOnTrack(o *stream.Occurrence, role traits.Role, k *spans.Track) {
	switch {
	case role == traits.Spawn:
		p.graphs.Spawn(o, k, p.teams.Strand(k))
	case role == traits.Depend:
		p.graphs.Depend(o, k, p.teams.Strand(k))
	case role == traits.Join:
		p.graphs.Join(o, p.teams.Strand(k))
	case role.IsMessaging() && p.stuck != nil:
		p.message(o, role, k)
	case role == traits.Stall && p.table.Inside():
		length := time.Duration(o.Attrs.Get(recording.KeyDuration).Unsigned())
		k.Stall(p.table.Now, length)
		p.teams.Stall(k, length)
		p.stalled += length
	}
}

func (p *process) message(o *stream.Occurrence, role traits.Role, k *spans.Track) {
	if role == traits.Communicator {
		p.stuck.Define(o)
		p.log.Define(o.Attrs)
		return
	}
	e := messages.Read(role, o.Attrs)
	p.stuck.Event(&e, k)
	p.log.Event(o, &e, k)
}
