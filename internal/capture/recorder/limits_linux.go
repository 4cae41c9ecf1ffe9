package recorder

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/ring"
)

// resources keeps a server within the limits that the system sets on it, however many
// threads and processes there are.
type resources struct {
	descriptors int
	queue       int    // connections that can wait to be accepted
	space       uint64 // for rings that stay mapped
}

const (
	longestQueue = 1 << 16

	// Go reserves most of a gigabyte for itself, and dies if its heap cannot grow.
	partOfSpaceForRings = 64
)

func findResources() *resources {
	var files, space unix.Rlimit
	_, _ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files), unix.Getrlimit(unix.RLIMIT_AS, &space) // they fail only for bad arguments
	r := &resources{descriptors: int(min(files.Cur, 1<<30)), queue: longestQueue, space: space.Cur / partOfSpaceForRings}
	text, _ := os.ReadFile("/proc/sys/net/core/somaxconn")
	if n, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		r.queue = min(n, r.queue)
	}
	return r
}

// batch is how many connections to have open at once.
func (r *resources) batch() int { return min(1+r.descriptors/8, 256) }

// canKeep reports whether a descriptor that there is a way to do without leaves enough
// others. The system hands out the lowest that is free.
func (r *resources) canKeep(fd uintptr) bool { return int(fd) < r.descriptors/2 }

// mapRing keeps only the header of a ring that there is no space for, and maps the rest
// for as long as it is read.
func (r *resources) mapRing(file *os.File) (*ring.Reader, error) {
	if file == nil {
		return nil, errors.New("too many open files")
	}
	// Memory that can shrink could kill the recorder with SIGBUS.
	if seals, err := unix.FcntlInt(file.Fd(), unix.F_GET_SEALS, 0); err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return nil, errors.New("it is not sealed")
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m := ring.Memory{Size: int(info.Size())}
	kept, taken := m.Size, uint64(m.Size)
	if taken > r.space {
		kept, taken = ring.HeaderSize, 0
		m.Visit = func() ([]byte, func()) { return mapAgain(m.Bytes, m.Size) }
	}
	if m.Bytes, err = unix.Mmap(int(file.Fd()), 0, kept, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return nil, err
	}
	r.space -= taken
	m.Release = func() {
		_ = unix.Munmap(m.Bytes) // fails only for what is not mapped
		r.space += taken
	}
	reader, err := ring.Open(m)
	if err != nil {
		m.Release()
	}
	return reader, err
}

// mapAgain needs no descriptor: to remap none of a shared mapping is to make another of its file.
func mapAgain(start []byte, size int) (whole []byte, unmap func()) {
	at, err := unix.MremapPtr(unsafe.Pointer(&start[0]), 0, nil, uintptr(size), unix.MREMAP_MAYMOVE)
	if err != nil {
		return nil, nil
	}
	return unsafe.Slice((*byte)(at), size), func() { _ = unix.MunmapPtr(at, uintptr(size)) }
}
