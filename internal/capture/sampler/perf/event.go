// Package perf opens the kernel's perf events on a thread that is about to start a program, and
// reads what they say of that program and its descendants, in order of time.
//
// An inherited event must be bound to a CPU, so each CPU has up to three:
//
//   - a clock, which samples stacks and also reports mappings, names, forks and exits;
//   - a count of page faults, which writes its samples to the clock's buffer;
//   - context switches, in a buffer of their own, so that a flood of them costs no samples.
package perf

import "github.com/weft/weft/internal/capture/unwind"

// Config says what to ask of the kernel.
type Config struct {
	Hz       int  // samples in a second of a thread's CPU time; 0 for none
	Switches bool // report context switches
	Sharers  int  // how many recorders of this user may share the host; 0 for one on each CPU
}

// FaultPeriod is how many page faults a sample stands for. It is prime, so that it keeps step with no loop.
const FaultPeriod = 4093

// Kind is the kind of an [Event].
type Kind uint8

// The kinds, with the fields that they have besides Time, PID and TID.
const (
	Sample      Kind = iota + 1 // Sample
	FaultSample                 // Sample
	Map                         // Mapping
	Rename                      // Name
	Exec                        // Name
	Fork                        // ParentPID, ParentTID; of a thread as well as of a process
	Exit
	SwitchIn
	SwitchOut // Preempted
	Throttled // Count: samples that the kernel did not take

	// Lost has a Count of records that a full buffer had no room for. Nearly all are samples.
	// PID and TID are those of the last sample that it did hold.
	Lost

	// These have no PID or TID.
	Overflowed   // any record since the last Read may be missing
	SwitchesLost // some before this time are missing
	SwitchesOff  // none are reported from here on
	SwitchesOn
)

// Event is something that the kernel has reported. Its slices are valid until the next is read.
type Event struct {
	Kind      Kind
	Preempted bool
	Time      int64 // on CLOCK_MONOTONIC
	PID, TID  int

	ParentPID, ParentTID int
	Count                uint64
	Name                 string
	Mapping              unwind.Mapping
	Sample               unwind.Sample
}
