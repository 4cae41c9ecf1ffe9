// Package threads keeps account of what the kernel says of threads: when they ran, waited for
// a CPU and were blocked, their system time and page faults, their CPUs, and any CPU quota.
//
// A [Ledger] has no goroutine, and one at a time may call it. Times are nanoseconds of
// CLOCK_MONOTONIC. It must be told of events in order of time, and its records then come in
// that order too, none later than the call in which it comes.
package threads

import "github.com/weft/weft/internal/format/record"

// Record is one of package sampled. It is valid until Emit returns.
type Record struct {
	Time     int64
	PID, TID int
	Kind     record.Kind
	Args     []uint64 // from sampled.ArgOwn
	Blob     []byte
}

// Config says where a Ledger's results go.
type Config struct {
	Emit func(*Record)

	// Sampled says that perf events tell the Ledger of threads and their switches. Without
	// them it finds the threads and descendants of what it is told to [Ledger.Follow].
	Sampled bool

	// These are called only without perf events. Started comes before a process's records,
	// Execed between those of its two programs, and Ended after them.
	Started func(at int64, pid, parent int)
	Execed  func(at int64, pid int)
	Ended   func(at int64, pid int)
}

// Ledger turns events and readings of /proc into records.
type Ledger struct{ config Config }

// New returns a Ledger that knows of no thread.
func New(config Config) *Ledger { return &Ledger{config: config} }

// Follow adds a process that started at that time, for a Ledger without perf events. It
// does nothing if the process is known.
func (l *Ledger) Follow(at int64, pid int) {}

// Start says that the thread creator has made a thread, or a process if tid is pid.
func (l *Ledger) Start(at int64, pid, tid, creator int) {}

// Exec ends the records of a process's old program. Those of the new one start with [Ledger.Name].
func (l *Ledger) Exec(at int64, pid int) {}

// Name says that a thread has a new name.
func (l *Ledger) Name(at int64, pid, tid int, name string) {}

// End says that a thread has exited.
func (l *Ledger) End(at int64, pid, tid int) {}

// SwitchIn says that a thread has got a CPU.
func (l *Ledger) SwitchIn(at int64, pid, tid int) {}

// SwitchOut says that a thread has left its CPU.
func (l *Ledger) SwitchOut(at int64, pid, tid int, preempted bool) {}

// Lost says that events before that time are missing. The totals then come from /proc.
func (l *Ledger) Lost(at int64) {}

// SetSwitches says whether switches are told from that time on, as they are at first with perf events.
func (l *Ledger) SetSwitches(at int64, told bool) {}

// Repeat has threads and quotas described again, for a part of the trace that may be read alone.
func (l *Ledger) Repeat() {}

// Advance says that all events up to that time have been told, and emits the records that
// waited for that. Every call that takes a time does so. It is cheap enough to call before each
// sample, which keeps samples and records in one order.
func (l *Ledger) Advance(to int64) {}

// Poll advances to now, and reads /proc for the threads that are due. It returns when to
// call it next; sooner costs little. With perf events, the records of what it read
// wait until the Ledger has advanced to the time of reading.
func (l *Ledger) Poll(now int64) (next int64) { return now + 100e6 }

// Close ends the intervals of the threads that are still alive.
func (l *Ledger) Close(now int64) {}
