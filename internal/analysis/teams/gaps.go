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

// cover is some wall time of tiny work, as in [Tiny]. Unlike that, it is passed in registers.
type cover struct{ covered, stalled, queued time.Duration }

// launchGap returns the time from the thread's last unit of work to a span that has just begun, if that is short
// apart from waits for the recorder and for a CPU.
func (th *thread) launchGap(s *spans.Span) cover {
	return th.gapOf(s.Begin-th.lastUnit, th.stalled, s.Track.Queued-th.queuedAtUnit)
}

func (th *thread) gapOf(length, stalled, queued time.Duration) cover {
	if !th.hasUnit || length <= 0 || length-stalled-queued >= TinyWork {
		return cover{}
	}
	queued = min(max(0, queued), length)
	return cover{length - queued, min(stalled, length-queued), queued}
}

// addIfTiny takes a unit that has just ended. If it was tiny, it is added with the gap before it.
func (t *Teams) addIfTiny(th *thread, s *spans.Span) {
	length := t.table.Now - s.Begin
	var stalledInside time.Duration
	if th.lastStall > s.Begin {
		stalledInside = min(th.stalled, length)
	}
	work := max(0, length-stalledInside-s.Data.Delay)
	if work >= TinyWork {
		return
	}
	gap := th.gapOf(s.Begin-th.lastUnit, th.stalled-stalledInside, s.Track.Queued-th.queuedAtUnit-s.Data.Delay)
	sums := t.addTinyRun(s.Data.Row, gap.covered+work+stalledInside, work)
	sums.tiny.addCover(cover{stalled: gap.stalled + stalledInside, queued: gap.queued + s.Data.Delay})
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
