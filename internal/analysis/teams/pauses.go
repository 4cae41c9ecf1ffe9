package teams

// While a library's calls are not recorded, code outside regions may be in them. So it is not called serial.

import (
	"time"

	"github.com/weft/weft/internal/analysis/spans"
)

type pauses struct {
	open    *spans.Span // or nil
	sawOne  bool
	lastEnd time.Duration
}

// overlap reports whether a pause has been open since some time.
func (p *pauses) overlap(since time.Duration) bool {
	return p.open != nil || p.sawOne && p.lastEnd > since
}

// BeginPause takes the begin of one.
func (t *Teams) BeginPause(s *spans.Span) {
	t.serial.pauses.open = s
	t.serial.pauses.sawOne = true
	for _, th := range t.threads.All {
		if th.initial != nil {
			th.initial.Track.Advance(t.table.Now)
			th.beforePause = th.initial.Self
		}
	}
}

// EndPause takes the end of any pause.
func (t *Teams) EndPause(s *spans.Span) {
	if t.serial.pauses.open != s {
		return
	}
	for _, th := range t.threads.All {
		if th.initial != nil {
			th.initial.Track.Advance(t.table.Now)
			th.charged = th.initial.Self - t.uncharged(th)
		}
	}
	t.serial.pauses.open = nil
	t.serial.pauses.lastEnd = t.table.Now
}

// uncharged returns the self time of a thread's initial task since its last region, outside pauses.
func (t *Teams) uncharged(th *thread) time.Duration {
	if t.serial.pauses.open != nil {
		return max(0, th.beforePause-th.charged)
	}
	return th.initial.Self - th.charged
}

// mayHideCalls reports whether a phase may have been held up by calls that were not recorded. Programs make
// those in a construct that one thread runs, or else outside loops on the thread that joined the job.
func (t *Teams) mayHideCalls(p *phase, l *load) bool {
	if !t.serial.pauses.overlap(p.start) {
		return false
	}
	ranSingle := p.longestSingle.track != nil && p.longestSingle.track == l.busiest
	return ranSingle || p.loop == nil && l.busiest == t.serial.joinedOn
}
