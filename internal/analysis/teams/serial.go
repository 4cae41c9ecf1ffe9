package teams

import (
	"time"

	"github.com/weft/weft/internal/analysis/blame"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// serialCode is what initial threads do outside their regions. It keeps the rest of the
// process's widest team idle, whether or not those threads exist yet. Unless the program
// put a span around it, it is known by the regions on either side.
type serialCode struct {
	// ran has only the times that it ran: how many threads it kept idle is known last.
	ran        blame.Ledger
	widestTeam int
	// doubtful says that the teams may be inside one that began before the trace, and still works.
	doubtful bool
	// joinedOn is the track that connected the rank to its job, or nil.
	joinedOn       *spans.Track
	workBeforeJoin time.Duration
	pauses         pauses
}

// initialThread is what is kept of a thread that runs an initial task.
type initialThread struct {
	initial *spans.Span
	// charged is how much of that task's self time is accounted for.
	charged time.Duration
	// beforePause is that self time when the last pause began.
	beforePause time.Duration
	// gapBegin is when it began, or its last outermost region ended.
	gapBegin   time.Duration
	lastRegion *rows.Row      // of the outermost ones
	lastGap    *blame.Account // saves looking up the account of the same gap again
}

// BeginInitial takes the begin of an initial task.
func (t *Teams) BeginInitial(s *spans.Span) {
	t.sawTeams, t.sawInitial = true, true
	th := t.threads.At(s.Track.Index)
	th.wasInitial = true
	th.initialThread = initialThread{initial: s, gapBegin: s.Begin}
	if startup := t.startup(s); startup > 0 && !t.serial.pauses.sawOne {
		t.chargeSerial(model.CauseStartup, s.Data.Row, s.Begin-startup, startup)
		t.showGap(blame.Key{Cause: model.CauseStartup, Row: s.Data.Row}, s.Track, s.Begin-startup, s.Begin, startup)
	}
}

// BeginJoin takes the begin of the call that connects a rank to its job. What came before is mostly the
// launcher's doing, so the start-up counts from here.
func (t *Teams) BeginJoin(s *spans.Span) {
	t.serial.joinedOn = s.Track
	t.serial.workBeforeJoin = finishedWork(s.Track)
	for _, a := range t.serial.ran.Accounts() {
		if a.Cause == model.CauseStartup {
			a.Ran = 0
			a.During = series.Series{}
		}
	}
}

// startup returns for how long the thread of an initial task worked before that began.
func (t *Teams) startup(initial *spans.Span) time.Duration {
	if k := initial.Track; k == t.serial.joinedOn {
		return finishedWork(k) - t.serial.workBeforeJoin
	}
	return t.table.Startup(initial.Track)
}

// finishedWork leaves out that of open spans, which are charged when they end.
func finishedWork(k *spans.Track) time.Duration {
	work := k.Spent(traits.Work)
	for s := k.Last; s != nil && !s.Class.Background; s = s.Before {
		if s.Use() == traits.Work {
			work -= s.Self
		}
	}
	return work
}

// EndInitial takes the end of one.
func (t *Teams) EndInitial(s *spans.Span) {
	th := t.threads.At(s.Track.Index)
	if th.initial == s && th.lastRegion != nil {
		t.chargeSerial(model.CauseBetween, th.lastRegion, th.gapBegin, t.uncharged(th))
		t.showGap(blame.Key{Cause: model.CauseBetween, Row: th.lastRegion}, s.Track, th.gapBegin, t.table.Now, t.uncharged(th))
		t.tellGap(th, blame.Key{Cause: model.CauseBetween, Row: th.lastRegion})
	}
	th.initial = nil
	t.graphs.Close(&th.scope, s.Data.Row)
}

// HasInitial reports whether EndWork has anything to do.
func (t *Teams) HasInitial() bool { return t.sawInitial }

// EndWork takes the end of any span that is the program's own work.
func (t *Teams) EndWork(s *spans.Span) {
	th := t.threads.At(s.Track.Index)
	if th.member == nil && th.initial != nil && !t.serial.pauses.overlap(s.Begin) {
		t.chargeSerial(model.CauseSerial, s.Data.Row, s.Begin, s.Self)
		t.showSpan(model.LossSerial, s, s.Self)
	}
}

// chargeSerial takes code that ran for so long between some time and now.
func (t *Teams) chargeSerial(cause string, row *rows.Row, since, ran time.Duration) {
	a := t.serial.ran.Account(blame.Key{Cause: cause, Row: t.table.Rows.ToCharge(row, ran)})
	a.Ran += ran
	a.When.Add(t.table.Now, ran)
	if t.isObserved() {
		a.During.Add(since, t.table.Now, ran)
	}
}

// leaveSerialCode takes a team that has just begun, and finds whether it is an outermost one.
func (t *Teams) leaveSerialCode(tm *team, th *thread) {
	tm.outermost = th.member == nil && th.initial != nil
	tm.serialBefore = 0
	if t.table.Resumed && th.member == nil {
		t.placeInResumedTrace(tm, th)
	}
	if tm.outermost {
		tm.serialBefore = t.uncharged(th)
		th.charged = th.initial.Self
	}
}

// placeInResumedTrace takes a region that is in no known one, in a trace that holds only the end of a run.
func (t *Teams) placeInResumedTrace(tm *team, th *thread) {
	switch {
	case !tm.span.BeginMissing && th.initial == nil:
		t.serial.doubtful = true
	case tm.span.BeginMissing && th.initial != nil && th.initial.BeginMissing:
		// All that has seemed serial was inside this region.
		t.serial.ran = blame.Ledger{}
		tm.outermost = false
		th.initialThread = initialThread{initial: th.initial, charged: th.initial.Self, gapBegin: t.table.Now}
	}
}

// chargeGap takes the code before an outermost region that has ended.
func (t *Teams) chargeGap(tm *team, th *thread) {
	t.serial.widestTeam = max(t.serial.widestTeam, len(tm.members))
	before, after := th.lastRegion, tm.owner
	th.lastRegion = tm.owner
	since, ran := th.gapBegin, tm.serialBefore-t.takeLaunch(tm)
	th.gapBegin = t.table.Now
	if ran <= 0 {
		return
	}
	set := t.table.Rows
	key := blame.Key{Cause: model.CauseBetween, Row: set.ToCharge(before, ran), Next: set.ToCharge(after, ran)}
	if before == nil {
		key = blame.Key{Cause: model.CauseBefore, Row: key.Next}
	}
	if th.lastGap == nil || th.lastGap.Key != key {
		th.lastGap = t.serial.ran.Account(key)
	}
	th.lastGap.Ran += ran
	th.lastGap.When.Add(tm.span.Begin, ran)
	if t.isObserved() {
		th.lastGap.During.Add(since, tm.span.Begin, ran)
	}
	t.tellGap(th, key)
	t.showGap(key, tm.span.Track, since, tm.span.Begin, ran)
}
