// Package sycl traces programs on Intel's SYCL runtime, through XPTI. It exports the
// vocabulary of the streams "sycl" and "ur.call", for subscribers to match on; package
// recording does the tracing. docs/sycl.md lists the attributes of each kind.
package sycl

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// The names of the streams. CallStream is recorded only on request.
const (
	Stream     = "sycl"
	CallStream = "ur.call"
)

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of commands. Each is a node of the task graph and, if a device runs it, a
// task on that device's track. The two share an ID.
//
// A kernel is named by its type, without the runtime's wrappers for rounded ranges and reductions. Its line is
// that of the submit. For an unnamed kernel that is given straight to a queue, or under NDEBUG, that line comes
// from the stack and needs -g. A memcpy or memset that waits for a host task is two nodes: the call, and the
// command that does its work.
//
// A task's length is the device's own figure. Its start is moved to the host's clock, usually to within tens of
// microseconds, and is never before its submit or the command ahead of it in an in-order queue. Lane L of
// device D is the track (D + 101) * 1,000,000 + L. The program's queues still refuse profiling queries unless
// it asked for them.
var (
	Kernel   = kind("kernel")
	Copy     = kind("copy")
	Fill     = kind("fill")
	HostTask = kind("host_task")
	// Command is any other, such as a barrier or one that the runtime adds for a buffer.
	Command = kind("command")
)

// The kinds around commands.
var (
	// Graph is the instant at which the task graph begins, and Dependence an edge of it.
	// Edges from depends_on and from in-order queues are inferred; those of buffers and host tasks are the
	// runtime's.
	Graph      = kind("graph")
	Dependence = kind("dependence")
	// Submit is the host handing a command over. It is the parent of the device's task.
	Submit = kind("submit")
	// Transfer is the moving of bytes within a Copy.
	// Without device timing only queue::memcpy has one, which is on the host, has no length and is a launch only.
	Transfer = kind("transfer")
	// Wait is the host waiting for a queue, an event or a buffer.
	// It is named "queue.wait", "event.wait" or "implicit wait". An event's has the line of its command if the
	// scheduler held that.
	Wait = kind("wait")
	// Build is the runtime compiling kernels for a device, usually at their first use.
	Build = kind("build")
	// Queue is the instant at which one is made or destroyed.
	Queue = kind("queue")
	// Error is the instant at which the runtime makes an exception.
	// The thread's open spans of this stream end there, as inferred.
	Error = kind("error")
	// Shutdown is the instant at which the runtime ends in good order.
	// Memory that is still live when such a process ends has leaked.
	Shutdown = kind("shutdown")
	// Call is a call of the Unified Runtime, on CallStream.
	// With oneAPI 2024 it is a call of the plugin interface, on the stream "sycl.pi", and has no KeyResult. That
	// release also names a memcpy or memset after its caller, and gives the commands of the first queue no
	// KeyQueue.
	Call = kind("call")
)

// The kinds of memory. Alloc and Free are spans, for USM and for the memory behind a
// buffer. The others are instants in the life of an object.
// The space, address and bytes are on the end of an Alloc and on the begin of a Free.
//
// The spaces are "USM device", "USM host", "USM shared", "Buffer", "Device" for a device_global, and "Host" for
// any other memory. Without device timing, device and shared memory are both "USM". In a trace that lacks the
// start of its run, memory from before that and the host's are "(unknown)", and earlier queues are not known to
// be in order.
var (
	Alloc    = kind("alloc")
	Free     = kind("free")
	Buffer   = kind("buffer")
	Image    = kind("image")
	Accessor = kind("accessor")
)

// The keys of attributes.
var (
	// KeyDevice numbers a process's devices from 0, and KeyQueue its queues from 1. Both hold ints.
	KeyDevice = metadata.NewKey("device")
	KeyQueue  = metadata.NewKey("queue")
	// KeyInOrder holds a bool.
	KeyInOrder = metadata.NewKey("in_order")
	// KeyWorkItems is the size of a kernel's range, and KeyObject the handle of a buffer or an image. Both hold uints.
	// The range is as the runtime has rounded it up, and is absent if the runtime does not report it.
	KeyWorkItems = metadata.NewKey("work_items")
	KeyObject    = metadata.NewKey("object")
	// KeyAccess holds an access mode, such as "read_write".
	KeyAccess = metadata.NewKey("access")
	// KeyText holds a string: a message, or the name of a device.
	KeyText = metadata.NewKey("text")
	// KeyResult, on the end of a Call, holds its ur_result_t as an int.
	KeyResult = metadata.NewKey("result")
)
