package waits

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/waits/msglog"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// rank replays the steps of one log. All its threads share one timeline: the rank is in a call
// while any is, other than a listener.
type rank struct {
	replay *replay
	index  int32
	log    *msglog.Log
	sums   *rankSums
	sites  []site

	next    msglog.StepReader
	hasNext bool
	now     time.Duration
	calls   uint64 // that have begun

	// threads has each one's episode, or nil. coming has those that edges have reached before they began.
	threads, coming []*episode
	// inCalls are the episodes whose open calls take the rank's time.
	inCalls  []*episode
	lastCall *rows.Row
	stage    stage

	progress
	// final is the progress when it left the job.
	final    progress
	history  history
	meetings meetings
}

// stage says where a rank is in its life.
type stage uint8

const (
	joining stage = iota
	running
	leaving
)

// progress is measured from the rank's joining the job, and within the window.
type progress struct {
	// ideal is how long it would have taken to get here if transfers took no time.
	ideal                   time.Duration
	useful, unseen, unsplit time.Duration
	path                    pathEnd
	at                      time.Duration // set when it leaves
}

// site is one of the log's, with what the replay has looked up about it.
type site struct {
	row  *rows.Row
	in   doingID
	sums *callSums // nil until there is a call
	// code is the doing between a call of lastAfter and one here, unless it is 0.
	code      doingID
	lastAfter *rows.Row
	waited    [waitKinds]time.Duration
}

func newRank(p *replay, index int32, log *msglog.Log, jobBegan time.Duration, buffer int) *rank {
	r := &rank{
		replay: p, index: index, log: log, sums: p.rankSums(log), sites: make([]site, len(log.Sites)),
		next: log.ReadSteps(buffer), now: log.First, threads: make([]*episode, len(log.Listeners)),
	}
	r.hasNext = r.next.Next()
	r.history.settled = jobBegan
	r.meetings.withAll = jobBegan
	for i, logged := range log.Sites {
		r.sites[i] = site{row: logged.Row, in: p.doings.idOf(doing{in: logged.Row})}
		if logged.Row.Class.Role.IsLibraryCall() {
			r.sites[i].sums = p.callSums(logged.Row)
			r.sites[i].sums.add(logged.Sums)
		}
	}
	return r
}

// advanceTo takes the steps before a time.
func (r *rank) advanceTo(t time.Duration) {
	for r.hasNext && r.next.Time < t {
		r.step()
	}
	r.pass(t)
}

// advanceToCall takes the steps up to the begin of a call, but none after a time.
func (r *rank) advanceToCall(call uint64, limit time.Duration) {
	for r.hasNext && r.calls < call && r.next.Time <= limit {
		r.step()
	}
	r.pass(limit)
}

func (r *rank) finish() {
	r.advanceTo(math.MaxInt64)
	for _, e := range r.threads {
		if e != nil {
			e.isUnsplit = true
			r.close(e)
		}
	}
	if r.stage != leaving {
		r.leave()
	}
	r.replay.addWaitsOf(r)
}

func (r *rank) step() {
	s := &r.next.Step
	r.pass(s.Time)
	switch s.Kind {
	case msglog.Begin, msglog.BeginUnselected:
		r.beginCall(s)
	case msglog.EndMatched, msglog.EndUnsplit, msglog.EndPoll:
		r.endCall(s)
	case msglog.Shorten:
		r.shorten(s)
	}
	r.hasNext = r.next.Next()
}

// pass lets time go by, up to the next step at most.
func (r *rank) pass(until time.Duration) {
	if until <= r.now || !r.hasNext {
		return
	}
	from := r.now
	r.now = until
	if r.stage != running {
		return
	}
	length := r.log.Window.Between(from, until)
	if len(r.inCalls) > 0 {
		r.passInCall(r.inCalls[len(r.inCalls)-1], length)
		return
	}
	id := r.doingOutside()
	r.history.add(span{from, until, until - from, ownKey(id)}, r)
	r.replay.paths.extend(r, id, length)
	if r.next.Kind == msglog.Unseen {
		r.unseen += length
		return
	}
	r.addOutside(length)
}

