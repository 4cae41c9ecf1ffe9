// Package profilers runs users' profilers over a trace, each in a process of its own.
//
// A profiler may have been built with another release of weft, so this protocol is fixed. Its environment has [Variable].
// Its standard input has a [Request] in gob, and then the trace unless that names files. On descriptor [StatusDescriptor]
// it writes [Alive] now and then while it gets on, and [Finished] at the end of the trace.
package profilers

import "time"

const (
	// Variable is set to 1 for a profiler.
	Variable = "WEFT_SERVE"
	// StatusDescriptor is open for writing in one.
	StatusDescriptor = 3
)

// What a profiler writes to its status descriptor.
const (
	Alive    = '.'
	Finished = '!'
)

// Request says what a profiler is to read.
type Request struct {
	// Paths is empty if the trace follows.
	Paths []string
	// Ranks has the first and the last of each range, or is empty for all.
	Ranks [][2]int
}

// Beat is how often a profiler that gets on says so.
const Beat = 500 * time.Millisecond
