package mpi

// The records of messages and collectives.

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

func (t *thread) attrsOf(e envelope) adapter.Attrs {
	attrs := withNumber(t.NewAttrs(), KeyComm, e.comm)
	attrs = withUnlessNone(attrs, KeyPeer, e.peer)
	return withUnlessNone(attrs, KeyTag, e.tag)
}

// envelopeOf takes a send or a post.
func (t *thread) envelopeOf(r *record.Record) envelope {
	return envelope{t.commID(r.Arg(argComm)), int64(r.Arg(argPeer)), int64(r.Arg(argTag))}
}

func (t *thread) send(r *record.Record) {
	attrs := t.attrsOf(t.envelopeOf(r)).WithUint(stream.KeyBytes, r.Arg(argBytes))
	t.begin(r, argClass, attrs)
	t.useComm(r.Arg(argComm))
	attrs = withNumber(attrs, KeySequence, r.Arg(argSequence))
	t.instant(sentInstant, withNumber(attrs, KeyRequest, r.Arg(argRequest)))
}

func (t *thread) post(r *record.Record) {
	asks := t.envelopeOf(r)
	attrs := t.attrsOf(asks)
	t.begin(r, argClass, attrs)
	t.useComm(r.Arg(argComm))
	if request := r.Arg(argRequest); request != 0 {
		t.instant(postedInstant, attrs.WithUint(KeyRequest, request))
		return
	}
	t.asks = append(t.asks, asks)
}

// tellMessage notifies a received, a found or a withdrawn, and returns its envelope.
func (t *thread) tellMessage(r *record.Record, of class) envelope {
	t.needCall()
	got := envelope{t.useComm(r.Arg(argGotComm)), int64(r.Arg(argGotPeer)), int64(r.Arg(argGotTag))}
	attrs := t.attrsOf(got)
	if bytes := r.Arg(argGotBytes); int64(bytes) != none {
		attrs = attrs.WithUint(stream.KeyBytes, bytes)
	}
	attrs = withNumber(attrs, KeySequence, r.Arg(argGotSequence))
	t.instant(of, withNumber(attrs, KeyRequest, r.Arg(argGotRequest)))
	return got
}

func (t *thread) withdraw(r *record.Record) { t.tellMessage(r, cancelledInstant) }

func (t *thread) receive(r *record.Record, of class) {
	got := t.tellMessage(r, of)
	if c := &t.call; c.class == receiveCall || c.class == sendrecvCall || c.class == probeCall {
		c.got = got
		c.gotBytes = r.Arg(argGotBytes)
		c.hasGot = true
		t.asks = t.asks[:0]
	}
	if r.Arg(argGotLast) != 0 {
		t.finish(t.outcome())
	}
}

// settle takes a completed or a cancelled.
func (t *thread) settle(r *record.Record, of class) {
	t.needCall()
	for i := 1; i < len(r.Args); i++ {
		t.instant(of, t.NewAttrs().WithUint(KeyRequest, r.Args[i]))
	}
	if isLast := r.Arg(0) != 0; isLast {
		t.finish(t.outcome())
	}
}

func (t *thread) collective(r *record.Record) {
	attrs := withNumber(t.NewAttrs(), KeyComm, t.commID(r.Arg(argComm)))
	attrs = withUnlessNone(attrs, KeyRoot, int64(r.Arg(argRoot)))
	attrs = attrs.WithUint(stream.KeyBytes, r.Arg(argBytesSent)).WithUint(KeyReceived, r.Arg(argBytesReceived))
	t.begin(r, argCollectiveClass, attrs)
	t.useComm(r.Arg(argComm))

	operation := t.call.at.operation
	if maker := uint32(r.Arg(argMaker)); maker != 0 {
		operation = t.place(0, maker).operation
	}
	attrs = attrs.With(KeyOperation, metadata.StringValue(operation))
	attrs = withNumber(attrs, KeySequence, r.Arg(argCollectiveSequence))
	t.instant(enteredInstant, withNumber(attrs, KeyRequest, r.Arg(argCollectiveRequest)))
}
