package traits

import "github.com/weft/weft/stream"

// Role is the part that a span or an instant plays in the analyses.
type Role uint8

// The roles of spans. Those from InitialTask to Taskgroup are for a runtime that HasTeams.
const (
	Plain       Role = iota
	InitialTask      // the code of a first thread outside any Region
	Region           // the life of a team, on the thread that started it
	Member           // one thread's share of a Region
	Barrier
	Loop   // work that a team shares out
	Single // work that one thread of a team does
	Task
	Taskwait
	Taskgroup
	Unit // a kernel, or a task of a runtime with no teams
	Wait
	Hold // of a lock
	Transfer
	Alloc
	Release
	Communication // a call that passes messages, or that starts, waits for or tests what does
	FileAccess    // a call of the same library that reads or writes a file
	JoinJob       // the call that connects a rank to the others
	LeaveJob      // and the one that disconnects it
	Paused        // the program has stopped the recording of the stream
)

// IsLibraryCall reports whether spans of the role are calls of a library that passes messages.
func (r Role) IsLibraryCall() bool { return Communication <= r && r <= LeaveJob }

// The roles of instants.
const (
	Spawn  Role = iota + Paused + 1 // the creation of a Task
	Depend                          // one of its dependences
	Join                            // a node of the same kind as those. It never runs, and only passes on the order of its edges
	Node
	Edge
	Finalize   // a runtime has shut down in good order
	Loss       // notifications are missing here
	Stall      // the end of a wait for the recorder
	Resume     // the trace takes up a track that began before it
	TrackName  // the program gives its track the instant's name
	DeviceName // it has the attributes that its runtime's [Devices] name
	Metric     // a counter or a gauge

	// These are instants inside a library call. Package messages reads them.

	Communicator // describes one, before its first use
	MessageSent
	ReceivePosted
	MessageFound // by a probe, which does not receive it
	MessageReceived
	CollectiveEntered
	RequestCompleted // a send or a collective that an earlier call started
	RequestCancelled
	RequestAwaited // by a call that never returned

	// These are the instants of a [stream.SystemTrack]. Package samples reads them.

	Sample
	FaultSample
	MissedSamples
	ThreadInfo
	ThreadExit
	OffCPU
	ThreadUsage
	Quota
)

// IsFromOutside reports whether instants of the role were seen by the system, and not raised by the program.
func (r Role) IsFromOutside() bool { return Sample <= r && r <= Quota }

// IsMessaging reports whether instants of the role tell of messages.
func (r Role) IsMessaging() bool { return Communicator <= r && r <= RequestAwaited }

var rolesByType = map[stream.Type]Role{
	stream.Task: Unit, stream.Wait: Wait, stream.Lock: Hold, stream.Transfer: Transfer,
	stream.MemAllocBegin: Alloc, stream.MemReleaseBegin: Release, stream.NodeCreate: Node, stream.EdgeCreate: Edge,
	stream.Counter: Metric, stream.Gauge: Metric,
}

func roleOf(t stream.Type, kind stream.Kind, declared Kind) Role {
	switch {
	case t.IsBegin() && declared.Role != Plain:
		return declared.Role
	case t.IsBegin():
		return rolesByType[t]
	case t == declared.InstantType && declared.InstantRole != Plain:
		return declared.InstantRole
	case t == stream.NodeCreate && declared.InstantRole == Depend:
		return Join
	case kind.String() == "finalize" || kind.String() == "shutdown":
		return Finalize
	default:
		return rolesByType[t]
	}
}

// Use says how a track's time counts.
type Use uint8

// The uses, and how many there are.
const (
	Work Use = iota
	Waiting
	Overhead
	Idle
	Uses
)

func useOf(activity stream.Activity, kind stream.Kind, declared Kind) Use {
	switch {
	case declared.Idle, activity == stream.Sleep && kind == stream.KindScheduler:
		return Idle
	case activity == stream.Sleep:
		return Waiting
	case activity == stream.Overhead:
		return Overhead
	default:
		return Work
	}
}
