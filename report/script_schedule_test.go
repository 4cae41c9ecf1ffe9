package report_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/report"
)

const (
	hostCPUs = 4
	// poll is the length of an interval of totals.
	poll = 100 * ms
)

// schedule is a script that is told when threads were off their CPUs, and writes what the system would say of that.
type schedule struct {
	*script
	// switches is false for a kernel that gives only totals.
	switches bool
	host     int // its CPUs, if not hostCPUs
	absences []absence
}

type absence struct {
	thread   uint64
	from, to time.Duration
	// A switch says that it was preempted, and the totals that it was queued.
	preempted, queued bool
}

// forKernels runs a test with context switches, and with only the totals of /proc.
func forKernels(t *testing.T, test func(t *testing.T, newSchedule func() *schedule)) {
	for name, switches := range map[string]bool{"switches": true, "totals": false} {
		t.Run(name, func(t *testing.T) {
			test(t, func() *schedule { return &schedule{script: threads(), switches: switches} })
		})
	}
}

func (s *schedule) queued(thread uint64, from, to time.Duration) {
	s.absences = append(s.absences, absence{thread, from, to, true, true})
}

func (s *schedule) blocked(thread uint64, from, to time.Duration) {
	s.absences = append(s.absences, absence{thread, from, to, false, false})
}

// woken is the second thread's wait for a CPU after a wake-up, which switches take for sleep.
func (s *schedule) woken(from, to time.Duration) {
	s.absences = append(s.absences, absence{2, from, to, false, true})
}

// steps is a program of so many steps, each of which returns when it ends.
func (s *schedule) steps(count int, step func(i int, at time.Duration) time.Duration) (end time.Duration) {
	s.openMP(func() time.Duration {
		for i := range count {
			end = step(i, end)
		}
		return end
	})
	return end
}

// sleepyShare is [script.share], by threads that sleep at the barrier.
func (s *schedule) sleepyShare(name string, at, first, second time.Duration) time.Duration {
	end := s.share(name, at, first, second)
	s.blocked(1, at+first, end)
	s.blocked(2, at+second, end)
	return end
}

// on ends the script. Its threads lived from 0 to end, on the same CPUs, and ran unless they were absent.
func (s *schedule) on(cpus string, end time.Duration, threads ...uint64) *report.Result {
	// A thread is back on its CPU before it says anything.
	own := s.events
	s.events = nil
	for _, a := range s.absences {
		if s.switches && a.to > a.from {
			s.off(a.thread, a.from, a.to, a.preempted)
		}
	}
	for _, thread := range threads {
		s.describe(thread, cpus, cmp.Or(s.host, hostCPUs))
		for from := time.Duration(0); from < end; from += poll {
			to := min(from+poll, end)
			s.uses(thread, to, s.usage(thread, from, to))
		}
	}
	s.events = append(s.events, own...)
	return s.result()
}

func (s *schedule) usage(thread uint64, from, to time.Duration) samples.Usage {
	u := samples.Usage{Interval: to - from, Running: to - from, HasSamples: s.switches, HasSwitches: s.switches}
	for _, a := range s.absences {
		if length := min(a.to, to) - max(a.from, from); a.thread == thread && length > 0 {
			u.Running -= length
			if a.queued {
				u.Queued += length
			}
		}
	}
	return u
}
