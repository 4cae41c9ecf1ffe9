package perf

import (
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// mostCPUs is the most that Linux can be built for.
const mostCPUs = 8192

// findCPUs returns those that a thread may run on, and the others that are online.
func findCPUs(tid int) (own, spare []int) {
	list, _ := os.ReadFile("/sys/devices/system/cpu/online") // a sandbox may lack it
	online := parseCPUs(string(list))
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(tid) + "/status")
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	line, _, _ := strings.Cut(rest, "\n")
	return splitCPUs(online, parseCPUs(line))
}

func splitCPUs(online, allowed []int) (own, spare []int) {
	switch {
	case len(online) == 0 && len(allowed) == 0:
		return parseCPUs("0-" + strconv.Itoa(runtime.NumCPU()-1)), nil
	case len(online) == 0:
		return allowed, nil
	case len(allowed) == 0:
		return online, nil
	}
	var isAllowed [mostCPUs]bool
	for _, cpu := range allowed {
		isAllowed[cpu] = true
	}
	for _, cpu := range online {
		if isAllowed[cpu] {
			own = append(own, cpu)
		} else {
			spare = append(spare, cpu)
		}
	}
	if len(own) == 0 { // a container has made up the list of those online
		return allowed, nil
	}
	return own, spare
}

// parseCPUs reads a list such as "0-3,8".
func parseCPUs(list string) (cpus []int) {
	for part := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil {
			return nil
		}
		for cpu := first; cpu <= min(last, mostCPUs-1); cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// spareDescriptors leaves most to the probes, whose events matter more.
func spareDescriptors() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it fails only for bad arguments
	return int(min(limit.Cur, math.MaxInt32)) / 4
}

// lockable returns how much memory a recorder may lock and still leave the others theirs. The kernel first
// takes from an allowance that all of a user's processes share, and then from each one's own limit.
func lockable(cpus, sharers int) int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // likewise
	const usualKiB = 516
	text, _ := os.ReadFile("/proc/sys/kernel/perf_event_mlock_kb")
	kiB, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		kiB = usualKiB
	}
	if sharers == 0 {
		sharers = cpus
	}
	return int(min(limit.Cur, mostMemory)) + min(kiB, mostMemory>>10)<<10*cpus/sharers
}
