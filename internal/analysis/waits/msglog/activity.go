package msglog

// What a thread does between two calls.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
)

// mostStretches is how many are kept in their order. Past that they are added up by row.
const mostStretches = 256

// activity follows the spans that began since the thread's last call. One that is around
// calls too says less than the lines of those calls do.
type activity struct {
	// open has the telling ones, innermost last.
	open      []*spans.Span
	stretches []stretch
	since     time.Duration // the end of the last stretch
	areSummed bool
}

// stretch is time in one span, or in none if row is nil.
type stretch struct {
	row    *rows.Row
	length time.Duration
}

// isTelling reports whether a span says more to a user than the one that it is inside, which may be nil.
// The parts of a parallel region or of a kernel do not.
func isTelling(s, outer *spans.Span) bool {
	switch s.Class.Role {
	case traits.InitialTask, traits.Member, traits.Paused:
		return false
	default:
		isInRange := outer != nil && outer.Class.Role == traits.Plain && !outer.Class.HasTeams
		return !s.Class.Background && (outer == nil || isInRange)
	}
}

// innermost returns nil if no telling span is open.
func (a *activity) innermost() *spans.Span {
	if len(a.open) == 0 {
		return nil
	}
	return a.open[len(a.open)-1]
}

// hasSpansUpTo is false if it has followed spans past that time, as it may have when polls are notified late.
func (a *activity) hasSpansUpTo(now time.Duration) bool {
	return len(a.open)+len(a.stretches) > 0 && a.since <= now
}

func (a *activity) enter(s *spans.Span, now time.Duration, set *rows.Set) {
	if isTelling(s, a.innermost()) {
		a.advance(now, set)
		a.open = append(a.open, s)
	}
}

func (a *activity) leave(s *spans.Span, now time.Duration, set *rows.Set) {
	for i, open := range slices.Backward(a.open) {
		if open == s {
			a.advance(now, set)
			a.open = slices.Delete(a.open, i, i+1)
			return
		}
	}
}

func (a *activity) restart(now time.Duration) {
	a.open = a.open[:0]
	a.stretches = a.stretches[:0]
	a.since = now
	a.areSummed = false
}

func (a *activity) advance(now time.Duration, set *rows.Set) {
	now = min(now, longestRun)
	if now <= a.since {
		return
	}
	next := stretch{length: now - a.since}
	a.since = now
	if s := a.innermost(); s != nil {
		next.row = set.ToCharge(s.Data.Row, next.length)
	}
	if len(a.stretches) == mostStretches {
		a.addUp()
	}
	a.stretches = append(a.stretches, next)
}

// addUp leaves one stretch for each row. If those are still many, the shortest count as code with no span.
func (a *activity) addUp() {
	const kept = mostStretches / 2
	places := make(map[*rows.Row]int)
	sums := a.stretches[:0]
	for _, s := range a.stretches {
		if at, isKnown := places[s.row]; isKnown {
			sums[at].length += s.length
		} else {
			places[s.row] = len(sums)
			sums = append(sums, s)
		}
	}
	if len(sums) > kept {
		lists.SortBy(sums, func(s stretch) time.Duration { return s.length })
		var rest stretch
		for _, s := range sums[kept:] {
			rest.length += s.length
		}
		sums = append(sums[:kept], rest)
	}
	a.stretches = sums
	a.areSummed = true
}

// describe writes steps for the time since the last, as a thread spent it before a call at some site.
// It leaves out code at the very end, which the next step implies. The thread may be nil.
func (r *Recorder) describe(t *thread, before int) {
	switch {
	case r.pause != nil:
		r.steps.add(Step{Kind: Unseen, Time: r.now, Site: r.site(r.pause.Data.Row)})
	case r.lostTime:
		r.steps.add(Step{Kind: Unseen, Time: r.now, Site: NoSite})
	case t != nil && t.hasSpansUpTo(r.now):
		r.describeStretches(t, before)
	}
	r.lostTime = false
}

func (r *Recorder) describeToNow(t *thread) {
	r.describe(t, NoSite)
	r.steps.add(Step{Kind: InCode, Time: r.now, Site: NoSite})
}

// describeStretches leaves out those that came before the last step, which was another thread's.
func (r *Recorder) describeStretches(t *thread, before int) {
	t.advance(r.now, r.table.Rows)
	if t.areSummed {
		t.addUp()
	}
	at := r.now
	for _, s := range t.stretches {
		at -= s.length
	}
	for _, s := range t.stretches {
		at += s.length
		switch {
		case at <= r.steps.time:
		case s.row != nil:
			r.steps.add(Step{Kind: InSpan, Time: at, Site: r.site(s.row)})
		case at < r.now:
			r.steps.add(Step{Kind: InCode, Time: at, Site: before})
		}
	}
	t.restart(r.now)
}
