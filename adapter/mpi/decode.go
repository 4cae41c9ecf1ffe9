package mpi

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// process is the state that the threads of a process share. Its size follows the sites, the communicators and the threads.
type process struct {
	*adapter.Process
	stream *stream.Stream
	places adapter.ByID[*place] // by site
	comms  adapter.ByID[uint64] // the IDs of those that have been defined, by their strings
	pause  pause
	// threads are those that go on, oldest first.
	threads []*thread
}

// thread decodes one track. A thread is in at most one call at a time.
type thread struct {
	*process
	track *adapter.Track
	call  call
	// requests are those that the open call was given, and asks is what
	// a receive or a probe of its own is still waiting for.
	requests []uint64
	asks     []envelope
	polls    polls
	// latest is the time of the last notification or gap. Nothing is dated before it.
	latest time.Duration
}

// call is the open one, unless at is nil.
type call struct {
	at    *place
	class class
	id    uint64
	began time.Duration
	// calls is how many polls it stands for, or 0.
	calls uint64
	// got is the message that it received or found itself, if hasGot.
	got      envelope
	gotBytes uint64
	hasGot   bool
}

type envelope struct {
	comm      uint64
	peer, tag int64
}

func newDecoder(shared *adapter.Process) func(*adapter.Track) adapter.Decoder {
	shared.ReportsLate = true
	p := &process{Process: shared, stream: shared.Stream(Stream, "1")}
	shared.AtEnd = append(shared.AtEnd, func() { p.threads = nil })
	return func(track *adapter.Track) adapter.Decoder {
		t := &thread{process: p, track: track, latest: p.Now}
		p.threads = append(p.threads, t)
		return t
	}
}

func (t *thread) Record(r *record.Record) {
	switch r.Kind() {
	case enter:
		t.enter(r)
	case send:
		t.send(r)
	case post:
		t.post(r)
	case collective:
		t.collective(r)
	case await:
		t.await(r)
	case leave:
		t.leave(r)
	case received:
		t.receive(r, receivedInstant)
	case found:
		t.receive(r, foundInstant)
	case completed:
		t.settle(r, completedInstant)
	case cancelled:
		t.settle(r, cancelledInstant)
	case withdrawn:
		t.withdraw(r)
	case polled:
		t.polled(r)
	case control:
		t.control(r)
	default: // one that a later release added
	}
}

// begin opens the call that a record begins, if it does, with those attributes.
func (t *thread) begin(r *record.Record, classArg int, attrs adapter.Attrs) {
	function := uint32(r.Arg(argFunction))
	if function == 0 {
		t.needCall()
		return
	}
	if t.call.at != nil { // the program jumped out of it
		t.abandon()
	}
	t.open(t.place(r.Site(), function), callClass(r.Arg(classArg)), adapter.Signalled, attrs)
}

// callClass takes a class of a later release for that of a wait.
func callClass(number uint64) class {
	if number < uint64(callClasses) {
		return class(number)
	}
	return waitCall
}

// needCall stands in for a call whose begin is not in the trace.
func (t *thread) needCall() {
	if t.call.at == nil {
		t.open(t.place(0, 0), waitCall, adapter.Truncated, nil)
	}
}

func (t *thread) open(at *place, of class, certainty adapter.Certainty, attrs adapter.Attrs) {
	t.call = call{at: at, class: of, id: t.NewID(), began: t.Now}
	t.requests = t.requests[:0]
	t.asks = t.asks[:0]
	t.latest = t.Now
	t.track.NotifyWith(t.point(at, of), t.call.id, 0, certainty, attrs)
}

func (t *thread) end(certainty adapter.Certainty, attrs adapter.Attrs) {
	if t.call.calls > 1 {
		attrs = attrs.WithUint(KeyCalls, t.call.calls)
	}
	t.track.NotifyWith(t.point(t.call.at, t.call.class).End(), t.call.id, 0, certainty, attrs)
	t.call.at = nil
	t.latest = t.Now
}

// finish ends a call that has returned.
func (t *thread) finish(attrs adapter.Attrs) {
	t.end(adapter.Signalled, attrs)
	t.polls.endStreak()
}

