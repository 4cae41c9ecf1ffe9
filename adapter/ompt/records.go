package ompt

import (
	"github.com/weft/weft/internal/record"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// The records of probe/ompt.c, with their arguments. Files keep these numbers,
// so kinds and arguments are only ever added.
const (
	runtimeRecord     record.Kind = record.Kind(record.OMPT)<<8 + iota // name (a string), OpenMP version
	threadBegin                                                        // ompt_thread_t
	threadEnd                                                          //
	parallelBegin                                                      // region, requested size, ompt_parallel_flag_t
	parallelEnd                                                        // region
	implicitTaskBegin                                                  // region, team size, index, ompt_task_flag_t
	implicitTaskEnd                                                    // ompt_task_flag_t
	syncBegin                                                          // ompt_sync_region_t
	syncEnd                                                            // ompt_sync_region_t
	waitBegin                                                          //
	waitEnd                                                            //
	gccParallelBegin                                                   // the site of its body, and then as parallelBegin
)

// Values of OpenMP's enumerations.
const (
	workerThread = 2
	leagueFlag   = 1 << 30
	initialFlag  = 1
	// The barriers that end a region.
	parallelBarrier, teamsBarrier = 9, 10
)

var threadTypes = []string{1: "initial", workerThread: "worker", 3: "other", 4: "unknown"}

var syncNames = []string{
	1: "barrier", 2: "barrier_implicit", 3: "barrier_explicit", 4: "barrier_implementation",
	5: "taskwait", 6: "taskgroup", 7: "reduction",
	8: "barrier_implicit_workshare", parallelBarrier: "barrier_implicit_parallel", teamsBarrier: "barrier_teams",
}

// enum returns the name of a value, or its number if it has none.
func enum(key metadata.Key, names []string, value uint64) metadata.Attr {
	if value < uint64(len(names)) && names[value] != "" {
		return key.String(names[value])
	}
	return key.Int(int64(value))
}

// class is a sort of span.
type class uint8

const (
	threadSpan class = iota
	initialTaskSpan
	parallelSpan
	teamsSpan
	implicitTaskSpan
	barrierSpan
	taskwaitSpan
	taskgroupSpan
	reductionSpan
	syncSpan
	waitSpan
	idleSpan
	classes
)

var origins = [classes]stream.Origin{
	threadSpan:       {Type: stream.Thread, Kind: Thread, Activity: stream.Background},
	initialTaskSpan:  {Type: stream.Task, Kind: InitialTask, Activity: stream.Active},
	parallelSpan:     {Type: stream.Region, Kind: Parallel, Activity: stream.Overhead},
	teamsSpan:        {Type: stream.Region, Kind: Teams, Activity: stream.Overhead},
	implicitTaskSpan: {Type: stream.Task, Kind: ImplicitTask, Activity: stream.Active},
	barrierSpan:      {Type: stream.Barrier, Kind: Barrier, Activity: stream.Overhead},
	taskwaitSpan:     {Type: stream.Region, Kind: Taskwait, Activity: stream.Overhead},
	taskgroupSpan:    {Type: stream.Region, Kind: Taskgroup, Activity: stream.Active},
	reductionSpan:    {Type: stream.Region, Kind: Reduction, Activity: stream.Overhead},
	syncSpan:         {Type: stream.Region, Kind: Sync, Activity: stream.Overhead},
	waitSpan:         {Type: stream.Wait, Kind: Wait, Activity: stream.Sleep},
	idleSpan:         {Type: stream.Wait, Kind: Idle, Activity: stream.Sleep},
}

// syncClass gives old and new runtimes' numbers for a barrier the same class.
func syncClass(kind uint64) class {
	switch kind {
	case 1, 2, 3, 4, 8, parallelBarrier, teamsBarrier:
		return barrierSpan
	case 5:
		return taskwaitSpan
	case 6:
		return taskgroupSpan
	case 7:
		return reductionSpan
	default:
		return syncSpan
	}
}
