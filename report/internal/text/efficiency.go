package text

import (
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

// Waits for a CPU get a line from this share of the time.
const leastQueuedShare = 0.02

// Efficiency says where the time of the threads and the ranks went.
func Efficiency(e *model.Efficiency) []string {
	lines := factors(e)
	if e.Scheduling != nil && 1-*e.Scheduling >= leastQueuedShare {
		lines = append(lines, "  that leaves out waits for a CPU, which took "+units.Percent(1-*e.Scheduling)+" of the time")
	}
	return lines
}

// factors takes one line, or three if there are both threads and ranks.
func factors(e *model.Efficiency) []string {
	const whole = "parallel efficiency "
	switch {
	case e.MPI == nil:
		return []string{whole + ofThreads(e.Parallel, e)}
	case e.Threads <= 1:
		return []string{whole + ofRanks(e.MPI)}
	}
	threads := e.LoadBalance * e.Serial * e.Synchronisation
	return []string{
		fmt.Sprintf("%s%s = MPI %s x threads %s", whole, units.Percent(e.Parallel), units.Percent(e.MPI.Parallel), units.Percent(threads)),
		"  MPI " + ofRanks(e.MPI),
		"  threads " + ofThreads(threads, e),
	}
}

func ofThreads(parallel float64, e *model.Efficiency) string {
	return fmt.Sprintf("%s on %d threads = load balance %s x serial %s x synchronisation %s",
		units.Percent(parallel), e.Threads, units.Percent(e.LoadBalance), units.Percent(e.Serial), units.Percent(e.Synchronisation))
}

func ofRanks(e *model.RankEfficiency) string {
	start := fmt.Sprintf("%s on %s = load balance %s x ", units.Percent(e.Parallel), units.Count(e.Ranks, "rank"), units.Percent(e.LoadBalance))
	if e.Unsplit {
		return start + "communication " + units.Percent(e.Serialisation*e.Transfer)
	}
	return start + "serialisation " + units.Percent(e.Serialisation) + " x transfer " + units.Percent(e.Transfer)
}

func (p *printer) efficiency(e *model.Efficiency) {
	for _, line := range Efficiency(e) {
		p.line(line)
	}
}
