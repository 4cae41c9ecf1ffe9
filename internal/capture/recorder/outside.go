package recorder

// A sampler sees a process from outside, and a probe from inside. Invariants:
//
//  1. What both see is one process in the file. A sampled process that no probe has announced gets a
//     [Process] with no rings, once it has records to write. A probe's first record then takes that over.
//  2. A process's samples lie in the generation of their time, but may come some instalments late.
//  3. Neither samples nor scheduling count as events.

import (
	"slices"

	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/format/record"
)

// outside is the state of a recorder that has a sampler.
type outside struct {
	*sampler.Sampler
	owners     map[*sampler.Process]*Process
	closing    map[*sampler.Process]bool // their probes have ended, so they are about to
	chunks     []*sampler.Chunk          // that the writer has yet to get
	gatheredAt int64

	// The sampler's last advance was between these cuts. Passes that only drain may have come in between.
	advancedFrom, advancedAt int64

	brief brief
	lull  lull
}

// trackStart is a track that a probe has begun. tid is 0 if it is no thread's.
type trackStart struct {
	tid   int
	track uint32
	time  int64
}

// Sample also records what s sees, and takes it over. It must be called before the first pass, and after Limit.
func (r *Recorder) Sample(s *sampler.Sampler, pid int) {
	s.Begin(r.origin, pid)
	r.outside = &outside{Sampler: s, owners: make(map[*sampler.Process]*Process), closing: make(map[*sampler.Process]bool)}
	if r.limits.Size > 0 {
		r.writer.samples.Room = int(min(r.limits.Size/roomParts, 1<<30))
	}
	if r.limits.Size > 0 && r.limits.Last == 0 {
		r.writer.share.limit = shareOf(r.limits.Size)
	}
}

// roomParts keeps the definitions of stacks from making a generation too large for a limit on size.
const roomParts = 4

// hasProbe is false for a process that is only seen from outside.
func (p *Process) hasProbe() bool { return p.control != nil }

// observe follows the draining of the rings. It makes the sampler's records up to the same cut.
func (r *Recorder) observe(isLast bool) {
	o := r.outside
	if o == nil {
		return
	}
	r.watchLull(isLast)
	o.advancedFrom, o.advancedAt = o.advancedAt, r.now()
	if isLast {
		o.Finish(r.now())
	} else {
		r.advance()
	}
	for _, p := range r.processes {
		r.match(p)
	}
	for _, seen := range o.Processes() {
		if seen.HasEnded || isLast {
			r.retire(seen)
		}
	}
	if isLast {
		r.noteOmissions()
	}
}

func (r *Recorder) advance() {
	o := r.outside
	size := o.Advance(r.now())
	if !o.lull.isOn {
		r.current.size += size
		o.lull.size += int64(size)
	}
}

// noteOmissions tells of what the sampler saw and the trace leaves out.
func (r *Recorder) noteOmissions() {
	for _, text := range []string{r.outside.brief.note(), r.outside.lull.note(r.limits.Last)} {
		if text != "" {
			r.Note(text)
		}
	}
}

func (p *Process) noteStart(start trackStart) {
	if p.recorder.outside == nil {
		return
	}
	if !p.hasStarted {
		p.hasStarted = true
		p.firstTime = start.time
	}
	p.hasThreads = p.hasThreads || start.tid != 0
	p.starts = append(p.starts, start)
}

// match finds the sampled process that a probe is in, and tells it of new tracks.
func (r *Recorder) match(p *Process) {
	isAlone := p.seen == nil || p.seen.HasEnded
	if isAlone && p.hasStarted {
		if seen := r.outside.Find(int(p.identity.id), p.firstTime); seen != nil && seen != p.seen {
			r.adopt(p, seen)
		}
	}
	for _, start := range p.starts {
		if p.seen != nil && start.tid != 0 {
			p.seen.Link(start.tid, start.track, start.time)
		}
	}
	p.starts = p.starts[:0]
}

