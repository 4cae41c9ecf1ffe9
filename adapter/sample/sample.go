// Package sample exports the vocabulary of what weft sees of a program from outside: samples
// of its call stacks, and how its threads were scheduled. Package recording does the sampling.
// docs/sampling.md has more.
//
// Every notification is an instant on a [stream.SystemTrack].
package sample

import (
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/stream"
)

// The names of the streams.
const (
	Stream      = "sample"
	SchedStream = "sched"
)

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of [Stream]. CPU and Faults have a [stream.Notification.Stack], and its innermost place as their payload.
var (
	// CPU is where a thread was running, outside the kernel. It has KeyPeriod.
	// Go 1.20 and later have names and lines even when stripped. C++ and Rust names are demangled without
	// parameters, and lose their innermost template arguments past 100 characters. Overloads, clones and the
	// bodies of OpenMP constructs have the name of their function.
	CPU = kind("cpu_sample")
	// Faults is where a thread had the last of KeyCount page faults, which is 4,093.
	Faults = kind("fault_sample")
	// Missed says that KeyCount samples were lost.
	Missed = kind("missed_samples")
)

// The kinds of [SchedStream].
var (
	// Thread has a thread's name as its own, and KeyCPUs and KeyHostCPUs. It comes when the
	// thread is first seen and when those change, and may be repeated.
	Thread = kind("thread_info")
	// ThreadEnd is the last notification of its track. The ID may then be used again.
	ThreadEnd = kind("thread_exit")
	// OffCPU says that a thread runs again, after KeyDuration. It has KeyPreempted.
	// These stop, while Usage goes on, if a thread keeps up over 500 switches a second.
	OffCPU = kind("off_cpu")
	// Usage has a thread's totals for the KeyDuration that ends with it.
	// Its intervals follow each other without a gap, and are 0.1 to 0.2 s long while it is busy. Linux forgets a
	// thread as it exits, so up to its last 0.2 s may lack system time, page faults and waits after waking, except
	// in the command's first thread. Where the totals come from /proc alone, as in a flood of switches or without
	// perf events, that last stretch is missing, and so may be a thread or process that lives for under 0.1 s.
	Usage = kind("cpu_usage")
	// Quota says that the process's control group may use KeyQuota of CPU time in each KeyPeriod. It has KeyThrottled.
	// It is the tightest quota of the process's groups, of version 1 or 2.
	Quota = kind("cpu_quota")
)

// The keys of attributes. Times are nanoseconds. They and counts are uints.
var (
	// KeyTrack is the ID of the [stream.ThreadTrack] that has the thread's spans. It is absent until there is one.
	KeyTrack = samples.KeyTrack
	// KeyPeriod, on a sample, is the CPU time that it stands for.
	KeyPeriod = samples.KeyPeriod
	// KeyPartial is true on a sample whose stack lacks its outer frames.
	// Besides a large stack, the causes are a damaged unwind table and a call between Go and C.
	KeyPartial  = samples.KeyPartial
	KeyCount    = samples.KeyCount
	KeyDuration = samples.KeyDuration
	// KeyPreempted is true if the thread could have run all that time. Otherwise it was
	// blocked, and then perhaps waited for a CPU.
	KeyPreempted = samples.KeyPreempted

	// KeyCPUs lists those that the thread may run on, as in "0-3,8". KeyHostCPUs is how many are online.
	KeyCPUs     = samples.KeyCPUs
	KeyHostCPUs = samples.KeyHostCPUs
	KeyQuota    = samples.KeyQuota
	// KeyThrottled is for how long the quota has held the group back since the last notification.
	KeyThrottled = samples.KeyThrottled
)

// The keys of a [Usage].
var (
	// KeyRunning is the time on a CPU, and KeyQueued that spent waiting for one. The thread was blocked for the rest.
	KeyRunning = samples.KeyRunning
	KeyQueued  = samples.KeyQueued
	// KeySystem is the part of KeyRunning that was in the kernel, to the kernel's tick.
	KeySystem      = samples.KeySystem
	KeyMinorFaults = samples.KeyMinorFaults
	KeyMajorFaults = samples.KeyMajorFaults
	// KeySwitches is how often the thread left a CPU.
	KeySwitches = samples.KeySwitches
	// KeyHasSamples is true if stacks were being sampled, and KeyHasSwitches if every time off the CPU has its [OffCPU].
	KeyHasSamples  = samples.KeyHasSamples
	KeyHasSwitches = samples.KeyHasSwitches
)
