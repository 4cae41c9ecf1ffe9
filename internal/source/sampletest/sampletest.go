// Package sampletest adds made-up samples and scheduling to a trace file, and leaves its other
// records as they are. It is for tests that need exact times, or one run both with and without samples.
//
//	sampled := sampletest.Add(t, "0.weft", func(trace *sampletest.Trace) {
//		main := trace.Processes[0].Thread(1000, 1)
//		main.Runs(0, time.Second, "main:3", "solve:20", "+dot:7")
//	})
package sampletest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/trace/samples"
)

// Period is the CPU time that a sample stands for.
const Period = time.Millisecond

// File is the source file of every frame that has a line.
const File = "src/app.c"

// Trace is a file that is being added to.
type Trace struct {
	// Processes are in the order of the file, and then in that of Start.
	Processes []*Process
	End       time.Duration
}

// Process is one of a trace. Nothing may be added to it after its End.
type Process struct {
	End time.Duration

	number   uint32
	identity *record.Record
	endsAs   *record.Record           // nil unless it is added
	tracks   map[uint64]time.Duration // when each of its probe's began
	events   []event
}

// event is a record, whose first argument of its own is still to be filled in if it has a stack.
type event struct {
	record.Record
	stack []string
}

// Add returns the path of a copy of a trace, with what script has added. The copy has the same base name.
func Add(t testing.TB, path string, script func(*Trace)) string {
	t.Helper()
	original, err := os.ReadFile(path)
	require.NoError(t, err)
	trace, err := read(original)
	require.NoError(t, err)
	script(trace)
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	require.NoError(t, os.WriteFile(path, trace.addTo(original), 0o644))
	return path
}

// NoRank is for [Trace.Start].
const NoRank = -1

// Start adds a process that has no probe, on the host of the first. It lasts as long as the trace, unless End is changed.
func (t *Trace) Start(name string, pid, rank, ranks int) *Process {
	_, host, _ := strings.Cut(string(t.Processes[0].identity.Blob), "\x00")
	p := &Process{End: t.End, endsAs: newRecord(record.ProcessEnd, 0, 0)}
	p.identity = newDefinition(record.Process, name+"\x00"+host, uint64(pid), uint64(rank+1), uint64(ranks))
	for _, other := range t.Processes {
		p.number = max(p.number, other.number+1)
	}
	t.Processes = append(t.Processes, p)
	return p
}

// Outlive has a process that was added still run when the recording ends.
func (p *Process) Outlive() { p.endsAs.Args[0] = 1 }

// Thread is one of the system's.
type Thread struct {
	process    *Process
	tid, track uint64
}

// Thread takes the number of the track that has its spans, or 0.
func (p *Process) Thread(tid, track uint64) Thread { return Thread{p, tid, track} }

// put links the record to the thread's track once that has begun, as the recorder does.
func (t Thread) put(kind record.Kind, at time.Duration, args ...uint64) *event {
	var track uint64
	if began, exists := t.process.tracks[t.track]; exists && began <= at {
		track = t.track
	}
	r := newRecord(kind, at, append([]uint64{t.tid, track}, args...)...)
	t.process.events = append(t.process.events, event{Record: *r})
	return &t.process.events[len(t.process.events)-1]
}

// Sample takes frames from the outermost in, as in "main:3", "+dot:7", "libm.so.6!exp". A plus marks
// an inlined function. One with no module is in app.
func (t Thread) Sample(at time.Duration, frames ...string) {
	t.put(sampled.Sample, at, 0, uint64(Period), 0).stack = frames
}

// Runs has a sample in the middle of each period.
func (t Thread) Runs(from, to time.Duration, frames ...string) {
	for at := from + Period/2; at < to; at += Period {
		t.Sample(at, frames...)
	}
}

// Faults is the last of so many page faults.
func (t Thread) Faults(at time.Duration, count uint64, frames ...string) {
	t.put(sampled.Faults, at, 0, count, 0).stack = frames
}

// Misses says that samples were lost.
func (t Thread) Misses(at time.Duration, count uint64) { t.put(sampled.Missed, at, count) }