func (r *rank) addOutside(length time.Duration) {
	r.useful += length
	r.ideal += length
	r.sums.Outside += length
}

// passInCall leaves the history until it is known how much of the call was waiting.
func (r *rank) passInCall(e *episode, length time.Duration) {
	at := e.site()
	if at.row.Class.Role == traits.JoinJob {
		return
	}
	r.replay.paths.extend(r, at.in, length)
	if at.row.Class.Role == traits.FileAccess {
		r.useful += length
		r.ideal += length
	} else if len(r.inCalls) == 1 {
		e.alone += length
	}
}

// doingOutside returns what the next step says of the time before it.
func (r *rank) doingOutside() doingID {
	s, all := &r.next.Step, &r.replay.doings
	switch {
	case s.Site == msglog.NoSite && s.Kind == msglog.Unseen:
		return all.idOf(doing{})
	case s.Site == msglog.NoSite:
		return all.idOf(doing{after: r.lastCall})
	case s.Kind == msglog.InSpan || s.Kind == msglog.Unseen:
		return r.sites[s.Site].in
	}
	before := &r.sites[s.Site]
	if before.code == 0 || before.lastAfter != r.lastCall {
		before.code = all.idOf(doing{after: r.lastCall, before: before.row})
		before.lastAfter = r.lastCall
	}
	return before.code
}

func (r *rank) beginCall(s *msglog.Step) {
	r.calls++
	at := &r.sites[s.Site]
	switch role := at.row.Class.Role; {
	case role == traits.JoinJob:
	case role == traits.LeaveJob && r.stage != leaving:
		r.join()
		r.leave()
	case role != traits.LeaveJob:
		r.join()
	}

	e := r.threads[s.Thread]
	if e != nil && !at.row.Class.Declared.Polls { // the polls before it led to nothing
		e.isUnsplit = true
		r.close(e)
		e = nil
	}
	if e == nil {
		e = r.open(s.Thread)
	}
	e.beginCall(at, s.Kind == msglog.Begin, r.now)
	if !e.isListening {
		r.inCalls = append(r.inCalls, e)
	}
}

func (r *rank) endCall(s *msglog.Step) {
	e := r.threads[s.Thread]
	if e == nil || !e.isInCall {
		return
	}
	e.count(r.now, &r.log.Window)
	e.isInCall = false
	row := e.site().row
	if at := slices.Index(r.inCalls, e); at >= 0 {
		r.inCalls = slices.Delete(r.inCalls, at, at+1)
		r.lastCall = row
	}
	if s.Kind == msglog.EndPoll {
		return
	}
	e.isUnsplit = e.isUnsplit || s.Kind == msglog.EndUnsplit
	r.close(e)
	if row.Class.Role == traits.JoinJob {
		r.join()
	}
}

// shorten gives the rank back the time that polls seemed to take, as far as no other call had it.
func (r *rank) shorten(s *msglog.Step) {
	if e := r.threads[s.Thread]; e != nil {
		freed := min(e.shorten(s.Length, &r.log.Window), e.alone)
		e.alone -= freed
		r.addOutside(freed)
	}
}

// join takes all the time before a rank first runs to be a wait for its launch.
func (r *rank) join() {
	if r.stage == joining {
		h := &r.history
		h.add(span{h.settled, r.now, r.now - h.settled, waitKey(startup)}, r)
		h.settled = r.now
	}
	r.stage = running
}

func (r *rank) leave() {
	r.replay.paths.seal(r)
	r.final = r.progress
	r.final.at = r.now
	r.stage = leaving
}

// addTime takes what one part of an episode spent.
func (r *rank) addTime(at *site, spent model.CallTime) {
	at.sums.Waiting += spent.Waiting
	at.sums.Transfer += spent.Transfer
	at.sums.Unsplit += spent.Unsplit

	r.sums.Waiting += spent.Waiting
	switch rest := spent.Transfer + spent.Unsplit; at.row.Class.Role {
	case traits.FileAccess:
		r.sums.Files += rest
	case traits.JoinJob, traits.LeaveJob:
		r.sums.Setup += rest
	default:
		r.sums.Transfer += spent.Transfer
		r.sums.Unsplit += spent.Unsplit
	}
}
