//go:build unix && !aix && !solaris

package otf2

import (
	"os"
	"syscall"
)

// lock keeps other exports from looking at a folder, or moving files in it. It does nothing on a file system that has no locks.
func lock(dir string) (unlock func()) {
	file, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return func() { _ = file.Close() }
}
