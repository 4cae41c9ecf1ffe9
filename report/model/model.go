// Package model is a finished report, and comparisons of several, as plain data.
// Package report makes them. Their JSON forms are what `weft report --json` and
// `weft diff --json` print, and docs/json.md lists every field.
package model

import (
	"fmt"
	"time"

	"github.com/weft/weft/payload"
	"github.com/weft/weft/subscriber"
)

// Result is a whole report. Each list has its largest entry first, except Threads. Findings of the steady state come before the rest.
type Result struct {
	// Complete is false if a file is truncated or damaged.
	Complete bool `json:"complete"`
	// Unfinished says that a recording ended while a traced process still ran, as at its size limit.
	Unfinished bool `json:"unfinished"`
	// Lost counts the records that were dropped, Notifications the events that were read, and Inferred
	// those of them that weft derived. Where reading stopped early, they cover only what was read.
	Lost          uint64 `json:"lost"`
	Notifications uint64 `json:"notifications"`
	Inferred      uint64 `json:"inferred"`
	// Wall is the length of the trace, and Stalled the time that threads waited for the recorder.
	Wall    time.Duration `json:"wall_ns"`
	Stalled time.Duration `json:"stalled_ns"`
	// Skipped, Discarded and Exit are as in the Summary of package recording.
	Skipped   time.Duration `json:"skipped_ns"`
	Discarded uint64        `json:"discarded"`
	Exit      *Exit         `json:"exit,omitempty"`
	// Overhead estimates the time that tracing took from all threads together.
	Overhead time.Duration `json:"overhead_ns"`
	// ProcessTime, if it is not 0, is what Overhead is a share of in place of Wall: the processes' own
	// times added up. That is for several ranks, for processes that ran side by side, and where reading stopped early.
	ProcessTime time.Duration `json:"process_time_ns,omitempty"`
	Notes       []string      `json:"notes"`
	Only        []string      `json:"only,omitempty"`
	Exclude     []string      `json:"exclude,omitempty"`

	// Selection is what the rest is about, and Window the part of Wall that is in it.
	Selection subscriber.Selection `json:"selection,omitzero"`
	Window    time.Duration        `json:"window_ns"`
	// Within, unless it is nil, has narrowed Window further.
	Within *Within `json:"within,omitempty"`
	// By has the keys that Spans is split by. Where has the conditions that it and the trees are narrowed by, as KEY=VALUE.
	By    []string `json:"by,omitempty"`
	Where []string `json:"where,omitempty"`
	// Displaced is the wall time lost to waits for a CPU that the job's own threads do not explain. It is 0 unless that is much.
	Displaced time.Duration `json:"displaced_ns,omitempty"`
	// Delay is all the wall time lost to waits for a CPU, however little. OwnDelay is the part that the job's own threads, or its quota, explain.
	Delay    time.Duration `json:"-"`
	OwnDelay time.Duration `json:"-"`

	// Shortfall says why the findings cover less than two thirds of the lost time, if they do and the efficiency is below 80%.
	Shortfall string `json:"shortfall,omitempty"`

	Findings   []Finding   `json:"findings"`
	Spans      []Span      `json:"spans"`
	TopDown    []*Call     `json:"top_down"`
	BottomUp   []*Call     `json:"bottom_up"`
	Threads    []Thread    `json:"threads"`
	Efficiency *Efficiency `json:"efficiency,omitempty"`
	Losses     []Loss      `json:"losses"`
	Teams      []Team      `json:"teams"`
	Blame      []Blame     `json:"blame"`
	Graphs     []Graph     `json:"graphs"`
	Memory     []Space     `json:"memory"`
	Transfers  []Transfer  `json:"transfers"`
	Routes     []Route     `json:"routes"`
	// Metrics is by stream and name, with Go's runtime last.
	Metrics []Metric `json:"metrics,omitempty"`
	Job     *Job     `json:"job,omitempty"`
	// Messages and Communication are absent unless the processes called a library that passes messages.
	Messages      []Traffic      `json:"messages,omitzero"`
	Communication *Communication `json:"communication,omitempty"`

	// Functions, by self time, and Sampling are absent unless stacks were sampled.
	Functions []Function `json:"functions,omitzero"`
	Sampling  *Sampling  `json:"sampling,omitempty"`

	// SpansLeftOut counts the smallest entries of Spans, if the report was told that they would not be shown.
	SpansLeftOut int `json:"-"`
	// Covered has, for each of Spans, the wall time in which any track had one open. It takes processes to run in step.
	Covered []time.Duration `json:"-"`
}

