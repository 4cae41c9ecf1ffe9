package doctor

import (
	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/sampler/refusal"
	"github.com/weft/weft/internal/source/adapter"
)

// examineSampling reports whether the kernel allows it. A refusal is no failure, since events do not need it.
func examineSampling(e *adapter.Exam) bool {
	const subject = "sampling"
	room, err := sampler.Try(capture.DefaultSampleHz)
	if err != nil {
		e.Find(adapter.Limited, subject, "no call stacks, though all else is recorded: %s", refusal.Explain(err))
		return false
	}
	switch {
	case room.Stack < room.WantedStack:
		e.Find(adapter.Limited, subject, "allowed, but locked memory is short (%s of %s), so stacks larger than %s lose their outer calls; %s",
			size(room.Locked), size(room.Wanted), size(room.Stack), refusal.MoreMemory)
	case room.IsBlind:
		e.Find(adapter.Limited, subject, "allowed, but locked memory is short (%s of %s), so a thread that leaves the CPUs it started with is not seen; %s",
			size(room.Locked), size(room.Wanted), refusal.MoreMemory)
	default:
		e.Find(adapter.Fine, subject, "allowed, with %s of locked memory", size(room.Locked))
	}
	return true
}

func size(bytes int) string { return humanize.IBytes(uint64(bytes)) }

// offerSamples is for a program that may raise no events.
func (l *lab) offerSamples(e *adapter.Exam) {
	if l.samples {
		e.Find(adapter.Fine, "sampling", "`weft run` shows where its time goes, with or without events")
	}
}
