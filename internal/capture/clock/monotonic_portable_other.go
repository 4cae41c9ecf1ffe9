//go:build weft_portable && !linux

package clock

import "time"

var began = time.Now()

// Monotonic returns nanoseconds since the program began. No other process needs the same value here.
func Monotonic() int64 { return int64(time.Since(began)) + 1 }
