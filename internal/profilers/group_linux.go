package profilers

import (
	"os"
	"syscall"
)

func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(leader *os.Process) {
	if leader.Signal(syscall.Signal(0)) == nil { // or else its number may be another's
		_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it may just have ended
	}
}
