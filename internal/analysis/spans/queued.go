package spans

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
)

// AddQueued says that a track has waited for a CPU since its last event, outside any library call.
// Its spans keep their lengths, and the time is kept apart for those who judge them.
func AddQueued(k *Track, length time.Duration) {
	use := traits.Work
	if k.Last != nil {
		use = k.Last.Use()
	}
	k.Queued += length
	if use != traits.Work && use != traits.Overhead {
		return
	}
	k.QueuedBusy += length
	if use == traits.Work {
		k.QueuedWork += length
	}
	if k.Last != nil {
		k.Last.Data.selfDelay += length
	}
	AddDelay(k.Last, length)
}

// AddDelay says that waits for a CPU have lengthened a span, which may be nil, and those that it is inside.
// It stops at a team's member, as [AddCallTime] does.
func AddDelay(innermost *Span, length time.Duration) {
	for s := innermost; s != nil; s = s.Before {
		s.Data.Delay += length
		if s.Class.Role == traits.Member {
			return
		}
	}
}
