package perf

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/unwind"
)

// bitBuildID has mappings name their files by build ID.
const bitBuildID = 1 << 34

// largestSideband is a record of a mapping with a long path.
const largestSideband = 512

// Open attaches events to a thread, which is not sampled itself. They follow every process that it
// starts from now on, from its exec. The thread may belong to another process of this user.
func Open(c Config, tid int) (*Events, error) {
	own, spare := findCPUs(tid)
	h := host{own: len(own), spare: len(spare), page: os.Getpagesize(), descriptors: spareDescriptors()}
	o := opener{config: c, tid: tid, descriptors: h.descriptors}
	for budget := lockable(h.own+h.spare, c.Sharers); ; {
		p, fits := newPlan(c, h, budget)
		events, err := o.open(p, own, spare)
		if err == nil {
			events.room = p.room(c, h)
			events.room.IsBlind = events.isBlind
			return events, nil
		}
		if !fits || !lacksMemory(err) {
			return nil, err
		}
		budget = p.locked(h) / 2
	}
}

// Warm has the kernel make ready for [Open], in any process. If no thread on the machine has had an event for a second,
// the next to be opened waits 10 to 20 ms while the kernel patches its scheduler. Here that can overlap with other work.
func Warm() {
	const thisThread, anyCPU, noGroup = 0, -1, -1
	if fd, err := unix.PerfEventOpen(baseAttr(unix.PERF_COUNT_SW_DUMMY, 0), thisThread, anyCPU, noGroup, unix.PERF_FLAG_FD_CLOEXEC); err == nil {
		_ = unix.Close(fd) // it never counted
	}
}

func lacksMemory(err error) bool {
	call, _ := errors.AsType[*os.SyscallError](err)
	return call != nil && call.Syscall == "mmap" && (errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOMEM))
}

type opener struct {
	config      Config
	tid         int
	descriptors int
	age         int // how many of the newer features the kernel has refused
	events      *Events
}

func (o *opener) open(p plan, own, spare []int) (*Events, error) {
	e := &Events{starter: o.tid, slack: p.own.slack(o.config.Hz), isBlind: len(spare) > 0 && p.spare.samples == 0}
	if o.config.Hz > 0 {
		e.period = int64(time.Second) / int64(o.config.Hz)
	}
	o.events = e
	err := o.openCPUs(own, p.own)
	if err == nil && !e.isBlind {
		err = o.openCPUs(spare, p.spare)
	}
	if err == nil && len(e.samples) == 0 {
		err = os.NewSyscallError("perf_event_open", unix.ENODEV)
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	if len(e.switches.buffers) < len(e.samples) {
		e.switches.close()
	}
	return e, nil
}

func (o *opener) openCPUs(cpus []int, p cpuPlan) error {
	for _, cpu := range cpus {
		if err := o.openCPU(cpu, p); err != nil && !errors.Is(err, unix.ENODEV) { // it has gone offline
			return err
		}
	}
	return nil
}

func (o *opener) openCPU(cpu int, p cpuPlan) error {
	e := o.events
	fd, err := o.openClock(cpu, p)
	if err != nil {
		return err
	}
	largest := largestSideband
	if p.stack > 0 {
		largest = p.stack + besideStack
	}
	b, err := mapBuffer(fd, p.samples, largest)
	if err != nil {
		closeAll(fd)
		return err
	}
	e.samples = append(e.samples, b)
	b.clockID = idOf(fd)
	if p.faults {
		o.openFaults(cpu, p, fd, b)
	}
	if len(e.clocks) >= o.descriptors {
		closeAll(fd) // the mapping keeps the event
	} else {
		e.clocks = append(e.clocks, fd)
		b.losses.counter = fd
	}
	if p.switches == 0 {
		return nil
	}
	return o.openSwitches(cpu, p)
}

// baseAttr is for an event that does not wake its reader until a buffer of that size has been filled.
func baseAttr(counter uint64, wakeAfter int) *unix.PerfEventAttr {
	return &unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})), Config: counter,
		Sample_type: commonFields, Clockid: unix.CLOCK_MONOTONIC, Wakeup: uint32(wakeAfter),
		Bits: unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec | unix.PerfBitExcludeKernel |
			unix.PerfBitExcludeHv | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitWatermark,
	}
}

func sampleStacks(attr *unix.PerfEventAttr, period int64, stack int) {
	attr.Sample = uint64(period)
	attr.Sample_type |= stackFields
	attr.Sample_regs_user = unwind.RegisterMask()
	attr.Sample_stack_user = uint32(stack)
	attr.Bits |= unix.PerfBitExcludeCallchainKernel
}

func (o *opener) openEvent(attr *unix.PerfEventAttr, cpu int) (int, error) {
	fd, err := unix.PerfEventOpen(attr, o.tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	return fd, os.NewSyscallError("perf_event_open", err)
}

// The ages of kernels.
const (
	countsLosses = iota // Linux 6.0
	hasBuildIDs         // Linux 5.12
	hasNeither
)

func (o *opener) openClock(cpu int, p cpuPlan) (int, error) {
	for {
		attr := baseAttr(unix.PERF_COUNT_SW_DUMMY, p.wakeAfter())
		if o.config.Hz > 0 {
			attr.Config = unix.PERF_COUNT_SW_CPU_CLOCK
			attr.Bits |= unix.PerfBitMmap | unix.PerfBitMmap2
			sampleStacks(attr, o.events.period, p.stack)
		}
		attr.Bits |= unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask
		if o.age <= countsLosses {
			attr.Read_format = unix.PERF_FORMAT_LOST
		}
		if o.age <= hasBuildIDs {
			attr.Bits |= bitBuildID
		}
		fd, err := o.openEvent(attr, cpu)
		if o.age == hasNeither || !errors.Is(err, unix.EINVAL) {
			return fd, err
		}
		o.age++
	}
}

// openFaults may fail, and the totals of faults are then all that is known.
func (o *opener) openFaults(cpu int, p cpuPlan, clock int, into *buffer) {
	attr := baseAttr(unix.PERF_COUNT_SW_PAGE_FAULTS, p.samples)
	sampleStacks(attr, FaultPeriod, min(p.stack, usualStack))
	fd, err := o.openEvent(attr, cpu)
	if err != nil {
		return
	}
	into.faultID = idOf(fd)
	if into.faultID == 0 || unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, clock) != nil {
		closeAll(fd)
		return
	}
	o.events.faults.add(into, fd)
}

// openSwitches fails only for want of memory. A kernel that has no such records gives totals.
func (o *opener) openSwitches(cpu int, p cpuPlan) error {
	attr := baseAttr(unix.PERF_COUNT_SW_DUMMY, p.switches)
	attr.Bits |= unix.PerfBitContextSwitch
	fd, err := o.openEvent(attr, cpu)
	if err != nil {
		return nil //nolint:nilerr // as the comment says
	}
	b, err := mapBuffer(fd, p.switches, 2*switchSize)
	if err != nil {
		closeAll(fd)
		return err
	}
	b.isOfSwitches = true
	o.events.switches.add(b, fd)
	return nil
}

// idOf returns the ID that an event's records have, or 0.
func idOf(fd int) (id uint64) {
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id)))
	return id
}

// setEnabled also reaches the copies that threads have inherited.
func setEnabled(on bool, fds ...int) {
	request := uint(unix.PERF_EVENT_IOC_DISABLE)
	if on {
		request = unix.PERF_EVENT_IOC_ENABLE
	}
	for _, fd := range fds {
		_ = unix.IoctlSetInt(fd, request, 0) // it fails only for what is no event
	}
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd) // nothing was written through it
	}
}
