package perf

import (
	"math/bits"
	"time"
)

// cpuPlan is what one CPU gets. Sizes are bytes; those of buffers are powers of two, or 0 for none.
type cpuPlan struct {
	samples  int
	stack    int // the copy that each sample has
	switches int
	faults   bool
}

// plan tells the CPUs that the program starts with from the spare ones, which it uses only if
// it widens its own affinity. With a recorder for each rank, nearly all are spare.
type plan struct{ own, spare cpuPlan }

// host is what limits a plan.
type host struct {
	own, spare  int // CPUs
	page        int
	descriptors int // that events may keep
}

const (
	// leastSlack is for how long a buffer should hold a busy CPU's samples: three passes of the recorder.
	leastSlack = 150 * time.Millisecond

	// Twice that lets the recorder sleep longer, and is taken where all the buffers then stay within ampleMemory.
	ampleMemory = 4 << 20

	// A record holds under 64 KiB, and a few of OpenBLAS's frames take most of that. The kernel
	// copies no more than the stack has.
	largestStack, usualStack, smallestStack = 62 << 10, 16 << 10, 2 << 10

	// besideStack is the most that a sample has besides its copy, with a chain of 127 calls.
	besideStack = 1536

	largestBuffer, smallestBuffer = 4 << 20, 8 << 10
	spareBuffer                   = 128 << 10
	sidebandBuffer                = 64 << 10 // for a clock that takes no samples
	largestSwitchBuffer           = 64 << 10

	// The buffers are the recorder's memory, even where it may lock any amount.
	mostMemory, mostSpareMemory = 32 << 20, 6 << 20

	// highRate is that above which the larger copies would cost the program over 0.1%.
	highRate = 250
)

// newPlan returns the best plan that locks no more than budget, or else the smallest and false.
func newPlan(c Config, h host, budget int) (p plan, fits bool) {
	own := wantedBuffer(c.Hz)
	if 2*own*h.own <= ampleMemory {
		own *= 2
	}
	spare := min(own, spareBuffer)
	for {
		p = plan{own: h.planCPU(c, own), spare: h.planCPU(c, spare)}
		p.spare.faults = false
		p.limitDescriptors(h)
		ownBytes, spareBytes := h.own*p.own.locked(h.page), h.spare*p.spare.locked(h.page)
		isOver := ownBytes+spareBytes > min(budget, mostMemory)
		switch {
		case spare > smallestBuffer && (spareBytes > mostSpareMemory || isOver && spareBytes > ownBytes):
			spare /= 2
		case !isOver:
			return p, true
		case spareBytes > 0 && (spareBytes > budget/2 || own == smallestBuffer):
			spare = 0
		case own > smallestBuffer:
			own /= 2
			spare = min(spare, own)
		default:
			return p, false
		}
	}
}

func wantedBuffer(hz int) int {
	if hz == 0 {
		return sidebandBuffer
	}
	const fewestSamples = 8
	bytes := max(hz*int(leastSlack/time.Millisecond)/1000, fewestSamples) * wantedStack(hz)
	return min(1<<bits.Len(uint(bytes-1)), largestBuffer)
}

// StackSize returns how much of a stack is copied at a rate, where memory allows.
func StackSize(hz int) int { return wantedStack(hz) }

func wantedStack(hz int) int {
	if hz > highRate {
		return usualStack
	}
	return largestStack
}

func (h host) planCPU(c Config, buffer int) cpuPlan {
	if buffer == 0 {
		return cpuPlan{}
	}
	p := cpuPlan{samples: max(buffer, h.page), faults: c.Hz > 0}
	if c.Hz > 0 {
		// Whole stacks matter more than slack, down to a buffer of three samples.
		p.stack = min(max(buffer/8, min(buffer/4, usualStack), smallestStack), wantedStack(c.Hz))
	}
	if c.Switches {
		p.switches = max(min(buffer/8, largestSwitchBuffer), h.page)
	}
	return p
}

// limitDescriptors gives up the events that matter least. Clocks can do without theirs.
func (p *plan) limitDescriptors(h host) {
	isOver := func() bool { return h.own*p.own.descriptors()+h.spare*p.spare.descriptors() > h.descriptors }
	if isOver() {
		p.own.faults = false
	}
	if isOver() {
		p.own.switches = 0
		p.spare.switches = 0
	}
}

func (p cpuPlan) descriptors() (n int) {
	for _, has := range []bool{p.samples > 0, p.switches > 0, p.faults} {
		if has {
			n++
		}
	}
	return n
}

// locked counts the page that precedes each buffer.
func (p cpuPlan) locked(page int) (bytes int) {
	for _, size := range []int{p.samples, p.switches} {
		if size > 0 {
			bytes += page + size
		}
	}
	return bytes
}

func (p plan) locked(h host) int { return h.own*p.own.locked(h.page) + h.spare*p.spare.locked(h.page) }

// slack returns for how long the buffer holds a busy CPU's samples.
func (p cpuPlan) slack(hz int) time.Duration {
	if hz == 0 {
		return leastSlack
	}
	return time.Duration(p.samples/(p.stack+besideStack)) * time.Second / time.Duration(hz)
}

// wakeAfter returns the bytes after which the kernel wakes the recorder. It does not ask whether they have
// been read, so in a roomy buffer this comes late, and seldom for nothing.
func (p cpuPlan) wakeAfter() int {
	const roomy = 1 << 20
	if p.samples >= roomy {
		return p.samples / 4 * 3
	}
	return p.samples / 2
}