// abandon ends a call whose end is not in the trace.
func (t *thread) abandon() {
	if t.polls.isRunning() {
		t.endRun(adapter.Truncated, false)
	} else {
		t.end(adapter.Truncated, t.NewAttrs())
	}
	t.polls.endStreak()
}

func (t *thread) instant(of class, attrs adapter.Attrs) {
	t.latest = t.Now
	t.track.NotifyWith(t.point(t.call.at, of), 0, t.call.id, adapter.Signalled, attrs)
}

func (t *thread) enter(r *record.Record) {
	attrs := withNumber(t.NewAttrs(), KeyComm, t.commID(r.Arg(argComm)))
	if len(r.Args) > argAccessPeer {
		attrs = withUnlessNone(attrs, KeyPeer, int64(r.Arg(argAccessPeer)))
	}
	if len(r.Args) > argAccessBytes {
		attrs = attrs.WithUint(stream.KeyBytes, r.Arg(argAccessBytes))
	}
	t.begin(r, argClass, attrs)
	t.useComm(r.Arg(argComm))
}

func (t *thread) await(r *record.Record) {
	t.begin(r, argClass, nil)
	if len(r.Args) > argRequest {
		t.requests = append(t.requests, r.Args[argRequest:]...)
	}
}

func (t *thread) leave(r *record.Record) {
	t.needCall()
	attrs := t.outcome()
	if code := r.Arg(argError); code != 0 {
		attrs = attrs.WithInt(KeyError, code)
	}
	if len(r.Args) > argLeaveBytes {
		attrs = attrs.WithUint(stream.KeyBytes, r.Arg(argLeaveBytes))
	}
	t.finish(attrs)
}

// outcome returns the attributes of the open call's end.
func (t *thread) outcome() adapter.Attrs {
	switch c := &t.call; {
	case !c.hasGot:
		return t.NewAttrs()
	case c.class == receiveCall:
		return t.attrsOf(c.got).WithUint(stream.KeyBytes, c.gotBytes)
	case c.class == probeCall:
		return t.attrsOf(c.got)
	default:
		return t.NewAttrs().WithUint(KeyReceived, c.gotBytes)
	}
}

// Gap closes the open call and any pause, which may have ended in it.
func (t *thread) Gap() {
	if t.call.at != nil {
		t.abandon()
	}
	t.polls.endStreak()
	t.latest = t.Now
	if t.pause.at != nil {
		t.resume(adapter.Truncated)
	}
}

// Cut is End, since a job that hung may have been killed with its recorders.
func (t *thread) Cut() { t.End() }

// End says what a call that never returned was waiting for.
func (t *thread) End() {
	switch {
	case t.polls.isRunning() && t.Now-t.polls.heard > longestSilence:
		t.endRun(adapter.Inferred, false)
	case t.polls.isRunning():
		t.endRun(adapter.Truncated, true)
	case t.call.at != nil:
		t.tellAwaited(t.requests, t.asks)
		t.end(adapter.Truncated, t.NewAttrs())
	}
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other == t })
	if t.pause.on == t {
		t.handOnPause()
	}
}

func (t *thread) tellAwaited(requests []uint64, asks []envelope) {
	awaited := t.point(t.call.at, awaitedInstant)
	for _, e := range asks {
		t.track.NotifyWith(awaited, 0, t.call.id, adapter.Inferred, t.attrsOf(e))
	}
	for _, request := range requests {
		t.track.Notify(awaited, 0, t.call.id, adapter.Inferred, KeyRequest.Uint(request))
	}
}

// withNumber adds a uint, unless it is 0.
func withNumber(attrs adapter.Attrs, key metadata.Key, n uint64) adapter.Attrs {
	if n == 0 {
		return attrs
	}
	return attrs.WithUint(key, n)
}

func withUnlessNone(attrs adapter.Attrs, key metadata.Key, n int64) adapter.Attrs {
	if n == none {
		return attrs
	}
	return attrs.With(key, metadata.IntValue(n))
}
