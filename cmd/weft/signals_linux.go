package main

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture"
)

func signalName(s syscall.Signal) string { return cmp.Or(unix.SignalName(s), s.String()) }

func inOurGroup(program *os.Process) bool {
	group, err := syscall.Getpgid(program.Pid)
	return err == nil && group == syscall.Getpgrp()
}

func awaitEnd(child *os.Process) { capture.AwaitEnd(child) }

func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// dieOfInterrupt returns only in the first process of a container, which no signal of its own can end.
func dieOfInterrupt() {
	if os.Getpid() == 1 {
		return
	}
	signal.Reset(syscall.SIGINT)
	_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // if it fails, the status says the same
	time.Sleep(time.Minute)                       // another thread may be the one to take it
}
