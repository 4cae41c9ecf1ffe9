//go:build !amd64 || weft_portable

package sched

import "github.com/weft/weft/internal/capture/clock"

// Stamp returns the calling goroutine's ID and the CPU's counter, and needs [CanStamp].
func Stamp(_ uintptr) (goroutine, ticks uint64) {
	return loadFromG(idOffset.Load()), clock.Counter.Ticks()
}
