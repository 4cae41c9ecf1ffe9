package cores

// Whether a job wanted more CPUs than it had. If it did not, something else took them.

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/stream"
)

// A process, and a host, have at most so many sets of CPUs that are told apart.
const mostSets = 1024

// demand is of the threads of a process that may run on the same CPUs.
type demand struct {
	list             string
	cpus             CPUs
	runnable, queued series.Series
	most             int // of them that can have work at a time, or 0 for all
}

func (m *Meter) addDemand(list string, s stretch, v *interval) {
	i := slices.IndexFunc(m.demands, func(d *demand) bool { return d.list == list })
	if i < 0 {
		if len(m.demands) == mostSets {
			return
		}
		i = len(m.demands)
		m.demands = append(m.demands, &demand{list: list, cpus: parseCPUs(list)})
	}
	s.addTo(&m.demands[i].runnable, v.Running+v.Queued)
	s.addTo(&m.demands[i].queued, v.Queued)
}

type quota struct {
	cpus      float64
	throttled time.Duration
	last      time.Duration // when it was last told
}

func (m *Meter) observeQuota(o *stream.Occurrence) {
	q := &m.quota
	since := stretchOf(o.Time, o.Time-max(q.last, m.table.Process.RecordedFrom))
	q.last = o.Time
	if period := samples.Duration(o.Attrs, samples.KeyPeriod); period > 0 {
		q.cpus = float64(o.Attrs.Get(samples.KeyQuota).Unsigned()) / float64(period)
	}
	q.throttled += m.inJob(m.inWindow(since)).part(max(0, samples.Duration(o.Attrs, samples.KeyThrottled)))
}

// pressure sums up some demands over time.
type pressure struct {
	// queued is all their waiting, and excess the part that they would have had with the CPUs to themselves.
	queued, excess float64
	// peak is the most threads that wanted a CPU at a time, as far as averages tell.
	peak float64
}

