//go:build !(amd64 || arm64) || weft_portable

package sched

// loadFromG never matches an ID here, which leaves the portable way in use.
func loadFromG(uintptr) uint64 { return 0 }
