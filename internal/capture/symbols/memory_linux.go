package symbols

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// hasRoom reports whether size more bytes may be taken under `ulimit -v`. Go dies if its
// heap cannot grow, which it does 64 MiB at a time, so the last of the space is left for that.
func hasRoom(size uint64) bool {
	const (
		negligible  = 16 << 20 // the heap seldom has to grow for this
		leftForHeap = 128 << 20
	)
	var limit unix.Rlimit
	if size <= negligible || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return true
	}
	needed := ownMemory(statmSize) + leftForHeap
	fits := needed <= limit.Cur && size <= limit.Cur-needed
	if !fits {
		refusals.Add(1)
	}
	return fits
}

// Columns of /proc/self/statm.
const (
	statmSize   = 0
	statmMapped = 2
)

// ownMemory returns one of the process's sizes in bytes, or 0 if it cannot.
func ownMemory(column int) uint64 {
	fd, err := unix.Open("/proc/self/statm", unix.O_RDONLY|unix.O_CLOEXEC, 0) // package os makes three times the calls
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var statm [128]byte
	n, _ := unix.Read(fd, statm[:]) // negative after an error
	columns := strings.Fields(string(statm[:max(n, 0)]))
	if column >= len(columns) {
		return 0
	}
	pages, _ := strconv.ParseUint(columns[column], 10, 64)
	return pages * uint64(os.Getpagesize())
}

// mappedResident returns how much of the files that the process has mapped is in its memory.
func mappedResident() uint64 { return ownMemory(statmMapped) }

// mapFile takes an offset that is a multiple of the size of a page.
func mapFile(file *os.File, offset, size uint64) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), int64(offset), int(size), unix.PROT_READ, unix.MAP_PRIVATE)
}

// mapBlank returns memory outside Go's heap, where it would let as much garbage build up.
func mapBlank(size uint64) ([]byte, error) {
	return unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// evict takes the pages of a mapped file out of this process. They come back when they are read.
func evict(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // if it fails, they stay until unmap
}

func unmap(mapping []byte) {
	_ = unix.Munmap(mapping) // it fails only for what is no mapping
}
