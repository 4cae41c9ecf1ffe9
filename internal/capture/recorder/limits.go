package recorder

import (
	"time"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/format/tracefile"
)

// Limits bound a trace. A field that is zero sets no limit.
type Limits struct {
	// Size is the most bytes that the file ever has. It is at least MinSize.
	Size int64
	// Last is how much of the end of the run to keep. Without it, a file that is full stops growing.
	Last time.Duration
	// Full is called, on another goroutine, when it does.
	Full func()
}

// MinSize has room for a header, some records, and the end of a file.
const MinSize = 4 << 10

// A file is kept, and dropped, in whole generations. So each is at most about this part of a limit.
const sizeParts, timeParts = 16, 8

// Limit must be called before the first pass.
func (r *Recorder) Limit(limits Limits) {
	r.limits = limits
	if limits.Size > 0 {
		r.sealBytes = int(min(generationBytes, max(limits.Size/sizeParts, 512)))
		r.writer.store = &head{out: r.writer.out, limits: limits, size: tracefile.HeaderSize}
	}
	if limits.Last > 0 {
		r.sealAge = min(generationAge, limits.Last/timeParts)
		r.writer.store = newTail(r.writer.out, limits)
	}
}

// drainInSteps takes the records of a pass in parts, since one ring may hold more than a
// small file can. It returns false if it has to wait for the writer.
func (r *Recorder) drainInSteps(cut clock.Sample, wait bool) bool {
	for r.limits.Size > 0 {
		ticks := r.nextStep()
		if ticks >= cut.Ticks {
			break
		}
		scale := clock.Between(r.cut, cut)
		r.scale, r.cut = scale, clock.Sample{Ticks: ticks, Nanos: scale.Nanos(ticks)}
		for _, p := range r.processes {
			exited := p.exited // which would have all of its records taken at once
			p.exited = false
			p.drain()
			p.exited = exited
		}
		r.observe(false)
		r.finishEnded(func(p *Process) bool { return !p.hasProbe() })
		if r.isDue() {
			r.seal(tracefile.Seal)
		}
		r.keepAlive()
		if !wait && r.isBehind() {
			return false
		}
	}
	return true
}

// nextStep returns a cut before which the rings hold only a small part of the limit.
func (r *Recorder) nextStep() uint64 {
	lanes := 1
	for _, p := range r.processes {
		lanes += len(p.lanes)
	}
	// A word of a ring is stored in about a byte.
	words, step := int(min(max(r.limits.Size/sizeParts/int64(lanes), 64), 1<<30)), ^uint64(0)
	for _, p := range r.processes {
		for _, l := range p.lanes {
			if latest, more := l.ring.StampAhead(words); more && latest < step {
				step = max(latest, r.cut.Ticks) + 1
			}
		}
	}
	return step
}
