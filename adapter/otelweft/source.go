package otelweft

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/parents"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// source makes the notifications of a provider or a processor. It is safe for concurrent use.
type source struct {
	stream   *stream.Stream
	payloads *payload.Table
	links    *stream.Point

	points                *bounded[title, *stream.Point]
	plainKeys, markedKeys *bounded[string, metadata.Key]
}

func newSource(f *xpti.Framework) *source {
	parents.Foreign.Store(&findParent)
	s := &source{
		stream: f.NewStream(otel.Stream, "1").Stream, payloads: f.Payloads(),
		points:     newBounded[title, *stream.Point](maxNames, hashTitle),
		plainKeys:  newBounded[string, metadata.Key](maxKeys, hashText),
		markedKeys: newBounded[string, metadata.Key](maxKeys, hashText),
	}
	s.links = s.declare(title{name: "link", kind: otel.Link})
	return s
}

// room holds the attributes of most notifications, on the stack.
type room [16]metadata.Attr

// begin is what is known of a span when it starts.
type begin struct {
	title
	context  trace.SpanContext
	traceID  metadata.Value // that of the context
	parent   parent
	scope    []metadata.Attr
	resource metadata.Attr // may be zero
	attrs    []attribute.KeyValue
	at       time.Time // zero for now
}

// open is a span whose begin has been notified.
type open struct {
	end *stream.Point
	id  uint64
}

func (s *source) begin(ctx context.Context, p point, b *begin) open {
	var room room
	attrs := room[:0]
	attrs = append(attrs, xpti.AllStashed(ctx)...)
	attrs = s.appendOwn(attrs, b.attrs, otel.KeyMore)
	attrs = appendContext(attrs, &b.context, b.traceID)
	attrs = appendParent(attrs, &b.parent)
	attrs = appendTime(attrs, otel.KeyStartTime, b.at)
	if p.isShared {
		attrs = append(attrs, otel.KeyName.String(b.name), otel.KeyScopeName.String(b.tracer))
	}
	attrs = append(attrs, b.scope...)
	if b.resource != (metadata.Attr{}) {
		attrs = append(attrs, b.resource)
	}
	id := idOf(b.context.SpanID())
	p.Notify(id, b.parent.id, attrs...)
	return open{p.End(), id}
}

// ending is what a span has gained since it started.
type ending struct {
	attrs       []attribute.KeyValue
	newName     *string // nil if it has kept its name
	status      codes.Code
	description string
	at          time.Time // zero for now

	droppedAttrs, droppedEvents, droppedLinks int
}

func (s *source) end(span open, e *ending) {
	var room room
	attrs := s.appendOwn(room[:0], e.attrs, otel.KeyMoreAtEnd)
	if e.newName != nil {
		attrs = append(attrs, otel.KeyName.String(*e.newName))
	}
	attrs = appendStatus(attrs, e.status, e.description)
	attrs = appendTime(attrs, otel.KeyEndTime, e.at)
	attrs = appendCount(attrs, otel.KeyDroppedAttrs, e.droppedAttrs)
	attrs = appendCount(attrs, otel.KeyDroppedEvents, e.droppedEvents)
	attrs = appendCount(attrs, otel.KeyDroppedLinks, e.droppedLinks)
	span.end.Notify(span.id, 0, attrs...)
}

// event is something that happened in a span.
type event struct {
	tracer, name string
	attrs        []attribute.KeyValue
	at           time.Time // zero for now
	droppedAttrs int
}

func (s *source) event(span uint64, e *event) {
	p := s.point(title{tracer: e.tracer, name: e.name, kind: otel.Event})
	if !p.Enabled() {
		return
	}
	var room room
	attrs := s.appendOwn(room[:0], e.attrs, otel.KeyMore)
	if p.isShared {
		attrs = append(attrs, otel.KeyName.String(e.name))
	}
	attrs = appendTime(attrs, otel.KeyStartTime, e.at)
	attrs = appendCount(attrs, otel.KeyDroppedAttrs, e.droppedAttrs)
	p.Notify(0, span, attrs...)
}

func (s *source) link(span uint64, link trace.Link, droppedAttrs int) {
	to := &link.SpanContext
	saysNothing := !to.IsValid() && len(link.Attributes) == 0 && to.TraceState().Len() == 0
	if saysNothing {
		return
	}
	var room room
	attrs := s.appendOwn(room[:0], link.Attributes, otel.KeyMore)
	spanID := to.SpanID()
	attrs = append(appendContext(attrs, to, traceIDOf(to)), otel.KeySpanID.Bytes(spanID[:]))
	if to.IsRemote() {
		attrs = append(attrs, otel.KeyRemote.Bool(true))
	}
	attrs = appendCount(attrs, otel.KeyDroppedAttrs, droppedAttrs)
	s.links.Notify(0, span, attrs...)
}

// traceIDOf allocates, so the spans of a trace share the value where they can.
func traceIDOf(c *trace.SpanContext) metadata.Value {
	id := c.TraceID()
	return metadata.BytesValue(id[:])
}

func appendContext(attrs []metadata.Attr, c *trace.SpanContext, traceID metadata.Value) []metadata.Attr {
	attrs = append(attrs, metadata.Attr{Key: otel.KeyTraceID, Value: traceID})
	if flags := c.TraceFlags(); flags != otel.UsualFlags {
		attrs = append(attrs, otel.KeyFlags.Uint(uint64(flags)))
	}
	if state := c.TraceState(); state.Len() > 0 {
		attrs = append(attrs, otel.KeyTraceState.String(state.String()))
	}
	return attrs
}

func appendParent(attrs []metadata.Attr, p *parent) []metadata.Attr {
	spanID := p.context.SpanID()
	if !p.context.IsValid() || idOf(spanID) == p.id {
		return attrs
	}
	attrs = append(attrs, otel.KeyParentID.Bytes(spanID[:]))
	if p.context.IsRemote() {
		attrs = append(attrs, otel.KeyRemote.Bool(true))
	}
	return attrs
}

func appendStatus(attrs []metadata.Attr, status codes.Code, description string) []metadata.Attr {
	switch {
	case status == codes.Ok:
		return append(attrs, otel.KeyStatus.String(otel.StatusOK))
	case status != codes.Error:
		return attrs
	case description == "":
		return append(attrs, otel.KeyStatus.String(otel.StatusError), stream.KeyError.Bool(true))
	default:
		return append(attrs, otel.KeyStatus.String(otel.StatusError), stream.KeyError.String(description))
	}
}

func appendTime(attrs []metadata.Attr, key metadata.Key, at time.Time) []metadata.Attr {
	if at.IsZero() {
		return attrs
	}
	return append(attrs, key.Int(at.UnixNano()))
}

func appendCount(attrs []metadata.Attr, key metadata.Key, count int) []metadata.Attr {
	if count == 0 {
		return attrs
	}
	return append(attrs, key.Uint(uint64(count)))
}
