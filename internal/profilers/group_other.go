//go:build !linux

package profilers

import (
	"os"
	"syscall"
)

func apart() *syscall.SysProcAttr { return nil }

func killGroup(leader *os.Process) {
	_ = leader.Kill() // it may have ended
}