// Place is somewhere in a program.
type Place struct {
	Stream string `json:"stream"`
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Module and Offset locate code that has no line.
	Module string `json:"module,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
	// Caller is the function that made a call of MPI that has no line, if it is known.
	Caller string `json:"caller,omitempty"`
}

// Location returns "file:line", or the nearest thing to it, or "".
func (p Place) Location() string {
	if p.hasOnlyModule() {
		return p.Module
	}
	return payload.Payload{File: p.File, Line: p.Line, Module: p.Module, Address: p.Offset}.Location()
}

// hasOnlyModule holds for a sampled function that has no lines.
func (p Place) hasOnlyModule() bool {
	isCall := p.Caller != ""
	return p.Module != "" && p.Line == 0 && p.Offset == 0 && !isCall
}

// Label returns the name, and the location if that says more.
func (p Place) Label() string {
	if p.hasOnlyModule() {
		return p.Title() + " in " + p.Module
	}
	if where := p.Location(); where != "" && where != p.Name {
		return p.Title() + " at " + where
	}
	return p.Title()
}

// Title returns the name, and the caller if there is one.
func (p Place) Title() string {
	if p.Caller != "" {
		return p.Name + " in " + p.Caller
	}
	return p.Name
}

// Construct is what the spans of one stream, kind and payload have in common.
type Construct struct {
	Place
	Kind string `json:"kind"`
	// LaunchOnly says that spans cover only the launch of work that a device does later.
	LaunchOnly bool `json:"launch_only,omitempty"`
}

// Finding is something to fix.
type Finding struct {
	// Kind is "imbalance", "contention", "serial", "tiny_work", "outlier", "tail", "leak", "churn",
	// "repeated_copy", "oversubscription", "system_time", "page_faults", "gc", that of a [Wait], or the cause of a [Loss]. More may be added.
	Kind string `json:"kind"`
	Place
	// Side is "before" or "after" if the code at fault has no span, and is next to the place.
	Side    string `json:"side,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Cost is the wall time that a perfect fix would save.
	Cost  time.Duration `json:"cost_ns,omitempty"`
	Bytes uint64        `json:"bytes,omitempty"`
	// Rank is the one that caused it, or nil if that is no single rank.
	Rank *int `json:"rank,omitempty"`

	// Period is as in a [Loss].
	Period string `json:"period,omitempty"`
	// Places is how many the cost is spread over, if that is several. The place is then the largest of them.
	Places int `json:"places,omitempty"`

	// Sampled is nil unless samples show something of the place.
	Sampled *SampledCode `json:"sampled,omitempty"`
	// After and Before are the regions around serial code, if they have no line and the place is a function that ran there.
	After  *Place `json:"after,omitempty"`
	Before *Place `json:"before,omitempty"`
}

// Label says where the fault is.
func (f Finding) Label() string {
	label := f.Place.Label()
	if f.Side != "" {
		label = "the code " + f.Side + " " + label
	}
	switch {
	case f.Places == 2:
		return label + ", and 1 more location"
	case f.Places > 2:
		return fmt.Sprintf("%s, and %d more locations", label, f.Places-1)
	default:
		return label
	}
}

// Span sums up the spans of one construct.
type Span struct {
	Construct
	// By is nil unless the report is split by attributes, and these spans have some of them.
	By *Attributes `json:"by,omitempty"`
	// Activity says how its time counts for a thread, such as work or waiting.
	Activity string `json:"activity"`
	// Inner marks the OpenMP, or other teams, beneath the kernels of another runtime.
	Inner bool `json:"beneath_kernel,omitempty"`

	// Count has one for each thread that ran it, but only one for an OpenMP region or task.
	// Each poll in a run of polls counts, at the run's mean length.
	Count uint64 `json:"count"`
	// Truncated is how many of them lack a real begin or end, or cross the edge of the
	// window. They are in all the figures, with the length that is known.
	Truncated uint64 `json:"truncated"`
	// Errors is how many of them failed, as their attribute "error" says.
	Errors uint64 `json:"errors"`

	// Total is for how long a track had one of them open, added up over the tracks. So the time
	// that they share in recursion counts once. The figures from Min on are of each span's own length.
	Total time.Duration `json:"total_ns"`
	// Summed adds up their lengths, as for a mean. It is 0 where that is the same as Total.
	Summed time.Duration `json:"summed_ns,omitempty"`
	// Self is Total less the time in other spans inside them on the same track.
	Self time.Duration `json:"self_ns"`
	Min  time.Duration `json:"min_ns"`
	Max  time.Duration `json:"max_ns"`
	// These are percentiles by nearest rank, within 1%.
	P25 time.Duration `json:"p25_ns"`
	P50 time.Duration `json:"p50_ns"`
	P75 time.Duration `json:"p75_ns"`
	P99 time.Duration `json:"p99_ns"`
	// Deviation is the standard deviation of their lengths.
	Deviation time.Duration `json:"stddev_ns"`
	Slowest   Instance      `json:"slowest"`

	// Bytes is what transfers moved, what MPI calls sent or accessed, or what blocking receives got.
	Bytes uint64 `json:"bytes,omitempty"`
	// InMPI is the part of Total that is due to MPI calls inside them.
	InMPI time.Duration `json:"in_mpi_ns,omitempty"`
	// Delay is the part that is known to be due to waits for a CPU, outside those calls.
	Delay time.Duration `json:"-"`
	// Imbalance, for what teams of threads ran, is 1 - mean/max of the threads'
	// busy times, each summed over the spans.
	Imbalance *float64 `json:"imbalance,omitempty"`
}

// Attributes has values, as text, by their keys.
type Attributes map[string]string

// Instance says when and where one span began.
type Instance struct {
	At    time.Duration `json:"at_ns"`
	PID   int           `json:"pid"`
	Track uint64        `json:"track"`
	// Rank is nil unless the process has one.
	Rank *int   `json:"rank,omitempty"`
	Host string `json:"host,omitempty"`
}

// Call is a node of a call tree. Its times add up those of all threads.
type Call struct {
	Construct
	Count uint64        `json:"count"`
	Total time.Duration `json:"total_ns"`
	Self  time.Duration `json:"self_ns"`
	// Sampled is the part of a span's self time that samples have moved to the functions beneath it.
	Sampled time.Duration `json:"sampled_ns,omitempty"`
	// Estimated says that Count and Total rest on samples.
	Estimated bool    `json:"estimated,omitempty"`
	Children  []*Call `json:"children,omitempty"`
}
