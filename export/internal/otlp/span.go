package otlp

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/otel"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// span is one that has ended, as OTLP has it. Its text is valid UTF-8.
type span struct {
	*node
	scope      scope
	name       string
	kind       uint32
	start, end uint64
	attrs      attributes
	events     []event
	links      []link

	traceState string
	flags      uint32
	status     uint32
	message    string

	droppedAttrs, droppedEvents, droppedLinks uint32
}

// scope is what made a span: a tracer of OpenTelemetry's, or a stream.
type scope struct{ name, version, schema, attrs string }

type event struct {
	name         string
	at           uint64
	attrs        attributes
	droppedAttrs uint32
}

type link struct {
	traceID      traceID
	spanID       uint64
	traceState   string
	flags        uint32
	attrs        attributes
	droppedAttrs uint32
}

func isOTel(e *spans.Event) bool { return e.Stream == otel.Stream }

func textOf(attrs metadata.Set, key metadata.Key) string {
	return safetext.Valid(attrs.Get(key).String())
}

func countOf(attrs metadata.Set, key metadata.Key) uint32 {
	return uint32(min(attrs.Get(key).Unsigned(), math.MaxUint32))
}

func traceIDOf(attrs metadata.Set) (id traceID) {
	data, _ := attrs.Get(otel.KeyTraceID).Bytes()
	copy(id[:], data)
	return id
}

func spanIDOf(attrs metadata.Set, key metadata.Key) uint64 {
	var id [8]byte
	data, _ := attrs.Get(key).Bytes()
	copy(id[:], data)
	return binary.BigEndian.Uint64(id[:])
}

func flagsOf(attrs metadata.Set) uint32 {
	flags := uint32(otel.UsualFlags)
	if given, ok := attrs.Get(otel.KeyFlags).Uint(); ok {
		flags = uint32(uint8(given))
	}
	if spans.IsSet(attrs, otel.KeyRemote) {
		flags |= flagRemote
	}
	return flags | flagKnowsIfRemote
}

// timeOf returns the time that the program gave under a key or, if it gave none, the one that weft saw.
func timeOf(e *spans.Event, key metadata.Key, seen time.Duration) (unixNano uint64, isGiven bool) {
	if given, ok := e.Attrs.Get(key).Int(); ok && isOTel(e) {
		return uint64(max(given, 0)), true
	}
	if origin := e.Track.Process.Origin; !origin.IsZero() {
		seen += time.Duration(origin.UnixNano())
	}
	return uint64(max(seen, 0)), false
}

func nameOf(e *spans.Event) string {
	if !isOTel(e) {
		return cmp.Or(e.Title(), e.KindName)
	}
	if given := e.Attrs.Get(otel.KeyName); given.Kind() == metadata.KindString {
		return safetext.Valid(given.String())
	}
	return e.Name
}

func attributesOf(e *spans.Event) attributes {
	a := make(attributes, 0, len(e.Attrs)+6)
	if isOTel(e) {
		return a.withOwn(e.Attrs).withFlag("weft.truncated", e.Truncated)
	}
	for _, attr := range e.Attrs {
		a = a.with(attr.Key.Name(), attr.Value)
	}
	a = a.withText("code.file.path", e.File)
	if e.Line != 0 {
		a = a.with("code.line.number", metadata.IntValue(int64(e.Line)))
	}
	a = a.withText("weft.type", e.TypeName).withText("weft.kind", e.KindName)
	return a.withFlag("weft.inferred", e.Inferred).withFlag("weft.truncated", e.Truncated)
}

var trackKeys = map[stream.TrackKind]string{
	stream.ThreadTrack: "weft.thread", stream.GoroutineTrack: "weft.goroutine", stream.DeviceTrack: "weft.device_track",
}

func newSpan(e *spans.Event, n *node) *span {
	s := &span{node: n, name: nameOf(e), kind: kindInternal, attrs: attributesOf(e), events: n.events, links: n.links, droppedLinks: n.droppedLinks}
	var hasStart, hasEnd bool
	s.start, hasStart = timeOf(e, otel.KeyStartTime, e.Begin)
	s.end, hasEnd = timeOf(e, otel.KeyEndTime, e.End)
	switch {
	case !e.Class.Opens:
		s.end = s.start
	case hasEnd && !hasStart:
		s.start = min(s.start, s.end)
	case !hasEnd:
		s.end = max(s.start, s.end)
	}
	if isOTel(e) {
		s.restoreFields(e)
	} else {
		s.deriveFields(e)
	}
	return s
}

