//go:build !weft_portable

package sched

// Stamp returns the calling goroutine's ID and the CPU's counter, and needs [CanStamp].
// It also asks the CPU for the cache line at ahead, to write to; that may be any address.
// Each separate call would add a twentieth to goprobe's BenchmarkSpan.
func Stamp(ahead uintptr) (goroutine, ticks uint64) { return loadFromGAndCount(idOffset.Load(), ahead) }

func loadFromGAndCount(offset, ahead uintptr) (word, ticks uint64)
