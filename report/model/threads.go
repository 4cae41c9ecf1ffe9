package model

import "time"

// Thread splits the window for one track. Its times add up to as much of that as its own file covers.
// The activity of its spans decides which time is which. Idle is waiting for work, being paused, and the time before
// its first event and after its last, unless the system saw it run then.
type Thread struct {
	PID   int    `json:"pid"`
	Track uint64 `json:"track"`
	Name  string `json:"name"`
	// Device says which one the track is a lane of, as in "SYCL device 0 (Arc A770), lane 1". It is empty for any other track.
	Device string `json:"device,omitempty"`
	// Others marks the one entry that sums up the tracks past the limit. It has no idle time.
	Others   bool          `json:"others,omitempty"`
	Work     time.Duration `json:"work_ns"`
	Wait     time.Duration `json:"wait_ns"`
	Overhead time.Duration `json:"overhead_ns"`
	Idle     time.Duration `json:"idle_ns"`
	// Elsewhere is the time outside the selected streams and names.
	Elsewhere time.Duration `json:"elsewhere_ns,omitempty"`
	// Rank is nil unless the process has one.
	Rank *int   `json:"rank,omitempty"`
	Host string `json:"host,omitempty"`
	// TID is the system's ID of the thread, and Scheduling what the system saw of it, if the trace has those.
	// A thread that no runtime announced has a Track of 0.
	TID        uint64      `json:"tid,omitempty"`
	Scheduling *Scheduling `json:"scheduling,omitempty"`
}

// Scheduling splits the part of the window in which a thread was alive, whatever its spans were.
type Scheduling struct {
	// Queued is the time in which it waited for a CPU.
	Running time.Duration `json:"running_ns"`
	Queued  time.Duration `json:"queued_ns"`
	Blocked time.Duration `json:"blocked_ns"`
	// System is the part of Running that was in the kernel.
	System      time.Duration `json:"system_ns"`
	MinorFaults uint64        `json:"minor_faults"`
	MajorFaults uint64        `json:"major_faults"`
	Switches    uint64        `json:"switches"`
	// CPUs lists those that it was last allowed, as in "0-3,8".
	CPUs string `json:"cpus"`
}

// Efficiency is the share of the threads' time that went into work.
type Efficiency struct {
	// Threads is of the widest team of one process, and Ranks is how many ran together, if several did.
	Threads int `json:"threads"`
	Ranks   int `json:"ranks,omitempty"`
	// Parallel is the product of the next three, and of that of MPI if there is one.
	Parallel float64 `json:"parallel"`
	// LoadBalance is the work, over what it would be if each thread had as much as the busiest.
	LoadBalance float64 `json:"load_balance"`
	// Serial is the share of the threads' time that was not lost to serial code, chains of tasks or narrower teams.
	Serial float64 `json:"serial"`
	// Synchronisation has the rest: starting and joining teams, locks, the runtime's overhead, and waits for a CPU.
	Synchronisation float64 `json:"synchronisation"`
	// Scheduling is the share of the time that was not lost to waits for a CPU, and is a factor of
	// Synchronisation. It is nil if those waits were not recorded.
	Scheduling *float64 `json:"scheduling,omitempty"`
	// SerialFraction is the share of the time in which there was work for only one thread: serial code, or a chain of tasks.
	SerialFraction float64 `json:"serial_fraction"`
	// MPI is nil unless ranks passed messages. The figures of threads are then of the time outside those calls.
	MPI *RankEfficiency `json:"mpi,omitempty"`
}

// Team sums up the phases of one construct. A phase lasts until a team's next barrier.
type Team struct {
	Construct
	Threads int    `json:"threads"`
	Phases  uint64 `json:"phases"`
	// Tiny is how many of those were tiny work, which Cost leaves out.
	Tiny uint64 `json:"tiny_phases,omitempty"`
	// These are the threads' busy times in a phase, summed over the phases, and divided by Overlap.
	Least time.Duration `json:"min_ns"`
	Mean  time.Duration `json:"mean_ns"`
	Most  time.Duration `json:"max_ns"`
	// Overlap is how many teams ran it at a time, on average.
	Overlap float64 `json:"overlap"`
	// Cost is the wall time that uneven shares lost, and Worst what they lost in one phase.
	Cost  time.Duration `json:"cost_ns"`
	Worst time.Duration `json:"worst_ns"`
}

// Imbalance returns 1 - mean/max.
func (t Team) Imbalance() float64 { return 1 - float64(t.Mean)/float64(max(t.Most, 1)) }

// The causes of a [Blame].
const (
	CauseLock    = "lock"          // it held a lock
	CauseSerial  = "serial"        // it ran alone
	CauseBetween = "between"       // the code after it ran alone
	CauseBefore  = "before"        // the code before it did, and it is the first region
	CauseStartup = "startup"       // the code before the runtime's first event did
	CausePath    = "critical_path" // it is on the critical path of too narrow a graph
)

// Blame charges the time that threads waited to the code that made them.
type Blame struct {
	Construct
	Cause string `json:"cause"`
	// Other is the next region for "between", the task's region for "critical_path", and where the longest wait was for "lock".
	Other *Construct `json:"other,omitempty"`
	// Ran is for how long it ran while others waited, and Waited is their time. Both add up all processes. Cost is wall time.
	Ran    time.Duration `json:"ran_ns"`
	Waited time.Duration `json:"waited_ns"`
	Cost   time.Duration `json:"cost_ns"`
	// Unseen says that the code ran outside any team, in a trace that lacks scheduling. Threads that no runtime announced may have worked meanwhile.
	Unseen bool `json:"unseen,omitempty"`
}

// Graph sums up the task graphs of one parallel region, or of one stream of a process.
// Work is the busy time of the tasks, without waits for a CPU. CriticalPath is the longest chain of them,
// and Parallelism is Work over that.
type Graph struct {
	Construct
	Tasks        uint64        `json:"tasks"`
	Edges        uint64        `json:"edges"`
	Work         time.Duration `json:"work_ns"`
	CriticalPath time.Duration `json:"critical_path_ns"`
	Parallelism  float64       `json:"parallelism"`
	// Cyclic is how many tasks are on a cycle or after one, and so on no path.
	Cyclic uint64 `json:"cyclic,omitempty"`
	// Shares splits the critical path by construct.
	Shares []Share `json:"shares"`
	// Path is the start of the longest single one, in order, which has Steps in all.
	Path  []Step `json:"path"`
	Steps int    `json:"steps"`
}

// Share is the part of a critical path that is tasks of one construct.
type Share struct {
	Construct
	Count uint64        `json:"count"`
	Time  time.Duration `json:"time_ns"`
}

// Step is a task on a critical path, or the part of it that is.
type Step struct {
	Construct
	ID   uint64        `json:"id"`
	At   time.Duration `json:"at_ns"`
	Time time.Duration `json:"time_ns"`
}
