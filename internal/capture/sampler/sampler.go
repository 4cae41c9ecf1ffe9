// Package sampler turns what the kernel says of a program, from outside it, into the records of
// package sampled: samples of call stacks, and how threads were scheduled.
//
// Three goroutines take part. Invariants:
//
//  1. The recorder's draining goroutine calls the methods of a [Sampler] and of a [Process]. It only copies
//     samples, and never waits for the other two.
//  2. The worker unwinds and names them, in order, and has the address spaces to itself. When it is too
//     far behind, samples are dropped and counted.
//  3. The recorder's writing goroutine has an [Encoder], and owns a [Chunk] once it is sent one. A sample's
//     stack passes to it through an atomic pointer; one that is not there in time counts as missed.
//  4. A process's records are in order of time. Those of one Advance lie between its time and that of the last.
package sampler

import (
	"os"
	"time"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler/perf"
	"github.com/weft/weft/internal/capture/sampler/threads"
	"github.com/weft/weft/internal/format/sampled"
)

// Config says what to record.
type Config struct {
	Hz    int  // 0 for no samples
	Sched bool // how threads are scheduled
}

// Sampler follows one program and its descendants.
type Sampler struct {
	config Config
	events *perf.Events    // nil where the kernel refuses
	ledger *threads.Ledger // nil without Config.Sched
	stacks *feed

	isRefused bool

	origin int64 // the monotonic time from which those of records and of the methods count
	floor  int64 // the monotonic time of the last Advance
	pollAt int64
	// changedAt is when a thread last began or ended, or code was mapped.
	changedAt int64
	place     job.Place

	live      map[int]*Process // by PID
	processes []*Process       // the live ones, and those that ended in the last Advance
	chunk     *Chunk
	loaded    Loaded
	size      int
	audit     audit
}

// Open follows the processes that a thread starts from now on. It always returns a Sampler. With an
// error, which is the kernel's refusal, that has no samples and takes the rest from /proc.
func Open(config Config, tid int) (*Sampler, error) {
	s := newSampler(config)
	var err error
	s.events, err = perf.Open(perf.Config{Hz: config.Hz, Switches: config.Sched, Sharers: sharers(s.place, os.Getenv)}, tid)
	s.isRefused = err != nil
	if config.Sched && hasOwnProc() {
		s.ledger = threads.New(threads.Config{
			Emit: s.emit, Sampled: err == nil, Started: s.started, Execed: s.execed, Ended: s.ended,
		})
	}
	return s, err
}

func newSampler(config Config) *Sampler {
	return &Sampler{config: config, stacks: newFeed(), place: job.Find(os.Getenv), live: make(map[int]*Process), chunk: new(Chunk)}
}

// Begin takes the program, which started just after a time of the monotonic clock.
func (s *Sampler) Begin(origin int64, pid int) {
	s.origin = origin
	s.floor = origin
	s.changedAt = origin
	s.Follow(pid)
}

// Follow tells of a descendant. Without perf events, an orphan is found in no other way.
func (s *Sampler) Follow(pid int) {
	if s.isRefused && s.ledger != nil && pid > 0 {
		s.ledger.Follow(s.floor, pid)
	}
}

// Wakers returns descriptors that become readable when the next Advance should come soon.
func (s *Sampler) Wakers() []int {
	if s.events == nil {
		return nil
	}
	return s.events.Wakers()
}

// IsFilling reports whether that is so now.
func (s *Sampler) IsFilling() bool { return s.events != nil && s.events.IsFilling() }

// settling is how long after a change a program is watched closely. Its names are read then, and young threads often end.
const settling = time.Second

// IsSteady reports whether, for a while, the same threads have been running the same code.
func (s *Sampler) IsSteady() bool { return s.events != nil && s.floor-s.changedAt >= int64(settling) }

// Pause returns how long the next Advance should wait, given the usual time, and the longest that the caller allows.
// Waking the recorder costs more than all that it then does.
func (s *Sampler) Pause(usual, longest time.Duration) time.Duration {
	const shortest = 2 * time.Millisecond
	if s.IsSteady() {
		return max(usual, min(longest, s.events.Slack()*2/3))
	}
	if s.ledger == nil {
		return usual
	}
	return min(usual, max(time.Duration(s.pollAt-s.floor), shortest))
}

// Advance makes the records up to a time that has passed. It returns about how many bytes they will take.
func (s *Sampler) Advance(to int64) (size int) {
	s.forgetEnded()
	now := max(s.origin+to, s.floor)
	if s.events != nil {
		s.events.Read(now, s.take)
		s.checkProcesses(now)
	}
	if s.ledger != nil {
		s.pollAt = s.ledger.Poll(now)
	}
	s.floor = now
	for _, p := range s.processes {
		p.identify()
	}
	size, s.size = s.size, 0
	return size
}

