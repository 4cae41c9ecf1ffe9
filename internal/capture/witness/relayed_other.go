//go:build !linux

package witness

import "syscall"

// Relayed is empty, since only Linux records commands.
var Relayed []syscall.Signal
