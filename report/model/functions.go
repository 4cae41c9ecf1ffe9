package model

import "time"

// Function sums up the samples of one name in one module. Its times are estimates, of the CPU time of all threads.
type Function struct {
	Name string `json:"name"`
	// File and Line are those of its hottest line, if it has lines.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Module string `json:"module"`
	// Total takes in the functions that it called, and counts recursion once.
	Self  time.Duration `json:"self_ns"`
	Total time.Duration `json:"total_ns"`
	// Busiest is the most of Self that any one thread had. Only [Result.Functions] has it.
	Busiest time.Duration `json:"-"`
	// Lines are the few that have the most self time.
	Lines []Line `json:"lines,omitempty"`
}

// Location returns "file:line", or else the module.
func (f Function) Location() string {
	return Place{File: f.File, Line: f.Line, Module: f.Module}.Location()
}

// Line is one of a function's.
type Line struct {
	File string        `json:"file"`
	Line int           `json:"line"`
	Self time.Duration `json:"self_ns"`
}

// SampledCode is what samples show of the place of a [Finding].
type SampledCode struct {
	// Functions are those that ran there. Their times are of that code alone.
	Functions []Function `json:"functions,omitempty"`
	// Callers lead to the place, innermost first.
	Callers []string `json:"callers,omitempty"`
}

// Sampling says how far samples can be trusted, and splits the CPU time of all threads.
type Sampling struct {
	// Samples counts those in the window, and Partial the ones whose stacks lack their outer frames. Missed were lost.
	Samples uint64 `json:"samples"`
	Partial uint64 `json:"partial"`
	Missed  uint64 `json:"missed"`
	// Working counts those that [Result.Functions] rests on, and Work is the sum of its self times.
	Working uint64        `json:"working"`
	Work    time.Duration `json:"work_ns"`
	// Spinning is waiting on a CPU, other than InMPI. Waits splits both by function.
	Spinning time.Duration `json:"spinning_ns"`
	InMPI    time.Duration `json:"in_mpi_ns"`
	Waits    []Function    `json:"waits"`
	// Kernel is the system's own count, since no samples are taken there. Unsampled is what else it counted
	// beyond the samples. Both are 0 if only some streams or names are selected.
	Kernel    time.Duration `json:"kernel_ns"`
	Unsampled time.Duration `json:"unsampled_ns"`
}

// CPU returns the sum of the times.
func (s *Sampling) CPU() time.Duration { return s.Work + s.Spinning + s.InMPI + s.Kernel + s.Unsampled }

// KindFunction is the kind of a [Call] that samples gave, and that is no span.
const KindFunction = "function"
