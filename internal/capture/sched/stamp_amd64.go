//go:build !weft_portable

package sched

// Stamp returns the calling goroutine's ID and the CPU's counter, and needs [CanStamp].
// One call for both takes a twentieth off goprobe's BenchmarkSpan.
func Stamp() (goroutine, ticks uint64) { return loadFromGAndCount(idOffset.Load()) }

func loadFromGAndCount(offset uintptr) (word, ticks uint64)
