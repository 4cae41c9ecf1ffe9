//go:build (amd64 || arm64) && !weft_portable

package sched

// loadFromG returns the word at offset in the calling goroutine's g struct.
func loadFromG(offset uintptr) uint64
