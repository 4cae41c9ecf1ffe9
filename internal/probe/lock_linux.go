package probe

import (
	"os"
	"syscall"
)

// lockFile waits for a lock that lasts until the file is closed, if the file system has such.
func lockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }
