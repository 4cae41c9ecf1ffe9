package cores

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Delay is what waits for a CPU cost the teams and the serial code of a process.
type Delay struct {
	Lost time.Duration
	// InRegion is the part of the one that lost the most.
	InRegion   time.Duration
	Region     model.Place
	WidestTeam int
}

// Process is the summary of one whose scheduling was seen. It is never changed.
type Process struct {
	*stream.Process
	// Delay has all that waits for a CPU cost it outside library calls, with or without teams.
	Delay
	// QueuedInCalls is for how long a thread waited for a CPU inside those.
	QueuedInCalls time.Duration

	// unplaced has the most of any thread, and is known to within blur.
	unplaced  series.Series
	blur      time.Duration
	threads   int // that ran for long enough to be shown
	hasSpans  bool
	running   time.Duration // of all threads
	outsiders []Outsiders
	stream    string
	from, to  time.Duration
	demands   []*demand
	hostCPUs  int
	quota     quota
	wide      wideTeam
	ofGo      *Go // nil unless Go's runtime has all its threads
	kernel    Kernel
	inKernel  time.Duration // of the wall time
}

// UnplacedAround returns the most that one thread may have had of unplaced waits between two times.
func (p *Process) UnplacedAround(from, to time.Duration) time.Duration {
	return p.unplaced.Between(from-p.blur, to+p.blur)
}

// Summary is of the processes whose scheduling was seen. The zero value has none.
type Summary struct{ processes []*Process }

// A process with no spans is left out unless it wanted a CPU for this long.
const leastRunnable = time.Millisecond

// Summary returns that of the process. ofGo is nil unless that is a Go program.
func (m *Meter) Summary(seen *Seen, ofTeams Delay, ofGo *Go) Summary {
	_, hasSpans := m.table.Life()
	if !seen.Exists() || !hasSpans && seen.All.Runnable < leastRunnable {
		return Summary{}
	}
	p := &Process{
		Process: m.table.Process, Delay: ofTeams, QueuedInCalls: seen.queuedInCalls,
		unplaced: seen.unplaced, blur: seen.blur, threads: seen.Threads(),
		hasSpans: hasSpans, stream: seen.stream, from: seen.from, to: seen.to, hostCPUs: m.hostCPUs, quota: m.quota,
		wide: seen.wideTeam(ofTeams.WidestTeam), kernel: m.places.summary(), inKernel: seen.system.Total(),
		running: seen.All.Running, outsiders: seen.outsiders,
	}
	// With a CPU for each thread, a stretch would last as long as the one that ran the most in it.
	p.Lost = max(p.Lost, seen.wanted.Total()-seen.ran.Total())
	if p.hasOnlyOwnThreads() {
		p.ofGo = ofGo
	}
	for _, d := range m.demands {
		p.demands = append(p.demands, &demand{d.list, d.cpus, d.runnable.Clone(), d.queued.Clone(), p.ofGo.mostAtOnce(d.cpus)})
	}
	return Summary{[]*Process{p}}
}

// Merge adds another summary.
func (s *Summary) Merge(other Summary) { s.processes = append(s.processes, other.processes...) }

// Job is what scheduling meant to all processes together.
type Job struct {
	// Stream is the one that told of it.
	Stream    string
	Processes []*Process
	// Crowds has the one that each process was in, if any.
	Crowds map[*Process]*Crowd
	// Quota is the one that throttled the most, or nil.
	Quota  *Quota
	Kernel Kernel
	// InKernel is the wall time that Kernel took.
	InKernel time.Duration
}

// Job leaves out the processes with no spans, if there are others: those are launchers and shells.
func (s *Summary) Job(someHaveSpans bool) *Job {
	j := &Job{Crowds: make(map[*Process]*Crowd)}
	byHost := make(map[string][]*Process)
	for _, p := range s.processes {
		if p.hasSpans == someHaveSpans {
			j.Stream = p.stream
			j.Processes = append(j.Processes, p)
			j.Kernel.add(&p.kernel)
			byHost[p.Host] = append(byHost[p.Host], p)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		maps.Copy(j.Crowds, crowdsOf(byHost[host]))
		if q := quotaOf(byHost[host]); q != nil && (j.Quota == nil || q.Throttled > j.Quota.Throttled) {
			j.Quota = q
		}
	}
	j.InKernel = j.Wall(func(p *Process) time.Duration { return p.inKernel })
	return j
}

// Wall turns what each process lost into wall time. Of those that ran side by side, the worst counts.
func (j *Job) Wall(lost func(*Process) time.Duration) time.Duration {
	var worst series.Series
	var most time.Duration
	for _, p := range j.Processes {
		var own series.Series
		own.Add(p.from, p.to, lost(p))
		worst.KeepMost(&own)
		most = max(most, lost(p))
	}
	return max(most, worst.Total())
}

// QueuedInCalls adds up that of the processes.
func (j *Job) QueuedInCalls() (sum time.Duration) {
	for _, p := range j.Processes {
		sum += p.QueuedInCalls
	}
	return sum
}
