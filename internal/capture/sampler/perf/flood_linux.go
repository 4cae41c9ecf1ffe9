package perf

// The kernel limits neither context switches nor samples of page faults, so their events are
// switched off while they would cost too much. A process that calls exec switches its own on
// again, so they are switched off anew whenever they are heard from.

import (
	"time"

	"github.com/weft/weft/internal/capture/clock"
)

// These are for each CPU, in a second. Time slices alone make up to 1,400 switches.
const (
	mostSwitches     = 2000
	mostFaultSamples = 100
)

// allowance is a rate, of which a second's worth may come at once. It is kept as the time by which all is paid for.
type allowance struct{ paidAt int64 }

// spend reports whether n more stay within the rate.
func (a *allowance) spend(now int64, n, rate int) bool {
	a.paidAt = max(a.paidAt, now) + int64(n)*int64(time.Second)/int64(rate)
	return a.paidAt-now <= int64(time.Second)
}

// After a flood, switches are tried again after a pause that doubles while it lasts.
const shortestPause, longestPause = 250 * time.Millisecond, 4 * time.Second

// manyCPUs is from where the events are closed in a lasting flood. At each switch, the kernel
// goes through all of a thread's events, for every CPU, as long as any asks for switches.
const manyCPUs = 32

// switches are on for all CPUs or for none, since a thread may leave one and come back on another.
type switches struct {
	buffers []*buffer
	fds     []int

	isOff   bool
	pause   time.Duration
	retryAt int64 // while they are off
	onSince int64
	saidOff bool // what the reader was last told
}

func (s *switches) add(b *buffer, fd int) {
	s.buffers = append(s.buffers, b)
	s.fds = append(s.fds, fd)
}

// snapshot leaves the buffers empty if switches are off, or go off now.
func (s *switches) snapshot(now int64) {
	isHeard, isFlood := false, false
	for _, b := range s.buffers {
		if bytes := b.snapshot(); bytes > 0 {
			isHeard = true
			isFlood = isFlood || b.isFull() || !b.switches.spend(now, bytes/(2*switchSize), mostSwitches)
		}
	}
	if isFlood && !s.isOff {
		s.turnOff(now)
	}
	if s.isOff && isHeard {
		setEnabled(false, s.fds...)
		s.discard()
	}
}

func (s *switches) turnOff(now int64) {
	s.isOff = true
	if isSameFlood := time.Duration(now-s.onSince) < longestPause; !isSameFlood {
		s.pause = 0
	}
	s.pause = min(max(2*s.pause, shortestPause), longestPause)
	s.retryAt = now + int64(s.pause)
	if s.pause == longestPause && len(s.buffers) >= manyCPUs {
		s.close()
	}
}

func (s *switches) discard() {
	for _, b := range s.buffers {
		b.snapshot()
		b.discard()
		b.switches = allowance{}
	}
}

func (s *switches) retry(now int64) {
	if s.isOff && len(s.fds) > 0 && now >= s.retryAt {
		s.discard()
		setEnabled(true, s.fds...)
		s.isOff = false
		s.onSince = clock.Monotonic()
	}
}

func (s *switches) close() {
	closeAll(s.fds...)
	for _, b := range s.buffers {
		b.unmap()
	}
	s.buffers = nil
	s.fds = nil
	s.isOff = true
}

// faults are limited on each CPU apart.
type faults struct {
	byBuffer map[*buffer]*faultEvent
	off      []*faultEvent
}

type faultEvent struct {
	fd    int
	isOff bool
	allowance
}

func (f *faults) add(b *buffer, fd int) {
	if f.byBuffer == nil {
		f.byBuffer = make(map[*buffer]*faultEvent)
	}
	f.byBuffer[b] = &faultEvent{fd: fd}
}

// count takes a sample in b.
func (f *faults) count(b *buffer, now int64) {
	event := f.byBuffer[b]
	if event == nil || event.spend(now, 1, mostFaultSamples) {
		return
	}
	setEnabled(false, event.fd)
	if !event.isOff {
		event.isOff = true
		f.off = append(f.off, event)
	}
}

func (f *faults) retry(now int64) {
	stillOff := f.off[:0]
	for _, event := range f.off {
		if time.Duration(event.paidAt-now) > time.Second-shortestPause {
			stillOff = append(stillOff, event)
			continue
		}
		event.isOff = false
		setEnabled(true, event.fd)
	}
	f.off = stillOff
}

func (f *faults) close() {
	for _, event := range f.byBuffer {
		closeAll(event.fd)
	}
	*f = faults{}
}
