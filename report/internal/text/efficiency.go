package text

import (
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/report/model"
)

// Efficiency says where the time of the threads and the ranks went. That takes one line, or three if there are both.
func Efficiency(e *model.Efficiency) []string {
	const whole = "parallel efficiency "
	switch {
	case e.MPI == nil:
		return []string{whole + ofThreads(e.Parallel, e)}
	case e.Threads <= 1:
		return []string{whole + ofRanks(e.Parallel, e.MPI) + scheduling(e)}
	}
	threads := e.LoadBalance * e.Serial * e.Synchronisation
	if e.Scheduling != nil {
		threads *= *e.Scheduling
	}
	return []string{
		fmt.Sprintf("%s%s = MPI %s x threads %s", whole, units.Percent(e.Parallel), units.Percent(e.MPI.Parallel), units.Percent(threads)),
		"  MPI " + ofRanks(e.MPI.Parallel, e.MPI),
		"  threads " + ofThreads(threads, e),
	}
}

func ofThreads(parallel float64, e *model.Efficiency) string {
	return fmt.Sprintf("%s on %d threads = load balance %s x serial %s x synchronisation %s",
		units.Percent(parallel), e.Threads, units.Percent(e.LoadBalance), units.Percent(e.Serial), units.Percent(e.Synchronisation)) + scheduling(e)
}

// scheduling leaves out a factor that would read 100%.
func scheduling(e *model.Efficiency) string {
	if e.Scheduling == nil || units.Percent(*e.Scheduling) == units.Percent(1) {
		return ""
	}
	return " x scheduling " + units.Percent(*e.Scheduling)
}

func ofRanks(parallel float64, e *model.RankEfficiency) string {
	start := fmt.Sprintf("%s on %s = load balance %s x ", units.Percent(parallel), units.Count(e.Ranks, "rank"), units.Percent(e.LoadBalance))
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
