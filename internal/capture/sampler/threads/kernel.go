package threads

// kernel is all that a Ledger asks about threads. Each list is valid until the next call.
type kernel interface {
	now() int64
	// read fails for a thread that is gone, or hidden.
	read(pid, tid int) (r reading, ok bool)
	// glance is cheaper than read.
	glance(pid, tid int) (running int64, ok bool)
	// allowedCPUs is empty for a thread that is gone.
	allowedCPUs(tid int) string
	onlineCPUs() int
	// cpuTime is that of all the threads that a process has ever had.
	cpuTime(pid int) (running int64, exists bool)
	threads(pid int) []int
	children(pid, tid int) []int
	// bootTime is the time of now's clock from which reading.started counts.
	bootTime() int64
}

// counters are totals for a thread, with times in nanoseconds.
type counters struct {
	running, queued, system  int64
	minorFaults, majorFaults int64
	switches                 int64
}

func (c *counters) add(more counters) {
	c.running += more.running
	c.queued += more.queued
	c.system += more.system
	c.minorFaults += more.minorFaults
	c.majorFaults += more.majorFaults
	c.switches += more.switches
}

func (c *counters) since(earlier counters) counters {
	return counters{
		running:     max(c.running-earlier.running, 0),
		queued:      max(c.queued-earlier.queued, 0),
		system:      max(c.system-earlier.system, 0),
		minorFaults: max(c.minorFaults-earlier.minorFaults, 0),
		majorFaults: max(c.majorFaults-earlier.majorFaults, 0),
		switches:    max(c.switches-earlier.switches, 0),
	}
}

// tick is the unit of times in /proc/PID/stat, on every machine that weft records on.
const tick = 10 * millisecond

// reading is what the kernel says of a thread at one time.
type reading struct {
	counters
	name, cpus string
	isRunnable bool
	hasExited  bool
	started    int64 // the end of the tick in which it did, since the machine's start

	parent  int // of its process
	threads int // in its process
	program program
}

func (r *reading) hasCounters() bool { return r.started != 0 }

// program is where a process's code and stack are, which changes when it calls exec. It is zero if that is not known.
type program struct{ code, codeEnd, stack uint64 }
