//go:build !linux || !(amd64 || arm64)

package goprobe

// FromEnvironment returns nil: here, programs can only record themselves.
func FromEnvironment() *Probe { return nil }

// sleep leaves its caller to yield until the time has passed.
func sleep(int64) {}
