package msglog

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// longestRun keeps sums of a damaged trace's times from overflowing. It is some years.
const longestRun = 1 << 57

// Recorder writes the log of one process. Until that makes a call, it keeps nothing.
type Recorder struct {
	table *spans.Table
	store *spill.Store
	// hasGap says that calls may have been missed.
	hasGap bool
	// pause is the open span in which the program has the recording turned off, or nil.
	pause *spans.Span
	*writing
}

// writing is the state of a process that has made a call.
type writing struct {
	log      Log
	now      time.Duration
	calls    uint64
	steps    stepWriter
	siteOf   []int     // by the index of a row, from 1
	threads  []*thread // in order of their first calls
	threadOf []*thread // by the index of a track
	// joined is the end of the first call, and lastCall the begin of the latest.
	joined, lastCall time.Duration
	// lostTime says that calls may be missing since the last step.
	lostTime bool
	operations
}

// thread is one that has made a call.
type thread struct {
	number int
	call   call
	// episode is that of the open call, or of the last one if isPolling.
	episode   Episode
	isPolling bool
	// overrun is by how much the step of its last polls is later than their end.
	overrun time.Duration
	own     own
	activity

	calls   uint64
	inCalls time.Duration
}

// call is the open one, unless span is nil.
type call struct {
	span  *spans.Span
	start Start
	site  int
	// flags are InWindow and Selected.
	flags Flags
	bytes uint64 // as its begin says
	// hasOperations says that it started or completed something, and isUnsplit that some of that is not known.
	hasOperations, isUnsplit bool
}

// NewRecorder returns one that has seen nothing.
func NewRecorder(table *spans.Table, store *spill.Store) Recorder {
	return Recorder{table: table, store: store}
}

func (r *Recorder) hasCalls() bool { return r.writing != nil }

func (r *Recorder) open(at time.Duration) {
	at = min(max(at, -longestRun), longestRun)
	process := r.table.Process
	r.writing = &writing{
		log: Log{Process: process, Host: process.Host, First: at, Rank: int32(max(process.Rank, 0)), Size: int32(max(process.Ranks, 1))},
		now: at, steps: stepWriter{r.store.Create(), at},
	}
	r.openOperations()
}

// setTime keeps the log in order of time, whatever the trace says.
func (r *Recorder) setTime(now time.Duration) { r.now = min(max(r.now, now), longestRun) }

func (r *Recorder) site(row *rows.Row) int {
	for len(r.siteOf) <= int(row.Index) {
		r.siteOf = append(r.siteOf, 0)
	}
	if r.siteOf[row.Index] == 0 {
		r.log.Sites = append(r.log.Sites, Site{Row: row})
		r.siteOf[row.Index] = len(r.log.Sites)
	}
	return r.siteOf[row.Index] - 1
}

// find returns nil for a track that has made no call.
func (r *Recorder) find(k *spans.Track) *thread {
	if k == nil || k.Index >= len(r.threadOf) {
		return nil
	}
	return r.threadOf[k.Index]
}

func (r *Recorder) thread(k *spans.Track) *thread {
	if t := r.find(k); t != nil {
		return t
	}
	for len(r.threadOf) <= k.Index {
		r.threadOf = append(r.threadOf, nil)
	}
	t := &thread{number: len(r.threads), activity: activity{since: r.now}}
	r.threads = append(r.threads, t)
	r.threadOf[k.Index] = t
	return t
}

// Begin takes each span that begins, from the first library call on.
func (r *Recorder) Begin(o *stream.Occurrence, s *spans.Span) {
	if s.Class.Role.IsLibraryCall() {
		r.beginCall(o, s)
	} else if t := r.find(s.Track); t != nil {
		t.enter(s, o.Time, r.table.Rows)
	}
}

// End likewise takes each that ends.
func (r *Recorder) End(o *stream.Occurrence, s *spans.Span) {
	t := r.find(s.Track)
	if t == nil {
		return
	}
	if s == t.call.span {
		r.endCall(t, o)
	} else {
		t.leave(s, o.Time, r.table.Rows)
	}
}

