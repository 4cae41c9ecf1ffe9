package model

import "time"

// The causes of a [Loss]. So are the kinds of [Wait]. More may be added.
const (
	LossImbalance    = "imbalance"        // threads had uneven shares between two barriers
	LossSerial       = "serial"           // code ran on one thread
	LossCriticalPath = "critical_path"    // tasks had to run one after another
	LossNarrowTeam   = "narrow_team"      // a team had fewer threads than the widest
	LossContention   = "contention"       // threads waited for a lock
	LossTinyWork     = "tiny_work"        // regions, loops or tasks were too small to be worth launching
	LossForkJoin     = "fork_join"        // teams were started and ended
	LossBarrier      = "barrier"          // threads had all arrived at a barrier, and none had left
	LossWakeUp       = "wake_up"          // a thread resumed later than the others
	LossRuntime      = "runtime"          // threads ran the runtime's own code
	LossTransfer     = "transfer"         // ranks were in calls that pass messages, and not known to wait
	LossCrowding     = "oversubscription" // the job's threads took turns on CPUs
	LossDisplaced    = "displaced"        // threads waited for CPUs that something else had
	LossTracing      = "tracing"          // threads waited for the recorder
	LossUnmeasured   = "unmeasured"       // the part of the window that the efficiency is not measured on, at the same rate
	LossUnexplained  = "unexplained"
)

// The periods of a [Loss] or a [Finding]. That of the steady state is "".
const (
	PeriodStartup = "startup"  // before the program began to repeat itself
	PeriodOneTime = "one_time" // later, but only once
)

// Loss is the wall time that one cause cost in one place: the time that threads lost, over the number of threads.
// The losses of a report add up to (1 - Efficiency.Parallel) x Window.
//
// A [Finding] costs what its losses do, with two exceptions. A wait for one rank costs the time in which any rank waited,
// where the loss is the mean rank's wait. Tiny Kokkos kernels cost all their time outside the team, where the loss has only
// the idle threads' share. Outliers, copies and time in the kernel are work that may be needless, and so are not losses.
type Loss struct {
	Cause string `json:"cause"`
	// Place is empty for a loss of the whole run.
	Place
	// Side is as in a [Finding].
	Side   string        `json:"side,omitempty"`
	Cost   time.Duration `json:"cost_ns"`
	Period string        `json:"period,omitempty"`
}

// Label says where the time was lost, or is "".
func (l Loss) Label() string { return Finding{Place: l.Place, Side: l.Side}.Label() }
