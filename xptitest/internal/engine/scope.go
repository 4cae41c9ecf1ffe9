package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// maxLingering is how many scopes that have closed can still take events that come late.
const maxLingering = 1024

// scope is a stretch of a trace that a rule must hold in.
type scope struct {
	owner       stream.Track // a process or, for a thread's own region, a track
	from, to    time.Duration
	first, last uint64              // the numbers of the events that bound it
	regions     map[uint64]struct{} // the begins of those that keep it open
	tentative   bool                // the mark that opened it closed the one before, and may be the last
	doubt       string              // why its end is not known

	judges   []judge
	byThread map[stream.Track][]judge // or by rank, under a track that has only a process
}

// owner returns whose scope the current event may be in.
func (r *run) owner(f *feed) stream.Track {
	if r.inside != nil && r.PerThread {
		return f.thread
	}
	return stream.Track{Process: f.track.Process}
}

func (r *run) open(f *feed, owner stream.Track) *scope {
	s := &scope{owner: owner, from: f.time, first: f.number}
	r.scopes[owner] = s
	return s
}

func (r *run) close(f *feed, s *scope) {
	s.to, s.last = f.time, f.number
	s.tentative = false
	delete(r.scopes, s.owner)
	r.lingering = append(r.lingering, s)
	if len(r.lingering) > maxLingering {
		r.horizon = max(r.horizon, r.lingering[0].to)
		r.settle(r.lingering[0])
		r.lingering = r.lingering[1:]
	}
}

// bound opens and closes scopes, and reports whether the current event did so.
func (r *run) bound(f *feed, owner stream.Track, s *scope) bool {
	if r.from != nil {
		return r.boundByMarks(f, owner, s)
	}
	if f.isBegin && r.inside.fitAt == f.number {
		opens := s == nil
		if opens {
			s = r.open(f, owner)
			s.regions = make(map[uint64]struct{})
		}
		s.regions[f.number] = struct{}{}
		return opens
	}
	if s == nil || !f.isEnd || f.span == nil {
		return false
	}
	if _, holdsOpen := s.regions[f.span.number]; !holdsOpen {
		return false
	}
	if f.cutShort {
		s.doubt = "the region is truncated"
	}
	delete(s.regions, f.span.number)
	if len(s.regions) == 0 {
		r.close(f, s)
	}
	return len(s.regions) == 0
}

func (r *run) boundByMarks(f *feed, owner stream.Track, s *scope) bool {
	isFrom, isTo := f.matches(r.from), f.matches(r.to)
	if !isFrom && !isTo {
		return false
	}
	if !isFrom && !r.marked[owner] {
		text := "a mark closes a scope that none has opened"
		if _, numbered := traits.OfNumberedMarks(); numbered != nil && f.kind == numbered.Kind {
			text += "; " + numbered.WhyMissing
		}
		r.record(&problem{text, f.excerpt(nil), undecided}, "")
	}
	r.marked[owner] = true
	closes := isTo && s != nil
	if closes {
		r.close(f, s)
	}
	opens := isFrom && (closes || s == nil)
	if opens {
		r.open(f, owner).tentative = closes
	}
	return opens || closes
}

// route gives the current event to the scope that it belongs to, if any.
func (r *run) route(f *feed) {
	owner := r.owner(f)
	s := r.scopes[owner]
	if r.bound(f, owner, s) {
		return
	}
	if f.track.Kind == stream.DeviceTrack || f.endsSpan() && f.span.timed {
		s = r.scopeOfLate(f, owner, s)
	}
	if s != nil {
		r.deliver(f, s)
	}
}