func pressureOf(demands []*demand, cpus float64) (p pressure) {
	type change struct {
		at               time.Duration
		runnable, queued float64
	}
	var changes []change
	rate := func(b series.Bucket) float64 { return float64(b.Amount) / float64(b.To-b.From) }
	for _, d := range demands {
		for b := range d.runnable.Buckets {
			wanted := rate(b)
			if d.most > 0 {
				wanted = min(wanted, float64(d.most))
			}
			changes = append(changes, change{at: b.From, runnable: wanted}, change{at: b.To, runnable: -wanted})
		}
		for b := range d.queued.Buckets {
			changes = append(changes, change{at: b.From, queued: rate(b)}, change{at: b.To, queued: -rate(b)})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	var now change
	for _, c := range changes {
		if length := float64(c.at - now.at); length > 0 {
			p.queued += length * now.queued
			p.excess += length * max(0, min(now.runnable-cpus, now.queued))
			p.peak = max(p.peak, now.runnable)
		}
		now = change{c.at, now.runnable + c.runnable, now.queued + c.queued}
	}
	return p
}

// threads rounds the peak up, but for the error of its sums.
func (p pressure) threads() int {
	const slack = 0.05
	return int(math.Ceil(p.peak - slack))
}

// Crowd is a set of CPUs that more of the job's threads wanted at a time than it has.
type Crowd struct {
	Host              string
	CPUs              CPUs
	HostCPUs, Threads int
	// Processes is how many had threads there, and Ranks those of them that have a rank, in order.
	Processes int
	Ranks     []int
	// HasTeamTooWide says that one team alone has more threads than there are CPUs.
	HasTeamTooWide bool
	// IsGo says that Go's runtime had all the threads.
	IsGo bool
	// Outsiders has the threads there that were no runtime's, by owner. They need not all have run at once.
	Outsiders []Outsiders
	// own is the share of the waiting there that the job brought on itself.
	own float64
}

// IsBound reports whether the host has other CPUs.
func (c *Crowd) IsBound() bool { return c.CPUs.Count() < c.HostCPUs }

// Own returns the share of the waiting in a crowd that the job brought on itself, or 0 for nil.
func (c *Crowd) Own() float64 {
	if c == nil {
		return 0
	}
	return c.own
}

// crowdsOf returns the worst crowd that each process of one host was in, if any.
func crowdsOf(processes []*Process) map[*Process]*Crowd {
	crowds := make(map[*Process]*Crowd)
	for _, cpus := range candidateSets(processes) {
		var demands []*demand
		var inside []*Process
		for _, p := range processes {
			before := len(demands)
			for _, d := range p.demands {
				if d.cpus != nil && cpus.includes(d.cpus) {
					demands = append(demands, d)
				}
			}
			if len(demands) > before {
				inside = append(inside, p)
			}
		}
		if load := pressureOf(demands, float64(cpus.Count())); load.threads() > cpus.Count() && load.excess > 0 {
			c := newCrowd(cpus, load.threads(), load.excess/load.queued, inside)
			for _, p := range inside {
				if crowds[p] == nil || c.own > crowds[p].own {
					crowds[p] = c
				}
			}
		}
	}
	// Averages hide a team that is too wide for its CPUs, if it runs in short bursts.
	for _, p := range processes {
		if p.wide.threads == 0 {
			continue
		}
		own := max(crowds[p].Own(), p.wide.own)
		if c := crowds[p]; c == nil || c.Processes == 1 {
			crowds[p] = newCrowd(p.wide.cpus, p.wide.threads, own, []*Process{p})
		}
		crowds[p].own = own
		crowds[p].HasTeamTooWide = true
	}
	return crowds
}

// wideTeam has more threads than CPUs. The zero value is none.
type wideTeam struct {
	threads int
	cpus    CPUs
	own     float64 // as in a Crowd
}

// wideTeam takes the width of the widest. Threads that mostly sleep through their work need no CPU each.
func (s *Seen) wideTeam(threads int) wideTeam {
	cpus := s.teamCPUs.Count()
	mostlySleeps := s.InTeams.Running < (s.InTeams.Busy-s.InTeams.Likely)/2
	if min(threads, s.teamThreads) <= cpus || mostlySleeps {
		return wideTeam{}
	}
	// Whatever else runs, so much of the time in which they want a CPU must be spent waiting.
	unavoidable := float64(s.InTeams.Runnable) * float64(threads-cpus) / float64(threads)
	queued := max(s.InTeams.Runnable-s.InTeams.Running, 1)
	return wideTeam{threads, s.teamCPUs, min(1, unavoidable/float64(queued))}
}

// candidateSets returns those that threads were bound to, and then their union.
func candidateSets(processes []*Process) (sets []CPUs) {
	var union CPUs
	known := make(map[string]bool)
	for _, p := range processes {
		for _, d := range p.demands {
			if d.cpus != nil && !known[d.list] && len(sets) < mostSets {
				known[d.list] = true
				sets = append(sets, d.cpus)
				union = union.union(d.cpus)
			}
		}
	}
	if union != nil && !known[union.String()] {
		sets = append(sets, union)
	}
	return sets
}

func newCrowd(cpus CPUs, threads int, own float64, inside []*Process) *Crowd {
	c := &Crowd{Host: inside[0].Host, CPUs: cpus, Threads: threads, Processes: len(inside), own: min(own, 1)}
	for _, p := range inside {
		c.HostCPUs = max(c.HostCPUs, p.hostCPUs)
		if p.Ranked {
			c.Ranks = append(c.Ranks, p.Rank)
		}
	}
	c.IsGo = areAllGo(inside)
	c.Outsiders = outsidersOn(cpus, inside)
	slices.Sort(c.Ranks)
	c.Ranks = slices.Compact(c.Ranks)
	return c
}

// Quota is a limit on CPU time that held a job back.
type Quota struct {
	Host string
	CPUs float64
	// Throttled adds up the time of all CPUs.
	Throttled time.Duration
	// Threads is how many wanted a CPU at a time, and MostAtOnce how many CPUs may have been throttled together.
	Threads, MostAtOnce int
	// IsGo is as in a Crowd.
	IsGo bool
}

// quotaOf returns nil unless the processes of one host were throttled, and used enough of the quota to be the cause.
func quotaOf(processes []*Process) *Quota {
	// If being throttled does not count as waiting for a CPU, they seem to want no more than the quota.
	const leastUsed = 0.75
	var worst quota
	var threads int
	var demands []*demand
	for _, p := range processes {
		if p.quota.throttled > worst.throttled {
			worst = p.quota
		}
		if p.quota.cpus > 0 {
			demands = append(demands, p.demands...)
			threads += p.threads
		}
	}
	load := pressureOf(demands, worst.cpus)
	if worst.throttled == 0 || worst.cpus == 0 || load.peak < leastUsed*worst.cpus {
		return nil
	}
	return &Quota{processes[0].Host, worst.cpus, worst.throttled, max(1, load.threads()), max(1, min(threads, processes[0].hostCPUs)), areAllGo(processes)}
}
