package mpi

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// process is the state that the threads of a process share. Its size follows the sites and the communicators.
type process struct {
	*adapter.Process
	stream *stream.Stream
	places adapter.ByID[*place] // by site
	comms  adapter.ByID[uint64] // the IDs of those that have been defined, by their strings
}

// thread decodes one track. A thread is in at most one call at a time.
type thread struct {
	*process
	track *adapter.Track
	call  call
	// requests are those that the open call was given.
	requests []uint64
}

// call is the open one, unless at is nil.
type call struct {
	at    *place
	class class
	id    uint64
	// asks is what a receive or a probe of the call's own is still waiting for, if isAsking.
	asks     envelope
	isAsking bool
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
	return func(track *adapter.Track) adapter.Decoder { return &thread{process: p, track: track} }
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
		t.end(adapter.Truncated, nil)
	}
	of := waitCall // a class of a later release
	if number := r.Arg(classArg); number < uint64(callClasses) {
		of = class(number)
	}
	t.open(t.place(r.Site(), function), of, adapter.Signalled, attrs)
}

// needCall stands in for a call whose begin is not in the trace.
func (t *thread) needCall() {
	if t.call.at == nil {
		t.open(t.place(0, 0), waitCall, adapter.Truncated, nil)
	}
}

func (t *thread) open(at *place, of class, certainty adapter.Certainty, attrs adapter.Attrs) {
	t.call = call{at: at, class: of, id: t.NewID()}
	t.requests = t.requests[:0]
	t.track.NotifyWith(t.point(at, of), t.call.id, 0, certainty, attrs)
}

func (t *thread) end(certainty adapter.Certainty, attrs adapter.Attrs) {
	t.track.NotifyWith(t.point(t.call.at, t.call.class).End(), t.call.id, 0, certainty, attrs)
	t.call.at = nil
}

func (t *thread) instant(of class, attrs adapter.Attrs) {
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
	t.end(adapter.Signalled, attrs)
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

// Gap closes the open call, which may have ended in it.
func (t *thread) Gap() {
	if t.call.at != nil {
		t.end(adapter.Truncated, nil)
	}
}

// End says what a call that never returned was waiting for.
func (t *thread) End() {
	if t.call.at == nil {
		return
	}
	awaited := t.point(t.call.at, awaitedInstant)
	if t.call.isAsking {
		t.track.NotifyWith(awaited, 0, t.call.id, adapter.Inferred, t.attrsOf(t.call.asks))
	}
	for _, request := range t.requests {
		t.track.Notify(awaited, 0, t.call.id, adapter.Inferred, KeyRequest.Uint(request))
	}
	t.end(adapter.Truncated, nil)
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
