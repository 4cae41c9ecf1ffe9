//go:build !linux

package main

import "os"

// Only Linux records commands.
var relayed []os.Signal

func inForeground(*os.Process) bool { return false }
