package waits

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// leastBlocked is the shortest wait for a receiver. A send that does not block takes about that long,
// and the receive may be posted in that time by chance.
const leastBlocked = 5 * time.Microsecond

// episode is one of a log, from the first edge that reaches it or its begin, to its end.
//
// It waits for the last sender or member of a collective, and after that for the last receiver or weak edge.
// So however many it waits for, no time counts twice.
type episode struct {
	call   uint64
	thread int
	begin  time.Duration
	// ideal is when it could end if transfers took no time.
	ideal time.Duration
	// holds are what it waited for, by holdOf.
	holds     [2]hold
	gathering gathering

	// parts has one for each site, and current is that of the latest call. Its time is counted up to counted.
	parts   []part
	current int
	counted time.Duration
	// alone is for how long, in the window, its calls have been the only ones of the rank.
	alone time.Duration

	hasBegun, isInCall, isListening, isUnsplit bool
}

// hold is a wait for one rank, unless by is nil.
type hold struct {
	by   *rank
	kind waitKind
	// metAt is when the two ranks had last met.
	metAt, until time.Duration
}

func holdOf(e *edge) int {
	if e.kind == lateReceiver || e.isWeak {
		return 1
	}
	return 0
}

// part is the calls of an episode from one site.
type part struct {
	site       *site
	isSelected bool
	time       amount
	waited     [2]amount // by hold
}

// amount is some time, and how much of it is in the window.
type amount struct{ whole, counted time.Duration }

func (a amount) less(b amount) amount { return amount{a.whole - b.whole, a.counted - b.counted} }

func (a amount) atMost(b amount) amount {
	return amount{min(a.whole, b.whole), min(a.counted, b.counted)}
}

func (e *episode) site() *site                   { return e.parts[e.current].site }
func (e *episode) hasWaited() bool               { return e.holds[0].by != nil || e.holds[1].by != nil }
func (e *episode) endsAfter(ideal time.Duration) { e.ideal = max(e.ideal, ideal) }

// heldUntil returns the end of its first hold, or else begin.
func (e *episode) heldUntil(begin time.Duration) time.Duration {
	if e.holds[0].by == nil {
		return begin
	}
	return e.holds[0].until
}

// needs reports whether an edge that reaches it is more than chance.
func (e *episode) needs(by *edge, now time.Duration) bool {
	since := e.heldUntil(by.episode.Begin)
	switch {
	case by.isWeak && e.holds[1].by != nil:
		return !e.isUnsplit && isEvidentlyHeld(e.holds[1].until, now, by.episode.End)
	case by.isWeak:
		return !e.isUnsplit && isEvidentlyHeld(since, now, by.episode.End)
	default:
		return by.kind != lateReceiver || now-since >= leastBlocked
	}
}

func (e *episode) beginCall(at *site, isSelected bool, now time.Duration) {
	e.current = slices.IndexFunc(e.parts, func(p part) bool { return p.site == at && p.isSelected == isSelected })
	if e.current < 0 {
		e.current = len(e.parts)
		e.parts = append(e.parts, part{site: at, isSelected: isSelected})
	}
	e.counted = now
	e.isInCall = true
}

// count adds the time that the open call has taken so far.
func (e *episode) count(now time.Duration, w *trace.Window) {
	if e.isInCall {
		spent := &e.parts[e.current].time
		spent.whole += now - e.counted
		spent.counted += w.Between(e.counted, now)
		e.counted = now
	}
}

// shorten takes time off its end, first off the latest call. It returns how much of that was in the window.
func (e *episode) shorten(length time.Duration, w *trace.Window) (counted time.Duration) {
	rest := amount{length, w.Between(e.counted-length, e.counted)}
	for i := range e.parts {
		p := &e.parts[(e.current+i)%len(e.parts)]
		taken := rest.atMost(p.time)
		p.time = p.time.less(taken)
		p.waited[0] = p.waited[0].atMost(p.time)
		p.waited[1] = p.waited[1].atMost(p.time.less(p.waited[0]))
		rest = rest.less(taken)
		counted += taken.counted
	}
	return counted
}

// mostComing bounds the episodes that are yet to begin at the present instant. Past that they share one state.
const mostComing = 64

// episodeOf returns the state of the episode that begins with some call. That of one that has ended is of no effect.
func (r *rank) episodeOf(call uint64) *episode {
	known := r.threads
	if call > r.calls {
		known = r.coming
	}
	for _, e := range known {
		if e != nil && e.call == call {
			return e
		}
	}
	if call <= r.calls {
		return &episode{call: call}
	}
	if len(r.coming) == mostComing {
		return r.coming[mostComing-1]
	}
	r.coming = append(r.coming, r.replay.newEpisode(call))
	return r.coming[len(r.coming)-1]
}

