package scale

// Where the wall time of a whole run went.

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// budget splits some wall time by cause. The mean worker's work is under [words.WorkGrowth], which
// is what it becomes in the difference of two budgets.
type budget map[string]time.Duration

func (b budget) sum() (sum time.Duration) {
	for _, cost := range b {
		sum += cost
	}
	return sum
}

// rounding is what a cause may cost for no other reason.
const rounding = 100 * time.Nanosecond

// causes has the largest first.
func (b budget) causes() []model.ScalingCause {
	causes := []model.ScalingCause{}
	for _, cause := range slices.Sorted(maps.Keys(b)) {
		if b[cause].Abs() > rounding {
			causes = append(causes, model.ScalingCause{Cause: cause, Cost: b[cause]})
		}
	}
	lists.SortBy(causes, func(c model.ScalingCause) time.Duration { return c.Cost })
	return causes
}

// growth returns by how much each cause costs more in a run than it would if the smallest had scaled perfectly.
func (s series) growth(inSmallest, inRun budget, r *run) budget {
	growth := make(budget)
	maps.Copy(growth, inRun)
	for cause, cost := range inSmallest {
		growth[cause] -= s.ideal(cost, r.workers())
	}
	return growth
}

// budgets measures the work of all the runs in the same way, or not at all.
func (s series) budgets() []budget {
	measure := (*run).lossBudget
	switch {
	case s[0].isNarrowed(): // the window is still the whole run's
	case s.all((*run).hasWholeLedger):
		measure = (*run).ledgerBudget
	case s.all((*run).hasScheduling):
		measure = (*run).cpuBudget
	}
	budgets := make([]budget, len(s))
	for i, r := range s {
		budgets[i] = measure(r)
	}
	return budgets
}

func (s series) all(holds func(*run) bool) bool {
	return !slices.ContainsFunc(s, func(r *run) bool { return !holds(r) })
}

// hasWholeLedger reports whether the run's efficiency is of all its threads and all its code. That of a pool or of forks is not.
func (r *run) hasWholeLedger() bool {
	if r.Efficiency == nil {
		return r.workers() == 1
	}
	coversSerialCode := r.threads == 1 || slices.ContainsFunc(r.Spans, isTeam)
	return coversSerialCode && r.Efficiency.Threads == r.threads
}

func (r *run) isNarrowed() bool { return len(r.Selection.Streams)+len(r.Selection.Names) > 0 }

func (r *run) hasScheduling() bool {
	return slices.ContainsFunc(r.Threads, func(t model.Thread) bool { return t.Scheduling != nil })
}

// lossBudget has only the losses.
func (r *run) lossBudget() budget {
	b := make(budget)
	for _, l := range r.Losses {
		b[l.Cause] += l.Cost
	}
	return b
}

func (r *run) ledgerBudget() budget {
	if r.Efficiency == nil {
		queued := r.waitForCPUs()
		return budget{words.WorkGrowth: r.Window - queued, r.causeOfWaitForCPUs(): queued}
	}
	b := r.lossBudget()
	measured := r.Window
	if r.Efficiency.MPI != nil { // which is of the time between joining the job and leaving it
		measured = min(r.Window, r.Communication.Total.CriticalPath)
		b[words.JobSetup] = r.Window - measured
		delete(b, model.LossUnmeasured)
	}
	b[words.WorkGrowth] = times(measured, r.Efficiency.Parallel)
	return b
}

// cpuBudget takes work to be the CPU time that is not known to be spinning. Any losses say why threads were idle.
func (r *run) cpuBudget() budget {
	var running, inMPI time.Duration
	for _, t := range r.Threads {
		if t.Scheduling != nil {
			running += t.Scheduling.Running
		}
	}
	if r.Sampling != nil {
		inMPI = r.Sampling.InMPI
		running -= r.Sampling.Spinning + inMPI
	}
	b := budget{words.WorkGrowth: r.perWorker(running), words.InMPI: r.perWorker(inMPI), r.causeOfWaitForCPUs(): r.waitForCPUs()}
	losses := r.lossBudget()
	for _, counted := range []string{model.LossCrowding, model.LossDisplaced, model.LossUnmeasured, model.LossUnexplained} {
		delete(losses, counted)
	}
	idle := explain(max(0, r.Window-b.sum()))
	idle.offer(losses)
	maps.Copy(b, idle.given)
	b[words.Idle] = idle.left
	return b
}

// waitForCPUs returns the wall time that this cost, as far as it was seen.
func (r *run) waitForCPUs() time.Duration {
	if e := r.Efficiency; e != nil && e.Scheduling != nil {
		losses := r.lossBudget()
		return losses[model.LossCrowding] + losses[model.LossDisplaced]
	}
	var queued, most time.Duration
	for _, t := range r.Threads {
		if t.Scheduling != nil {
			queued += t.Scheduling.Queued
			most = max(most, t.Scheduling.Queued)
		}
	}
	return min(most, r.perWorker(queued))
}

func (r *run) causeOfWaitForCPUs() string {
	if slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Kind == model.LossCrowding }) {
		return model.LossCrowding
	}
	return model.LossDisplaced
}

// mostWaitForCPUs is the share of the wall time above which a run says more of the machine than of the program.
const mostWaitForCPUs = 0.1

func (r *run) lackedCPUs() bool { return r.waitForCPUs() > times(r.Window, mostWaitForCPUs) }
