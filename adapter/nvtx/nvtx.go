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
var (
	// Range is the span from a push to its pop. Those of one thread and domain nest.
	Range = kind("range")
	// AsyncRange is the span from a start to its end, which any thread may call. It lies on
	// the thread that started it, and need not nest with other spans.
	AsyncRange = kind("async_range")
	// Mark is an instant.
	Mark = kind("mark")
	// ThreadName is an instant on the thread that the program has given that name.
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