func (p *replay) newEpisode(call uint64) *episode {
	e := p.spareEpisodes.Get()
	*e = episode{call: call, parts: e.parts[:0]}
	return e
}

// open begins an episode with the rank's latest call.
func (r *rank) open(thread int) (e *episode) {
	if at := slices.IndexFunc(r.coming, func(e *episode) bool { return e.call == r.calls }); at >= 0 {
		e = r.coming[at]
		r.coming = slices.Delete(r.coming, at, at+1)
	} else {
		e = r.replay.newEpisode(r.calls)
	}
	e.thread = thread
	e.begin = r.now
	e.hasBegun = true
	e.isListening = r.log.Listeners[thread]
	r.threads[thread] = e
	return e
}

// wait says that an episode has waited up to now for another rank.
func (r *rank) wait(e *episode, on *edge, now time.Duration) {
	e.count(r.now, &r.log.Window)
	slot, by := holdOf(on), r.replay.ranks[on.from]
	e.holds[1] = hold{}                                                         // a later sender leaves no wait for a receiver
	metAt := min(r.meetings.lastWith(r.index, &by.meetings, by.index), e.begin) // another thread may have met it since
	e.holds[slot] = hold{by: by, kind: on.kind, metAt: metAt, until: now}
	for i := range e.parts {
		p := &e.parts[i]
		p.waited[1] = amount{}
		p.waited[slot] = amount{}
		p.waited[slot] = p.time.less(p.waited[0])
	}
	if r.stage == running && e.wasIdle(now) {
		r.replay.paths.follow(r, by)
	}
}

// wasIdle reports whether the episode kept its rank from working until some time. Polls between pieces of work do not.
func (e *episode) wasIdle(until time.Duration) bool {
	var waited time.Duration
	for i := range e.parts {
		waited += e.parts[i].waited[0].whole + e.parts[i].waited[1].whole
	}
	return !e.isListening && 2*waited > until-e.begin
}

// close splits the time of an episode that has ended.
func (r *rank) close(e *episode) {
	e.count(r.now, &r.log.Window)
	for slot := range e.holds {
		if e.holds[slot].by != nil {
			r.closeHold(e, slot)
		}
	}
	for i := range e.parts {
		r.closePart(e, &e.parts[i])
	}
	if !e.isListening {
		r.ideal = max(r.ideal, e.ideal)
		r.meetings.gather(e.gathering)
		if r.stage != joining {
			r.history.settled = r.now
		}
	}
	r.threads[e.thread] = nil
	r.replay.spareEpisodes.Put(e)
}

func (r *rank) closeHold(e *episode, slot int) {
	h := &e.holds[slot]
	var waited time.Duration
	for i := range e.parts {
		of := e.parts[i].waited[slot]
		waited += max(of.whole, of.counted) // they may disagree once polls have been shortened
	}
	if waited == 0 {
		return
	}
	shares := r.replay.explain(r, h, waited)
	if r.replay.drawn != nil {
		r.drawWait(e, slot, shares)
	}
	for i := range e.parts {
		if p := &e.parts[i]; p.isSelected && p.waited[slot].counted > 0 {
			r.replay.charge(p.site, h.kind, p.waited[slot].counted, shares)
		}
	}
	if e.isListening {
		return
	}
	from := e.begin
	if slot == 1 {
		from = e.heldUntil(from)
	}
	for _, s := range shares {
		r.history.addInCall(span{from, h.until, time.Duration(s.weight * float64(waited)), waitKey(s.cause)}, r)
	}
	if e.gathering.comm == 0 && e.wasIdle(max(e.holds[0].until, h.until)) {
		r.meetings.add(meeting{with: uint64(h.by.index), at: h.until})
	}
}

func (r *rank) closePart(e *episode, p *part) {
	rest := p.time.less(p.waited[0]).less(p.waited[1])
	if !e.isListening && r.stage != joining {
		from := e.begin
		for _, h := range e.holds {
			if h.by != nil {
				from = h.until
			}
		}
		key := ownKey(p.site.in)
		if p.site.row.Class.Role == traits.JoinJob { // as of a second session
			key = waitKey(startup)
		}
		r.history.addInCall(span{from, r.now, rest.whole, key}, r)
	}
	if e.isUnsplit && p.site.row.Class.Role == traits.Communication && !e.isListening {
		r.unsplit += rest.counted
	}
	if !p.isSelected {
		return
	}
	spent := model.CallTime{Waiting: p.time.counted - rest.counted}
	if e.isUnsplit {
		spent.Unsplit = rest.counted
	} else {
		spent.Transfer = rest.counted
	}
	r.addTime(p.site, spent)
}
