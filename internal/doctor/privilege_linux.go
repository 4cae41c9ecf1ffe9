package doctor

import (
	"os"

	"golang.org/x/sys/unix"
)

// privilege says how running a file would give this user other rights, or returns "".
func privilege(path string) string {
	var file unix.Stat_t
	var volume unix.Statfs_t
	if unix.Stat(path, &file) != nil || unix.Statfs(path, &volume) != nil || volume.Flags&unix.ST_NOSUID != 0 {
		return ""
	}
	switch _, err := unix.Getxattr(path, "security.capability", nil); {
	case file.Mode&unix.S_ISUID != 0 && int(file.Uid) != os.Getuid():
		return "is setuid"
	case file.Mode&unix.S_ISGID != 0 && int(file.Gid) != os.Getgid():
		return "is setgid"
	case err == nil && os.Getuid() != 0:
		return "has capabilities"
	default:
		return ""
	}
}
