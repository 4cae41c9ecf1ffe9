package probe

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"syscall"

	"golang.org/x/sys/unix"
)

// lockFile waits for a lock that lasts until the file is closed, if the file system has such.
func lockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

func isNoexec(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Flags&unix.ST_NOEXEC != 0
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func haveSameOwner(a, b fs.FileInfo) bool { return owner(a) == owner(b) }

// isOurs reports whether a file is this user's, or root's.
func isOurs(info fs.FileInfo) bool { return owner(info) == os.Geteuid() || owner(info) == 0 }

// isSystems allows for a container without privileges, where root's folders show as nobody's.
func isSystems(info fs.FileInfo) bool {
	proc, err := os.Stat("/proc")
	return err == nil && owner(info) == owner(proc)
}

// othersCanWrite allows for systems that give each user a group of the same name, and a umask of 002.
func othersCanWrite(info fs.FileInfo) bool {
	if info.Mode()&0o022 != 0o020 {
		return info.Mode()&0o002 != 0
	}
	self, userErr := user.Current()
	group, groupErr := user.LookupGroupId(fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid))
	return userErr != nil || groupErr != nil || group.Gid != self.Gid || group.Name != self.Username
}
