package words

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/internal/analysis/units"
)

// The causes that a comparison of sizes has beside those of the losses.
const (
	WorkGrowth = "work_growth" // the same problem took more of the threads' time
	InMPI      = "mpi"         // ranks were in calls that pass messages
	JobSetup   = "job_setup"   // ranks had not yet joined the job, or had left it
	Idle       = "idle"        // threads did not run, and no span says why
)

var causesOfScaling = map[string]string{
	WorkGrowth: "growth of work",
	InMPI:      "time in MPI",
	JobSetup:   "MPI's start-up and shutdown",
	Idle:       "idle threads",
}

// CauseOfScaling names one for a reader.
func CauseOfScaling(cause string) string { return cmp.Or(causesOfScaling[cause], CauseOfLoss(cause)) }

// The models of a projection.
const (
	Amdahl       = "amdahl"
	AmdahlLog    = "amdahl_log"
	AmdahlLinear = "amdahl_linear"
)

// Size returns words such as "4 threads", "4 ranks" or "4 ranks x 2 threads".
func Size(ranks, threads int) string {
	switch {
	case ranks == 1:
		return units.Count(threads, "thread")
	case threads == 1:
		return units.Count(ranks, "rank")
	default:
		return fmt.Sprintf("%d ranks x %d threads", ranks, threads)
	}
}
