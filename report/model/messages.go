package model

import "time"

// Traffic is the point-to-point messages that one rank sent another. Ranks are those of the world.
type Traffic struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Count uint64 `json:"count"`
	Bytes uint64 `json:"bytes"`
}

// Communication is what the ranks of a job spent on messages, and on waiting for each other.
type Communication struct {
	// Matched counts the messages whose two ends are both in the traces, and Collectives those that all their ranks entered.
	Matched     uint64    `json:"matched"`
	Collectives uint64    `json:"collectives"`
	Unmatched   Unmatched `json:"unmatched"`
	// Startup is the waiting that comes of ranks having joined the job at different times. It is part of
	// the Waiting of Ranks and Calls, but is no fault of the program's, and so is not in Waits.
	Startup time.Duration `json:"startup_ns"`
	// Queued is the part of the time in calls in which the ranks had no CPU, as far as that was recorded.
	Queued time.Duration `json:"queued_ns,omitempty"`

	// Total is of all ranks, even where the lists are shortened.
	Total JobTime `json:"total"`
	// Ranks are in order. The other lists have their largest entry first.
	Ranks []RankTime `json:"ranks"`
	Calls []CallSite `json:"calls"`
	Waits []Wait     `json:"waits"`
	// CriticalPath splits the chain of work and messages that decided the job's length.
	CriticalPath []PathShare `json:"critical_path"`
	// Ending is nil unless some calls never returned. Stuck then has those, and the ranks that were in none, by rank.
	Ending *Ending `json:"ending,omitempty"`
	Stuck  []Stuck `json:"stuck"`
}

// Unmatched counts what has no counterpart in the traces.
type Unmatched struct {
	Sends       uint64 `json:"sends"`
	Receives    uint64 `json:"receives"`
	Collectives uint64 `json:"collectives"`
}

// CallTime splits the time in calls.
type CallTime struct {
	// Waiting is for a rank that had not yet made its call, and Transfer is the rest of a call whose
	// counterparts are all known.
	Waiting  time.Duration `json:"waiting_ns"`
	Transfer time.Duration `json:"transfer_ns"`
	// Unsplit could be either: the counterpart is not in the traces, or the call is of a sort that is not matched.
	Unsplit time.Duration `json:"unsplit_ns"`
}

// RankTime splits the time of one rank.
type RankTime struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// Outside is the time in no call, between joining the job and leaving it.
	Outside time.Duration `json:"outside_ns"`
	CallTime
	// Files is the time in calls that access files, and Setup that in joining and leaving, less any waiting.
	Files time.Duration `json:"files_ns"`
	Setup time.Duration `json:"setup_ns"`
	// Caused is the waiting of other ranks that this one is the root cause of.
	Caused time.Duration `json:"caused_ns"`
}

// JobTime adds up the [RankTime] of so many Ranks. CriticalPath is the length of that.
type JobTime struct {
	Ranks   int           `json:"ranks"`
	Outside time.Duration `json:"outside_ns"`
	CallTime
	Files        time.Duration `json:"files_ns"`
	Setup        time.Duration `json:"setup_ns"`
	CriticalPath time.Duration `json:"critical_path_ns"`
}

// InCalls returns the time in calls, other than Setup.
func (t JobTime) InCalls() time.Duration { return t.Waiting + t.Transfer + t.Unsplit + t.Files }

// CallSite sums up the calls of one function from one place, over all ranks.
type CallSite struct {
	Construct
	Count uint64        `json:"count"`
	Total time.Duration `json:"total_ns"`
	CallTime
	// Messages counts those that it sent, and Tiny the ones whose cost is nearly all latency.
	Messages uint64 `json:"messages"`
	Tiny     uint64 `json:"tiny"`
	// Sent and Received are bytes, of collectives and other accesses too.
	Sent     uint64 `json:"sent_bytes"`
	Received uint64 `json:"received_bytes"`
}

// The kinds of [Wait], which are also kinds of [Finding].
const (
	LateSender     = "late_sender"
	LateReceiver   = "late_receiver"
	CollectiveWait = "collective_wait"
)

// Wait sums up the waiting of one kind in one call site, over all ranks.
type Wait struct {
	Kind string    `json:"kind"`
	Call Construct `json:"call"`
	// Count is how many calls waited, and Ranks on how many ranks.
	Count uint64 `json:"count"`
	Ranks int    `json:"ranks"`
	// Waited adds up all ranks' time. Longest is the most of one rank, which is LongestRank, and Worst that of one call.
	Waited      time.Duration `json:"waited_ns"`
	Longest     time.Duration `json:"longest_ns"`
	LongestRank int           `json:"longest_rank"`
	Worst       time.Duration `json:"worst_ns"`
	// Causes splits Waited by its root causes, but for Scattered, which comes of very many small ones.
	Causes    []Cause       `json:"causes"`
	Scattered time.Duration `json:"scattered_ns"`
}

// Doing is what a rank was doing: a span, or code that has none.
type Doing struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// In is the span, or nil for code that has none. It is a call for time that went on transfer, or is unsplit.
	In *Construct `json:"in,omitempty"`
	// After and Before are the calls on either side of such code. Either may be nil. If all three are, it is not known.
	After  *Construct `json:"after,omitempty"`
	Before *Construct `json:"before,omitempty"`
}

// Cause is what kept other ranks waiting, without itself being a wait.
type Cause struct {
	Doing
	Waited time.Duration `json:"waited_ns"`
	// Indirect is the part of Waited that reached the call through the waiting of other ranks.
	Indirect time.Duration `json:"indirect_ns"`
}

// PathShare is a part of the critical path across ranks.
type PathShare struct {
	Doing
	Time time.Duration `json:"time_ns"`
}

// Stuck is a call that had not returned when its rank's trace ended.
type Stuck struct {
	Rank int           `json:"rank"`
	Host string        `json:"host"`
	Call Construct     `json:"call"`
	For  time.Duration `json:"for_ns"`
	// WaitingFor lists the ranks that it needed, as in "2, 5-7". It is "any" for a wildcard, and "" if unknown.
	WaitingFor string `json:"waiting_for"`
	// Detail says what it needed of them, as in "a message with tag 7".
	Detail string `json:"detail"`
	// InCycle says that those ranks were waiting for this one in turn.
	InCycle bool `json:"in_cycle"`
	// Outside says that the rank was in no call. Call is then its last, if any, and For the time since that.
	Outside bool `json:"outside,omitempty"`
}

// RankEfficiency is the share of the ranks' time that was outside calls that pass messages.
type RankEfficiency struct {
	Ranks int `json:"ranks"`
	// Parallel is the product of the next three.
	Parallel float64 `json:"parallel"`
	// LoadBalance is the mean time outside calls over the most of any rank.
	LoadBalance float64 `json:"load_balance"`
	// Serialisation is that most over the job's length if transfers took no time.
	Serialisation float64 `json:"serialisation"`
	// Transfer is that length over the real one.
	Transfer float64 `json:"transfer"`
	// Unsplit says that much time could not be split into waiting and transfer. It counts as
	// transfer here, so only the product of Serialisation and Transfer is to be trusted.
	Unsplit bool `json:"unsplit,omitempty"`
}
