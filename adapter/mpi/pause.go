package mpi

import (
	"slices"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// pause is the one that a process is in, unless at is nil. It lies on the thread that began it, and any thread may end it.
type pause struct {
	at *place
	on *thread
	id uint64
}

func (t *thread) control(r *record.Record) {
	isPaused := r.Arg(argIsPaused) != 0
	if t.pause.at == nil {
		certainty := adapter.Signalled
		if !isPaused { // it began before the trace, or before a gap
			certainty = adapter.Truncated
		}
		t.beginPause(t.place(r.Site(), uint32(r.Arg(argFunction))), certainty)
	}
	if !isPaused {
		t.resume(adapter.Signalled)
	}
}

func (t *thread) beginPause(at *place, certainty adapter.Certainty) {
	t.pause = pause{at, t, t.NewID()}
	t.latest = t.Now
	t.track.Notify(t.point(at, pausedSpan), t.pause.id, 0, certainty)
}

func (p *process) resume(certainty adapter.Certainty) {
	on := p.pause.on
	on.latest = p.Now
	on.track.Notify(p.point(p.pause.at, pausedSpan).End(), p.pause.id, 0, certainty)
	p.pause = pause{}
}

// handOnPause moves the pause of a thread that has ended to the oldest that is left.
// It passes over those in a run of polls, whose end will be dated before now.
func (p *process) handOnPause() {
	at := p.pause.at
	heir := slices.IndexFunc(p.threads, func(t *thread) bool { return !t.polls.isRunning() })
	if heir < 0 {
		p.resume(adapter.Truncated)
		return
	}
	p.resume(adapter.Inferred)
	p.threads[heir].beginPause(at, adapter.Inferred)
}
