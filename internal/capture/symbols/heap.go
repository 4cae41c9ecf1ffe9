package symbols

import (
	"runtime/debug"
	"runtime/metrics"
)

// smallHeap is what Go's collector lets any heap grow to, with some room for what is in use.
const smallHeap = 8 << 20

// ReturnMemory gives the system what a [Resolver.Release] has freed, since a quiet recorder would not collect for
// minutes. It leaves a small heap alone: that would take milliseconds, and the pages would soon be faulted in again.
func ReturnMemory() {
	parts := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(parts)
	var held uint64
	for _, part := range parts {
		held += part.Value.Uint64()
	}
	if held > smallHeap {
		debug.FreeOSMemory()
	}
}
