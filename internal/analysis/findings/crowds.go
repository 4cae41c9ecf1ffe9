package findings

// What a finding of oversubscription says, and which of the remedies fit.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

func (j *judge) addCrowd(c *cores.Crowd, cost time.Duration) {
	cpus := "CPU " + c.CPUs.String()
	if c.CPUs.Count() > 1 {
		cpus = "CPUs " + c.CPUs.String()
	}
	message := whoShared(c) + " took turns on " + cpus
	if len(c.Ranks) > 0 && c.Host != "" {
		message += " of " + c.Host
	}
	if c.IsBound() {
		message += fmt.Sprintf(", to which they were bound; the host has %d", c.HostCPUs)
	} else {
		message += ", and the host has no more"
	}
	for _, o := range c.Outsiders {
		message += whoStarted(o)
	}

	place := j.delayedPlace(cpus)
	if poolToBlame(c) != nil { // the regions only suffered from it
		place = model.Construct{Place: model.Place{Stream: j.evidence.Cores.Stream, Name: cpus}}
	}
	j.add(Oversubscription, place, cost, 0, message, anyOf(j.crowdRemedies(c)))
}

func whoShared(c *cores.Crowd) string {
	threads := units.Count(c.Threads, "thread")
	switch {
	case len(c.Ranks) > 1 || len(c.Ranks) == 1 && c.Processes == 1:
		return threads + " of " + words.Ranks(words.RankList(c.Ranks))
	case c.Processes > 1:
		return threads + " of " + strconv.Itoa(c.Processes) + " processes"
	default:
		return threads
	}
}

// whoStarted returns a clause, unless the owner is not known.
func whoStarted(o cores.Outsiders) string {
	if o.Pool == nil {
		return ""
	}
	clause := "; " + o.Pool.Name + " started " + units.Count(o.Threads, "thread") + " of its own"
	if o.Spinning > o.Running/2 {
		clause += ", which spent " + units.Share(o.Spinning, o.Running) + " of " + units.Duration(o.Running) + " on a CPU spinning"
	}
	return clause
}

// poolToBlame returns the threads of a library without which the rest would fit, or nil.
func poolToBlame(c *cores.Crowd) *cores.Outsiders {
	for i, o := range c.Outsiders {
		if o.Pool != nil && !c.HasTeamTooWide && spareWithout(o, c) >= 0 {
			return &c.Outsiders[i]
		}
	}
	return nil
}

func (j *judge) crowdRemedies(c *cores.Crowd) (all []string) {
	if c.IsGo {
		return goRemedies(c)
	}
	blamed := poolToBlame(c)
	if blamed != nil {
		all = append(all, limitPool(*blamed, c))
	}
	if c.IsBound() {
		return append(all, j.bindingRemedies(blamed == nil)...)
	}
	if blamed != nil {
		return all
	}
	for _, r := range j.runtimes() {
		hasTooMany := c.Threads > c.Processes && j.mayHaveThreads(r)
		if passesMessages(r) {
			hasTooMany = len(c.Ranks) > 1
		}
		if hasTooMany {
			all = append(all, r.Remedies.TooManyThreads)
		}
	}
	if c.Threads > c.Processes {
		all = append(all, outsiderRemedies(c)...)
	}
	if anyOf(all) == "" {
		return []string{atMost(c) + ", or use more CPUs"}
	}
	return all
}

func goRemedies(c *cores.Crowd) (all []string) {
	if each := c.CPUs.Count() / c.Processes; each > 0 {
		all = append(all, fmt.Sprint("set GOMAXPROCS to ", each))
	}
	if c.IsBound() {
		return append(all, widenBinding)
	}
	return append(all, "use more CPUs")
}

const widenBinding = "allow them more CPUs, in taskset or the container's cpuset"

func atMost(c *cores.Crowd) string {
	return "run at most " + units.Count(c.CPUs.Count(), "thread") + " at a time"
}

func outsiderRemedies(c *cores.Crowd) (all []string) {
	for _, o := range c.Outsiders {
		switch {
		case o.Pool != nil:
			all = append(all, limitPool(o, c))
		case o.WereSampled:
			all = append(all, "have the program "+atMost(c))
		default:
			all = append(all, "limit the threads that the program and its libraries start, as with OPENBLAS_NUM_THREADS, to "+atMost(c))
		}
	}
	return all
}

// spareWithout returns how many CPUs a crowd would leave free without some of its threads. That may be negative.
func spareWithout(o cores.Outsiders, c *cores.Crowd) int {
	return c.CPUs.Count() - max(c.Threads-o.Threads, c.Processes)
}

// limitPool leaves each process its share of the CPUs that are free, and the thread that calls the library.
func limitPool(o cores.Outsiders, c *cores.Crowd) string {
	return fmt.Sprintf("set %s to %d", o.Pool.Setting, 1+max(0, spareWithout(o, c))/c.Processes)
}

// bindingRemedies cannot know who bound the threads.
func (j *judge) bindingRemedies(withTeams bool) (all []string) {
	for _, r := range j.runtimes() {
		if passesMessages(r) || withTeams && j.mayHaveThreads(r) {
			all = append(all, r.Remedies.NarrowBinding)
		}
	}
	return append(all, widenBinding)
}

func (j *judge) addQuota(q *cores.Quota, cost time.Duration) {
	const digits = 3
	limit := strconv.FormatFloat(q.CPUs, 'g', digits, 64) + " CPUs"
	if q.CPUs == 1 {
		limit = "1 CPU"
	}
	var remedies []string
	for _, r := range j.runtimes() {
		hasSeveral := j.mayHaveThreads(r)
		if passesMessages(r) {
			hasSeveral = j.ranks.count > 1
		}
		if hasSeveral && q.Threads > 1 {
			remedies = append(remedies, r.Remedies.TooManyThreads)
		}
	}
	if fitting := max(1, int(q.CPUs)); q.IsGo && q.Threads > fitting {
		remedies = append(remedies, fmt.Sprint("set GOMAXPROCS to ", fitting))
	}
	remedies = append(remedies, "raise the container's CPU limit, as with docker's --cpus or the control group's cpu.max")
	j.add(Oversubscription, j.delayedPlace("the CPU quota"), cost, 0,
		fmt.Sprintf("a quota of %s held %s back, for %s on all CPUs together", limit, units.Count(q.Threads, "thread"), units.Duration(q.Throttled)),
		anyOf(remedies))
}

// runtimes returns those that have spans. A library of messages comes first, since its launcher binds.
func (j *judge) runtimes() (all []*traits.Runtime) {
	for _, row := range j.evidence.Rows {
		if r := row.Class.Runtime; row.Count > 0 && !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b *traits.Runtime) int { return cmp.Compare(b.CallPrefix, a.CallPrefix) })
	return all
}

func passesMessages(r *traits.Runtime) bool { return r.CallPrefix != "" }

// mayHaveThreads is false for a runtime whose teams all had one.
func (j *judge) mayHaveThreads(r *traits.Runtime) bool {
	return !r.HasTeams || slices.ContainsFunc(j.evidence.Cores.Processes, func(p *cores.Process) bool { return p.WidestTeam > 1 })
}

// anyOf joins remedies, but for those that are empty.
func anyOf(remedies []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(remedies), func(r string) bool { return r == "" }), "; or ")
}
