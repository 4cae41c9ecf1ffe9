// Package ompt traces OpenMP programs through the runtime's tool interface or, for
// GCC's, around its entry points. It exports the vocabulary of the stream "ompt", for
// subscribers to match on; package recording does the tracing.
// docs/openmp.md lists the attributes of each kind.
//
// A construct is named by its function, file and line, so the copies that inlining makes are one. Without debug
// information it has a symbol or a module and offset, and copies stay apart. A construct with no address takes
// the name of its region, as does a taskloop with nogroup on libomp. One inside a task that clang built is
// named by its file and line. Two whose calls clang has merged are one, with no line. With -gsplit-dwarf, an
// inlined construct has the name of the function that it was inlined into. A construct that ends a function is
// named after the call of that function on arm64, or if the call was through a pointer.
package ompt

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "ompt"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of threads and regions.
// Thread has the type [stream.ThreadBegin], the two tasks [stream.TaskBegin], the regions [stream.RegionBegin]
// and Idle [stream.WaitBegin].
//
// A worker's spans end, as inferred, when its region does. On libgomp the barrier that closes a region and the
// ends of threads are inferred too. libomp's own regions, for the teams of a league and for the helpers of
// target nowait, are left out.
var (
	// Thread is the life of a thread in the runtime.
	Thread = kind("thread")
	// InitialTask is the code of an initial thread outside any region. Its self time is the serial time.
	InitialTask = kind("initial_task")
	// Parallel and Teams are regions, on the thread that started them.
	Parallel = kind("parallel")
	Teams    = kind("teams")
	// ImplicitTask is one thread's share of a region. Its parent is the region.
	ImplicitTask = kind("implicit_task")
	// Idle is a worker between regions. It is named after the region before it.
	Idle = kind("idle")
)

// The kinds of worksharing. Work is one that weft does not know, and Dispatch is
// the instant at which a thread takes a chunk.
// The others are spans of the type [stream.RegionBegin], on each thread that takes part. On libomp, the
// sections of a program that gcc built look like a loop.
var (
	Loop       = kind("loop")
	Sections   = kind("sections")
	Single     = kind("single")
	Workshare  = kind("workshare")
	Distribute = kind("distribute")
	Taskloop   = kind("taskloop")
	Scope      = kind("scope")
	Work       = kind("work")
	Masked     = kind("masked")
	Dispatch   = kind("dispatch")
)

// The kinds of explicit tasks.
var (
	// Task is a node of the task graph, and the spans in which it runs. They share an ID.
	// The node's parent is the task that created it. An untied task has several spans, of which all but the last
	// end as suspended. To count tasks, match this kind as well as [stream.NodeCreate], since a join is a node
	// too.
	//
	// On libgomp, a taskloop creates all its tasks before it waits. A task that cancellation discards gets an
	// inferred span of no length, with the status "cancel". With 64 tasks queued for each thread, a task with a
	// depend clause waits for its predecessors in its creator, which counts as the creator's work.
	Task = kind("task")
	// Dependence is an item of a depend clause, or an edge that follows from those.
	// As a node it is a join, which stands between two large sets of tasks and never runs.
	// Sets are large if both have over 4 tasks, and they make over 1,024 pairs.
	//
	// There is an edge for each pair of sibling tasks that a clause orders directly, unless a taskwait or a
	// barrier lies between them. The clauses of a task with if(0) appear as a taskwait before it. gcc gives "out"
	// as "inout", except in a depobj, and its taskwait depend nowait is not recorded.
	Dependence = kind("dependence")
	// Fulfill is the instant at which a detachable task's event is fulfilled.
	Fulfill = kind("fulfill")
)

// The kinds of synchronisation. Sync is one that weft does not know. Wait is the
// waiting within one of these, or for a mutex; tasks may run inside it.
// Barrier has the type [stream.BarrierBegin], Wait [stream.WaitBegin] and the others [stream.RegionBegin].
//
// On libgomp, copyprivate and ordered depend also give a Wait. KeySync is there plain "barrier", except at the
// end of a region, a dynamic loop or sections.
var (
	Barrier   = kind("barrier")
	Taskwait  = kind("taskwait")
	Taskgroup = kind("taskgroup")
	Reduction = kind("reduction")
	Sync      = kind("sync")
	Wait      = kind("wait")
)

// The kinds of mutual exclusion. The first six are the time for which a mutex is
// held, and need not nest with other spans; Mutex is one that weft does not know.
// The others are instants.
// The spans have the type [stream.LockBegin].
var (
	Lock        = kind("lock")
	NestLock    = kind("nest_lock")
	Critical    = kind("critical")
	Atomic      = kind("atomic")
	Ordered     = kind("ordered")
	Mutex       = kind("mutex")
	LockInit    = kind("lock_init")
	LockTest    = kind("lock_test")
	LockDestroy = kind("lock_destroy")
)

