//go:build !weft_portable

package sched

import _ "unsafe" // for go:linkname

// Pin keeps the calling goroutine on its P until Unpin, and returns the P's
// number. A pinned goroutine must not block, and holds up garbage collection.
//
//go:linkname Pin runtime.procPin
func Pin() int

// Unpin undoes Pin.
//
//go:linkname Unpin runtime.procUnpin
func Unpin()
