package sycl

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/forward"
	"github.com/weft/weft/metadata"
)

//go:generate go run ../../internal/format/record/genheader probe/records.h SYCL_

// The kinds of record, with their arguments. Numbers and arguments are only ever
// added. A handle is one of the Unified Runtime's.
const (
	usmCall  record.Kind = 0x480 // the function's name
	enqueue  record.Kind = 0x481 // name, token or 0, bytes; source, target, buffer, each with an offset; queue
	awaits   record.Kind = 0x482 // the handle of an event that the next enqueue waits for
	enqueued record.Kind = 0x483 // the token, the result, the handle of the program's event
	ran      record.Kind = 0x484 // the token; if known, nanoseconds from its enqueue to its start, and from there to its end
	signal   record.Kind = 0x485 // the handle of the event of the command that is being submitted
	callers  record.Kind = 0x486 // code addresses, from the runtime outwards, for the next node
	shutdown record.Kind = 0x487
)

// The streams of the runtime that go into Stream, besides the one of that name.
const (
	allocationStream = "sycl.experimental.mem_alloc"
	bufferStream     = "sycl.experimental.buffer"
	imageStream      = "sycl.experimental.image"
)

// Streams that only some releases have.
const (
	// oneAPI 2026 notifies on these instead of Stream and CallStream, if a subscriber listens here.
	debugStream     = "sycl.debug"
	debugCallStream = "ur.call.debug"
	// pluginStream is what oneAPI 2024 has in place of CallStream.
	pluginStream = "sycl.pi"
)

// The runtime's metadata, and what the probe makes of its user data.
var (
	rawRole        = metadata.NewKey("role")
	rawKernelName  = metadata.NewKey("kernel_name")
	rawFromSource  = metadata.NewKey("from_source")
	rawRanges      = metadata.NewKey("enqueue_kernel_data")
	rawQueue       = metadata.NewKey("queue_id")
	rawQueueHandle = metadata.NewKey("queue_handle")
	rawInOrder     = metadata.NewKey("is_inorder")
	rawDevice      = metadata.NewKey("sycl_device")
	rawDeviceName  = metadata.NewKey("sycl_device_name")
	rawEvent       = metadata.NewKey("event")
	rawAccess      = metadata.NewKey("access_mode")
	rawObject      = metadata.NewKey("memory_object")
	rawHandle      = metadata.NewKey("memory_handle")
	rawPointer     = metadata.NewKey("memory_ptr")
	rawSize        = metadata.NewKey("memory_size")
	rawSource      = metadata.NewKey("src_memory_ptr")
	rawTarget      = metadata.NewKey("dest_memory_ptr")
)

// number returns an attribute that is an integer of either sign, or 0.
func number(n *forward.Notice, key metadata.Key) uint64 {
	value := n.Attrs.Get(key)
	signed, _ := value.Int()
	unsigned, _ := value.Uint()
	return unsigned | uint64(signed)
}

func text(n *forward.Notice, key metadata.Key) string { return n.Attrs.Get(key).String() }

// accessModes are those of sycl::access::mode, from 1024.
var accessModes = []string{"read", "write", "read_write", "discard_write", "discard_read_write", "atomic"}

func appendAccess(attrs []metadata.Attr, n *forward.Notice) []metadata.Attr {
	if object := number(n, rawObject); object != 0 {
		attrs = append(attrs, KeyObject.Uint(object))
	}
	if mode := number(n, rawAccess) - 1024; mode < uint64(len(accessModes)) {
		attrs = append(attrs, KeyAccess.String(accessModes[mode]))
	}
	return attrs
}
