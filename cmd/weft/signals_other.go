//go:build !linux

package main

import (
	"os"
	"syscall"
)

func signalName(s syscall.Signal) string   { return s.String() }
func inOurGroup(*os.Process) bool          { return false }
func awaitEnd(*os.Process)                 {}
func endsWithParent() *syscall.SysProcAttr { return nil }
func dieOfInterrupt()                      {}
