package sampler

import (
	"slices"
	"sort"
	"time"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler/perf"
)

// Process is one program in one process: from a fork or an exec, to an exec or the exit.
type Process struct {
	PID   int
	Name  string
	Place job.Place

	HasEnded bool
	IsExeced bool          // it ended by exec
	Running  time.Duration // on a CPU, by its records so far

	start, last  int64 // in the trace: of the process, and of its last record or its end
	isIdentified bool  // Name and Place are its own, and not guesses
	looks        int   // for those, so far
	threads      map[int]bool
	space        *space
	samples      uint64
	records      records
	links        links

	awaitsProgram bool // it has mapped no file since its exec
}

// Last returns the time of its end, or else of its last record.
func (p *Process) Last() int64 { return p.last }

// HasRecords reports whether [Sampler.Collect] has any to take.
func (p *Process) HasRecords() bool { return p.records.count > 0 }

// HasSamples reports whether there is a sample, or a count of missed ones, among them.
func (p *Process) HasSamples() bool { return p.records.samples > 0 }

// Discard drops them.
func (p *Process) Discard() {
	p.link(p.records.entries)
	p.records = records{}
}

// Trim drops the records from before a time that have not been collected, and more of the oldest until about
// so many are left. It returns the time of the latest sample that it has dropped, or 0.
func (s *Sampler) Trim(before int64, most int) (latest int64) {
	total := 0
	for _, p := range s.processes {
		total += len(p.records.entries)
	}
	for _, p := range s.processes {
		entries := p.records.entries
		n := sort.Search(len(entries), func(i int) bool { return entries[i].time >= before })
		if total > most {
			n = max(n, len(entries)-len(entries)*most/total)
		}
		p.link(entries[:n])
		latest = max(latest, p.records.dropFirst(n))
	}
	return latest
}

// Processes returns those that are alive or that ended in the last Advance, the oldest first.
func (s *Sampler) Processes() []*Process { return s.processes }

// Find returns the one of those in which a probe with that PID ran at some time, or nil.
// Without perf events, times are not known well enough, and it returns the latest.
func (s *Sampler) Find(pid int, at int64) *Process {
	isExact := !s.isRefused
	if p := s.live[pid]; p != nil && (p.start <= at || !isExact) {
		return p
	}
	for _, p := range slices.Backward(s.processes) {
		if p.PID == pid && (p.start <= at && at <= p.last || !isExact) {
			return p
		}
	}
	return nil
}

func (s *Sampler) forgetEnded() {
	s.processes = slices.DeleteFunc(s.processes, func(p *Process) bool { return p.HasEnded })
}

// begin adds a process that is like its parent, if that is not nil, until more is known.
func (s *Sampler) begin(at int64, pid int, parent *Process) *Process {
	start := max(at, s.floor) - s.origin
	p := &Process{PID: pid, Place: s.place, start: start, last: start, space: &space{pid: pid}}
	p.threads = make(map[int]bool)
	if parent != nil {
		p.Name = parent.Name
		p.Place = parent.Place
	}
	s.live[pid] = p
	s.processes = append(s.processes, p)
	return p
}

func (s *Sampler) end(at int64, p *Process) {
	p.last = max(p.last, max(at, s.floor)-s.origin)
	p.HasEnded = true
	s.stacks.closeSpace(p.space)
	delete(s.live, p.PID)
}

func (s *Sampler) addThread(at int64, p *Process, tid, creator int) {
	p.threads[tid] = true
	if s.ledger != nil {
		s.ledger.Start(at, p.PID, tid, creator)
	}
}

// knows reports whether an event's thread has begun and not ended.
func (s *Sampler) knows(e *perf.Event) bool {
	p := s.live[e.PID]
	return p != nil && p.threads[e.TID]
}

// processOf makes up for the beginning of a process or thread, if that was lost.
func (s *Sampler) processOf(e *perf.Event) *Process {
	p := s.live[e.PID]
	if p == nil {
		p = s.begin(s.floor, e.PID, nil)
		s.readMappings(p)
	}
	if !p.threads[e.TID] {
		s.addThread(e.Time, p, e.TID, 0)
	}
	return p
}

func (s *Sampler) fork(e *perf.Event) {
	if e.PID == e.ParentPID {
		p := s.processOf(&perf.Event{Time: e.Time, PID: e.PID, TID: e.ParentTID})
		s.exit(e.Time, e.PID, e.TID) // if its ID is still in use, an exit was lost
		s.addThread(e.Time, p, e.TID, e.ParentTID)
		return
	}
	if old := s.live[e.PID]; old != nil { // likewise
		s.exitAll(e.Time, old)
	}
	parent := s.live[e.ParentPID]
	p := s.begin(e.Time, e.PID, parent)
	if parent != nil {
		p.isIdentified = parent.isIdentified
		s.stacks.forkSpace(parent.space, p.space)
	} else {
		s.readMappings(p)
	}
	s.addThread(e.Time, p, e.TID, e.ParentTID)
}

func (s *Sampler) exec(e *perf.Event) {
	old := s.live[e.PID]
	if old != nil && s.ledger != nil {
		s.ledger.Exec(e.Time, e.PID)
	}
	p := s.replace(e.Time, e.PID)
	p.Name = e.Name
	p.awaitsProgram = true
	if old == nil {
		s.addThread(e.Time, p, e.PID, 0)
	}
	p.threads[e.PID] = true // the thread that calls exec takes the first one's ID
	if s.ledger != nil {
		s.ledger.Name(e.Time, e.PID, e.PID, e.Name)
	}
}

func (s *Sampler) replace(at int64, pid int) *Process {
	old := s.live[pid]
	if old != nil {
		old.IsExeced = true
		s.end(at, old)
	}
	return s.begin(at, pid, old)
}

func (s *Sampler) exit(at int64, pid, tid int) {
	p := s.live[pid]
	if p == nil || !p.threads[tid] {
		return
	}
	if s.ledger != nil {
		s.ledger.End(at, pid, tid)
	}
	s.add(p, entry{kind: unlink, time: at, tid: tid})
	delete(p.threads, tid)
	if len(p.threads) == 0 {
		s.end(at, p)
	}
}

func (s *Sampler) exitAll(at int64, p *Process) {
	for tid := range p.threads {
		s.exit(at, p.PID, tid)
	}
}

// Without perf events, the ledger tells of processes through these three.

func (s *Sampler) started(at int64, pid, parent int) { s.begin(at, pid, s.live[parent]) }

func (s *Sampler) execed(at int64, pid int) { s.replace(at, pid) }

func (s *Sampler) ended(at int64, pid int) {
	if p := s.live[pid]; p != nil {
		s.end(at, p)
	}
}
