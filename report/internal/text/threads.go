package text

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// covered returns what a thread's row adds up to.
func covered(t model.Thread) time.Duration {
	return t.Work + t.Wait + t.Overhead + t.Idle + t.Elsewhere
}

func (p *printer) threadTable(r *model.Result) {
	narrowed := len(r.Selection.Streams)+len(r.Selection.Names) > 0
	timeTitles, otherTitles := "WORK WAIT OVERHEAD IDLE", "PID | THREAD"
	if narrowed {
		timeTitles += " ELSEWHERE"
	}
	if r.Job != nil {
		otherTitles = "PID RANK | HOST THREAD"
	}
	table(p, timeTitles+" "+otherTitles, r.Threads, func(t model.Thread) (cells []string) {
		times := []time.Duration{t.Work, t.Wait, t.Overhead, t.Idle}
		if narrowed {
			times = append(times, t.Elsewhere)
		}
		whole := covered(t)
		if t.Others {
			whole = r.Window
		}
		for _, d := range times {
			cells = append(cells, fmt.Sprintf("%s %4s", units.Duration(d), units.Share(d, whole)))
		}
		pid, rank, name := number(t.PID), "", cmp.Or(t.Device, t.Name)
		if t.Others {
			pid, name = "", t.Name+", added up"
		}
		if t.Rank != nil {
			rank = number(*t.Rank)
		}
		if r.Job != nil {
			return append(cells, pid, rank, t.Host, name)
		}
		return append(cells, pid, name)
	})
}

func (p *printer) schedulingTable(r *model.Result) {
	if len(r.Threads) == 0 && r.Sampling != nil { // none ran for long enough to have a row
		return
	}
	seen := slices.DeleteFunc(slices.Clone(r.Threads), func(t model.Thread) bool { return t.Scheduling == nil })
	if len(seen) == 0 {
		p.line("unseen without sampling: threads that have no spans, waits for a CPU, and any work before a thread's first span or after its last")
		return
	}
	p.line()
	p.line("Scheduling: each thread's life; QUEUED is waiting for a CPU, and SYSTEM is part of RUNNING")
	table(p, "RUNNING QUEUED BLOCKED SYSTEM FAULTS MAJOR PID | CPUS THREAD", seen, func(t model.Thread) (cells []string) {
		s := t.Scheduling
		for _, d := range []time.Duration{s.Running, s.Queued, s.Blocked, s.System} {
			cells = append(cells, fmt.Sprintf("%s %4s", units.Duration(d), units.Share(d, s.Running+s.Queued+s.Blocked)))
		}
		return append(cells, number(s.MinorFaults+s.MajorFaults), number(s.MajorFaults), number(t.PID), s.CPUs, t.Name)
	})
}

func ownWindow(r *model.Result) string {
	if r.Within != nil {
		return "its own process's time within " + r.Within.Name
	}
	return "the time that its own file covers"
}

func (p *printer) threads(r *model.Result) {
	if slices.ContainsFunc(r.Threads, func(t model.Thread) bool { return !t.Others && covered(t) != r.Window }) {
		p.line("Threads: each row adds up to ", ownWindow(r))
	} else {
		p.line("Threads: each row adds up to ", units.Duration(r.Window))
	}
	p.threadTable(r)
	p.schedulingTable(r)
	if e := r.Efficiency; e != nil {
		p.line()
		p.efficiency(r)
		if e.Threads > 1 {
			p.line("serial fraction ", units.Percent(e.SerialFraction), ": the share of the time in which there was work for only one thread")
		}
	}
	if len(r.Teams) == 0 {
		return
	}
	p.line()
	p.line("Imbalance: the threads' busy times, summed over the runs and averaged over teams that ran side by side; COST leaves out TINY runs")
	table(p, "COST IMBAL IDLEST MEAN BUSIEST THREADS RUNS TINY | KIND WHERE NAME", r.Teams, func(t model.Team) []string {
		return append([]string{
			units.Duration(t.Cost), units.Percent(t.Imbalance()), units.Duration(t.Least), units.Duration(t.Mean), units.Duration(t.Most),
			number(t.Threads), number(t.Phases), number(t.Tiny),
		}, p.construct(t.Construct)...)
	})
}

func (p *printer) blame(r *model.Result) {
	if len(r.Blame) == 0 && r.Skipped > 0 {
		p.line("Blame: none is known; a wait that began before the trace is not in it")
		return
	}
	if len(r.Blame) == 0 {
		p.line("Blame: no thread waited for a lock, or for serial code")
		return
	}
	p.line("Blame: waiting and idle time, charged to the code that caused it")
	table(p, "COST WAITED RAN | KIND WHERE NAME", r.Blame, func(b model.Blame) []string {
		b.Name += ": " + words.Cause(b)
		return append([]string{units.Duration(b.Cost), units.Duration(b.Waited), units.Duration(b.Ran)}, p.construct(b.Construct)...)
	})
}

func (p *printer) graphs(r *model.Result) {
	if len(r.Graphs) == 0 {
		p.line("Task graphs: there are none")
	}
	shown := lists.First(r.Graphs, p.top)
	for i, g := range shown {
		if i > 0 {
			p.line()
		}
		p.line("Task graph of ", g.Label(), " [", words.Sort(g.Construct), "]: ", units.Count(g.Tasks, "task"), ", ", units.Count(g.Edges, "edge"))
		p.line(fmt.Sprintf("work %s, critical path %s, parallelism %.2f", units.Duration(g.Work), units.Duration(g.CriticalPath), g.Parallelism))
		if g.Cyclic > 0 {
			p.line("note: the edges form a cycle, which keeps ", units.Count(g.Cyclic, "task"), " off every path")
		}
		table(p, "TIME SHARE TASKS | KIND WHERE NAME", g.Shares, func(s model.Share) []string {
			return append([]string{units.Duration(s.Time), units.Share(s.Time, g.CriticalPath), number(s.Count)}, p.construct(s.Construct)...)
		})
		p.line("The longest path has ", units.Count(g.Steps, "step"), ", and starts:")
		table(p, "TIME AT ID | KIND WHERE NAME", g.Path, func(s model.Step) []string {
			return append([]string{units.Duration(s.Time), units.Moment(s.At), number(s.ID)}, p.construct(s.Construct)...)
		})
	}
	p.more(len(r.Graphs) - len(shown))
}
