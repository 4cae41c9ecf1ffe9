package symbols

import (
	"fmt"
	"os"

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
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, only the size itself is counted
	_, _ = fmt.Sscan(string(statm), &pages)
	needed := pages*uint64(os.Getpagesize()) + leftForHeap
	fits := needed <= limit.Cur && size <= limit.Cur-needed
	if !fits {
		refusals.Add(1)
	}
	return fits
}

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
