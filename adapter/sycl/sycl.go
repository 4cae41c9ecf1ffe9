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
	Graph      = kind("graph")
	Dependence = kind("dependence")
	// Submit is the host handing a command over. It is the parent of the device's task.
	Submit = kind("submit")
	// Transfer is the moving of bytes within a Copy.
	Transfer = kind("transfer")
	// Wait is the host waiting for a queue, an event or a buffer.
	Wait = kind("wait")
	// Build is the runtime compiling kernels for a device, usually at their first use.
	Build = kind("build")
	// Queue is the instant at which one is made or destroyed.
	Queue = kind("queue")
	// Error is the instant at which the runtime makes an exception.
	Error = kind("error")
	// Shutdown is the instant at which the runtime ends in good order.
	Shutdown = kind("shutdown")
	// Call is a call of the Unified Runtime, on CallStream.
	Call = kind("call")
)

// The kinds of memory. Alloc and Free are spans, for USM and for the memory behind a
// buffer. The others are instants in the life of an object.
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
	KeyWorkItems = metadata.NewKey("work_items")
	KeyObject    = metadata.NewKey("object")
	// KeyAccess holds an access mode, such as "read_write".
	KeyAccess = metadata.NewKey("access")
	// KeyText holds a string: a message, or the name of a device.
	KeyText = metadata.NewKey("text")
	// KeyResult, on the end of a Call, holds its ur_result_t as an int.
	KeyResult = metadata.NewKey("result")
)
