package recorder

// A flight recorder keeps what came before the last event, as of a program that hangs. Samples would then make
// it grow without end, or push the events out. So once no event has come for long, there is a lull:
//
//  1. The sampler holds its records back, and keeps only the latest.
//  2. They are written if an event comes, if the recording ends, or if a process that is in the file ends.
//  3. No other process gets into the file, or a script's children would keep it growing.

import (
	"time"

	"github.com/weft/weft/internal/capture/sampler"
)

const (
	// mostHeld bounds the records that are held back, at a few megabytes.
	mostHeld = 16_000

	// lullParts is the part of a limit on size that records may take before a lull, and again after it.
	lullParts = 16
	// heldSize is a guess at the bytes in the file of a record that was held.
	heldSize = 48
)

type lull struct {
	isOn      bool
	events    uint64 // so far
	since     int64  // the pass that took the last
	size      int64  // of the sampler's records since then
	droppedAt int64  // the time of the last sample that was dropped, or 0
}

// watchLull follows the draining of the rings.
func (r *Recorder) watchLull(isLast bool) {
	l := &r.outside.lull
	events := r.totals.Events + r.totals.Lost
	if r.limits.Last == 0 || events == 0 {
		return
	}
	if events > l.events {
		l.events = events
		l.since = r.now()
		l.size = 0
	}
	isLong := time.Duration(r.now()-l.since) > r.limits.Last
	isLarge := r.limits.Size > 0 && l.size > r.limits.Size/lullParts
	l.isOn = (isLong || isLarge) && !isLast
}

// holdBack reports whether the sampler keeps its records for now.
func (r *Recorder) holdBack() bool {
	o := r.outside
	if !o.lull.isOn {
		return false
	}
	most := int64(mostHeld)
	if r.limits.Size > 0 {
		most = min(most, r.limits.Size/lullParts/heldSize)
	}
	o.lull.droppedAt = max(o.lull.droppedAt, o.Trim(r.heldSince(), int(most)))
	o.Repeat()
	return !r.hasNews()
}

// heldSince returns the earliest time that a record which has yet to be gathered may have.
func (r *Recorder) heldSince() int64 {
	switch o := r.outside; {
	case o == nil:
		return r.now()
	case len(o.chunks) > 0:
		return r.current.first
	case o.lull.isOn:
		return max(r.current.first, r.now()-int64(r.limits.Last))
	default:
		return max(r.current.first, o.gatheredAt)
	}
}

// drop is for a process that is not in the file.
func (l *lull) drop(p *sampler.Process) {
	if p.HasSamples() {
		l.droppedAt = max(l.droppedAt, p.Last())
	}
	p.Discard()
}

// note is empty unless samples are missing from the time that is kept.
func (l *lull) note(kept time.Duration) string {
	if l.droppedAt == 0 || time.Duration(l.since-l.droppedAt) >= kept {
		return ""
	}
	return "some samples are left out where no event had come for long, since --last keeps the time up to the last event"
}
