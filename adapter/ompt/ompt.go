// Package ompt traces OpenMP programs through the runtime's tool interface. It
// exports the vocabulary of the stream "ompt", for subscribers to match on;
// package recording does the tracing.
package ompt

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "ompt"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of span.
var (
	// Thread is the life of a thread in the runtime.
	Thread = kind("thread")
	// InitialTask is the code of an initial thread outside any region.
	InitialTask = kind("initial_task")
	// Parallel is a parallel region, on the thread that started it.
	Parallel = kind("parallel")
	// Teams is a teams region, on the thread that started it.
	Teams = kind("teams")
	// ImplicitTask is one thread's share of a region. Its parent is the region.
	ImplicitTask = kind("implicit_task")

	// Barrier, Taskwait, Taskgroup and Reduction are synchronisation regions.
	// Sync is one of a kind that weft does not know.
	Barrier   = kind("barrier")
	Taskwait  = kind("taskwait")
	Taskgroup = kind("taskgroup")
	Reduction = kind("reduction")
	Sync      = kind("sync")
	// Wait is the part of a synchronisation region that is spent waiting.
	Wait = kind("wait")

	// Idle is a worker between regions. It is named after the region before it.
	Idle = kind("idle")
)

// The keys of attributes, all on the begin of a span.
var (
	// KeyThreadType, on a Thread, is "initial", "worker", "other" or "unknown".
	KeyThreadType = metadata.NewKey("thread_type")
	// KeyTID, on a Thread, is the system's thread ID, as an int.
	KeyTID = metadata.NewKey("tid")
	// KeyRequested, on a Parallel or Teams, is how many threads or teams were
	// asked for, as an int.
	KeyRequested = metadata.NewKey("requested")
	// KeyTeamSize and KeyIndex, on an ImplicitTask, are the size of its team and
	// its place in it, as ints.
	KeyTeamSize = metadata.NewKey("team_size")
	KeyIndex    = metadata.NewKey("index")
	// KeySync, on a synchronisation region and its Wait, is the runtime's name
	// for it, such as "barrier_explicit". An unknown one is an int.
	KeySync = metadata.NewKey("sync")
)
