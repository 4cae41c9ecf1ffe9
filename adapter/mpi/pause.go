package mpi

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// pause is the one that a process is in, unless at is nil. It lies on the track that began it, and any thread may end it.
type pause struct {
	at    *place
	track *adapter.Track
	id    uint64
}

func (t *thread) control(r *record.Record) {
	isPaused := r.Arg(argIsPaused) != 0
	if t.pause.at == nil {
		certainty := adapter.Signalled
		if !isPaused { // it began before the trace, or before a gap
			certainty = adapter.Truncated
		}
		t.pause = pause{t.place(r.Site(), uint32(r.Arg(argFunction))), t.track, t.NewID()}
		t.track.Notify(t.point(t.pause.at, pausedSpan), t.pause.id, 0, certainty)
	}
	if !isPaused {
		t.resume(adapter.Signalled)
	}
}

func (p *process) resume(certainty adapter.Certainty) {
	p.pause.track.Notify(p.point(p.pause.at, pausedSpan).End(), p.pause.id, 0, certainty)
	p.pause = pause{}
}
