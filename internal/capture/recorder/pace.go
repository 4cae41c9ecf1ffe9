package recorder

// How often a recorder that has a sampler wakes, writes and seals. At the usual rate, each of those costs more than the samples.

import (
	"slices"
	"time"
)

const (
	// longestPause is the time between passes while there are only samples to take.
	longestPause = 200 * time.Millisecond

	// fewEvents, in a pass, leave the rings nearly empty.
	fewEvents = 1000

	// nearlyDue is how early the sampler advances in a pass, rather than have one of its own.
	nearlyDue = IdlePoll / 4

	// samplesAge is how long the samples of a steady program wait for an instalment.
	samplesAge = 500 * time.Millisecond

	// longestGeneration is how long one is kept open for the sake of samples. Its instalments go on meanwhile.
	longestGeneration = 10 * time.Second

	// fewDefinitions is the bytes of stacks that any generation may repeat.
	fewDefinitions = 2 << 10
)

// mayWaitForSamples is false where only whole generations are of use.
func (r *Recorder) mayWaitForSamples() bool {
	return r.outside != nil && r.limits.Last == 0 && r.writer.follower == nil
}

// pause returns the longest time until the next pass.
func (r *Recorder) pause(hasProbes bool) time.Duration {
	switch {
	case r.outside == nil:
		return IdlePoll
	case !r.mayWaitForSamples() || r.passEvents > fewEvents:
		return r.untilAdvance()
	case hasProbes: // each pass then ends with an instalment, so a kill loses no more than with frequent passes
		unsent := time.Duration(r.now() - r.promptSince) // after a pass that came early
		return r.outside.Pause(IdlePoll, promptAge+IdlePoll-unsent)
	default:
		return r.outside.Pause(IdlePoll, longestPause)
	}
}

// untilAdvance returns how long the sampler of a busy program can wait.
func (r *Recorder) untilAdvance() time.Duration {
	o := r.outside
	return o.Pause(IdlePoll, IdlePoll) - time.Duration(r.now()-o.advancedAt)
}

// isOnlyForRoom reports whether a pass that has drained the rings may stop there. A busy program calls
// for hundreds a second, and each would otherwise wake the sampler's worker for a sample or two.
func (r *Recorder) isOnlyForRoom() bool {
	if !r.mayWaitForSamples() || r.passEvents <= fewEvents || r.isThorough {
		return false
	}
	if r.untilAdvance() < nearlyDue || r.outside.IsFilling() {
		return false
	}
	if slices.ContainsFunc(r.processes, func(p *Process) bool { return p.exited }) {
		return false
	}
	return r.flushIn <= 0 && !r.isDue() && !r.isAwaited()
}

// isPressed reports whether the kernel's buffers are filling, and a pass would empty them.
func (r *Recorder) isPressed() bool { return len(r.queue) < cap(r.queue) && r.outside.IsFilling() }

// samplesCanWait reports whether an instalment may go without the latest.
func (r *Recorder) samplesCanWait() bool {
	o := r.outside
	return o != nil && o.IsSteady() && time.Duration(r.now()-o.gatheredAt) < samplesAge
}

// holdsForSamples reports whether a generation of that size should stay open though it is old enough. Its samples may
// have yet to be named, as while much debug information is read. Or its stacks, which the next would repeat, are most of it.
func (r *Recorder) holdsForSamples(size int) bool {
	if !r.mayWaitForSamples() {
		return false
	}
	return r.readyChunks() < r.waitingChunks() || r.writer.samples.Defined() > max(size/2, fewDefinitions)
}
