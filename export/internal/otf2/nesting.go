package otf2

// The spans of a location must nest. One that turns out not to is set aside, whole, and
// the second pass gives it a further location.

import (
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// span is what is kept of one that is open and may be shown.
type span struct {
	track         *track // nil if it is not shown
	before, after *spans.Span[span]
	isAside       bool   // it is no longer among the track's spans
	marks         uint64 // of its begin

	// number is 0 until it is logged. One that begins before the window waits, since it may end there too.
	number   uint64
	at       int64 // in the log
	location *location
	sendAt   int64 // of a send that completes within it, or 0
	team     *team // that it starts or is a member of
}

// isBackdrop reports whether spans of a class say only that a thread exists, or that it has no work.
// OTF2 says that with a location on which no region is open, and Scalasca needs it so.
func isBackdrop(c *traits.Class) bool {
	return c.Declared.Lifelong || c.Declared.Idle && c.Role != traits.Paused
}

// isBound reports whether spans of a class mean less on another location than their thread's.
func isBound(c *traits.Class) bool {
	return c.Role.IsLibraryCall() || c.Role == traits.Region || c.Role == traits.Member
}

// mayOverlap reports whether spans of a class are not expected to nest.
func mayOverlap(c *traits.Class) bool {
	return c.Type == stream.Lock || c.Activity == stream.Background && c.Type != stream.Thread
}

func (r *recorder) begin(s *spans.Span[span]) {
	if s.Type == stream.Thread {
		r.tracks.rename(s.Track, s.Name)
	}
	if s.Class.Role.IsLibraryCall() {
		r.beginCall(&s.Event)
	}
	if !s.Shown || isBackdrop(s.Class) {
		return
	}
	k := r.tracks.of(s.Track)
	k.push(s)
	s.Data.marks = marksOf(s.Truncated || r.now.isEarly, s.Inferred)
	r.teams.begin(s)
	if !r.now.isEarly {
		r.catchUp(k)
	}
}

// catchUp logs the begins that a track has waiting.
func (r *recorder) catchUp(k *track) {
	var waiting *spans.Span[span]
	for s := k.last; s != nil && s.Data.number == 0; s = s.Data.before {
		waiting = s
	}
	for s := waiting; s != nil; s = s.Data.after {
		r.logBegin(s)
	}
}

func (r *recorder) logBegin(s *spans.Span[span]) {
	e := r.describe(opEnter, &s.Event)
	e.marks = s.Data.marks
	if s.Class.Role == traits.Region {
		e.op = opFork
		e.threads = requestedThreads(s.Attrs)
	}
	r.spans++
	s.Data.number = r.spans
	s.Data.location = r.tracks.locate(s.Data.track, s.Begin)
	s.Data.at = r.add(&e, s.Data.location, s.Begin)
}

func (r *recorder) describe(as op, e *spans.Event) entry {
	id := r.regions.of(e)
	return entry{op: as, region: id.region, site: id.site, attributes: r.attributes.values(e.Attrs)}
}

func marksOf(isTruncated, isInferred bool) (marks uint64) {
	if isTruncated {
		marks |= truncated
	}
	if isInferred {
		marks |= inferred
	}
	return marks
}

func (r *recorder) end(s *spans.Span[span]) {
	r.messaging.end(&s.Event)
	k := s.Data.track
	if k == nil {
		return
	}
	if isLogged := s.Data.number != 0; (s.Shown || isLogged) && !s.Data.isAside {
		r.catchUp(k)
	}
	if s.Data.number != 0 {
		r.untangle(s)
		e := entry{op: opLeave, span: s.Data.number, attributes: r.attributes.values(r.now.Attrs())}
		e.marks = marksOf(r.now.Truncated() || r.now.isLate, r.now.Inferred() && s.Inferred)
		r.add(&e, s.Data.location, s.End)
	}
	r.endInTeam(s)
	if !s.Data.isAside {
		k.unlink(s)
		r.tracks.release(k)
	}
}

// untangle takes a span that ends. If spans that began in it are still open, either it or they go aside.
func (r *recorder) untangle(s *spans.Span[span]) {
	if s.Data.isAside || s.Data.after == nil {
		return
	}
	givesWay := mayOverlap(s.Class)
	for inner := s.Data.after; inner != nil && !givesWay; inner = inner.Data.after {
		givesWay = isBound(inner.Class)
	}
	if givesWay {
		r.setAside(s) // the track keeps those spans, and so needs no release
		return
	}
	for s.Data.after != nil {
		r.setAside(s.Data.after)
	}
}

func (r *recorder) setAside(s *spans.Span[span]) {
	s.Data.track.unlink(s)
	s.Data.isAside = true
	r.log.revise(s.Data.at, overlaps)
	r.result.tally.overlapping++
}

func (r *recorder) instant(e *spans.Event) {
	role := e.Class.Role
	if role == traits.TrackName {
		r.tracks.rename(e.Track, e.Name)
	}
	if role == traits.Loss {
		r.messaging.order.Flush()
	}
	switch {
	case role.IsMessaging():
		r.message(e)
	case !e.Shown:
	case e.Type == stream.EdgeCreate:
		r.result.tally.edges++
	default:
		r.logInstant(e)
	}
}

func (r *recorder) logInstant(e *spans.Event) {
	k := r.tracks.of(e.Track)
	r.catchUp(k) // first, since it uses the same room for attributes
	instant := r.describe(opInstant, e)
	instant.marks = marksOf(false, e.Inferred)
	r.addOn(&instant, e.Track, e.Begin)
}

// addOn logs what is no part of a span, inside the spans that are open on a track.
func (r *recorder) addOn(e *entry, id stream.Track, now time.Duration) (at int64) {
	k := r.tracks.of(id)
	r.catchUp(k)
	at = r.add(e, r.tracks.locate(k, now), now)
	r.tracks.release(k)
	return at
}