// Blocks has the thread off the CPU of its own accord.
func (t Thread) Blocks(from, to time.Duration) { t.put(sampled.OffCPU, to, uint64(to-from), 0) }

// Queues has the thread wait for a CPU.
func (t Thread) Queues(from, to time.Duration) { t.put(sampled.OffCPU, to, uint64(to-from), 1) }

// Uses gives the totals for the interval that ends at a time.
func (t Thread) Uses(at time.Duration, u samples.Usage) {
	var flags uint64
	if u.HasSamples {
		flags |= sampled.HasSamples
	}
	if u.HasSwitches {
		flags |= sampled.HasSwitches
	}
	t.put(sampled.Usage, at, uint64(u.Interval), uint64(u.Running), uint64(u.Queued), uint64(u.System), u.MinorFaults, u.MajorFaults, u.Switches, flags)
}

// Describe names the thread, and lists which of a host's 8 CPUs it may run on.
func (t Thread) Describe(at time.Duration, name, cpus string) {
	const hostCPUs = 8
	e := t.put(sampled.Thread, at, hostCPUs)
	e.Header |= record.HasBlob
	e.Blob = []byte(name + "\x00" + cpus)
}

// Exits ends the thread.
func (t Thread) Exits(at time.Duration) { t.put(sampled.ThreadEnd, at) }

// Everywhere returns copies of traces in which every thread has records of every kind, from the start of the trace
// to the end of its process. Each process also has a thread with no track. Each trace has a shell with the rank of its
// first process, a helper with a rank of another job, and a launcher with none, which outlives the recording.
func Everywhere(t testing.TB, paths ...string) (copies []string) {
	t.Helper()
	for _, path := range paths {
		copies = append(copies, Add(t, path, addEverywhere))
	}
	return copies
}

func addEverywhere(trace *Trace) {
	const firstPID, firstTID, otherRank, otherRanks = 70, 4000, 77, 99
	first := trace.Processes[0].identity
	trace.Start("sh", firstPID, int(first.Arg(1))-1, int(first.Arg(2)))
	trace.Start("helper", firstPID+1, otherRank, otherRanks).End /= 2
	trace.Start("launcher", firstPID+2, NoRank, 0).Outlive()
	for _, p := range trace.Processes {
		p.Thread(firstTID, 0).doEverything()
		for _, track := range p.trackNumbers() {
			p.Thread(firstTID+track, track).doEverything()
		}
	}
}

func (t Thread) doEverything() {
	const steps = 20
	end := t.process.End
	step := end / steps
	t.Describe(0, "worker", "0-7")
	for i := range time.Duration(steps) {
		t.Sample(i*step, "main:3", fmt.Sprint("solve:", 20+int(i)%3), "+dot:7")
	}
	t.Queues(step, 2*step)
	t.Blocks(3*step, 5*step)
	t.Faults(6*step, 100, "main:3", "libc.so.6!memset")
	t.Misses(7*step, 2)
	t.Uses(end, samples.Usage{Interval: end, Running: end - 3*step, Queued: step, HasSamples: true, HasSwitches: true})
	t.Exits(end)
}

// place is a frame as [Thread.Sample] takes it.
type place struct {
	function, file, module string
	line                   uint64
}

func parseFrame(text string) (p place, isInlined bool) {
	text, isInlined = strings.CutPrefix(text, "+")
	p = place{function: text, module: "app"}
	if module, function, hasModule := strings.Cut(text, "!"); hasModule {
		p.module, p.function = module, function
	}
	colon := strings.LastIndex(p.function, ":")
	if line, err := strconv.ParseUint(p.function[colon+1:], 10, 32); err == nil && colon >= 0 {
		p.function = p.function[:colon]
		p.file, p.line = File, line
	}
	return p, isInlined
}

func newRecord(kind record.Kind, at time.Duration, args ...uint64) *record.Record {
	return &record.Record{Header: record.NewHeader(kind, len(args), 0), Time: int64(at), Args: args}
}

func newDefinition(kind record.Kind, text string, args ...uint64) *record.Record {
	return &record.Record{Header: record.NewHeader(kind, len(args), 0) | record.HasBlob, Args: args, Blob: []byte(text)}
}
