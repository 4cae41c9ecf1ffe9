//go:build !linux

package threads

// New returns nil, since only Linux says these things of a thread.
func New(Config) *Ledger { return nil }