func (r *Recorder) adopt(p *Process, seen *sampler.Process) {
	switch owner := r.outside.owners[seen]; {
	case owner == nil:
	case !owner.hasProbe() && !p.isWritten && *owner.identity.place == *p.identity.place:
		p.takeOver(owner)
	case !owner.hasProbe():
		owner.seen = nil
		owner.Vanished()
	case owner.exited && !p.exited, !owner.hasThreads && p.hasThreads: // as a native probe has, and Go's has not
		owner.seen = nil
		seen.Unlink()
	default:
		return
	}
	p.seen = seen
	r.outside.owners[seen] = p
	delete(r.outside.closing, seen)
}

// takeOver gives p, which is not in the file yet, the number of a process that is.
func (p *Process) takeOver(old *Process) {
	blocks := p.recorder.current.blocks
	for i := range blocks {
		if blocks[i].Process == p.number {
			blocks[i].Process = old.number
		}
	}
	p.number = old.number
	p.samples = old.samples
	old.isTakenOver = true
}

// retire takes the last records of a process that has ended, or whose recording has.
func (r *Recorder) retire(seen *sampler.Process) {
	o := r.outside
	if o.owners[seen] == nil && o.brief.leavesOut(seen) {
		seen.Discard()
	}
	r.collect(seen)
	if owner := o.owners[seen]; owner != nil && !owner.hasProbe() {
		owner.Exited()
	}
	delete(o.owners, seen)
	delete(o.closing, seen)
}

// collect moves a process's records to the next chunk.
func (r *Recorder) collect(seen *sampler.Process) {
	o := r.outside
	if r.writer.share.isSpent.Load() {
		seen.Discard()
	}
	owner := o.owners[seen]
	if owner == nil && (!seen.HasRecords() || o.closing[seen] && !seen.HasSamples()) {
		seen.Discard()
		return
	}
	if owner == nil && o.lull.isOn {
		o.lull.drop(seen)
		return
	}
	if owner == nil {
		owner = r.addProcess(seen.PID, seen.Name, seen.Place)
		owner.seen = seen
		o.owners[seen] = owner
	}
	if owner.samples == nil {
		owner.samples = sampler.NewTrack(owner.number)
	}
	if seen.HasRecords() {
		owner.active = true
		owner.isWritten = true // at least, its number cannot change
	}
	owner.sampledUntil = seen.Last()
	o.Collect(seen, owner.samples)
}

// leave is for a process that ends in the file. If it lives on, its later samples get a new one.
func (p *Process) leave() {
	o := p.recorder.outside
	if p.seen == nil || o.owners[p.seen] != p {
		return
	}
	p.recorder.collect(p.seen)
	p.seen.Unlink()
	delete(o.owners, p.seen)
	o.closing[p.seen] = !p.outlives
}

// finishSampled ends a process that has no probe. One that still runs lacks no event, so the trace is not unfinished.
func (p *Process) finishSampled() {
	if p.seen != nil && !p.seen.HasEnded {
		p.own.mark(record.ProcessEnd, p.recorder.now(), 0, 1)
	} else {
		p.own.mark(record.ProcessEnd, max(p.sampledUntil, p.recorder.outside.advancedFrom))
	}
	p.flush()
}

// gatherSamples has the samples so far unwound.
func (r *Recorder) gatherSamples() {
	o := r.outside
	if !r.holdBack() {
		o.gatheredAt = r.now()
		for _, seen := range o.Processes() {
			if !seen.HasEnded {
				r.collect(seen)
			}
		}
	}
	if chunk := o.Cut(); chunk != nil {
		o.chunks = append(o.chunks, chunk)
	}
}

// readyChunks returns how many of the first chunks have all their stacks.
func (r *Recorder) readyChunks() int {
	if r.outside == nil {
		return 0
	}
	chunks := r.outside.chunks
	if i := slices.IndexFunc(chunks, func(c *sampler.Chunk) bool { return !c.IsReady() }); i >= 0 {
		return i
	}
	return len(chunks)
}

func (r *Recorder) waitingChunks() int {
	if r.outside == nil {
		return 0
	}
	return len(r.outside.chunks)
}

func (r *Recorder) takeChunks(n int) (taken []*sampler.Chunk) {
	if n > 0 {
		taken = slices.Clone(r.outside.chunks[:n])
		r.outside.chunks = slices.Delete(r.outside.chunks, 0, n)
	}
	return taken
}
