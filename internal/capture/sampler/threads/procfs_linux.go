package threads

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	mostCPUs  = 8192 // that Linux can be built for
	mostNames = 256  // that are kept, to spare their allocation

	// scanLife is for how long a scan of all processes stands in for the lists of children that a kernel lacks.
	scanLife = steadyPace / 2
)

// New returns a Ledger that knows of no thread.
func New(config Config) *Ledger { return newLedger(config, newProcFS("/"), "/") }

// procFS is the real kernel.
type procFS struct {
	dir string // of /proc, with a slash
	// isForeign is true if that is of another PID namespace, where the same numbers are other processes.
	isForeign   bool
	hasChildren bool
	online      int

	path, text []byte
	ids        []int
	names      map[string]string
	mask       [mostCPUs / 64]uint64

	parents   map[int]int // of every process, without hasChildren
	scannedAt int64
}

func newProcFS(root string) *procFS {
	f := &procFS{dir: filepath.Join(root, "proc") + "/", text: make([]byte, 1024), names: make(map[string]string)}
	self, _ := os.Readlink(f.dir + "self")
	f.isForeign = self != strconv.Itoa(os.Getpid())
	_, f.hasChildren = f.readFile(os.Getpid(), os.Getpid(), "children")
	online, _ := os.ReadFile(filepath.Join(root, "sys/devices/system/cpu/online"))
	f.online = countCPUs(string(online))
	return f
}

func readClock(id int32) (ns int64, ok bool) {
	var t unix.Timespec
	err := unix.ClockGettime(id, &t)
	return t.Nano(), err == nil
}

func (*procFS) now() int64 {
	ns, _ := readClock(unix.CLOCK_MONOTONIC)
	return ns
}

func (f *procFS) bootTime() int64 {
	sinceBoot, _ := readClock(unix.CLOCK_BOOTTIME)
	return f.now() - sinceBoot
}

func (*procFS) cpuTime(pid int) (running int64, exists bool) {
	const schedulerClock = 2
	return readClock(int32(^pid<<3 | schedulerClock)) // as clock_getcpuclockid makes it
}

func (f *procFS) onlineCPUs() int { return f.online }

func (f *procFS) allowedCPUs(tid int) string {
	size, _, errno := unix.RawSyscall(unix.SYS_SCHED_GETAFFINITY, uintptr(tid), unsafe.Sizeof(f.mask), uintptr(unsafe.Pointer(&f.mask)))
	if errno != 0 {
		return ""
	}
	f.path = appendCPUList(f.path[:0], f.mask[:size/8])
	return f.intern(f.path)
}

func (f *procFS) intern(text []byte) string {
	name, isKnown := f.names[string(text)]
	if !isKnown {
		if len(f.names) == mostNames {
			clear(f.names)
		}
		name = string(text)
		f.names[name] = name
	}
	return name
}

// read takes schedstat last, since its times are joined with the clock that is read next.
func (f *procFS) read(pid, tid int) (r reading, ok bool) {
	text, _ := f.readFile(pid, tid, "stat")
	name, ok := parseStat(text, &r)
	if !ok {
		return reading{}, false
	}
	r.name = f.intern(name)
	r.cpus = f.allowedCPUs(tid)
	text, isThere := f.readFile(pid, tid, "schedstat")
	if exact, isKept := parseSchedstat(text); isKept {
		r.running, r.queued, r.switches = exact.running, exact.queued, exact.switches
	} else if !isThere && f.allowedCPUs(tid) == "" { // it went between the two
		return reading{}, false
	}
	return r, true
}

func (f *procFS) glance(pid, tid int) (running int64, ok bool) {
	text, _ := f.readFile(pid, tid, "schedstat")
	if exact, isKept := parseSchedstat(text); isKept {
		return exact.running, true
	}
	r, ok := f.read(pid, tid)
	return r.running, ok
}

func (f *procFS) threads(pid int) []int { return f.list(f.dir + strconv.Itoa(pid) + "/task") }

func (f *procFS) list(dir string) []int {
	f.ids = f.ids[:0]
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // a process that ends meanwhile cuts the list short
	for _, name := range names {
		if id := parseNumber([]byte(name)); id != 0 {
			f.ids = append(f.ids, int(id))
		}
	}
	return f.ids
}

func (f *procFS) children(pid, tid int) []int {
	if !f.hasChildren {
		return f.childrenByScan(pid)
	}
	f.ids = f.ids[:0]
	text, _ := f.readFile(pid, tid, "children")
	for word := range bytes.FieldsSeq(text) {
		f.ids = append(f.ids, int(parseNumber(word)))
	}
	return f.ids
}

// childrenByScan is for kernels without CONFIG_PROC_CHILDREN. It reads each process once.
func (f *procFS) childrenByScan(pid int) []int {
	if now := f.now(); now-f.scannedAt >= scanLife {
		parents := make(map[int]int, len(f.parents))
		for _, id := range f.list(f.dir) {
			parent, isKnown := f.parents[id]
			if !isKnown {
				r, _ := f.read(id, id)
				parent = r.parent
			}
			parents[id] = parent
		}
		f.parents, f.scannedAt = parents, now
	}
	f.ids = f.ids[:0]
	for id, parent := range f.parents {
		if parent == pid {
			f.ids = append(f.ids, id)
		}
	}
	slices.Sort(f.ids)
	return f.ids
}

// readFile returns text that is valid until the next call. Package os would allocate, and make twice the calls.
func (f *procFS) readFile(pid, tid int, name string) (text []byte, ok bool) {
	if f.isForeign {
		return nil, false
	}
	path := strconv.AppendInt(append(f.path[:0], f.dir...), int64(pid), 10)
	path = strconv.AppendInt(append(path, "/task/"...), int64(tid), 10)
	path = append(append(path, '/'), name...)
	path = append(path, 0)
	f.path = path
	cwd := unix.AT_FDCWD
	fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&f.path[0])), unix.O_RDONLY|unix.O_CLOEXEC)
	if errno != 0 {
		return nil, false
	}
	defer unix.Close(int(fd))
	for size := 0; ; {
		n, err := unix.Read(int(fd), f.text[size:])
		if err != nil {
			return nil, false
		}
		size += n
		if n == 0 || f.text[size-1] == '\n' && size < len(f.text) {
			return f.text[:size], true
		}
		if size == len(f.text) {
			f.text = append(f.text, make([]byte, size)...)
		}
	}
}