// The kinds of offloading. Target, Submit and Map are the host's side. DataOp is
// too, and DeviceOp and Kernel are what a device itself traced, on a track of its own.
// A DataOp is a transfer, an allocation, a release or a region, as its KeyOp says. A Kernel is a task.
//
// Spaces are "host" and "device N". An allocation has its address on its end, and a transfer that the runtime
// calls asynchronous is marked as a launch only. The callbacks from before OpenMP 5.1 give no durations, no
// addresses of allocations and no sizes of deletions. On libgomp with no device, a Target holds its body, and
// its self time counts as overhead; with a device, that of a target nowait covers only its creation.
//
// Lane L of device D is the track (D + 1) * 1,000,000 + L. Its events arrive late, so they are in order only on
// that track. One that the device did not time, such as every DeviceTarget on ROCm, takes the time of the
// host's event and is inferred. Older ROCm releases lose the last ones if dlclose unloads the runtime, or if a
// static destructor offloads.
var (
	Target           = kind("target")
	DataOp           = kind("data_op")
	Submit           = kind("submit")
	Map              = kind("map")
	DeviceInitialize = kind("device_initialize")
	DeviceFinalize   = kind("device_finalize")
	DeviceLoad       = kind("device_load")
	DeviceUnload     = kind("device_unload")
	BufferRequest    = kind("buffer_request")
	BufferComplete   = kind("buffer_complete")
	BufferFree       = kind("buffer_free")
	DeviceTarget     = kind("device_target")
	DeviceOp         = kind("device_op")
	Kernel           = kind("kernel")
)

// The other kinds. Paused is the time for which omp_control_tool had recording
// off, on every thread; the rest are instants.
// Runtime is the handshake, Shutdown the runtime's orderly end, and Control a call of omp_control_tool.
//
// Spans that are open at a pause end there, as truncated, and samples go on. After a start inside a region, its
// code counts as the self time of InitialTask and Thread, and its closing barrier is "(unknown)". Commands
// after omp_control_tool_end are ignored. A flush, or a command of 64 or more, has devices hand over their
// traces.
var (
	Runtime  = kind("runtime")
	Shutdown = kind("shutdown")
	Control  = kind("control")
	Paused   = kind("paused")
	Flush    = kind("flush")
	Cancel   = kind("cancel")
	Error    = kind("error")
)

// beforeBarrier is no notification's. It is the report's name for the code before a barrier of libgomp's.
var beforeBarrier = kind("before_barrier")

// The keys of attributes that hold one of OpenMP's enumerations: its name without
// the prefix, such as "barrier_explicit", or an int if weft does not know it.
var (
	KeyThreadType = metadata.NewKey("thread_type")
	KeySync       = metadata.NewKey("sync")
	KeyWork       = metadata.NewKey("work")
	KeyDispatch   = metadata.NewKey("dispatch")
	KeyStatus     = metadata.NewKey("status")
	KeyDependence = metadata.NewKey("dependence")
	KeyMutex      = metadata.NewKey("mutex")
	KeySeverity   = metadata.NewKey("severity")
	KeyCommand    = metadata.NewKey("command")
	KeyConstruct  = metadata.NewKey("construct")
	KeyOp         = metadata.NewKey("op")
	KeyEndpoint   = metadata.NewKey("endpoint")
)

// The keys of attributes that hold ints.
var (
	KeyTID            = metadata.NewKey("tid")
	KeyVersion        = metadata.NewKey("version")
	KeyRequested      = metadata.NewKey("requested")
	KeyGranted        = metadata.NewKey("granted")
	KeyTeamSize       = metadata.NewKey("team_size")
	KeyIndex          = metadata.NewKey("index")
	KeyCount          = metadata.NewKey("count")
	KeyStart          = metadata.NewKey("start")
	KeyHint           = metadata.NewKey("hint")
	KeyImplementation = metadata.NewKey("implementation")
	KeyModifier       = metadata.NewKey("modifier")
	KeyDevice         = metadata.NewKey("device")
	KeySrcDevice      = metadata.NewKey("src_device")
	KeyDstDevice      = metadata.NewKey("dst_device")
	KeyOffset         = metadata.NewKey("offset")
)

// The keys of attributes that hold uints: bits, addresses and the runtime's IDs.
var (
	KeyFlags    = metadata.NewKey("flags")
	KeyVariable = metadata.NewKey("variable")
	KeyWaitID   = metadata.NewKey("wait_id")
	KeyTargetID = metadata.NewKey("target_id")
	KeyOpID     = metadata.NewKey("op_id")
	KeyModuleID = metadata.NewKey("module_id")
)

// The keys of attributes that hold bools.
var (
	KeyUntied     = metadata.NewKey("untied")
	KeyUndeferred = metadata.NewKey("undeferred")
	KeyNested     = metadata.NewKey("nested")
	KeyTraced     = metadata.NewKey("traced")
	// KeySequential marks a teams region whose teams run one after another, on its own thread.
	KeySequential = metadata.NewKey("sequential")
)

// KeyText holds a string: a message, a file, or the name of a runtime or a device.
var KeyText = metadata.NewKey("text")
