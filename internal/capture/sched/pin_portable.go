//go:build weft_portable

package sched

import "sync"

// pinned stands in for a single P, which all goroutines take in turn.
var pinned sync.Mutex

// Pin returns 0, and keeps others from pinning until Unpin.
func Pin() int {
	pinned.Lock()
	return 0
}

// Unpin undoes Pin.
func Unpin() { pinned.Unlock() }
