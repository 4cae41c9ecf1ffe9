package teams

// A short gap before a region, a kernel or a task is the cost of launching it.

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
)

// sinceUnit is what is kept of a thread since its last region, kernel or task ended.
type sinceUnit struct {
	hasUnit  bool
	lastUnit time.Duration
	// queuedAtUnit is its track's time in placed waits for a CPU then.
	queuedAtUnit time.Duration
	// stalled adds up its waits for the recorder since then, the last of which ended at lastStall.
	stalled, lastStall time.Duration
}

func (th *thread) endUnit(k *spans.Track, now time.Duration) {
	th.sinceUnit = sinceUnit{hasUnit: true, lastUnit: now, queuedAtUnit: k.Queued}
}

// launchGap returns the time from the thread's last unit of work to a span that has just begun, if that is short
// apart from waits for the recorder and for a CPU.
func (th *thread) launchGap(s *spans.Span) Tiny {
	return th.gapOf(s.Begin-th.lastUnit, th.stalled, s.Track.Queued-th.queuedAtUnit)
}

func (th *thread) gapOf(length, stalled, queued time.Duration) Tiny {
	if !th.hasUnit || length <= 0 || length-stalled-queued >= TinyWork {
		return Tiny{}
	}
	queued = min(max(0, queued), length)
	return Tiny{Covered: length - queued, Stalled: min(stalled, length-queued), Queued: queued}
}

// tinyUnit returns a unit that has just ended, with the gap before it, or else false if it was not tiny.
func (th *thread) tinyUnit(s *spans.Span, length time.Duration) (_ Tiny, isTiny bool) {
	var stalledInside time.Duration
	if th.lastStall > s.Begin {
		stalledInside = min(th.stalled, length)
	}
	work := max(0, length-stalledInside-s.Data.Delay)
	if work >= TinyWork {
		return Tiny{}, false
	}
	unit := th.gapOf(s.Begin-th.lastUnit, th.stalled-stalledInside, s.Track.Queued-th.queuedAtUnit-s.Data.Delay)
	unit.add(Tiny{Count: 1, Covered: work + stalledInside, Work: work, Each: work, Stalled: stalledInside, Queued: s.Data.Delay})
	return unit, true
}

// Stall takes a wait for the recorder.
func (t *Teams) Stall(k *spans.Track, length time.Duration) {
	th := t.threads.At(k.Index)
	th.stalled += length
	th.lastStall = t.table.Now
	if tm := t.teamOf(k); tm != nil {
		tm.phase.stalled += length
	}
}

// EndCall takes the end of a library call. A gap that holds one is not the cost of a launch.
func (t *Teams) EndCall(s *spans.Span) { t.threads.At(s.Track.Index).hasUnit = false }
