//go:build !linux

package main

import (
	"os"
	"syscall"
)

// Only Linux records commands.
var relayed []syscall.Signal

func inOurGroup(*os.Process) bool { return false }
