package main

import (
	"os"

	"golang.org/x/sys/unix"
)

var relayed = []os.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGABRT,
}

// inForeground reports whether the program gets the terminal's signals itself.
func inForeground(program *os.Process) bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	foreground, err := unix.IoctlGetUint32(terminal, unix.TIOCGPGRP)
	if err != nil {
		return false
	}
	group, err := unix.Getpgid(program.Pid)
	return err == nil && group == int(foreground)
}
