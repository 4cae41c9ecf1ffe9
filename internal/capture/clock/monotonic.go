//go:build !weft_portable

package clock

import _ "unsafe" // for go:linkname

// Monotonic returns the system's monotonic clock in nanoseconds. On Linux it
// is CLOCK_MONOTONIC, so other processes read the same value.
//
//go:linkname Monotonic runtime.nanotime
func Monotonic() int64
