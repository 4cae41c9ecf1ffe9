// Package sampled lists the records that the recorder itself makes, from what the kernel
// says of a process. Numbers and arguments are only ever added.
//
// All of a process's records are on one track, [Track], in order of time. Each starts with two
// arguments: the system's ID of a thread, and the number of the track that a probe has given that
// thread, or 0. The lists below give those that follow. Times are in nanoseconds.
//
// A process that has both a probe and samples is one process in the file, and an exec starts another with
// the same PID. Samples lie in the generation of their time, but may be in a later instalment than the events
// beside them. So a killed recorder loses up to a second of them, and more while it reads debug information.
package sampled

import "github.com/weft/weft/internal/format/record"

// Track is beyond the numbers that probes' tracks get, so those are the same with and without samples.
const Track = 1<<32 - 1

// The streams that the records are decoded to, as --only and --exclude name them.
const (
	Stream      = "sample"
	SchedStream = "sched"
)

// The kinds of record.
const (
	Sample    record.Kind = 0x700 // frame or 0 if it is unknown, the CPU time that it stands for, 1 if the stack lacks its root
	Faults    record.Kind = 0x701 // frame, the page faults that it stands for, 1 if the stack lacks its root
	Missed    record.Kind = 0x702 // how many samples were lost since the last such record, and any other records that a full buffer lost
	OffCPU    record.Kind = 0x703 // for how long until now, 1 if it was preempted
	Usage     record.Kind = 0x704 // the arguments from ArgInterval
	Thread    record.Kind = 0x705 // the host's online CPUs; name NUL allowed CPUs, as in "0-3,8". Each generation with scheduling repeats it
	ThreadEnd record.Kind = 0x706
	Quota     record.Kind = 0x707 // CPU time allowed, in what period, time throttled since the last such record
)

// The arguments of every record, and the index of the first that follows them.
const (
	ArgThread = iota
	ArgTrack
	ArgOwn
)

// The arguments of Usage. They are of the interval that ends with the record.
const (
	ArgInterval = ArgOwn + iota
	ArgRunning
	ArgQueued // waiting for a CPU
	ArgSystem // the part of ArgRunning that was in the kernel
	ArgMinorFaults
	ArgMajorFaults
	ArgSwitches
	ArgFlags
)

// The bits of ArgFlags.
const (
	HasSamples  = 1 << iota // stacks were sampled
	HasSwitches             // every time off the CPU has its OffCPU
)

// The kinds of definition. Each kind has IDs of its own, from 1, which hold for one
// generation of one process. A definition comes after those that it refers to.
const (
	Text  record.Kind = 0x710 // ID; a name or a path, of at most 4 KiB
	Place record.Kind = 0x711 // ID, the texts of function, file and module or 0, line, the offset of a function with no name
	Frame record.Kind = 0x712 // ID, its caller's or 0, place, 1 if it is inlined
)

// MaxDepth is the most frames that a stack has. A deeper one lacks its root.
const MaxDepth = 1024