// Repeat has threads described again, for a generation that may be read alone.
func (s *Sampler) Repeat() {
	if s.ledger != nil {
		s.ledger.Repeat()
	}
}

// Finish is the last Advance. It closes the events.
func (s *Sampler) Finish(at int64) {
	s.Advance(at)
	if s.ledger != nil {
		s.ledger.Close(s.floor)
	}
	if s.events != nil {
		s.events.Close()
		s.events = nil
	}
}

// Close ends the worker, once it has done what it was given.
func (s *Sampler) Close() {
	if s.events != nil {
		s.events.Close()
	}
	s.stacks.close()
}

func (s *Sampler) take(e *perf.Event) {
	e.Time = max(e.Time, s.floor)
	s.endMissing(e.Time)
	switch e.Kind {
	case perf.Map, perf.Fork, perf.Exec, perf.Exit:
		s.changedAt = e.Time
	}
	switch e.Kind {
	case perf.Sample, perf.FaultSample:
		s.sample(e)
	case perf.Map:
		p := s.processOf(e)
		s.loaded.add(p, e.Mapping.Path)
		s.stacks.mapping(p.space, e.Mapping)
	case perf.Fork:
		s.fork(e)
	case perf.Exec:
		s.exec(e)
	case perf.Exit:
		s.exit(e.Time, e.PID, e.TID)
	case perf.Lost, perf.Throttled:
		s.lose(e)
	case perf.Overflowed:
		s.audit.isDue = true
		fallthrough
	default:
		s.tellLedger(e)
	}
}

func (s *Sampler) tellLedger(e *perf.Event) {
	if s.ledger == nil {
		return
	}
	switch e.Kind {
	case perf.Rename:
		s.processOf(e)
		s.ledger.Name(e.Time, e.PID, e.TID, e.Name)
	case perf.SwitchIn:
		if s.knows(e) {
			s.ledger.SwitchIn(e.Time, e.PID, e.TID)
		}
	case perf.SwitchOut:
		if s.knows(e) {
			s.ledger.SwitchOut(e.Time, e.PID, e.TID, e.Preempted)
		}
	case perf.SwitchesOn, perf.SwitchesOff:
		s.ledger.SetSwitches(e.Time, e.Kind == perf.SwitchesOn)
	case perf.SwitchesLost:
		s.ledger.Lost(e.Time)
	}
}

func (s *Sampler) advanceLedger(to int64) {
	if s.ledger != nil {
		s.ledger.Advance(to)
	}
}

func (s *Sampler) sample(e *perf.Event) {
	p := s.processOf(e)
	s.advanceLedger(e.Time)
	kind, weight := sampled.Faults, uint64(perf.FaultPeriod)
	if e.Kind == perf.Sample {
		kind, weight = sampled.Sample, uint64(time.Second)/uint64(s.config.Hz)
		p.samples++
	}
	if result := s.stacks.sample(p.space, e.Sample); result != nil {
		s.add(p, entry{kind: kind, time: e.Time, tid: e.TID, stack: result}, weight)
	} else if e.Kind == perf.Sample {
		s.miss(p, e.Time, e.TID, 1)
	}
}

func (s *Sampler) lose(e *perf.Event) {
	s.audit.isDue = s.audit.isDue || e.Kind == perf.Lost
	s.advanceLedger(e.Time)
	p, tid := s.live[e.PID], e.TID
	if p == nil {
		p = s.mostSampled()
	}
	if p == nil || s.config.Hz == 0 {
		return
	}
	if !p.threads[tid] {
		tid = p.PID
	}
	s.miss(p, e.Time, tid, e.Count)
}

// mostSampled returns the likeliest owner of samples that were lost, or nil.
func (s *Sampler) mostSampled() (most *Process) {
	for _, p := range s.live {
		if most == nil || p.samples > most.samples {
			most = p
		}
	}
	return most
}

func (s *Sampler) miss(p *Process, at int64, tid int, count uint64) {
	if count > 0 {
		s.add(p, entry{kind: sampled.Missed, time: at, tid: tid}, count)
	}
}

func (s *Sampler) emit(r *threads.Record) {
	p := s.live[r.PID]
	if p == nil {
		return
	}
	if r.Kind == sampled.Usage {
		p.Running += time.Duration(r.Args[sampled.ArgRunning-sampled.ArgOwn])
	}
	s.add(p, entry{kind: r.Kind, time: r.Time, tid: r.TID, blob: string(r.Blob)}, r.Args...)
}

// add takes an entry with a time of the monotonic clock.
func (s *Sampler) add(p *Process, e entry, args ...uint64) {
	e.time = max(max(e.time, s.floor)-s.origin, p.last)
	if p.HasEnded {
		e.time = p.last
	}
	p.last = e.time
	p.records.add(e, args)
	s.size += e.size()
}
