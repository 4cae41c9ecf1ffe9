// Package nvtx traces programs that are annotated with NVIDIA's NVTX, in C, C++ or
// Python. It needs no GPU. It exports the vocabulary of the stream "nvtx", for
// subscribers to match on; package recording does the tracing. docs/nvtx.md has more.
package nvtx

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "nvtx"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds. Each notification is named by the program's message.
// Wide text becomes UTF-8. An absent or empty message reads "(unnamed)", as do those of nvtxRangePushPayload
// and its relatives, which are inside structured payloads. The report adds up ranges by message, whatever their
// domain. In a forked child, ranges from before the fork are "(unknown)".
var (
	// Range is the span from a push to its pop. Those of one thread and domain nest.
	// One that is never popped ends, as truncated, with its thread. A pop with nothing pushed returns -1 and
	// leaves a note.
	Range = kind("range")
	// AsyncRange is the span from a start to its end, which any thread may call. It lies on
	// the thread that started it, and need not nest with other spans.
	// It takes no self time from other work, and call trees leave it out. One that never ends is truncated with
	// its process. An end with no start is a truncated span of no length, named "(unknown)".
	AsyncRange = kind("async_range")
	// Mark is an instant.
	Mark = kind("mark")
	// ThreadName is an instant on the thread that the program has given that name.
	// A thread that another one names gets this with its own first NVTX event. A trace that holds only the end of
	// a run lacks the names of threads that were given before it, but has those of domains, strings and
	// categories.
	ThreadName = kind("thread_name")
)

// The keys of the attributes of marks and of the begins of ranges. Each is there only if the program gave it.
var (
	// KeyDomain holds the name of any domain but the default one.
	KeyDomain = metadata.NewKey("domain")
	// KeyCategory holds the name of the category or, if it has none, its number as a uint.
	KeyCategory = metadata.NewKey("category")
	// KeyPayload holds an int, a uint or a float.
	KeyPayload = metadata.NewKey("payload")
)
