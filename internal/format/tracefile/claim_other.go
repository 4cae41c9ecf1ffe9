//go:build !linux

package tracefile

import (
	"os"
	"time"
)

// AwaitKilledJob does nothing: only Linux records commands.
func AwaitKilledJob(*os.File, time.Time) {}
