package model

import "time"

// The kinds of [Ending].
const (
	Deadlock    = "deadlock"    // ranks were waiting for each other
	Hang        = "hang"        // nothing had moved for a while, and the job was killed
	Aborted     = "aborted"     // a rank asked for the job to end
	CutShort    = "cut_short"   // the traces lack their end, and stop in calls that had long been open
	Interrupted = "interrupted" // anything else, such as a crash
)

// Ending says how a job ended while some of its ranks were in calls.
type Ending struct {
	Kind string `json:"kind"`
	// Still is for how long no rank had begun or ended a call.
	Still time.Duration `json:"still_ns"`
	// Cycle, of a deadlock, has ranks that each waited for the next, and the last for the first.
	Cycle []int `json:"cycle,omitempty"`
	// Rank is the one that aborted, or nil.
	Rank *int `json:"rank,omitempty"`
}
