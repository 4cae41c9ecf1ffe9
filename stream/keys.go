package stream

import "github.com/weft/weft/metadata"

// The attributes that mean the same on every stream.
var (
	// KeyInstance is the number of a retained event among those of its payload, as a uint.
	KeyInstance = metadata.NewKey("instance")
	// KeySource and KeyTarget, on an edge, are the IDs of the nodes that it joins, as uints.
	KeySource = metadata.NewKey("source")
	KeyTarget = metadata.NewKey("target")
	// KeyBytes is the size of a transfer or an allocation, as a uint.
	KeyBytes = metadata.NewKey("bytes")
	// KeySuspended is true on an end after which the work goes on, in another span
	// with the same ID. KeyResumed is true on the begin of that one.
	KeySuspended = metadata.NewKey("suspended")
	KeyResumed   = metadata.NewKey("resumed")
	// KeyLaunchOnly is true on the begin of a span that covers only the launch of
	// work that a device does later.
	KeyLaunchOnly = metadata.NewKey("launch_only")
	// KeyError, on the begin or the end of a span, says that it failed. It holds a message,
	// a code or true. Empty text, 0 and false say that it did not. The end overrides the begin.
	KeyError = metadata.NewKey("error")
	// KeyValue, on a [Counter] or a [Gauge], is a number.
	KeyValue = metadata.NewKey("value")
)

// The attributes of memory. A block is live from the [MemAllocEnd] that gives its
// space, address and bytes to the [MemReleaseBegin] with that space and address.
var (
	// KeySpace names where the memory is, such as "Host".
	KeySpace = metadata.NewKey("space")
	// KeyAddress holds a uint.
	KeyAddress = metadata.NewKey("address")
	// KeyScratch is true on memory that a runtime keeps for itself.
	KeyScratch = metadata.NewKey("scratch")
)

// The attributes of a [TransferBegin], where the runtime knows them.
var (
	// KeySrcLabel and KeyDstLabel are the program's labels for the two ends.
	KeySrcLabel = metadata.NewKey("src")
	KeyDstLabel = metadata.NewKey("dst")
	// KeySrcSpace and KeyDstSpace are as [KeySpace].
	KeySrcSpace = metadata.NewKey("src_space")
	KeyDstSpace = metadata.NewKey("dst_space")
	// KeySrcAddress and KeyDstAddress hold uints.
	KeySrcAddress = metadata.NewKey("src_address")
	KeyDstAddress = metadata.NewKey("dst_address")
)
