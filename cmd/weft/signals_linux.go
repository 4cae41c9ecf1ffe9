package main

import (
	"os"
	"syscall"
)

var relayed = []syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT,
}

func inOurGroup(program *os.Process) bool {
	group, err := syscall.Getpgid(program.Pid)
	return err == nil && group == syscall.Getpgrp()
}