func (r *Recorder) beginCall(o *stream.Occurrence, s *spans.Span) {
	if !r.hasCalls() {
		r.open(o.Time)
	}
	t := r.thread(s.Track)
	if t.call.span != nil { // one inside another is a part of that
		return
	}
	r.setTime(o.Time)
	r.shortenPolls(t, r.now-o.Time)
	r.calls++
	r.lastCall = r.now
	t.call = call{span: s, start: Start{r.calls, r.now}, site: r.site(s.Data.Row), bytes: o.Attrs.Get(stream.KeyBytes).Unsigned()}
	kind := BeginUnselected
	if s.Selected() {
		kind = Begin
		t.call.flags = Selected
	}
	if !t.isPolling || !s.Class.Declared.Polls {
		t.episode = Episode{Call: r.calls, Begin: r.now}
	}
	r.describe(t, t.call.site)
	r.steps.add(Step{Kind: kind, Time: r.now, Thread: t.number, Site: t.call.site})
}

func (r *Recorder) endCall(t *thread, o *stream.Occurrence) {
	r.setTime(o.Time)
	c := &t.call
	hasReturned := !o.Truncated
	if c.span.Class.Role == traits.LeaveJob && !c.hasOperations && hasReturned {
		r.enterLeaving(t)
	}
	r.endOperations(t, hasReturned)
	if c.span.Selected() && !c.span.Outside {
		r.count(c, o)
	}
	kind := c.outcome(hasReturned)
	r.steps.add(Step{Kind: kind, Time: r.now, Thread: t.number})

	if c.start.Call == 1 {
		r.joined = r.now
	}
	t.isPolling = kind == EndPoll
	t.calls++
	t.inCalls += r.now - c.start.Time
	if t.isPolling { // the spans that began meanwhile were between the polls
		t.overrun = r.now - max(o.Time, r.log.First)
	} else {
		t.restart(r.now)
	}
	c.span = nil
}

// shortenPolls corrects the thread's last polls, if need be. The next call takes over as much as it is itself late.
func (r *Recorder) shortenPolls(t *thread, lateness time.Duration) {
	if length := t.overrun - max(0, lateness); length > 0 {
		r.steps.add(Step{Kind: Shorten, Time: r.steps.time, Thread: t.number, Length: length})
		t.inCalls -= length
	}
	t.overrun = 0
}

func (c *call) outcome(hasReturned bool) StepKind {
	switch class := c.span.Class; {
	case class.Role != traits.Communication:
		return EndUnsplit
	case !c.mayBlock():
		return EndMatched
	case !hasReturned || c.isUnsplit || c.span.BeginMissing:
		return EndUnsplit
	case c.hasOperations:
		return EndMatched
	case class.Declared.Polls:
		return EndPoll
	default:
		return EndUnsplit
	}
}

func (c *call) mayBlock() bool { return c.span.Class.Activity == stream.Sleep }

func (r *Recorder) count(c *call, end *stream.Occurrence) {
	const mostPolls = 1 << 50 // keeps the counts of a damaged trace from overflowing
	sums := &r.log.Sites[c.site].Sums
	sums.Count += min(max(1, end.Attrs.Get(traits.KeyCalls).Unsigned()), mostPolls)
	if c.hasOperations {
		return
	}
	accessed := max(c.bytes, end.Attrs.Get(stream.KeyBytes).Unsigned()) // in a window or a file
	if reads := c.span.Class.Runtime.Reads; accessed > 0 && reads != nil && reads(c.span.Data.Row.Name()) {
		sums.Received += accessed
	} else {
		sums.Sent += accessed
	}
}

// Log returns nil if there has been no call. If the process has not ended, the log is of the calls so far.
func (r *Recorder) Log(latest time.Duration) *Log {
	if !r.hasCalls() {
		return nil
	}
	if r.table.Process.Ended {
		r.setTime(latest)
		for _, t := range r.threads {
			r.shortenPolls(t, 0)
		}
		r.describeToNow(r.threads[0])
		r.forgetOperations()
		r.steps.stream.Close()
		r.ends.Stream.Close()
		r.entries.Stream.Close()
	}
	log := r.log
	log.Last = r.steps.time
	log.Window = r.table.Window
	log.Sites = slices.Clone(log.Sites)
	log.Steps = r.steps.stream.Snapshot()
	r.addOperations(&log)
	for _, t := range r.threads {
		log.Listeners = append(log.Listeners, r.isListener(t))
	}
	return &log
}

// isListener reports whether a thread was nearly always in a call, while the first went on making more calls than it.
func (r *Recorder) isListener(t *thread) bool {
	const leastShare = 0.9
	isAlwaysInCalls := float64(t.inCalls) > leastShare*float64(r.lastCall-r.joined)
	return isAlwaysInCalls && t.calls < r.threads[0].calls
}
