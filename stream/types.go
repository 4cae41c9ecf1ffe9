package stream

import "strconv"

// Type is a tracepoint type: what happened. The predefined ones have XPTI's
// numbers, and a [Vendor] defines more. Types that open and close a span come
// in pairs that differ in the lowest bit.
type Type uint16

// The predefined tracepoint types.
const (
	GraphCreate           Type = 2
	NodeCreate            Type = 4
	EdgeCreate            Type = 6
	RegionBegin           Type = 8
	RegionEnd             Type = 9
	TaskBegin             Type = 10
	TaskEnd               Type = 11
	BarrierBegin          Type = 12
	BarrierEnd            Type = 13
	LockBegin             Type = 14
	LockEnd               Type = 15
	Signal                Type = 16
	TransferBegin         Type = 18
	TransferEnd           Type = 19
	ThreadBegin           Type = 20
	ThreadEnd             Type = 21
	WaitBegin             Type = 22
	WaitEnd               Type = 23
	FunctionBegin         Type = 24
	FunctionEnd           Type = 25
	Metadata              Type = 26
	FunctionWithArgsBegin Type = 28
	FunctionWithArgsEnd   Type = 29
	MemAllocBegin         Type = 32
	MemAllocEnd           Type = 33
	MemReleaseBegin       Type = 34
	MemReleaseEnd         Type = 35
	MemObjectConstruct    Type = 36
	MemObjectDestruct     Type = 37
	MemObjectAssociate    Type = 38
	MemObjectRelease      Type = 39
	MemObjectAccessor     Type = 40
	QueueCreate           Type = 42
	QueueDestroy          Type = 43
	Diagnostics           Type = 126
)

// The types of metrics, whose numbers XPTI leaves free. Each is an instant with [KeyValue].
const (
	Counter Type = 122 // the value is added to a total
	Gauge   Type = 124 // the value is the level from now on
)

// Where a pair of types is meant, its begin stands for it.
const (
	Region   = RegionBegin
	Task     = TaskBegin
	Barrier  = BarrierBegin
	Lock     = LockBegin
	Transfer = TransferBegin
	Thread   = ThreadBegin
	Wait     = WaitBegin
	Function = FunctionBegin
)

var spanNames = [userDefined]string{
	Region: "region", Task: "task", Barrier: "barrier", Lock: "lock", Transfer: "transfer",
	Thread: "thread", Wait: "wait", Function: "function", FunctionWithArgsBegin: "function_with_args",
	MemAllocBegin: "mem_alloc", MemReleaseBegin: "mem_release",
}

var instantNames = [userDefined]string{
	GraphCreate: "graph_create", NodeCreate: "node_create", EdgeCreate: "edge_create",
	Signal: "signal", Metadata: "metadata", Diagnostics: "diagnostics", Counter: "counter", Gauge: "gauge",
	MemObjectConstruct: "mem_object_construct", MemObjectDestruct: "mem_object_destruct",
	MemObjectAssociate: "mem_object_associate", MemObjectRelease: "mem_object_release",
	MemObjectAccessor: "mem_object_accessor", QueueCreate: "queue_create", QueueDestroy: "queue_destroy",
}

// describe returns the name of t, without the suffix if t is one of a pair.
func (t Type) describe() (name string, paired bool) {
	switch {
	case t >= userDefined:
		def := vendors.lookup(uint16(t&^1), typeNames)
		return def.name, def.paired
	case spanNames[t&^1] != "":
		return spanNames[t&^1], true
	default:
		return instantNames[t], false
	}
}

// IsBegin reports whether t opens a span.
func (t Type) IsBegin() bool {
	_, paired := t.describe()
	return paired && t&1 == 0
}

// IsEnd reports whether t closes a span.
func (t Type) IsEnd() bool {
	_, paired := t.describe()
	return paired && t&1 == 1
}

// End returns the type that closes what t opens, or t if it opens nothing.
func (t Type) End() Type {
	if t.IsBegin() {
		return t | 1
	}
	return t
}

// String returns a name such as "region_begin", or the number of a type that
// nobody has defined.
func (t Type) String() string {
	switch name, paired := t.describe(); {
	case name == "":
		return strconv.Itoa(int(t))
	case !paired:
		return name
	case t&1 == 0:
		return name + "_begin"
	default:
		return name + "_end"
	}
}

// Kind is XPTI's event type: the runtime's own name for what happened, such as
// "parallel". The predefined ones have XPTI's numbers, and a [Vendor] defines
// more.
type Kind uint16

// The predefined kinds.
const (
	KindUnknown Kind = iota
	KindGraph
	KindAlgorithm
	KindBarrier
	KindScheduler
	KindAsync
	KindLock
	KindOffloadRead
	KindOffloadWrite
	KindOffloadMemObject
	KindOffloadAccessor
)

var predefinedKinds = [...]string{
	"unknown", "graph", "algorithm", "barrier", "scheduler", "async", "lock",
	"offload_read", "offload_write", "offload_mem_object", "offload_accessor",
}

// String returns the name of k, or the number of a kind that nobody has defined.
func (k Kind) String() string {
	if int(k) < len(predefinedKinds) {
		return predefinedKinds[k]
	}
	if def := vendors.lookup(uint16(k), kindNames); def.name != "" {
		return def.name
	}
	return strconv.Itoa(int(k))
}

// Activity says how the time in a span counts.
type Activity uint8

// The activities, with XPTI's numbers.
const (
	Active     Activity = 1 // the program's own work
	Overhead   Activity = 2 // work of the runtime
	Background Activity = 4 // neither work nor waiting, such as the life of a thread
	Sleep      Activity = 8 // waiting or idle
)

// String returns the name of a in lower case.
func (a Activity) String() string {
	switch a {
	case Active:
		return "active"
	case Overhead:
		return "overhead"
	case Background:
		return "background"
	case Sleep:
		return "sleep"
	default:
		return "unknown"
	}
}