// restoreFields is for a span that otelweft recorded.
func (s *span) restoreFields(e *spans.Event) {
	s.scope = scope{
		name: cmp.Or(textOf(e.Attrs, otel.KeyScopeName), e.File), version: textOf(e.Attrs, otel.KeyScopeVersion),
		schema: textOf(e.Attrs, otel.KeyScopeSchema), attrs: textOf(e.Attrs, otel.KeyScopeAttrs),
	}
	s.kind += uint32(max(slices.Index(otel.SpanKinds[:], e.Kind), 0))
	s.traceState = textOf(e.Attrs, otel.KeyTraceState)
	s.flags = flagsOf(e.Attrs)
	s.droppedAttrs = countOf(e.Attrs, otel.KeyDroppedAttrs)
	s.droppedEvents = countOf(e.Attrs, otel.KeyDroppedEvents)
	s.droppedLinks += countOf(e.Attrs, otel.KeyDroppedLinks)
	if textOf(e.Attrs, otel.KeyStatus) == otel.StatusOK {
		s.status = statusOK
	} else {
		s.takeError(e)
	}
}

// deriveFields is for any other.
func (s *span) deriveFields(e *spans.Event) {
	s.scope.name = e.Stream
	s.flags = otel.UsualFlags | flagKnowsIfRemote
	if key, ok := trackKeys[e.Track.Kind]; ok {
		s.attrs = s.attrs.with(key, metadata.UintValue(e.Track.ID))
	}
	if s.takeError(e) {
		s.attrs = slices.DeleteFunc(s.attrs, func(a attribute) bool { return a.key == stream.KeyError.Name() })
	}
}

func (s *span) takeError(e *spans.Event) (failed bool) {
	failure := e.Attrs.Get(stream.KeyError)
	if !traits.IsError(failure) {
		return false
	}
	s.status = statusError
	if failure.Kind() != metadata.KindBool {
		s.message = safetext.Valid(failure.String())
	}
	return true
}

func newEvent(e *spans.Event) event {
	at, _ := timeOf(e, otel.KeyStartTime, e.Begin)
	return event{name: nameOf(e), at: at, attrs: attributesOf(e), droppedAttrs: countOf(e.Attrs, otel.KeyDroppedAttrs)}
}

func newLink(e *spans.Event) link {
	return link{
		traceID: traceIDOf(e.Attrs), spanID: spanIDOf(e.Attrs, otel.KeySpanID), traceState: textOf(e.Attrs, otel.KeyTraceState),
		flags: flagsOf(e.Attrs), attrs: attributesOf(e), droppedAttrs: countOf(e.Attrs, otel.KeyDroppedAttrs),
	}
}

func writeID(e encoder, f *field, id uint64) { e.id(f, binary.BigEndian.AppendUint64(nil, id)) }

func writeUnlessEmpty(e encoder, f *field, text string) {
	if text != "" {
		e.text(f, text)
	}
}

func writeUnlessZero(e encoder, f *field, n uint32) {
	if n != 0 {
		e.small(f, n)
	}
}

func (s *span) write(e encoder) {
	e.open(scopeSpansSpans)
	e.id(spanTraceID, s.tree.id[:])
	writeID(e, spanID, s.id)
	writeUnlessEmpty(e, spanTraceState, s.traceState)
	if s.parentID != 0 {
		writeID(e, spanParentID, s.parentID)
	}
	e.text(spanName, s.name)
	e.small(spanKind, s.kind)
	e.time(spanStart, s.start)
	e.time(spanEnd, s.end)
	s.attrs.write(e, spanAttrs)
	writeUnlessZero(e, spanDroppedAttrs, s.droppedAttrs)
	for i := range s.events {
		s.events[i].write(e)
	}
	writeUnlessZero(e, spanDroppedEvents, s.droppedEvents)
	for i := range s.links {
		s.links[i].write(e)
	}
	writeUnlessZero(e, spanDroppedLinks, s.droppedLinks)
	if s.status != 0 {
		e.open(spanStatus)
		writeUnlessEmpty(e, statusMessage, s.message)
		e.small(statusCode, s.status)
		e.close()
	}
	e.flags(spanFlags, s.flags)
	e.close()
}

func (v *event) write(e encoder) {
	e.open(spanEvents)
	e.time(eventTime, v.at)
	e.text(eventName, v.name)
	v.attrs.write(e, eventAttrs)
	writeUnlessZero(e, eventDroppedAttrs, v.droppedAttrs)
	e.close()
}

func (l *link) write(e encoder) {
	e.open(spanLinks)
	e.id(linkTraceID, l.traceID[:])
	writeID(e, linkSpanID, l.spanID)
	writeUnlessEmpty(e, linkTraceState, l.traceState)
	l.attrs.write(e, linkAttrs)
	writeUnlessZero(e, linkDroppedAttrs, l.droppedAttrs)
	e.flags(linkFlags, l.flags)
	e.close()
}
