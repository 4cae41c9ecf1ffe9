package text

import (
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

// Waits for a CPU are named from this share of the time.
const leastQueuedShare = 0.005

// Efficiency says where the time of the threads and the ranks went. It takes one line, or three if there are both.
func Efficiency(e *model.Efficiency) []string {
	const whole = "parallel efficiency "
	switch {
	case e.MPI == nil:
		return []string{whole + ofThreads(e.Parallel, e.Ranks, e)}
	case e.Threads <= 1:
		return []string{whole + ofRanks(e.Parallel, e.MPI) + scheduling(e, " x scheduling %s")}
	}
	threads := e.LoadBalance * e.Serial * e.Synchronisation
	return []string{
		fmt.Sprintf("%s%s on %s = MPI %s x threads %s",
			whole, units.Percent(e.Parallel), size(e.MPI.Ranks, e.Threads), units.Percent(e.MPI.Parallel), units.Percent(threads)),
		"  MPI " + ofRanks(e.MPI.Parallel, e.MPI),
		"  threads " + ofThreads(threads, e.MPI.Ranks, e),
	}
}

// scheduling fills in a format, unless waits for a CPU took next to nothing.
func scheduling(e *model.Efficiency, format string) string {
	if e.Scheduling == nil || 1-*e.Scheduling < leastQueuedShare {
		return ""
	}
	return fmt.Sprintf(format, units.Percent(*e.Scheduling))
}

func size(ranks, threads int) string {
	if ranks <= 1 {
		return units.Count(threads, "thread")
	}
	return units.Count(ranks, "rank") + " x " + units.Count(threads, "thread")
}

func ofThreads(parallel float64, ranks int, e *model.Efficiency) string {
	return fmt.Sprintf("%s on %s = load balance %s x serial %s x synchronisation %s%s",
		units.Percent(parallel), size(ranks, e.Threads), units.Percent(e.LoadBalance), units.Percent(e.Serial), units.Percent(e.Synchronisation),
		scheduling(e, " (with scheduling %s)"))
}

func ofRanks(parallel float64, e *model.RankEfficiency) string {
	start := fmt.Sprintf("%s on %s = load balance %s x ", units.Percent(parallel), units.Count(e.Ranks, "rank"), units.Percent(e.LoadBalance))
	if e.Unsplit {
		return start + "communication " + units.Percent(e.Serialisation*e.Transfer)
	}
	return start + "serialisation " + units.Percent(e.Serialisation) + " x transfer " + units.Percent(e.Transfer)
}

func (p *printer) efficiency(r *model.Result) {
	for _, line := range Efficiency(r.Efficiency) {
		p.line(line)
	}
	if line := breakdown(r); line != "" {
		p.line(line)
	}
}
