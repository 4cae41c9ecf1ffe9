package unwind

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// hasInode also compares the generation where there is one, since the number of a deleted file is soon used again.
func hasInode(file *os.File, inode, generation uint64) bool {
	var status unix.Stat_t
	if unix.Fstat(int(file.Fd()), &status) != nil || status.Ino != inode {
		return false
	}
	const getVersion = 0x80087601 // FS_IOC_GETVERSION
	actual, err := unix.IoctlGetUint32(int(file.Fd()), getVersion)
	return generation == 0 || err != nil || actual == uint32(generation)
}

// copyVDSO returns a file with this process's vdso, which is that of every 64-bit process.
func copyVDSO() (*os.File, error) {
	start, end, err := findVDSO()
	if err != nil {
		return nil, err
	}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	fd, err := unix.MemfdCreate("vdso", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), vdsoPath)
	if _, err := io.Copy(file, io.NewSectionReader(memory, start, end-start)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func findVDSO() (start, end int64, err error) {
	maps, err := os.Open("/proc/self/maps")
	if err != nil {
		return 0, 0, err
	}
	defer maps.Close()
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), " "+vdsoPath) {
			_, err := fmt.Sscanf(lines.Text(), "%x-%x", &start, &end)
			return start, end, err
		}
	}
	return 0, 0, os.ErrNotExist
}
