package stuck

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// Summary is where some ranks were when their traces ended. The zero value has none.
type Summary struct {
	ranks []*rank
	// groups has the communicators of the collectives that ranks were in.
	groups map[uint64]messages.Communicator
	isCut  bool
}

// rank is never changed once it is in a summary.
type rank struct {
	number int32
	host   string
	calls  []call // that never returned
	// seenUntil is the time of its last notification.
	seenUntil time.Duration
	progress
	// lastCall stands in for that of progress, so that no row of the process is kept.
	lastCall model.Construct
	entered  map[uint64]collective // the last, by communicator
	// posted has the receives that it had not completed.
	posted map[messages.Envelope]bool
}

type call struct {
	model.Construct
	begin, end time.Duration
	needs      []need
	leaves     bool
	// mayWork says that it stands for polls that left the rank most of its time.
	mayWork bool
	// sources are its neighbours, by communicator, for the collectives that have those.
	sources map[uint64]messages.Ranks
}

// Summary returns where the process is now. w may be nil.
func (w *Watch) Summary() *Summary {
	if w == nil || w.size == 0 && !w.table.Process.Ranked {
		return new(Summary)
	}
	r := &rank{number: w.rank, host: w.table.Process.Host, seenUntil: w.table.Clock.Ended(w.table.Now), entered: make(map[uint64]collective)}
	if w.size == 0 {
		r.number = int32(w.table.Process.Rank)
	}
	r.progress = progress{
		hasForgotten: w.hasForgotten, lastReturn: w.lastReturn, isLeaving: w.isLeaving, hasLeft: w.hasLeft, hasAborted: w.hasAborted,
	}
	if w.lastCall != nil {
		r.lastCall = w.lastCall.Construct()
	}
	for id, c := range w.comms {
		r.entered[id] = c.entered
	}
	s := &Summary{ranks: []*rank{r}, groups: make(map[uint64]messages.Communicator), isCut: w.isCut}
	if !w.hasLeft {
		w.addUnfinished(r, s)
	}
	return s
}

func (w *Watch) addUnfinished(r *rank, s *Summary) {
	r.sent = maps.Clone(w.sent)
	r.received = maps.Clone(w.received)
	r.posted = make(map[messages.Envelope]bool)
	needs := slices.Collect(maps.Values(w.pending))
	for _, t := range w.threads.All {
		if t.neverReturned {
			r.calls = append(r.calls, w.callOf(t, s))
			needs = append(needs, t.needs...)
		}
	}
	for _, n := range needs {
		if n.role == traits.ReceivePosted {
			r.posted[n.Envelope] = true
		}
	}
}

func (w *Watch) callOf(t *thread, s *Summary) call {
	c := call{Construct: t.row.Construct(), begin: t.begin, end: t.end, needs: slices.Clone(t.needs), leaves: leaves(t.row), mayWork: 2*t.between > t.end-t.begin}
	for _, n := range c.needs {
		comm := w.comms[n.Comm]
		if n.role != traits.CollectiveEntered || comm == nil {
			continue
		}
		s.groups[n.Comm] = comm.Communicator
		if n.pattern != messages.Neighbours {
			continue
		}
		if c.sources == nil {
			c.sources = make(map[uint64]messages.Ranks)
		}
		c.sources[n.Comm] = comm.Sources
	}
	return c
}

// Merge adds another summary, which it does not change.
func (s *Summary) Merge(other *Summary) {
	s.ranks = append(s.ranks, other.ranks...)
	s.isCut = s.isCut || other.isCut
	if s.groups == nil {
		s.groups = make(map[uint64]messages.Communicator)
	}
	maps.Copy(s.groups, other.groups)
}
