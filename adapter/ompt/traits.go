package ompt

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

func init() {
	traits.Declare(Stream, traits.Runtime{
		Cost:            24 * time.Nanosecond, // with OpenMP's own dispatch
		HasTeams:        true,
		NamedByFunction: true,
		Kinds:           kindTraits,
		Keys:            traits.Keys{Sequential: KeySequential, Iterations: KeyCount, IsOnDemand: isOnDemand},
		Unmarked:        traits.Unmarked{Kind: beforeBarrier, Barrier: KeySync.String("barrier")}, // as gcc's static loops have
		Devices:         &traits.Devices{Title: "OpenMP", First: adapter.FirstOpenMPDevice},
		Marks: &traits.Marks{Numbered: &traits.NumberedMarks{
			Function: "omp_control_tool", Kind: Control, Key: KeyCommand, First: 64,
			WhyMissing: "libomp drops a mark that comes before the program's first region",
		}},
		Code: traits.Code{
			Modules:   []string{"libgomp*.so*", "libomp.so*", "libomp-*.so*", "libomp5.so*", "libiomp5*.so*", "libnvomp.so*"},
			Functions: []string{"GOMP_*", "gomp_*", "__kmp*"},
			Forks:     []string{"GOMP_parallel*", "__kmp*_GOMP_parallel*", "__kmpc_fork_call*", "__kmpc_fork_teams"},
			Waits: []string{
				"gomp_*wait*", "gomp_*_lock_slow", "GOMP_barrier*", "GOMP_loop_end", "GOMP_sections_end",
				"__kmp*barrier*", "__kmp_wait*", "__kmp_yield", "kmp_flag*::wait*",
			},
		},
		Remedies: traits.Remedies{
			Imbalance:      "share the work evenly; in a loop, try schedule(dynamic, N), where N iterations take about 50 us",
			UnevenLoop:     adviseOnLoop,
			EvenShares:     "bind the threads, with OMP_PROC_BIND=true and OMP_PLACES=cores, and add nowait where the next loop does not need the results",
			ForkJoin:       "put one region around several loops, or around the loop that starts them",
			Barrier:        "fuse loops, or add nowait where the next loop does not need the results",
			WakeUp:         "set OMP_WAIT_POLICY=active, if each thread has a core to itself; or else start fewer, longer regions",
			SharedMachine:  "on a shared machine, try fewer threads, or OMP_WAIT_POLICY=passive",
			NarrowTeam:     "raise these regions' num_threads, or run several of them at once",
			Contention:     "move work out of the lock, or use a reduction, an atomic, or a lock for each item",
			TinyWork:       "put one region around the loop, fuse loops, add nowait, or run small cases serially",
			TooManyThreads: "lower OMP_NUM_THREADS",
			NarrowBinding:  "see that OMP_PLACES has a core for each thread, or lower OMP_NUM_THREADS",
			Leak:           "pair each target enter data with an exit data, and each omp_target_alloc with a free",
			Churn:          "keep the data on the device, with target data around the loop",
			RepeatedCopy:   "keep the data on the device with target data, and update only what changes",
		},
	})
}

func isOnDemand(loop metadata.Set) bool {
	sort := loop.Get(KeyWork).String()
	return sort == "loop_dynamic" || sort == "loop_guided"
}

func adviseOnLoop(chunk uint64) string {
	if chunk == 1 {
		return "share the work evenly: try schedule(dynamic)"
	}
	return fmt.Sprintf("share the work evenly: try schedule(dynamic, %d); smaller chunks would cost too much to hand out", chunk)
}

var kindTraits = map[stream.Kind]traits.Kind{
	Thread:       {Lifelong: true},
	InitialTask:  {Role: traits.InitialTask, Lifelong: true},
	Parallel:     {Role: traits.Region, CoversTeam: true},
	Teams:        {Role: traits.Region},
	ImplicitTask: {Role: traits.Member},
	Idle:         {Idle: true},
	Paused:       {Role: traits.Paused, Idle: true},

	Loop:      {Role: traits.Loop},
	Sections:  {Role: traits.Loop},
	Workshare: {Role: traits.Loop},
	Single:    {Role: traits.Single},
	Masked:    {Role: traits.Single},
	Barrier:   {Role: traits.Barrier},
	Wait:      {AttrsVary: true}, // with what is waited for

	Task: {
		Role: traits.Task, InstantRole: traits.Spawn, InstantType: stream.NodeCreate,
		TinyWork: "make fewer, larger tasks: stop creating them below some size, or give a grainsize",
	},
	Dependence: {InstantRole: traits.Depend, InstantType: stream.Metadata},
	Taskwait:   {Role: traits.Taskwait},
	Taskgroup:  {Role: traits.Taskgroup},

	Target:   {CoversTeam: true},
	DeviceOp: {Duplicate: true}, // of the host's DataOp
}