// scopeOfLate places an event that says what happened earlier: one of a device, or
// the end of a span whose length is asked for. Both belong where their span began.
func (r *run) scopeOfLate(f *feed, owner stream.Track, current *scope) *scope {
	number, at := f.number, f.time
	if f.span != nil {
		number, at = f.span.number, f.span.time
	}
	byTime := f.track.Kind == stream.DeviceTrack
	isAfterStart := func(s *scope) bool { return byTime && at >= s.from || !byTime && number > s.first }
	if current != nil && isAfterStart(current) {
		return current
	}
	for _, s := range slices.Backward(r.lingering) {
		if s.owner == owner && isAfterStart(s) {
			if byTime && at <= s.to || !byTime && number < s.last {
				return s
			}
			return nil
		}
	}
	if r.horizon > 0 && at <= r.horizon && r.listens(f) {
		r.record(&problem{fmt.Sprintf("an event came more than %d scopes late", maxLingering), f.excerpt(nil), undecided}, "")
	}
	return nil
}

func (r *run) deliver(f *feed, s *scope) {
	listened := r.listens(f)
	if !r.PerThread && (!r.PerRank || s != r.whole) { // any other scope is of one process
		if s.judges == nil {
			s.judges = r.newJudges()
		}
		for _, j := range s.judges {
			j.hear(f, listened)
		}
		return
	}
	whose := f.thread
	if r.PerRank {
		whose = stream.Track{Process: f.job.standIn(f.track.Process)}
	}
	judges := s.byThread[whose]
	if isRank := r.PerRank && whose.Process.Ranked; judges == nil && (listened || isRank) {
		judges = r.newJudges()
		if s.byThread == nil {
			s.byThread = make(map[stream.Track][]judge)
		}
		s.byThread[whose] = judges
	}
	for _, j := range judges {
		j.hear(f, listened)
	}
}

// settle takes the verdicts of a scope that gets no more events.
func (r *run) settle(s *scope) {
	r.settled++
	take := func(judges []judge, track stream.Track) {
		for _, j := range judges {
			if p := j.verdict(); p != nil {
				if s.doubt != "" {
					p.sort = undecided
				}
				r.record(p, r.describe(s, track))
			}
		}
	}
	if s.doubt != "" {
		r.record(&problem{text: s.doubt, sort: undecided}, r.describe(s, stream.Track{}))
	}
	if s.byThread == nil {
		if s.judges == nil {
			s.judges = r.newJudges()
		}
		take(s.judges, stream.Track{})
		return
	}
	for _, track := range slices.SortedFunc(maps.Keys(s.byThread), compareTracks) {
		take(s.byThread[track], track)
	}
}

// describe says where a problem is. The track may be zero.
func (r *run) describe(s *scope, track stream.Track) string {
	var where []string
	if r.PerRank && track.Process != nil {
		where = append(where, "in "+r.format.Process(track.Process))
	} else if track.Process != nil {
		where = append(where, "on track "+string(r.format.AppendTrack(nil, track)))
	}
	if s.owner.Process != nil {
		where = append(where, fmt.Sprintf("in the scope that opens at %.9f in %s", s.from.Seconds(), r.format.Process(s.owner.Process)))
	}
	return strings.Join(where, " ")
}

func compareTracks(a, b stream.Track) int {
	p, q := a.Process, b.Process
	return cmp.Or(cmp.Compare(p.Rank, q.Rank), cmp.Compare(p.Host, q.Host), cmp.Compare(p.PID, q.PID), cmp.Compare(a.ID, b.ID))
}

// settleAll is called when the trace has ended.
func (r *run) settleAll() {
	if r.whole != nil {
		r.settle(r.whole)
	}
	for _, s := range r.lingering {
		r.settle(s)
	}
	for _, s := range slices.SortedFunc(maps.Values(r.scopes), func(a, b *scope) int { return cmp.Compare(a.first, b.first) }) {
		if r.to != nil {
			s.doubt = fmt.Sprintf("no mark %v closes the scope", r.to.Matcher)
		}
		if !s.tentative {
			r.settle(s)
		}
	}
	if opener := cmp.Or(r.from, r.inside); r.settled == 0 {
		r.record(&problem{fmt.Sprintf("the scope never opens: no event matches %v", opener.Matcher), r.nearestOpener.excerpt, undecided}, "")
	}
}
